#include "blas/product_cases.hpp"

#include "support/dice.hpp"

#include <algorithm>

namespace lacuna::test {
namespace {

using ProductCases = std::vector<ProductCase>;

template <class Enum>
int number(Enum value) {
  return static_cast<int>(value);
}

void add_row_profiles(ProductCases& cases) {
  for (const auto& [name, matrix] : narrow_samples()) {
    for (const Op op : {Op::none, Op::adjoint}) {
      for (const std::int64_t width : {0, matrix.nnz() > 100000 ? 2 : 4}) {
        cases.push_back({detail::concat(name, ", op ", number(op), ", width ", width), matrix, op,
                         Op::none, width});
      }
    }
  }
}

void add_ops(ProductCases& cases, const Csr& a) {
  for (const Op a_op : every_op) {
    for (const Op x_op : every_op) {
      for (const std::int64_t width : {0, 5}) {
        if (width == 0 && detail::transposes(x_op)) continue;
        const auto name =
            detail::concat("ops ", number(a_op), " ", number(x_op), ", width ", width);
        cases.push_back({name, a, a_op, x_op, width});
        cases.push_back({name + ", beta 0", a, a_op, x_op, width});
        cases.back().beta = 0;
      }
    }
  }
}

void add_layouts(ProductCases& cases, const Csr& a) {
  for (const Layout x : operand_layouts) {
    for (const Layout y : operand_layouts) {
      for (const std::int64_t width : {0, 1, 8}) {
        cases.push_back({detail::concat("layouts ", number(x), " ", number(y), ", width ", width),
                         a, Op::none, Op::none, width, x, y});
        if (x == y) cases.back().beta = 0;
      }
    }
  }
}

void add_broadcasts(ProductCases& cases) {
  // A bit for each of: members in a, members in x, value sets, heads, a transpose, a matrix.
  for (int bits = 0; bits < 64; ++bits) {
    const auto has = [&](int bit) { return (bits >> bit & 1) != 0; };
    ProductCase product{detail::concat("broadcast ", bits),
                        random_sparse({has(0) ? 3 : 1, 9, 7}, 0.4, bits, has(2) ? 2 : 1),
                        has(4) ? Op::transpose : Op::none, Op::none, has(5) ? 4 : 0};
    product.members = has(1) ? 3 : 1;
    product.heads = has(3) ? 2 : 1;
    cases.push_back(product);
  }
}

/// With one value set, the heads of spmv go to an engine as the columns of a matrix.
void add_multivectors(ProductCases& cases, const Csr& a) {
  for (const Layout layout : operand_layouts) {
    for (const Op op : {Op::none, Op::adjoint}) {
      cases.push_back({detail::concat("multivector, layout ", number(layout), ", op ", number(op)),
                       a, op, Op::conjugate, 0, layout, layout});
      cases.back().heads = 5;
    }
  }
}

/// A GPU's transposed product with a vector sums each tile's runs of one column, and then the runs.
void add_column_runs(ProductCases& cases) {
  constexpr std::int64_t tile = detail::tiles_for<Memory>.capacity;
  for (const std::int64_t length : {7, 8, 9, 14, 15, 16, 17, 23, 24}) {
    cases.push_back(
        {detail::concat("columns of ", length), random_sparse({length, 11}, 1, 5), Op::transpose});
  }
  cases.push_back({"columns across tiles", random_sparse({2 * tile, 3}, 0.8, 6), Op::adjoint});
  cases.push_back({"columns far apart", random_sparse({5, 300000}, 0.005, 7), Op::transpose});
  cases.push_back(
      {"members and sets across tiles", random_sparse({5, 90, 40}, 0.4, 8, 2), Op::transpose});
  cases.push_back({"members that share tiles", random_sparse({90, 40}, 0.9, 9), Op::transpose});
  cases.back().members = 3;
}

/// A CPU's adds ranges of rows into windows of columns, which are joined if they overlap much.
void add_column_windows(ProductCases& cases) {
  cases.push_back({"windows along a band", stencil(16), Op::transpose});
  cases.push_back({"windows of members", random_sparse({150, 30, 50}, 0.2, 1, 2), Op::adjoint,
                   Op::conjugate, 0, Layout::left, Layout::aligned_rows});
  for (const std::int64_t cols : {3000, 300000}) {
    // The first windows have no entries.
    Indices lengths(40000, 3);
    std::fill_n(lengths.begin(), 25000, 0);
    cases.push_back({detail::concat("windows across ", cols, " columns"),
                     random_matrix({40000, cols}, lengths, Order::canonical), Op::transpose});
  }
  cases.push_back({"a column that spills among short ones", arrow(9000), Op::transpose});
  cases.back().members = 2;
}

/// A CPU unrolls short rows of one length, or mostly of one.
void add_equal_rows(ProductCases& cases) {
  Indices steady(3000, 4);
  for (std::int64_t row = 0; row < 3000; row += 40) steady[row] = row / 40 % 11;
  for (const Op op : {Op::none, Op::transpose}) {
    cases.push_back(
        {"rows mostly of 4", random_matrix({3, 1000, 50}, steady, Order::canonical), op});
  }
  for (std::int64_t length = 1; length <= 6; ++length) {
    Indices lengths(3 * 500, length);
    const auto name = detail::concat("rows of ", length);
    cases.push_back({name, random_matrix({3, 500, 9}, lengths, Order::canonical)});
    --lengths[700];
    ++lengths[702];
    cases.push_back({name + " on average", random_matrix({3, 500, 9}, lengths, Order::canonical)});
  }
}

/// Changes of layout go through squares and tiles, and here end inside both.
void add_layouts_across_tiles(ProductCases& cases) {
  const Csr a = random_sparse({261, 135}, 0.02, 2);
  for (const std::int64_t width : {19, 131}) {
    for (const double beta : {0, 2}) {
      cases.push_back({detail::concat("column-major tiles, width ", width, ", beta ", beta), a,
                       Op::none, Op::none, width, Layout::left, Layout::left});
      cases.back().beta = beta;
    }
  }
}

/// One long row puts a GPU's spmv in tiles, which here hold one member, two, or many.
void add_members_in_tiles(ProductCases& cases) {
  for (const Shape& shape : {Shape(4, 700, 3000), Shape(60, 20, 3000)}) {
    Indices lengths(shape.stacked_rows(), 3);
    lengths[5] = 2500;
    std::fill_n(lengths.begin() + 2 * shape.rows(), shape.rows() + 2, 0);
    for (const int sets : {1, 2}) {
      cases.push_back({detail::concat("members in tiles ", shape.to_string(), ", sets ", sets),
                       random_matrix(shape, lengths, Order::canonical, sets)});
    }
  }
}

/// A CPU buffers the products of rows whose lengths vary, and asks ahead for a long `x`.
void add_ragged_rows(ProductCases& cases) {
  for (const std::int64_t longest : {5, 40, 200}) {
    const std::int64_t rows = 20000 / longest;
    Indices lengths(2 * rows);
    for (std::int64_t row = 0; row < 2 * rows; ++row) lengths[row] = row * 37 % (longest + 1);
    for (const std::int64_t cols : {300, 300000}) {
      const Csr a = random_matrix({2, rows, cols}, lengths, Order::canonical);
      for (const Layout layout : {Layout::right, Layout::aligned_rows}) {
        cases.push_back({detail::concat("ragged ", a.shape.to_string(), ", ", number(layout)), a,
                         Op::none, Op::none, 0, layout, layout});
      }
    }
  }
}

/// A CPU sums a few columns where they lie, in several passes if they are column-major.
void add_narrow_operands(ProductCases& cases) {
  Indices lengths(2 * 900, 3);
  lengths[7] = 9000;
  lengths[8] = 18;
  lengths[1000] = 4501;
  const Csr a = random_matrix({2, 900, 9000}, lengths, Order::canonical);
  for (std::int64_t width = 2; width <= 9; ++width) {
    for (const Layout layout : {Layout::right, Layout::left}) {
      cases.push_back({detail::concat("narrow, width ", width, ", ", number(layout)), a, Op::none,
                       Op::none, width, layout, layout});
      if (width % 2 == 0) cases.back().beta = 0;
    }
  }
}

/// Other libraries have had faults of their own here.
void add_single_rows_and_columns(ProductCases& cases) {
  for (const Shape& shape : {Shape(1, 1), Shape(1, 50), Shape(50, 1)}) {
    for (const Op op : {Op::none, Op::transpose}) {
      for (const std::int64_t width : {0, 3}) {
        cases.push_back({detail::concat(shape.to_string(), ", op ", number(op), ", width ", width),
                         random_sparse(shape, 1, 10), op, Op::none, width});
        cases.back().beta = 1;
      }
    }
  }
}

ProductCase random_case(Dice& dice) {
  const Shape shape{dice.among({1, 1, 3}), dice.size(130), dice.size(130)};
  const double density = 1.0 / dice.size(40);
  ProductCase product{dice.name(),
                      random_sparse(shape, density, dice.seed(), dice.among({1, 1, 2})),
                      dice.one_of(every_op),
                      dice.one_of(every_op),
                      dice.size(140),
                      dice.one_of(operand_layouts),
                      dice.one_of(operand_layouts)};
  if (!detail::transposes(product.x_op) && dice.flip()) product.width = 0;
  if (dice.flip()) product.beta = 0;
  product.members = dice.among({1, 3});
  product.heads = dice.among({1, 2});
  return product;
}

ProductCases make_cases() {
  ProductCases cases;
  add_row_profiles(cases);
  add_ops(cases, random_sparse({40, 31}, 0.1, 1));
  add_layouts(cases, random_sparse({70, 90}, 0.1, 2));
  add_layouts(cases, random_sparse({3, 35, 20}, 0.2, 3, 2));
  add_broadcasts(cases);
  add_multivectors(cases, random_sparse({70, 90}, 0.1, 2));
  add_column_runs(cases);
  add_column_windows(cases);
  add_equal_rows(cases);
  add_layouts_across_tiles(cases);
  add_members_in_tiles(cases);
  add_ragged_rows(cases);
  add_narrow_operands(cases);
  add_single_rows_and_columns(cases);
  for (Dice& dice : seeded_dice()) cases.push_back(random_case(dice));
  const Csr skewed = arrow(detail::tiles_for<Memory>.capacity + 5);
  for (const std::int64_t width : {2, 3, 7, 9, 16, 17, 33, 63, 64, 67, 130}) {
    cases.push_back({detail::concat("width ", width), skewed, Op::none, Op::none, width});
  }
  cases.push_back({"wide and column-major", random_sparse({3, 5}, 0.5, 4), Op::none, Op::none, 2500,
                   Layout::left, Layout::left});
  cases.push_back(
      {"tall and column-major", skewed, Op::none, Op::none, 3, Layout::left, Layout::left});
  return cases;
}

}  // namespace

const std::vector<ProductCase>& product_cases() {
  static const ProductCases cases = make_cases();
  return cases;
}

ProductProblem::ProductProblem(const ProductCase& product, bool is_complex) {
  const auto keep = [&](const auto& operand) {
    return is_complex ? operand : kept<double>(operand);
  };
  const Csr a = reference::apply(product.a_op, keep(product.a));
  const std::int64_t members = product.members < 0 ? a.shape.batch() : product.members;
  const std::int64_t heads = product.heads < 0 ? a.sets : product.heads;
  const std::int64_t width = std::max<std::int64_t>(product.width, 1);
  const DenseOperand factor = keep(random_operand(members, a.shape.cols(), heads, width, 5));
  // Each Op undoes itself.
  x = reference::apply(product.x_op, factor);
  y = keep(random_operand(members == 1 ? a.shape.batch() : members, a.shape.rows(),
                          std::max<std::int64_t>(heads, a.sets), width, 6));
  if (product.beta == 0.0) y.values.assign(y.size(), not_a_number);
  expected = reference::multiply(keep(product.alpha), a, factor, keep(product.beta), y);
}

}  // namespace lacuna::test
