#pragma once

// Attention's passes, for every back end. common.hpp says what a pass has.

#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/experimental/reducers.hpp>
#include <lacuna/sparse/detail/attention/common.hpp>
#include <lacuna/sparse/detail/attention/statistics.hpp>
#include <lacuna/sparse/detail/softmax.hpp>

#include <cstdint>

namespace lacuna::detail::attention_impl {

template <class Scalar, class Ordinal>
struct SoftmaxSweep : Sweep<Scalar, Ordinal> {
  using Real = Accumulator<Scalar>;
  using Row = typename Sweep<Scalar, Ordinal>::Sources;
  static constexpr int dots = 1;

  using Carry = SoftmaxCarry<Real>;

  KOKKOS_FORCEINLINE_FUNCTION Row open(const Row& vectors, int /*set*/,
                                       const Place& /*place*/) const {
    return vectors;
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
    return carry.factor();
  }
};

template <class Scalar, class Ordinal>
struct ForwardPass : SoftmaxSweep<Scalar, Ordinal> {
  using Real = Accumulator<Scalar>;
  using Carry = typename SoftmaxSweep<Scalar, Ordinal>::Carry;
  static constexpr int first_output = value_side;
  static constexpr int outputs = 1;

  KOKKOS_FORCEINLINE_FUNCTION void close(const Place& place, const Carry& carry) const {
    if (log_sum_exp.data) *log_sum_exp.at(place) = carry.log_sum_exp();
    if (statistics.data) *statistics.at(place) = {carry.pivot, carry.factor(), 0, 0};
  }

  Dense<Real> log_sum_exp;
  /// For the scores that it records.
  Dense<RowStatistics<Real>> statistics;
};

// Beside a large score, log_sum_exp has lost the logarithm of the sum to rounding. For such rows
// this pass finds the largest score and the sum again, and keeps them apart. It needs every pass to
// give a score the same bits: at 1e9, the last bit of a float is a factor of e^64.

template <class Scalar, class Ordinal>
struct NormalisingPass : SoftmaxSweep<Scalar, Ordinal> {
  using Real = Accumulator<Scalar>;
  using Carry = typename SoftmaxSweep<Scalar, Ordinal>::Carry;
  static constexpr int gathers = 1;
  static constexpr int first_output = key_side;
  static constexpr int outputs = 0;
  static constexpr bool is_selective = true;

  KOKKOS_FORCEINLINE_FUNCTION bool wants(const Place& place) const {
    return is_coarse<Scalar>(load_constant(queries.log_sum_exp.at(place)));
  }

  KOKKOS_FORCEINLINE_FUNCTION void close(const Place& place, const Carry& carry) const {
    if (!wants(place)) return;
    RowStatistics<Real>& query = *queries.statistics.at(place);
    query.pivot = carry.pivot;
    query.factor = carry.factor();
  }

  StatisticsArguments<Scalar> queries;
};

// The backward passes. They find each entry's probability again from its query's statistics:
//
//     p = exp(score - pivot) * factor      dp = dout . v      dscore = p * (dp - dout . out)

template <class Scalar, class Ordinal>
struct GradientSweep : Sweep<Scalar, Ordinal> {
  using Real = Accumulator<Scalar>;
  static constexpr int first_output = key_side;
  struct Carry {};

  struct Row : Sweep<Scalar, Ordinal>::Sources {
    int set;
  };

  template <class Entries>
  KOKKOS_FORCEINLINE_FUNCTION void record(const Row& row, std::int64_t index,
                                          const Entries& batch) const {
    if (!dscores) return;
    Real* const first = dscores + row.set * entries + index;
    batch.for_each([&](int k) { first[k] = batch.weights[key_side][k]; });
  }

  KOKKOS_FUNCTION static Factors<Real> merge(Carry& /*carry*/, const Carry& /*other*/) {
    return {1, 1};
  }
  KOKKOS_FUNCTION Real final_factor(const Carry& /*carry*/, int side) const {
    return side == key_side ? this->scale : 1;
  }
  KOKKOS_FUNCTION void close(const Place& /*place*/, const Carry& /*carry*/) const {}

  /// Receives a number for each set of rows and each swept entry; may be null.
  Real* dscores;
  std::int64_t entries;
};

template <class Scalar, class Ordinal>
struct GradientPass : GradientSweep<Scalar, Ordinal> {
  using Real = Accumulator<Scalar>;
  static constexpr int dots = sides;

  struct Gradient {
    Real p;
    Real dscore;
  };

  KOKKOS_FORCEINLINE_FUNCTION static Gradient gradient_of(Real score, Real dp,
                                                          RowStatistics<Real> query) {
    const Real p = query.probability(score);
    return {p, p * (dp - query.delta)};
  }

