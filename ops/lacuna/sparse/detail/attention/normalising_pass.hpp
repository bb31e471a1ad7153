#pragma once

// Beside a large score, log_sum_exp has lost the logarithm of the sum to rounding. For such rows
// this pass finds the largest score and the sum again, and keeps them apart. It needs every pass to
// give a score the same bits: at 1e9, the last bit of a float is a factor of e^64.

#include <lacuna/sparse/detail/attention/forward_pass.hpp>
#include <lacuna/sparse/detail/attention/query_facts.hpp>

namespace lacuna::detail::attend {

template <class Scalar, class Ordinal>
struct NormalisingPass : SoftmaxSweep<Scalar, Ordinal> {
  using Real = Accumulator<Scalar>;
  using Carry = typename SoftmaxSweep<Scalar, Ordinal>::Carry;
  static constexpr int gathers = 1;
  static constexpr int first_output = key_side;
  static constexpr int outputs = 0;
  static constexpr bool is_selective = true;
  /// Below this, the rounding of log_sum_exp costs a probability at most 8 epsilon.
  static constexpr Real least_coarse = 32;

  KOKKOS_FORCEINLINE_FUNCTION bool wants(const Place& place) const {
    const Real size = math::fabs(load_constant(log_sum_exp.at(place)));
    return size >= least_coarse && size < infinity<Real>;
  }

  KOKKOS_FORCEINLINE_FUNCTION void close(const Place& place, const Carry& carry) const {
    if (!wants(place)) return;
    QueryFacts<Real>& query = *facts.at(place);
    query.pivot = carry.pivot;
    query.factor = this->final_factor(carry, key_side);
  }

  Dense<const Real> log_sum_exp;
  Dense<QueryFacts<Real>> facts;
};

}  // namespace lacuna::detail::attend
