#pragma once

// The online softmax: weights are taken relative to the largest score so far, and the sums shrink
// whenever that grows.

#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/experimental/reducers.hpp>
#include <lacuna/sparse/detail/attention/sweep.hpp>
#include <lacuna/sparse/detail/softmax.hpp>

#include <cstdint>

namespace lacuna::detail::attend {

template <class Scalar, class Ordinal>
struct SoftmaxSweep : Sweep<Scalar, Ordinal> {
  using Real = Accumulator<Scalar>;
  using Row = typename Sweep<Scalar, Ordinal>::Sources;
  static constexpr int dots = 1;

  struct Carry {
    /// Finite, so that a score of minus infinity has weight 0 rather than NaN.
    Real pivot = lowest<Real>;
    Real sum = 0;
  };

  KOKKOS_FORCEINLINE_FUNCTION Row open(int /*set*/, const Place& place) const {
    return this->sources(place);
  }

  template <class Column, class Entries>
  KOKKOS_FORCEINLINE_FUNCTION void fetch(const Row& row, std::int64_t index,
                                         const Column* /*columns*/, Entries& batch) const {
    this->fetch_bias(row, batch, [&](int k) { return index + k; });
  }

  template <class Entries>
  KOKKOS_FORCEINLINE_FUNCTION Real weigh(const Row& /*row*/, Carry& carry, Entries& batch) const {
    constexpr int size = Entries::size;
    Real* const weights = batch.weights[value_side];
    LACUNA_IMPL_LANEWISE
    for (int k = 0; k < size; ++k) {
      weights[k] = select<Real>(batch.is_live(k), batch.score(this->scale, k), -infinity<Real>);
    }
    const Real pivot = max_number(
        carry.pivot, join_lanes<size>(typename SoftmaxOp<Real>::PivotReducer{}, weights));
    const Real factor = exp_of_difference(carry.pivot - pivot);
    LACUNA_IMPL_LANEWISE
    for (int k = 0; k < size; ++k) weights[k] = exp_of_difference(weights[k] - pivot);
    carry = {pivot,
             multiply_add(carry.sum, factor, join_lanes<size>(experimental::Sum<Real>{}, weights))};
    return factor;
  }

  KOKKOS_FORCEINLINE_FUNCTION static Factors<Real> merge(Carry& carry, const Carry& other) {
    const Real pivot = max_number(carry.pivot, other.pivot);
    const Factors<Real> factors{exp_of_difference(carry.pivot - pivot),
                                exp_of_difference(other.pivot - pivot)};
    carry = {pivot, multiply_add(carry.sum, factors.own, other.sum * factors.other)};
    return factors;
  }

  KOKKOS_FORCEINLINE_FUNCTION static Real final_factor(const Carry& carry, int /*side*/) {
    // A sum is at least 1, or NaN, unless no score was above minus infinity.
    return carry.sum == 0 ? 0 : quotient(Real{1}, carry.sum);
  }
};

template <class Scalar, class Ordinal>
struct ForwardPass : SoftmaxSweep<Scalar, Ordinal> {
  using Real = Accumulator<Scalar>;
  using Carry = typename SoftmaxSweep<Scalar, Ordinal>::Carry;
  static constexpr int first_output = value_side;
  static constexpr int outputs = 1;

  KOKKOS_FORCEINLINE_FUNCTION void close(const Place& place, const Carry& carry) const {
    if (log_sum_exp.data) *log_sum_exp.at(place) = carry.pivot + math::log(carry.sum);
  }

  Dense<Real> log_sum_exp;
};

}  // namespace lacuna::detail::attend
