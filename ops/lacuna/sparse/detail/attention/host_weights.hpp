#pragma once

#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/rows/host_tile.hpp>
#include <lacuna/sparse/detail/attention/host_dropout.hpp>
#include <lacuna/sparse/detail/attention/passes.hpp>

#include <algorithm>
#include <cstdint>

namespace lacuna::detail::attention_impl {
inline namespace LACUNA_IMPL_HOST_ABI {

// What a CPU thread takes at a time: some rows of one member and head, and a number or two for
// each of their entries.

inline constexpr int most_block_rows = 1024;

/// Its rows and positions are counted from its own start.
struct RowBlock {
  Span span(int row) const { return {row, bounds[row], bounds[row + 1]}; }
  int size() const { return bounds[rows]; }
  Place place(int row) const {
    return {first_place.member, first_place.row + row, first_place.head};
  }

  int rows;
  /// Where each row begins, and the last ends.
  const int* bounds;
  int set;
  /// In the pattern, and among the swept columns.
  std::int64_t first_entry;
  std::int64_t first_column;
  Place first_place;
};

template <class Pass>
struct BlockNumbers {
  using Real = typename Pass::Real;

  /// Each side's dot products, and then its weights.
  HostBuffer<Real> weights[sides];
  /// Those of each entry's query.
  HostBuffer<Real> pivots;
  HostBuffer<Real> factors;
  HostBuffer<Real> deltas;
  /// What dropout multiplies each probability by, and the slope of each score's leaky ReLU.
  HostBuffer<Real> shares;
  HostBuffer<Real> slopes;
  RawArray<typename Pass::Carry, most_block_rows> carries;
};

// Each pass's way from a block's dot products to its weights. The exponentials run over all the
// entries at once, so they vectorise however short the rows are.

/// Turns the dot products into scores.
template <class Pass>
void find_scores(const Pass& pass, const RowBlock& block, BlockNumbers<Pass>& numbers) {
  using Real = typename Pass::Real;
  Real* const dots = numbers.weights[key_side].data();
  const Real scale = pass.scale;
  const int size = block.size();
  if (pass.bias) {
    const auto* const bias = pass.sources(block.first_place, Pass::owns_keys).bias;
    for (int i = 0; i < size; ++i) {
      const auto own = static_cast<Real>(bias[pass.position_of(block.first_entry + i)]);
      dots[i] = select(own == -infinity<Real>, own, multiply_add(scale, dots[i], own));
    }
  } else {
    for (int i = 0; i < size; ++i) dots[i] = multiply_add(scale, dots[i], Real{0});
  }
  const Variation<Real> variation = pass.variation;
  if (variation.negative_slope == 1) return;
  for (int i = 0; i < size; ++i) {
    numbers.slopes[i] = variation.slope_at(dots[i]);
    dots[i] = select(dots[i] == -infinity<Real>, dots[i], dots[i] * numbers.slopes[i]);
  }
}

template <class Pass, class Vectors>
void vary_dots(const Pass& pass, const RowBlock& block, const Vectors entries,
               BlockNumbers<Pass>& numbers) {
  using Real = typename Pass::Real;
  const Variation<Real> variation = pass.variation;
  const int size = block.size();
  for (int i = 0; variation.terms && i < size; ++i) {
    const std::int64_t at = block.set * variation.entries + pass.position_of(block.first_entry + i);
    for (int side = 0; side < Pass::dots; ++side)
      numbers.weights[side][i] += variation.terms[at * variation.terms_each + side];
  }
  if (!pass.dropout.is_on()) return;
  const auto first_row = static_cast<std::uint32_t>(block.first_place.row - entries.first_row);
  find_shares(
      pass.dropout, block.first_place, Pass::owns_keys, size,
      [=](int i) { return first_row + entries.rows[i]; },
      [=](int i) { return static_cast<std::uint32_t>(entries.columns[i]); }, numbers.shares.data());
  if constexpr (Pass::dots == sides) {
    for (int i = 0; i < size; ++i) numbers.weights[value_side][i] *= numbers.shares[i];
  }
}

template <class Pass>
void vary_weights(const Pass& pass, const RowBlock& block, BlockNumbers<Pass>& numbers) {
  using Real = typename Pass::Real;
  constexpr bool goes_back = Pass::dots == sides;
  const Variation<Real> variation = pass.variation;
  const bool drops = pass.dropout.is_on();
  const int size = block.size();
  for (int i = 0; drops && i < size; ++i) numbers.weights[value_side][i] *= numbers.shares[i];
  if (goes_back && variation.negative_slope != 1) {
    for (int i = 0; i < size; ++i) numbers.weights[key_side][i] *= numbers.slopes[i];
  }
  for (int i = 0; variation.recorded && i < size; ++i) {
    // Going forward, the key side still has the scores.
    variation.recorded[block.set * variation.entries + pass.position_of(block.first_entry + i)] =
        goes_back                         ? numbers.weights[value_side][i]
        : drops && numbers.shares[i] == 0 ? -infinity<Real>
                                          : numbers.weights[key_side][i];
  }
}

template <class Real>
Real unless_masked(Real score, Real weight) {
  return select(score == -infinity<Real>, masked_weight<Real>, weight);
}

/// Each row is reduced in steps of `Lanes`.
template <int Lanes, class Real, class Numbers>
void weigh_rows(const RowBlock& block, Real* scores, Real* weights, Numbers& numbers) {
  const int size = block.size();
  std::fill_n(scores + size, Lanes, Real{0});
  for (int row = 0; row < block.rows; ++row) {
    const Span span = block.span(row);
    const Real pivot = reduce_padded<Lanes>(typename SoftmaxOp<Real>::PivotReducer{},
                                            scores + span.begin, span.size(), Unchanged{});
    numbers.carries[row].pivot = pivot;
    for (int i = span.begin; i == span.begin || i < span.end; i += Lanes)
      std::fill_n(&numbers.pivots[i], Lanes, pivot);
  }
  for (int i = 0; i < size; ++i) {
    weights[i] = unless_masked(scores[i], exp_of_difference(scores[i] - numbers.pivots[i]));
  }
  std::fill_n(weights + size, Lanes, Real{0});
  for (int row = 0; row < block.rows; ++row) {
    const Span span = block.span(row);
    numbers.carries[row].sum = reduce_padded<Lanes>(experimental::Sum<Real>{}, weights + span.begin,
                                                    span.size(), Unchanged{});
  }
}

template <class Scalar, class Ordinal, class Numbers>
void weigh_block(const SoftmaxSweep<Scalar, Ordinal>& /*pass*/, const RowBlock& block,
                 Numbers& numbers) {
  using Real = Accumulator<Scalar>;
  Real* const scores = numbers.weights[key_side].data();
  Real* const weights = numbers.weights[value_side].data();
  if (block.size() <= 3 * block.rows) {
    weigh_rows<4>(block, scores, weights, numbers);
  } else if (has_narrow_rows(block.size(), block.rows)) {
    weigh_rows<narrow_lanes<Real>>(block, scores, weights, numbers);
  } else {
    weigh_rows<host_lanes<Real>>(block, scores, weights, numbers);
  }
}

template <class Pass>
void differentiate_block(const RowBlock& block, BlockNumbers<Pass>& numbers) {
  for (int i = 0, size = block.size(); i < size; ++i) {
    const auto score = numbers.weights[key_side][i];
    const auto found =
        Pass::gradient_of(score, numbers.weights[value_side][i],
                          {numbers.pivots[i], numbers.factors[i], numbers.deltas[i], 0});
    numbers.weights[key_side][i] = unless_masked(score, found.dscore);
    numbers.weights[value_side][i] = unless_masked(score, found.p);
  }
}

template <class Scalar, class Ordinal, class Numbers>
void weigh_block(const QueryGradientPass<Scalar, Ordinal>& pass, const RowBlock& block,
                 Numbers& numbers) {
  for (int row = 0; row < block.rows; ++row) {
    const RowStatistics<Accumulator<Scalar>> statistics = *pass.statistics.at(block.place(row));
    const Span span = block.span(row);
    fill_padded(&numbers.pivots[span.begin], span.size(), statistics.pivot);
    fill_padded(&numbers.factors[span.begin], span.size(), statistics.factor);
    fill_padded(&numbers.deltas[span.begin], span.size(), statistics.delta);
  }

  differentiate_block(block, numbers);
}

template <class Scalar, class Ordinal, class Offset, class Numbers>
void weigh_block(const KeyGradientPass<Scalar, Ordinal, Offset>& pass, const RowBlock& block,
                 Numbers& numbers) {
  const auto* const statistics =
      pass.statistics.at({block.first_place.member, 0, block.first_place.head});
  const Ordinal* const queries = pass.columns + block.first_column;
  // Plain loads would have too few misses on their way at once.
  for (int i = 0; i < block.size(); ++i) prefetch_gathered(statistics + queries[i]);
  for (int i = 0, size = block.size(); i < size; ++i) {
    numbers.pivots[i] = statistics[queries[i]].pivot;
    numbers.factors[i] = statistics[queries[i]].factor;
    numbers.deltas[i] = statistics[queries[i]].delta;
  }

  differentiate_block(block, numbers);
}

template <class Scalar, class Ordinal, class Offset, class Numbers>
void weigh_block(const KeptScoresPass<Scalar, Ordinal, Offset>& pass, const RowBlock& block,
                 Numbers& numbers) {
  const auto* const of_set = pass.kept + block.set * pass.entries;
  const Offset* const places = pass.places + block.first_entry;
  for (int i = 0, size = block.size(); i < size; ++i) {
    prefetch_gathered(of_set + places[min(i + element_distance, size - 1)]);
    numbers.weights[key_side][i] = of_set[places[i]];
  }
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail::attention_impl
