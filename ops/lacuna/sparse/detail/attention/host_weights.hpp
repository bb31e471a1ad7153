#pragma once

// Each pass's way from a block's dot products to its weights. The exponentials run over all the
// entries at once, so they vectorise however short the rows are.

#include <lacuna/detail/host/loops.hpp>
#include <lacuna/sparse/detail/attention/forward_pass.hpp>
#include <lacuna/sparse/detail/attention/gradient_passes.hpp>
#include <lacuna/sparse/detail/attention/host_block.hpp>

#include <algorithm>
#include <cstdint>

namespace lacuna::detail::attend {

/// Turns the dot products into scores. Entry `i` has its head's `bias[position(i)]`.
template <class Pass, class Real, class Position>
void find_scores(const Pass& pass, const RowBlock& block, Real* dots, const Position& position) {
  const Real scale = pass.scale;
  const int size = block.size();
  if (pass.bias) {
    const auto* const bias = pass.sources(block.first_place).bias;
    for (int i = 0; i < size; ++i) {
      const auto own = static_cast<Real>(bias[position(i)]);
      dots[i] = select(own == -infinity<Real>, own, multiply_add(scale, dots[i], own));
    }
  } else {
    for (int i = 0; i < size; ++i) dots[i] = multiply_add(scale, dots[i], Real{0});
  }
}

template <class Real>
Real unless_masked(Real score, Real weight) {
  return select(score == -infinity<Real>, masked_weight<Real>, weight);
}

template <class Scalar, class Ordinal, class Numbers>
void weigh_block(const SoftmaxSweep<Scalar, Ordinal>& pass, const RowBlock& block,
                 Numbers& numbers) {
  using Real = Accumulator<Scalar>;
  constexpr int lanes = cache_line / sizeof(Real);
  const int size = block.size();
  Real* const scores = numbers.weights[key_side].data();
  Real* const weights = numbers.weights[value_side].data();
  find_scores(pass, block, scores, [&](int i) { return block.first.index + i; });
  std::fill_n(scores + size, lanes, Real{0});
  for (int row = 0; row < block.rows; ++row) {
    const Span span = block.span(row);
    const Real pivot = reduce_padded<lanes>(typename SoftmaxOp<Real>::PivotReducer{},
                                            scores + span.begin, span.size(), Unchanged{});
    numbers.carries[row].pivot = pivot;
    fill_padded(&numbers.pivots[span.begin], span.size(), pivot);
  }
  for (int i = 0; i < size; ++i) {
    weights[i] = unless_masked(scores[i], exp_of_difference(scores[i] - numbers.pivots[i]));
  }
  std::fill_n(weights + size, host_padding, Real{0});
  for (int row = 0; row < block.rows; ++row) {
    const Span span = block.span(row);
    numbers.carries[row].sum =
        reduce_padded(experimental::Sum<Real>{}, weights + span.begin, span.size(), Unchanged{});
  }
}

template <class Pass>
void record_block(const Pass& pass, const RowBlock& block, BlockNumbers<Pass>& numbers) {
  if (!pass.dscores) return;
  std::copy_n(numbers.weights[key_side].data(), block.size(), pass.dscores + block.first.value);
}

template <class Pass>
void differentiate_block(const Pass& pass, const RowBlock& block, BlockNumbers<Pass>& numbers) {
  for (int i = 0, size = block.size(); i < size; ++i) {
    const auto score = numbers.weights[key_side][i];
    const auto found =
        Pass::gradient_of(score, numbers.weights[value_side][i],
                          {numbers.pivots[i], numbers.factors[i], numbers.mean_slopes[i], 0});
    numbers.weights[key_side][i] = unless_masked(score, found.dscore);
    numbers.weights[value_side][i] = unless_masked(score, found.p);
  }
  record_block(pass, block, numbers);
}

template <class Scalar, class Ordinal, class Numbers>
void weigh_block(const QueryGradientPass<Scalar, Ordinal>& pass, const RowBlock& block,
                 Numbers& numbers) {
  for (int row = 0; row < block.rows; ++row) {
    const QueryFacts<Accumulator<Scalar>> facts = *pass.facts.at(block.place(row));
    const Span span = block.span(row);
    fill_padded(&numbers.pivots[span.begin], span.size(), facts.pivot);
    fill_padded(&numbers.factors[span.begin], span.size(), facts.factor);
    fill_padded(&numbers.mean_slopes[span.begin], span.size(), facts.mean_slope);
  }
  find_scores(pass, block, numbers.weights[key_side].data(),
              [&](int i) { return block.first.index + i; });
  differentiate_block(pass, block, numbers);
}

template <class Scalar, class Ordinal, class Offset, class Numbers>
void weigh_block(const KeyGradientPass<Scalar, Ordinal, Offset>& pass, const RowBlock& block,
                 Numbers& numbers) {
  const auto* const facts = pass.facts.at({block.first_place.member, 0, block.first_place.head});
  const Ordinal* const queries = pass.columns + block.first.index;
  for (int i = 0, size = block.size(); i < size; ++i) {
    numbers.pivots[i] = facts[queries[i]].pivot;
    numbers.factors[i] = facts[queries[i]].factor;
    numbers.mean_slopes[i] = facts[queries[i]].mean_slope;
  }
  find_scores(pass, block, numbers.weights[key_side].data(),
              [&](int i) { return pass.order[block.first.index + i]; });
  differentiate_block(pass, block, numbers);
}

template <class Scalar, class Ordinal, class Offset, class Numbers>
void weigh_block(const KeptScoresPass<Scalar, Ordinal, Offset>& pass, const RowBlock& block,
                 Numbers& numbers) {
  const auto* const of_set = pass.kept + block.first.set * pass.entries;
  const Offset* const places = pass.places + block.first.index;
  for (int i = 0, size = block.size(); i < size; ++i) {
    numbers.weights[key_side][i] = of_set[places[i]];
  }
  record_block(pass, block, numbers);
}

}  // namespace lacuna::detail::attend
