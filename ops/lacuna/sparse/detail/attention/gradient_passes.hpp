#pragma once

// The backward passes. They find each entry's probability again from its query's facts:
//
//     p = exp(score - pivot) * factor      slope = dout . v      dscore = p * (slope - dout . out)

#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/sparse/detail/attention/query_facts.hpp>
#include <lacuna/sparse/detail/attention/sweep.hpp>

#include <cstdint>

namespace lacuna::detail::attend {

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

  KOKKOS_FORCEINLINE_FUNCTION static Gradient gradient_of(Real score, Real slope,
                                                          QueryFacts<Real> query) {
    const Real p = exp_of_difference(score - query.pivot) * query.factor;
    return {p, p * (slope - query.mean_slope)};
  }

  /// Leaves `dscore` as the weight of the key side and `p` as that of the value side.
  template <class Entries, class FactsOf>
  KOKKOS_FORCEINLINE_FUNCTION void differentiate(Entries& batch, const FactsOf& facts_of) const {
    LACUNA_IMPL_LANEWISE
    for (int k = 0; k < Entries::size; ++k) {
      const Gradient found =
          gradient_of(batch.score(this->scale, k), batch.dot(value_side, k), facts_of(k));
      batch.weights[key_side][k] =
          select<Real>(batch.is_live(k), found.dscore, +masked_weight<Real>);
      batch.weights[value_side][k] = select<Real>(batch.is_live(k), found.p, 0);
    }
  }

  Dense<QueryFacts<Real>> facts;
};

template <class Scalar, class Ordinal>
struct QueryGradientPass : GradientPass<Scalar, Ordinal> {
  using Real = Accumulator<Scalar>;
  using Carry = typename GradientPass<Scalar, Ordinal>::Carry;
  static constexpr int outputs = 1;

  struct Row : GradientSweep<Scalar, Ordinal>::Row {
    QueryFacts<Real> facts;
  };

  KOKKOS_FORCEINLINE_FUNCTION Row open(int set, const Place& place) const {
    return {{this->sources(place), set}, load_constant(this->facts.at(place))};
  }

  template <class Column, class Entries>
  KOKKOS_FORCEINLINE_FUNCTION void fetch(const Row& row, std::int64_t index,
                                         const Column* /*columns*/, Entries& batch) const {
    this->fetch_bias(row, batch, [&](int k) { return index + k; });
  }

  template <class Entries>
  KOKKOS_FORCEINLINE_FUNCTION Real weigh(const Row& row, Carry& /*carry*/, Entries& batch) const {
    this->differentiate(batch, [&](int /*k*/) { return row.facts; });
    return 1;
  }
};

template <class Scalar, class Ordinal, class Offset>
struct KeyGradientPass : GradientPass<Scalar, Ordinal> {
  using Real = Accumulator<Scalar>;
  using Carry = typename GradientPass<Scalar, Ordinal>::Carry;
  static constexpr int outputs = sides;

  struct Row : GradientSweep<Scalar, Ordinal>::Row {
    const QueryFacts<Real>* first_facts;
  };

  KOKKOS_FORCEINLINE_FUNCTION Row open(int set, const Place& place) const {
    return {{this->sources(place), set},
            keep_in_registers(this->facts.at({place.member, 0, place.head}))};
  }

  template <class Column, class Entries>
  KOKKOS_FORCEINLINE_FUNCTION void fetch(const Row& row, std::int64_t index, const Column* queries,
                                         Entries& batch) const {
    batch.for_each([&](int k) { batch.facts[k] = load_constant(row.first_facts + queries[k]); });
    this->fetch_bias(row, batch, [&](int k) { return load_constant(order + index + k); });
  }

  template <class Entries>
  KOKKOS_FORCEINLINE_FUNCTION Real weigh(const Row& /*row*/, Carry& /*carry*/,
                                         Entries& batch) const {
    this->differentiate(batch, [&](int k) { return batch.facts[k]; });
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

  KOKKOS_FORCEINLINE_FUNCTION Row open(int set, const Place& place) const {
    return {this->sources(place), set};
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

}  // namespace lacuna::detail::attend
