#include "sparse/attention/cases.hpp"

#include "support/dice.hpp"

#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/detail/rows/tiles.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>

namespace lacuna::test {
namespace {

void expect_close(const char* name, const Values& actual, const Values& exact,
                  const Values& magnitudes, double relative, double least) {
  ASSERT_EQ(actual.size(), exact.size()) << name;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double found = actual[i].real();
    const double wanted = exact[i].real();
    if (found == wanted || (std::isnan(found) && std::isnan(wanted))) continue;
    ASSERT_NEAR(found, wanted, relative * magnitudes[i].real() + least) << name << "[" << i << "]";
  }
}

/// One row for each list of biases, on columns of its own.
AttentionInputs with_biases(const std::vector<Values>& rows) {
  Csr matrix;
  for (const Values& biases : rows) {
    for (const Value bias : biases) {
      matrix.columns.push_back(matrix.nnz());
      matrix.values.push_back(bias);
    }
    matrix.offsets.push_back(matrix.nnz());
  }
  matrix.shape = {size_of(rows), matrix.nnz()};
  AttentionInputs inputs = attention_inputs(matrix, {8, 4});
  inputs.pattern = matrix;
  return inputs;
}

std::vector<Values> all_of(const AttentionResults& x) {
  return {x.out.values,      x.log_sum_exp.values, x.dq.values,     x.dk.values, x.dv.values,
          x.dedges.features, x.dedges.weights,     x.dedges.offset, x.dbias};
}

/// The tolerance follows from the scores of `expected`, not from those of `inputs`.
void expect_results(const AttentionRunner& runner, const AttentionInputs& inputs, Layout layout,
                    const reference::Attention& expected) {
  SCOPED_TRACE(runner.name);
  const auto wanted = all_of(expected.exact);
  const auto scales = all_of(expected.magnitudes);
  const auto actual = all_of(runner.run(inputs, layout));
  const char* const names[] = {"out",       "log_sum_exp", "dq",      "dk",   "dv",
                               "dfeatures", "dweights",    "doffset", "dbias"};
  // Each of these is half a unit: the weights, those behind `out`, the part of a shared head,
  // and `out` and `dq` before they get their edges' part.
  const int more_roundings = 2 * int{runner.rounds_weights} + 2 * int{inputs.edges.has_value()} +
                             int{inputs.k.heads < inputs.q.heads};
  const double relative = runner.epsilon * (8 + 2 * expected.exponent_bound) +
                          runner.stored_epsilon * (1 + 0.5 * more_roundings);
  // A weight may be subnormal.
  const auto terms =
      static_cast<double>(runner.rounds_weights ? std::max(inputs.q.rows, inputs.k.rows) : 0);
  const double largest = std::max(inputs.scale.value_or(1), 1.0);
  const double least = runner.least_stored * (1 + more_roundings / 2.0 + terms * largest);
  for (std::size_t i = 0; i < actual.size() - (inputs.wants_dbias ? 0 : 1); ++i) {
    expect_close(names[i], actual[i], wanted[i], scales[i], relative, least);
  }
}

void fill_row(DenseOperand& tensor, std::int64_t row, double value) {
  std::fill_n(&tensor.values[tensor.index(0, row, 0, 0)], tensor.heads * tensor.features, value);
}

}  // namespace

Values random_sixty_fourths(std::int64_t count, unsigned seed) {
  Values values = random_reals(count, 1.5, seed);
  for (Value& value : values) value = std::round(value.real() * 64) / 64;
  return values;
}

Csr mixed_rows(const Shape& shape, int sets) {
  const Indices cycle{0, 1, 2, 3, 4, 5, 8, 9, 15, 16, 17, 33, 1, 0, 7, 700};
  Indices lengths(shape.stacked_rows());
  for (std::size_t row = 0; row < lengths.size(); ++row) lengths[row] = cycle[row % cycle.size()];
  lengths[1] = detail::tiles_for<Memory>.capacity + 300;
  Csr matrix = random_matrix({shape.stacked_rows(), 1 << 20}, lengths, Order::canonical, sets);
  matrix.shape = shape;
  for (auto& column : matrix.columns) column = column % 5 == 0 ? column % shape.cols() : 1;
  return matrix;
}

