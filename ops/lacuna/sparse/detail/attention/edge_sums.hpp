#pragma once

// The sparse half of edge features: products of each entry's features with its row's coefficients.

#include <lacuna/experimental/row_primitives.hpp>
#include <lacuna/experimental/vector_primitives.hpp>
#include <lacuna/sparse/detail/attention/edge_projection.hpp>

#include <cstdint>

namespace lacuna::detail::attention_impl {

template <class Real>
struct EntryFeatures {
  KOKKOS_FORCEINLINE_FUNCTION const Quad<Real>* of(std::int64_t entry) const {
    return features + entry * layout.quads.divisor();
  }

  Coefficients layout;
  Stacking stacking;
  Quad<Real>* features;
  std::int64_t entries;
};

template <class Scalar>
struct StageFeatures {
  using Real = Accumulator<Scalar>;

  KOKKOS_FUNCTION Real operator()(std::int64_t i) const {
    const std::int64_t c = take_digit(i, pitch);
    return c == 0 ? 1 : c <= columns ? static_cast<Real>(given(i, c - 1)) : 0;
  }
  Strided<const Scalar, 2> given;
  std::int64_t columns;
  Divider pitch;
};

/// What the edge features add to an entry's dot products, on one side or both.
template <class Real>
struct FindTerms : EntryFeatures<Real> {
  KOKKOS_FUNCTION void operator()(std::int64_t row, Entry entry) const {
    const std::int64_t at = this->layout.at(this->stacking(entry.set, row));
    Real dots[sides] = {};
    for (int quad = 0; quad < this->layout.quads.divisor(); ++quad) {
      const auto own = load_constant(this->of(entry.index) + quad);
      LACUNA_IMPL_UNROLL
      for (int side = 0; side < sides; ++side) {
        if (side < count) add_dot(dots[side], own, load_constant(coefficients[side] + at + quad));
      }
    }
    LACUNA_IMPL_UNROLL
    for (int side = 0; side < sides; ++side) {
      if (side < count) terms[entry.value * count + side] = dots[side];
    }
  }

  const Quad<Real>* coefficients[sides];
  int count;
  Real* terms;
};

/// A row's coefficients as the sum of its entries' features, times `factor` and their weights. With
/// `statistics`, the weights are still scores.
template <class Real>
struct SumFeatures : experimental::Sum<Real>, EntryFeatures<Real> {
  struct Sources {
    KOKKOS_FORCEINLINE_FUNCTION experimental::WeightedVector<Real, Real> operator()(
        std::int64_t k) const {
      const Real own = load_once(weights + k);
      return {op.of(k)->items, op.statistics.data ? row.probability(own) : own};
    }
    const SumFeatures& op;
    const Real* weights;
    RowStatistics<Real> row;
  };

  KOKKOS_FORCEINLINE_FUNCTION Sources sources(int set, std::int64_t row) const {
    return {*this, weights + set * this->entries,
            statistics.data ? *statistics.at(this->stacking(set, row)) : RowStatistics<Real>{}};
  }
  /// A masked entry's features may hold anything.
  KOKKOS_FORCEINLINE_FUNCTION static Real add(Real sum, Real weight, Real feature) {
    return multiply_add(weight, select(weight == 0, Real{0}, feature), sum);
  }
  KOKKOS_FUNCTION Real* target(int set, std::int64_t row) const {
    return coefficients[this->layout.at(this->stacking(set, row))].items;
  }
  KOKKOS_FUNCTION static constexpr bool reads_target() { return false; }
  KOKKOS_FUNCTION Real result(Real sum, Real /*old*/) const { return factor * sum; }

  const Real* weights;
  Dense<RowStatistics<Real>> statistics;
  Real factor;
  Quad<Real>* coefficients;
};

template <class Exec, class Real, class Offset, class MemorySpace>
void sum_features(const Exec& exec, const experimental::RowPartition<Offset, MemorySpace>& rows,
                  const SumFeatures<Real>& op, Workspace<MemorySpace>* workspace) {
  experimental::reduce_row_vectors(exec, "lacuna::attention::edge_sums", rows,
                                   {op.layout.quads.divisor() * quad_size, 1, 1, true}, op,
                                   workspace);
}

/// One quad of the gradient of an entry's features, from all the members and heads.
template <class Scalar>
struct FeatureGradient : EntryFeatures<Accumulator<Scalar>> {
  using Real = Accumulator<Scalar>;

  KOKKOS_FUNCTION void operator()(std::int64_t row, Entry entry) const {
    const auto heads = static_cast<int>(this->layout.heads.divisor());
    // Millions of members may share it.
    double totals[quad_size] = {};
    for (int copy = 0; copy < copies; ++copy) {
      Place place = this->stacking(copy * heads, row);
      Quad<Real> sums[sides] = {};
      for (; place.head < heads; ++place.head) {
        const std::int64_t value = (copy * heads + place.head) * this->entries + entry.index;
        LACUNA_IMPL_UNROLL
        for (int side = 0; side < sides; ++side) {
          const Real weight = load_constant(weights[side] + value);
          const auto own = load_constant(coefficients[side] + this->layout.at(place) + entry.set);
          add_multiple(sums[side], weight, weight == 0 ? Quad<Real>{} : own);
        }
      }
      LACUNA_IMPL_UNROLL
      for (int c = 0; c < quad_size; ++c)
        totals[c] += multiply_add(scale, sums[key_side][c], sums[value_side][c]);
    }
    LACUNA_IMPL_UNROLL
    for (int c = 0; c < quad_size; ++c) {
      const int column = entry.set * quad_size + c - 1;
      if (in_range(column, columns)) to(entry.index, column) = static_cast<Scalar>(totals[c]);
    }
  }

  const Real* weights[sides];
  const Quad<Real>* coefficients[sides];
  Real scale;
  int copies;
  Strided<Scalar, 2> to;
  std::int64_t columns;
};

}  // namespace lacuna::detail::attention_impl

namespace lacuna::detail {

#define LACUNA_IMPL_EDGE_SUMS(Real, Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(attention_impl::sum_features<DefaultExec, Real, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_REAL_MATRICES(LACUNA_IMPL_EDGE_SUMS)

}  // namespace lacuna::detail
