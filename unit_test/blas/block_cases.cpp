#include "blas/block_cases.hpp"

#include <cmath>

namespace lacuna::test {
namespace {

BlockInputs inputs_for(const Csr& a, std::int64_t width, Op op = Op::none, std::int64_t members = 0,
                       std::int64_t heads = 0) {
  const Shape shape = detail::shape_after(op, a.shape);
  const auto operand = [&](std::int64_t rows, unsigned seed) {
    return kept<float>(random_operand(members > 0 ? members : shape.batch(), rows,
                                      heads > 0 ? heads : a.sets, width, seed));
  };
  BlockInputs inputs{kept<float>(a), operand(shape.cols(), 1), operand(shape.rows(), 2)};
  inputs.op = op;
  return inputs;
}

Values real_parts(Values values) {
  for (Value& value : values) value = value.real();
  return values;
}

/// In real arithmetic, since complex products turn an infinity into NaN. With `magnitudes`, the
/// sums of the terms' sizes.
Values exact_result(const BlockInputs& inputs, bool is_spmm, bool magnitudes = false) {
  const auto own = [=](Value value) { return magnitudes ? std::abs(value.real()) : value.real(); };
  const Csr a = reference::apply(inputs.op, inputs.a);
  const Values& old = is_spmm ? inputs.y.values : a.values;
  std::vector<double> sums(old.size());
  inputs.y.for_each([&](auto member, auto row, auto head, auto feature) {
    const std::int64_t stacked = member % a.shape.batch() * a.shape.rows() + row;
    const std::int64_t element = inputs.y.index(member, row, head, feature);
    for (std::int64_t k = a.offsets[stacked]; k < a.offsets[stacked + 1]; ++k) {
      const std::int64_t entry = head % a.sets * a.nnz() + k;
      sums[is_spmm ? element : entry] +=
          own(is_spmm ? a.values[entry] : inputs.y.values[element]) *
          own(inputs.x.values[inputs.x.index(member, a.columns[k], head, feature)]);
    }
  });
  Values result(old.size());
  for (std::size_t i = 0; i < old.size(); ++i) {
    result[i] = own(inputs.alpha) * sums[i] + (inputs.beta == 0 ? 0 : own(inputs.beta * old[i]));
  }
  return result;
}

/// The inputs are small integers, so only the result is rounded.
void expect_exact(const BlockRunners& runners, const BlockInputs& inputs) {
  for (const bool is_spmm : {true, false}) {
    if (!is_spmm && inputs.op != Op::none) continue;
    const Values expected = exact_result(inputs, is_spmm);
    BlockInputs given = inputs;
    Values& old = is_spmm ? given.y.values : given.a.values;
    if (inputs.beta == 0) old.assign(old.size(), not_a_number);
    for (const BlockRunner& runner : runners) {
      SCOPED_TRACE(runner.name + (is_spmm ? ", spmm" : ", sddmm"));
      expect_values(real_parts((is_spmm ? runner.spmm : runner.sddmm)(given)),
                    runner.round(expected));
    }
  }
}

/// Its first window is split, and so is that of its transpose.
Csr long_windows() {
  return pattern_where({330, 400}, [](int /*member*/, int i, int j) {
    return (i < 5 || j < 6) && (i + j) % 7 != 0;
  });
}

}  // namespace

void check_product_widths(const BlockRunners& runners) {
  int turn = 0;
  for (const std::int64_t width : {16, 19, 64, 72, 128, 300}) {
    SCOPED_TRACE(width);
    BlockInputs inputs = inputs_for(ragged_band({70, 90}), width);
    if (++turn % 2 == 0) inputs.beta = 0;
    expect_exact(runners, inputs);
  }
}

void check_product_patterns(const BlockRunners& runners) {
  for (const Op op : {Op::none, Op::transpose}) {
    SCOPED_TRACE(static_cast<int>(op));
    const auto check = [&](const char* name, BlockInputs inputs, Layout layout = Layout::right) {
      SCOPED_TRACE(name);
      inputs.layout = layout;
      expect_exact(runners, inputs);
    };
    check("windows that are split", inputs_for(long_windows(), 24, op));
    check("members and value sets", inputs_for(ragged_band({2, 30, 140}, 2), 16, op), Layout::left);
    check("shared values", inputs_for(ragged_band({1, 25, 170}), 16, op, 2, 2), Layout::padded);
    check("numbered at random", inputs_for(shuffled_grid(20, 1), 16, op), Layout::aligned_rows);
    check("unsorted, with a duplicate", inputs_for(disordered_band(), 16, op));
  }
  SCOPED_TRACE("members and value sets, numbered at random");
  const auto near = [](int member, int i, int j) {
    return std::abs((i * 97 + member) % 200 - j * 97 % 200) < 4;
  };
  expect_exact(runners, inputs_for(pattern_where({2, 200, 200}, near, 2), 16));
}

void check_product_isolation(const BlockRunners& runners) {
  for (const double special : {not_a_number, inf}) {
    SCOPED_TRACE(special);
    for (const Csr& a : {ragged_band({90, 100}), long_windows()}) {
      BlockInputs inputs = inputs_for(a, 40);
      inputs.x.values[inputs.x.index(0, 80, 0, 35)] = special;
      inputs.y.values[inputs.y.index(0, 30, 0, 3)] = -special;
      inputs.a.values[inputs.a.offsets[70]] = special;
      expect_exact(runners, inputs);
    }
  }
}

void check_product_accuracy(const BlockRunners& runners) {
  for (const BlockRunner& runner : runners) {
    SCOPED_TRACE(runner.name);
    BlockInputs inputs = inputs_for(ragged_band({70, 90}), 72);
    unsigned seed = 0;
    for (Values* values : {&inputs.a.values, &inputs.x.values, &inputs.y.values}) {
      *values = runner.round(real_parts(random_reals(size_of(*values), 2, ++seed)));
    }
    // No 16-bit type has these.
    inputs.alpha = 1 + 0x1p-12;
    inputs.beta = -1 - 0x1p-12;
    for (const auto& [is_spmm, run] : {std::pair(true, runner.spmm), {false, runner.sddmm}}) {
      inputs.layout = Layout::right;
      const Values found = run(inputs);
      const Values exact = exact_result(inputs, is_spmm);
      const Values sizes = exact_result(inputs, is_spmm, true);
      for (std::size_t i = 0; i < found.size(); ++i) {
        ASSERT_NEAR(found[i].real(), exact[i].real(),
                    4 * runner.epsilon * sizes[i].real() +
                        runner.stored_epsilon / 2 * std::abs(exact[i].real()))
            << is_spmm << " " << i;
      }
      inputs.layout = Layout::padded;
      EXPECT_EQ(run(inputs), found) << "alignment changed the bits";
    }
  }
}

}  // namespace lacuna::test
