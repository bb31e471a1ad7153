// Cases for additive scores, dropout and edge features.

#include "sparse/attention/cases.hpp"

#include <cmath>

namespace lacuna::test {
namespace {

AttentionInputs additive(const Csr& pattern, AttentionSizes sizes, double slope) {
  sizes.key_width = 1;
  AttentionInputs inputs = attention_inputs(pattern, sizes);
  inputs.negative_slope = slope;
  return inputs;
}

AttentionInputs unbiased(AttentionInputs inputs) {
  inputs.has_bias = inputs.wants_dbias = false;
  return inputs;
}

/// Scores whose log-sum-exp is too coarse for the gradient.
AttentionInputs shifted(AttentionInputs inputs) {
  for (Value& bias : inputs.pattern.values) bias = std::round(bias.real()) + 1100;
  return inputs;
}

}  // namespace

AttentionInputs with_edges(AttentionInputs inputs, std::int64_t columns, bool has_offset) {
  const std::int64_t rows = inputs.k.heads * inputs.k.features;
  inputs.edges = {columns, random_sixty_fourths(inputs.pattern.nnz() * columns, 6),
                  random_sixty_fourths(rows * columns, 7),
                  random_sixty_fourths(has_offset ? rows : 0, 8)};
  for (Value& weight : inputs.edges->weights) weight /= 4;
  return inputs;
}

AttentionInputs with_dropout(AttentionInputs inputs, double rate, std::uint64_t seed) {
  inputs.dropout_rate = rate;
  inputs.seed = seed;
  return inputs;
}

void check_additive_scores(const AttentionRunners& runners) {
  expect_like_reference(runners, additive(mixed_rows({20, 30}), {1, 8, 4}, 0.25));
  for (const int width : {1, 20, 64, 300})
    expect_like_reference(runners,
                          unbiased(additive(random_sparse({9, 14}, 0.6, 1), {1, width, 2}, 0.125)));
  for (const Layout layout : operand_layouts) {
    expect_like_reference(
        runners, additive(random_sparse({2, 5, 6}, 0.5, 2, 4), {1, 3, 4, 1, 2}, 0), layout);
    expect_like_reference(runners, additive(random_sparse({5, 6}, 0.5, 2), {1, 8, 2, 3}, 1),
                          layout);
  }
  expect_like_reference(runners, with_dropout(additive(ragged_band({70, 90}), {1, 16}, 0.25), 0.5));
  expect_like_reference(runners, shifted(additive(random_sparse({9, 14}, 0.6, 1), {1, 8}, 0.25)));
  expect_like_reference(runners, additive(random_sparse({0, 4}, 1, 1), {1, 8}, 0.25));
  for (const double slope : {0.0, 0.25})
    expect_masks_hide_vectors(runners, additive(random_sparse({20, 30}, 0.3, 3), {1, 8}, slope));
}

void check_dropout(const AttentionRunners& runners) {
  expect_like_reference(runners,
                        with_dropout(attention_inputs(mixed_rows({20, 30}), {8, 4, 2, 2}), 0.5));
  for (const int width : {3, 64, 300}) {
    const auto inputs = attention_inputs(random_sparse({9, 14}, 0.6, 1), {width, width, 2, 2, 2});
    expect_like_reference(runners, with_dropout(unbiased(inputs), 0.25, std::uint64_t{1} << 63));
  }
  const auto batch = attention_inputs(random_sparse({3, 10, 12}, 0.5, 2), {4, 4, 2});
  expect_like_reference(runners, with_dropout(batch, 1));
  expect_like_reference(runners, with_dropout(shifted(batch), 0.75));
  expect_masks_hide_vectors(
      runners, with_dropout(attention_inputs(random_sparse({20, 30}, 0.3, 3), {8, 8}), 0.5));
}

void check_block_dropout(const AttentionRunners& runners) {
  expect_like_reference(
      runners, with_dropout(unbiased(attention_inputs(ragged_band({70, 200}), {64, 64})), 0.5));
  expect_like_reference(
      runners, with_dropout(attention_inputs(ragged_band({2, 40, 70}), {16, 130, 2}), 0.25));
  expect_masks_hide_vectors(runners,
                            with_dropout(attention_inputs(ragged_band({40, 50}), {16, 16}), 0.5));
}

void check_edge_features(const AttentionRunners& runners) {
  expect_like_reference(runners, with_edges(attention_inputs(mixed_rows({20, 30}), {4, 4}), 2));
  for (const auto& [width, columns] :
       {std::pair(3, 0), {16, 3}, {64, 11}, {20, 4}, {8, 70}, {300, 1}, {0, 2}}) {
    SCOPED_TRACE(testing::Message()
                 << "width " << width << " with " << columns << " edge features");
    const auto inputs = attention_inputs(random_sparse({9, 14}, 0.4, 1), {width, width, 2});
    expect_like_reference(runners, with_edges(unbiased(inputs), columns, columns != 4));
  }
  for (const Layout layout : operand_layouts) {
    expect_like_reference(
        runners,
        with_edges(attention_inputs(random_sparse({2, 5, 6}, 0.5, 2, 4), {5, 5, 4, 1, 2}), 3),
        layout);
    expect_like_reference(
        runners, with_edges(attention_inputs(random_sparse({5, 6}, 0.5, 2), {8, 8, 2, 3}), 5),
        layout);
  }
  // The gradient of the weights has several parts.
  const auto many = with_edges(attention_inputs(random_sparse({301, 20}, 0.2, 4), {8, 8}), 3);
  expect_like_reference(runners, with_dropout(many, 0.5));
  expect_like_reference(runners, shifted(many));
  expect_like_reference(runners, with_edges(attention_inputs(ragged_band({70, 90}), {16, 16}), 3));
  expect_like_reference(runners,
                        with_edges(attention_inputs(random_sparse({0, 4}, 1, 1), {8, 8}), 3));
  expect_masks_hide_vectors(
      runners, with_edges(attention_inputs(random_sparse({20, 30}, 0.3, 3), {8, 8}), 3));
}

}  // namespace lacuna::test