AttentionInputs attention_inputs(Csr pattern, const AttentionSizes& sizes) {
  const Shape shape = pattern.shape;
  const std::int64_t members = shape.batch() == 1 ? sizes.members : shape.batch();
  const auto tensor = [&](std::int64_t rows, std::int64_t width, unsigned seed,
                          std::int64_t group = 1) {
    const std::int64_t heads = sizes.heads / group;
    return DenseOperand{members, rows, heads, width,
                        random_sixty_fourths(members * rows * heads * width, seed)};
  };
  pattern.values = random_sixty_fourths(pattern.sets * pattern.nnz(), 5);
  return {std::move(pattern),
          true,
          std::nullopt,
          tensor(shape.rows(), sizes.key_width, 1),
          tensor(shape.cols(), sizes.key_width, 2, sizes.group),
          tensor(shape.cols(), sizes.value_width, 3, sizes.group),
          tensor(shape.rows(), sizes.value_width, 4)};
}

void expect_like_reference(const AttentionRunners& runners, const AttentionInputs& inputs,
                           Layout layout) {
  if (runners.empty()) return;
  const reference::Attention expected = reference::attention(inputs);
  for (const AttentionRunner& runner : runners) expect_results(runner, inputs, layout, expected);
}

void expect_masks_hide_vectors(const AttentionRunners& runners, AttentionInputs inputs) {
  Csr& bias = inputs.pattern;
  for (std::int64_t k = 0; k < bias.nnz(); ++k) {
    const bool in_masked_row = k >= bias.offsets[9] && k < bias.offsets[10];
    if (in_masked_row || bias.columns[k] % 4 == 2 || k % 7 == 0) bias.values[k] = -inf;
  }
  const reference::Attention expected = reference::attention(inputs);
  for (const double junk : {not_a_number, inf}) {
    fill_row(inputs.q, 9, junk);
    fill_row(inputs.dout, 9, junk);
    for (std::int64_t column = 2; column < inputs.k.rows; column += 4) {
      fill_row(inputs.k, column, junk);
      fill_row(inputs.v, column, junk);
    }
    for (std::int64_t k = 0; inputs.edges && k < bias.nnz(); k += 7)
      inputs.edges->features[k * inputs.edges->columns] = junk;
    for (const auto& runner : runners) expect_results(runner, inputs, Layout::right, expected);
  }
}

void expect_shifts_change_nothing(const AttentionRunner& runner, AttentionInputs inputs) {
  const double highest = runner.highest_stored;
  // A huge bias swallows the products in both passes, so here they are the same along a row.
  const double shifts[] = {0, -highest, 31, 1024, highest, -33, 0x1p24, -0x1p30, 0x1p60, -0x1p14};
  inputs.k.for_each([&](auto member, auto row, auto head, auto feature) {
    if (feature % 2 == 0) inputs.k.values[inputs.k.index(member, row, head, feature)] = 0;
  });
  for (std::size_t i = 1; i < inputs.q.values.size(); i += 2) inputs.q.values[i] = 0;
  Csr& bias = inputs.pattern;
  bias.values.assign(bias.values.size(), 0);
  reference::Attention expected = reference::attention(inputs);
  inputs.q.for_each([&](auto member, auto row, auto head, auto feature) {
    if (feature > 0) return;
    const auto stacked = member * inputs.q.rows + row;
    const double shift = std::clamp(shifts[(stacked + 3 * head) % 10], -highest, highest);
    const auto first = bias.values.begin() + head * bias.nnz();
    std::fill(first + bias.offsets[stacked], first + bias.offsets[stacked + 1], shift);
    const auto at = expected.exact.log_sum_exp.index(member, row, head, 0);
    expected.exact.log_sum_exp.values[at] += shift;
    expected.magnitudes.log_sum_exp.values[at] += std::abs(shift);
  });
  expect_results(runner, inputs, Layout::right, expected);
}