  /// Leaves `dscore` as the weight of the key side and `p` as that of the value side.
  template <class Entries, class StatisticsOf>
  KOKKOS_FORCEINLINE_FUNCTION void differentiate(Entries& batch,
                                                 const StatisticsOf& statistics_of) const {
    LACUNA_IMPL_LANEWISE
    for (int k = 0; k < Entries::size; ++k) {
      const Gradient found =
          gradient_of(batch.score(this->scale, k), batch.dot(value_side, k), statistics_of(k));
      batch.weights[key_side][k] =
          select<Real>(batch.is_live(k), found.dscore, +masked_weight<Real>);
      batch.weights[value_side][k] = select<Real>(batch.is_live(k), found.p, 0);
    }
  }

  Dense<RowStatistics<Real>> statistics;
};

template <class Scalar, class Ordinal>
struct QueryGradientPass : GradientPass<Scalar, Ordinal> {
  using Real = Accumulator<Scalar>;
  using Carry = typename GradientPass<Scalar, Ordinal>::Carry;
  static constexpr int outputs = 1;

  struct Row : GradientSweep<Scalar, Ordinal>::Row {
    RowStatistics<Real> statistics;
  };

  KOKKOS_FORCEINLINE_FUNCTION Row open(const typename Operands<Scalar>::Sources& vectors, int set,
                                       const Place& place) const {
    return {{vectors, set}, this->statistics.at(place)->load()};
  }

  template <class Entries>
  KOKKOS_FORCEINLINE_FUNCTION Real weigh(const Row& row, Carry& /*carry*/, Entries& batch) const {
    this->differentiate(batch, [&](int /*k*/) { return row.statistics; });
    return 1;
  }
};

template <class Scalar, class Ordinal, class Offset>
struct KeyGradientPass : GradientPass<Scalar, Ordinal> {
  using Real = Accumulator<Scalar>;
  using Carry = typename GradientPass<Scalar, Ordinal>::Carry;
  static constexpr int outputs = sides;
  static constexpr bool owns_keys = true;

  struct Row : GradientSweep<Scalar, Ordinal>::Row {
    const RowStatistics<Real>* first_statistics;
  };

  KOKKOS_FORCEINLINE_FUNCTION Row open(const typename Operands<Scalar>::Sources& vectors, int set,
                                       const Place& place) const {
    return {{vectors, set}, keep_in_registers(this->statistics.at({place.member, 0, place.head}))};
  }

  template <class Column, class Entries>
  KOKKOS_FORCEINLINE_FUNCTION void fetch(const Row& row, std::int64_t index, const Column* queries,
                                         Entries& batch) const {
    batch.for_each([&](int k) { batch.statistics[k] = row.first_statistics[queries[k]].load(); });
    this->fetch_bias(row, batch, [&](int k) { return load_constant(order + index + k); });
  }

  KOKKOS_FORCEINLINE_FUNCTION Offset position_of(std::int64_t index) const {
    return load_constant(order + index);
  }

  template <class Entries>
  KOKKOS_FORCEINLINE_FUNCTION Real weigh(const Row& /*row*/, Carry& /*carry*/,
                                         Entries& batch) const {
    this->differentiate(batch, [&](int k) { return batch.statistics[k]; });
    return 1;
  }

  /// Entry `k` of the transposed pattern was entry `order[k]`.
  const Offset* order;
};

/// The queries' gradient from the scores' that the key pass kept: one gather, and no dot product.
template <class Scalar, class Ordinal, class Offset>
struct KeptScoresPass : GradientSweep<Scalar, Ordinal> {
  using Real = Accumulator<Scalar>;
  using Carry = typename GradientSweep<Scalar, Ordinal>::Carry;
  using Row = typename GradientSweep<Scalar, Ordinal>::Row;
  static constexpr int gathers = 1;
  static constexpr int dots = 0;
  static constexpr int outputs = 1;

  KOKKOS_FORCEINLINE_FUNCTION Row open(const typename Operands<Scalar>::Sources& vectors, int set,
                                       const Place& /*place*/) const {
    return {vectors, set};
  }

  template <class Column, class Entries>
  KOKKOS_FORCEINLINE_FUNCTION void fetch(const Row& row, std::int64_t index,
                                         const Column* /*columns*/, Entries& batch) const {
    const Real* const of_set = kept + row.set * this->entries;
    Offset found[Entries::size] = {};
    batch.for_each([&](int k) { found[k] = load_constant(places + index + k); });
    batch.for_each([&](int k) { batch.weights[key_side][k] = load_constant(of_set + found[k]); });
  }

  template <class Entries>
  KOKKOS_FUNCTION Real weigh(const Row& /*row*/, Carry& /*carry*/, Entries& /*batch*/) const {
    return 1;
  }

  const Real* kept;
  /// Where each entry is in the transposed pattern.
  const Offset* places;
};

}  // namespace lacuna::detail::attention_impl
