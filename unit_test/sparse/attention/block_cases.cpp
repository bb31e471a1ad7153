// Cases for the kernels that multiply windows.

#include "sparse/attention/cases.hpp"

#include <algorithm>
#include <cmath>

namespace lacuna::test {
namespace {

/// Fills all the bits of a float, which TF32 alone would lose.
AttentionInputs with_full_precision(AttentionInputs inputs) {
  unsigned seed = 0;
  for (DenseOperand* operand : {&inputs.q, &inputs.k, &inputs.v, &inputs.dout}) {
    const Values noise = random_reals(size_of(operand->values), 1.0 / 64, ++seed);
    for (std::size_t i = 0; i < noise.size(); ++i) {
      operand->values[i] = static_cast<float>(operand->values[i].real() + noise[i].real());
    }
  }
  return inputs;
}

void expect_right(const AttentionRunners& runners, const AttentionInputs& inputs,
                  Layout layout = Layout::right) {
  AttentionRunners short_ones;
  AttentionRunners long_ones;
  for (const auto& runner : runners)
    (runner.stored_epsilon > 0 ? short_ones : long_ones).push_back(runner);
  expect_like_reference(short_ones, inputs, layout);
  expect_like_reference(long_ones, with_full_precision(inputs), layout);
}

AttentionInputs without_bias(AttentionInputs inputs) {
  inputs.has_bias = false;
  inputs.wants_dbias = false;
  return inputs;
}

}  // namespace

void check_block_widths(const AttentionRunners& runners) {
  const std::pair<int, int> widths[] = {{16, 16},   {64, 64}, {20, 40},
                                        {128, 128}, {96, 8},  {256, 200}};
  int turn = 0;
  for (const auto& [key_width, value_width] : widths) {
    SCOPED_TRACE(testing::Message() << "widths " << key_width << " and " << value_width);
    const AttentionInputs inputs =
        attention_inputs(ragged_band({70, 90}), {key_width, value_width});
    expect_right(runners, without_bias(inputs));
    if (++turn % 2 == 0) expect_right(runners, inputs);
  }
}

void check_block_patterns(const AttentionRunners& runners) {
  {
    SCOPED_TRACE("windows that are split, in both passes");
    const auto has = [](int /*member*/, int i, int j) {
      return (i < 5 || j < 6) && (i + j) % 7 != 0;
    };
    const AttentionInputs inputs = attention_inputs(pattern_where({330, 400}, has), {16, 24});
    expect_right(runners, inputs);
    expect_right(runners, without_bias(inputs));
  }
  {
    SCOPED_TRACE("a batch, with a bias for each of the heads that share keys");
    expect_right(runners, attention_inputs(ragged_band({2, 30, 40}, 4), {16, 16, 4, 1, 2}),
                 Layout::left);
  }
  {
    SCOPED_TRACE("one pattern for several members, and a negative scale");
    AttentionInputs inputs = attention_inputs(ragged_band({1, 25, 70}), {16, 16, 2, 2});
    expect_right(runners, inputs);
    inputs.scale = -0.5;
    expect_right(runners, without_bias(inputs));
  }
  {
    SCOPED_TRACE("a symmetric pattern, numbered at random");
    const auto near = [](int /*member*/, int i, int j) {
      return std::abs(i * 97 % 300 - j * 97 % 300) < 6;
    };
    expect_right(runners, attention_inputs(pattern_where({300, 300}, near), {16, 16}));
  }
  {
    SCOPED_TRACE("unsorted rows, and a duplicate in one window");
    expect_right(runners, attention_inputs(disordered_band(), {16, 16}));
  }
}

void check_block_isolation(const AttentionRunners& runners) {
  const AttentionInputs clean = without_bias(attention_inputs(ragged_band({90, 100}), {16, 40}));
  for (const auto operand :
       {&AttentionInputs::q, &AttentionInputs::k, &AttentionInputs::v, &AttentionInputs::dout}) {
    AttentionInputs inputs = clean;
    (inputs.*operand).values[(inputs.*operand).index(0, 80, 0, 3)] = not_a_number;
    expect_like_reference(runners, inputs);
  }

  AttentionInputs inputs = clean;
  inputs.v.values[inputs.v.index(0, 80, 0, 3)] = inf;
  const Values expected = reference::attention(inputs).exact.out.values;
  for (const AttentionRunner& runner : runners) {
    const Values out = runner.run(inputs, Layout::right).out.values;
    for (std::size_t i = 0; i < out.size(); ++i) {
      ASSERT_EQ(std::isfinite(out[i].real()) ? 0 : out[i].real(),
                std::isfinite(expected[i].real()) ? 0 : inf)
          << runner.name << " " << i;
    }
  }
  // A score of minus infinity has no weight.
  inputs = clean;
  inputs.q.for_each([&](auto member, auto row, auto head, auto /*feature*/) {
    inputs.q.values[inputs.q.index(member, row, head, 3)] = 1;
  });
  inputs.k.values[inputs.k.index(0, 80, 0, 3)] = -inf;
  const Values finite = reference::attention(inputs).exact.out.values;
  for (const AttentionRunner& runner : runners) {
    const Values out = runner.run(inputs, Layout::right).out.values;
    for (std::size_t i = 0; i < out.size(); ++i)
      ASSERT_NEAR(out[i].real(), finite[i].real(), 0.02) << runner.name << " " << i;
  }
  expect_masks_hide_vectors(runners, attention_inputs(ragged_band({40, 70}), {16, 16}));
}

void check_block_scores(const AttentionRunners& runners) {
  const auto corner = [](int /*member*/, int i, int j) { return j < 30 || (i < 4 && j % 3 != 0); };
  for (const AttentionRunner& runner : runners) {
    expect_shifts_change_nothing(
        runner, attention_inputs(pattern_where({12, 400}, corner, 2), {16, 16, 2}));
    expect_one_rounding_of_scores(runner, 24, 64);
  }
  // Scores that keep rising, and some that are coarse, without a bias.
  for (const double scale : {0.5, 24.0}) {
    AttentionInputs inputs =
        without_bias(attention_inputs(pattern_where({12, 400}, corner), {16, 16}));
    for (int column = 0; column < 400; ++column)
      inputs.k.values[inputs.k.index(0, column, 0, 0)] = std::floor(column / 4.0);
    inputs.scale = scale;
    expect_like_reference(runners, inputs);
  }
}

bool check_tf32(const AttentionRunner& rough, const AttentionRunner& full) {
  const AttentionInputs inputs =
      with_full_precision(without_bias(attention_inputs(ragged_band({70, 90}), {40, 72})));
  expect_like_reference({rough}, inputs);
  // Large scores and NaN both send a window back to full precision.
  AttentionInputs doubtful = inputs;
  doubtful.scale = 6;
  expect_like_reference({rough}, doubtful);
  doubtful = inputs;
  doubtful.q.values[3] = not_a_number;
  expect_like_reference({rough}, doubtful);
  return rough.run(inputs, Layout::right).dk.values != full.run(inputs, Layout::right).dk.values;
}

}  // namespace lacuna::test