/// Scores that are large through their products are rounded, but alike in every pass. So the
/// probabilities behind `dv` are those behind `out`: with `dout` of ones, both have one total.
void expect_one_rounding_of_scores(const AttentionRunner& runner, int key_width, int value_width) {
  AttentionInputs inputs =
      attention_inputs(random_sparse({9, 40}, 0.5, 1), {key_width, value_width});
  inputs.scale = 1 / (3 * runner.epsilon);
  for (std::size_t i = 0; i < inputs.k.values.size(); ++i) {
    inputs.k.values[i] =
        inputs.k.values[i % key_width] * (1 + static_cast<double>(i % 7) * runner.epsilon);
  }
  inputs.dout.values.assign(inputs.dout.values.size(), 1);
  const AttentionResults results = runner.run(inputs, Layout::right);
  const Values& out = results.out.values;
  const Values& dv = results.dv.values;
  const double through_dv =
      std::inner_product(dv.begin(), dv.end(), inputs.v.values.begin(), Value{}).real();
  EXPECT_NEAR(through_dv, std::accumulate(out.begin(), out.end(), Value{}).real(),
              (8 * runner.epsilon + runner.stored_epsilon) * static_cast<double>(out.size()))
      << runner.name << ", widths " << key_width << " and " << value_width;
}

void check_row_shapes(const AttentionRunners& runners) {
  for (const auto& [name, matrix] : narrow_samples(Order::repeated_and_shuffled)) {
    SCOPED_TRACE(name);
    // Few columns make the transposed rows long as well, and keep the vectors small.
    Csr narrow = matrix;
    const std::int64_t cols = std::min<std::int64_t>(matrix.shape.cols(), 41);
    narrow.shape = detail::with_matrix_extents(matrix.shape, matrix.shape.rows(), cols);
    for (auto& column : narrow.columns) column %= cols;
    expect_like_reference(runners, attention_inputs(narrow, {4, 4}));
  }
}

void check_widths(const AttentionRunners& runners) {
  const std::pair<int, int> widths[] = {{0, 3},    {5, 0},   {0, 0},    {1, 1},     {2, 7},
                                        {8, 8},    {16, 16}, {32, 12},  {33, 32},   {20, 64},
                                        {64, 64},  {96, 68}, {128, 16}, {128, 128}, {256, 260},
                                        {4, 1030}, {1100, 8}};
  for (const auto& [key_width, value_width] : widths) {
    SCOPED_TRACE(testing::Message() << "widths " << key_width << " and " << value_width);
    expect_like_reference(runners,
                          attention_inputs(mixed_rows({18, 23}), {key_width, value_width}));
  }
  // More entries than the gradients have elements, so that no scores are kept.
  for (const int width : {16, 64, 260}) {
    SCOPED_TRACE(testing::Message() << "long rows at width " << width);
    // Duplicates keep the vectors few.
    Csr repeated = random_sparse({2, 5 * width}, 1, 1);
    repeated.shape = {2, 3};
    for (auto& column : repeated.columns) column %= 3;
    expect_like_reference(runners, attention_inputs(repeated, {width, width}));
  }
  for_each_seed([&](Dice& dice) {
    const Shape shape{dice.between(1, 3), dice.size(20), dice.size(70)};
    const AttentionSizes sizes{dice.size(140), dice.size(140), dice.between(1, 3)};
    const Csr pattern = random_sparse(shape, 1.0 / dice.size(9), dice.seed());
    expect_like_reference(runners, attention_inputs(pattern, sizes), dice.one_of(operand_layouts));
  });
}

void check_heads_and_members(const AttentionRunners& runners) {
  int turn = 0;
  for (const Shape& shape : {Shape(17, 9), Shape(1, 5, 20), Shape(3, 6, 11)}) {
    for (const auto& [heads, sets] : {std::pair(1, 1), {3, 1}, {3, 3}, {0, 1}}) {
      for (const int members : {1, 2}) {
        SCOPED_TRACE(testing::Message() << shape.to_string() << ", " << heads << " heads, " << sets
                                        << " sets, " << members << " members");
        AttentionInputs inputs = attention_inputs(mixed_rows(shape, sets), {12, 6, heads, members});
        inputs.has_bias = ++turn % 5 != 0;
        if (turn % 3 == 0) inputs.scale = turn % 2 == 0 ? -0.75 : 0;
        expect_like_reference(runners, inputs, operand_layouts[(turn + turn / 4) % 4]);
      }
    }
  }
  for (const auto& [heads, group] : {std::pair(6, 2), {3, 3}}) {
    SCOPED_TRACE(testing::Message() << heads << " heads in groups of " << group);
    expect_like_reference(runners,
                          attention_inputs(mixed_rows({2, 6, 11}, heads), {12, 6, heads, 1, group}),
                          operand_layouts[group]);
  }
  // With tiles to spare, a CPU takes a row's heads together.
  const std::int64_t cut = 2 * detail::tiles_for<Memory>.capacity;
  Indices lengths(3000, 3);
  lengths[1000] = cut;
  const Csr pattern = random_matrix({size_of(lengths), cut}, lengths, Order::canonical, 3);
  expect_like_reference(runners, attention_inputs(pattern, {4, 4, 3, 2}));
}

