#include "blas/sparse_cases.hpp"

#include "support/dice.hpp"

#include <lacuna/detail/rows/matrix_arguments.hpp>

#include <algorithm>

namespace lacuna::test {
namespace {

using PairCases = std::vector<PairCase>;

Indices row_lengths(const Csr& a) {
  Indices lengths(a.offsets.size());
  std::adjacent_difference(a.offsets.begin(), a.offsets.end(), lengths.begin());
  return {lengths.begin() + 1, lengths.end()};
}

Csr empty(const Shape& shape) { return {shape, Indices(shape.stacked_rows() + 1), {}, {}}; }

void add_broadcasts(PairCases& cases, std::int64_t b_rows, std::int64_t b_cols) {
  for (const std::int64_t many : {0, 1, 40}) {
    const auto name = detail::concat("a batch of ", many);
    const Csr a = random_sparse({many, 9, 7}, 0.3, 1);
    const Csr b = random_sparse({many, b_rows, b_cols}, 0.3, 2);
    cases.push_back({name, a, b});
    cases.push_back({name + " and a single b", a, random_sparse({b_rows, b_cols}, 0.3, 3)});
    cases.push_back({name + " and a single a", random_sparse({9, 7}, 0.3, 4), b});
  }
}

/// Rows that are not canonical, on either side.
void add_disorder(PairCases& cases, Op op) {
  Indices lengths(2 * 30, 7);
  lengths[33] = 300;
  const auto matrix = [&](Order order) { return random_matrix({2, 30, 400}, lengths, order); };
  for (const Order order : {Order::repeated, Order::shuffled, Order::repeated_and_shuffled}) {
    const auto name = detail::concat("order ", static_cast<int>(order));
    cases.push_back(
        {name + " in a", matrix(order), random_sparse({30, 400}, 0.02, 1), Op::none, op});
    cases.push_back({name + " in b", matrix(Order::canonical), matrix(order), op});
    cases.push_back(
        {name + " in both", matrix(order), matrix(Order::repeated_and_shuffled), Op::none, op});
  }
}

PairCases make_sum_cases() {
  PairCases cases;
  for (const auto& [name, a] : samples()) {
    Indices lengths = row_lengths(a);
    for (auto& length : lengths) length -= length / 3;
    cases.push_back(
        {name + ", with shorter rows", a, random_matrix(a.shape, lengths, Order::canonical)});
    if (a.nnz() > 100000) continue;
    std::reverse(lengths.begin(), lengths.end());
    cases.push_back({name + ", upside down", random_matrix(a.shape, lengths, Order::canonical), a});
    cases.push_back({name + ", twice", a, a});
    cases.push_back({name + ", and nothing", a, empty(a.shape)});
  }
  // One entry ahead, so that pairs straddle every boundary between blocks.
  const Csr full = random_sparse({1, 9000}, 1, 1);
  Csr rest{full.shape,
           {0, 8999},
           {full.columns.begin() + 1, full.columns.end()},
           random_integers(8999, 2)};
  cases.push_back({"pairs across blocks", full, rest});
  cases.push_back({"pairs across blocks, exchanged", rest, full});
  cases.push_back(
      {"nearly all pairs", random_sparse({40, 300}, 0.99, 2), random_sparse({40, 300}, 0.98, 3)});
  // The same, but for a gap, so that a CPU cannot take the pairs for granted.
  rest.columns.erase(rest.columns.begin() + 6000, rest.columns.begin() + 6002);
  rest.values.resize(8997);
  rest.offsets.back() = 8997;
  cases.push_back({"pairs across blocks, and a gap", full, rest});
  cases.push_back({"the same columns in other rows",
                   {{2, 9}, {0, 1, 3}, {2, 4, 6}, random_integers(3, 1)},
                   {{2, 9}, {0, 2, 3}, {2, 4, 6}, random_integers(3, 2)}});
  const Csr few = random_sparse({1, 17}, 1, 1);
  cases.push_back(
      {"a last block of half a pair",
       few,
       {few.shape, {0, 16}, {few.columns.begin() + 1, few.columns.end()}, random_integers(16, 2)}});
  cases.push_back({"nothing, and something", empty(full.shape), full});
  add_broadcasts(cases, 9, 7);
  add_disorder(cases, Op::none);
  return cases;
}

PairCase random_product(Dice& dice) {
  const int inner = dice.size(130);
  const auto factor = [&](Op op, const Shape& product) {
    const double density = 1.0 / dice.size(40);
    const Shape stored = detail::transposes(op) ? detail::transposed_shape(product) : product;
    return random_sparse(stored, density, dice.between(0, 1000));
  };
  const Op a_op = dice.one_of(every_op);
  const Op b_op = dice.one_of(every_op);
  return {dice.name(), factor(a_op, {dice.among({1, 3}), dice.size(130), inner}),
          factor(b_op, {dice.among({1, 3}), inner, dice.size(600)}), a_op, b_op};
}

PairCases make_product_cases() {
  PairCases cases;
  const Csr square = random_sparse({2, 45, 45}, 0.1, 1);
  for (const Op a_op : every_op) {
    for (const Op b_op : every_op) {
      cases.push_back({detail::concat("ops ", static_cast<int>(a_op), " ", static_cast<int>(b_op)),
                       square, random_sparse({45, 45}, 0.2, 2), a_op, b_op});
    }
  }
  add_broadcasts(cases, 7, 70);
  add_disorder(cases, Op::adjoint);
  for (Dice& dice : seeded_dice()) cases.push_back(random_product(dice));
  const Csr long_row = random_sparse({1, 30000}, 0.9, 3);
  const Csr thin = random_sparse({30000, 3}, 0.3, 4);
  const Csr cancelling{{1, 2}, {0, 2}, {0, 1}, {1, -1}};
  cases.push_back({"a stencil squared", stencil(7), stencil(7)});
  cases.push_back({"an arrow squared", arrow(150), arrow(150)});
  cases.push_back({"one long row into a few sums", long_row, thin});
  cases.push_back(
      {"long rows of the result", random_sparse({4, 3}, 0.8, 5), thin, Op::none, Op::transpose});
  cases.push_back(
      {"mostly empty rows", random_sparse({9000, 50}, 0.001, 6), random_sparse({50, 60}, 0.02, 7)});
  cases.push_back({"members with full rows of several words", random_sparse({2, 20, 9}, 0.2, 8),
                   random_sparse({2, 9, 650}, 0.1, 9)});
  for (const int cols : {32, 33}) {
    cases.push_back({detail::concat("members of ", cols, " columns"),
                     random_sparse({300, 11, 40}, 0.1, 10),
                     random_sparse({300, 40, cols}, 0.06, 11)});
  }
  cases.push_back({"terms that cancel", cancelling, {{2, 1}, {0, 1, 2}, {0, 0}, {1, 1}}});
  cases.push_back(
      {"entries that never meet", {{1, 2}, {0, 1}, {0}, {1}}, {{2, 1}, {0, 0, 1}, {0}, {1}}});
  cases.push_back({"an empty a", empty({3, 45}), square});
  cases.push_back({"no inner extent", empty({3, 0}), empty({0, 4})});
  cases.push_back({"no columns", cancelling, empty({2, 0})});
  return cases;
}

}  // namespace

const std::vector<PairCase>& sum_cases() {
  static const PairCases cases = make_sum_cases();
  return cases;
}

const std::vector<PairCase>& sparse_product_cases() {
  static const PairCases cases = make_product_cases();
  return cases;
}

}  // namespace lacuna::test