void check_extreme_scores(const AttentionRunners& runners) {
  const std::int64_t cut = 3 * detail::tiles_for<Memory>.capacity;
  const auto masked_but = [&](std::int64_t at, double bias) {
    Values biases(cut, -inf);
    biases[at] = bias;
    return biases;
  };
  expect_like_reference(runners, with_biases({{-inf},
                                              {-inf, 0},
                                              {},
                                              Values(20, -inf),
                                              Values(cut, -inf),
                                              masked_but(0, 1),
                                              masked_but(cut - 1, 1)}));
  // Without the running maximum these overflow or vanish.
  Values rising(cut);
  for (std::int64_t k = 0; k < cut; ++k) rising[k] = std::floor(900.0 * k / cut);
  expect_like_reference(runners, with_biases({{1000, 1000}, {-1000, -1001}, rising}));
  expect_like_reference(runners, with_biases({{1, 2},
                                              {not_a_number, -inf},
                                              {0, inf},
                                              masked_but(cut / 2, not_a_number),
                                              masked_but(cut / 2, inf),
                                              {3}}));

  // An infinite value stays infinite: the spare slots of a batch must not multiply it by 0.
  AttentionInputs inputs = with_biases({{1, 2, 3}});
  inputs.v.values.back() = inf;
  for (const AttentionRunner& runner : runners) {
    const Values out = runner.run(inputs, Layout::right).out.values;
    EXPECT_EQ(out.back().real(), inf) << runner.name;
    EXPECT_TRUE(std::isfinite(out.front().real())) << runner.name;
  }
}

void check_masked_vectors(const AttentionRunners& runners) {
  AttentionInputs three = with_biases({{0, 0, -inf}});
  three.scale = 0;
  fill_row(three.v, 0, 2);
  fill_row(three.v, 1, 4);
  fill_row(three.v, 2, not_a_number);
  for (const AttentionRunner& runner : runners) {
    EXPECT_EQ(runner.run(three, Layout::right).out.values, Values(4, 3)) << runner.name;
  }

  // At width 4 the scores' gradients are not kept, and at 260 a GPU takes several rounds.
  for (const auto& [cols, width] : {std::pair(23, 4), {400, 16}, {60, 64}, {23, 260}}) {
    SCOPED_TRACE(testing::Message() << "width " << width);
    expect_masks_hide_vectors(runners, attention_inputs(mixed_rows({18, cols}), {width, width, 2}));
  }
}

void check_shifted_scores(const AttentionRunners& runners) {
  for (const AttentionRunner& runner : runners) {
    AttentionInputs padded = with_biases({Values(8, std::max(-1e9, -runner.highest_stored))});
    padded.k.values.assign(padded.k.values.size(), 1);
    padded.dout.values.assign(padded.dout.values.size(), 1);
    EXPECT_EQ(runner.run(padded, Layout::right).dv.values, Values(32, 0.125)) << runner.name;

    for (const auto& [cols, width] : {std::pair(23, 4), {60, 64}}) {
      expect_shifts_change_nothing(
          runner, attention_inputs(mixed_rows({2, 20, cols}, 2), {width, width, 2}));
    }

    for (const auto& [key_width, value_width] :
         {std::pair(24, 4), {12, 64}, {600, 8}, {300, 300}}) {
      expect_one_rounding_of_scores(runner, key_width, value_width);
    }
  }
}

void check_same_bits(const AttentionRunners& runners) {
  const AttentionInputs inputs = attention_inputs(mixed_rows({2, 40, 31}), {40, 24, 2});
  for (const AttentionRunner& runner : runners) {
    const auto first = all_of(runner.run(inputs, Layout::right));
    for (const Layout layout : operand_layouts) {
      EXPECT_TRUE(all_of(runner.run(inputs, layout)) == first) << runner.name;
    }
  }
}

}  // namespace lacuna::test
