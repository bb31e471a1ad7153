// Each operator against its single-process form, however the rows are spread.

#include "mpi/problem.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

namespace lacuna::test {
namespace {

// The ranks are not known yet when GoogleTest lists the cases.
int without_first(int index, int count) { return without_rank(0)(index, count); }
int without_last(int index, int count) { return without_rank(rank_count() - 1)(index, count); }

std::vector<Layout> layouts() {
  return {{"blocks"},
          {"turns", 61, 61, in_turns, in_turns},
          {"first_rank_idle", 61, 61, without_first, without_first},
          {"last_rank_idle", 61, 61, without_last, without_last},
          {"rank_with_columns_but_no_rows", 40, 70, without_first, in_turns},
          {"rank_with_rows_but_no_columns", 70, 40, in_turns, without_last},
          {"fewer_rows_than_ranks", 2, 9},
          {"row_longer_than_a_tile", 9, 20000},
          {"no_importer", 61, 61, in_blocks, in_blocks, Entries::diagonal_blocks},
          {"no_importer_idle", 61, 61, without_last, without_last, Entries::diagonal_blocks},
          {"no_entries", 61, 61, in_blocks, in_blocks, Entries::none},
          {"no_rows", 0, 0}};
}

class Results : public testing::TestWithParam<int> {
 protected:
  const Problem problem{layouts()[GetParam()]};
  const int rows = problem.layout.rows;
  const int cols = problem.layout.cols;
  const Matrix& a = *problem.a;
  const HostExec host{};
  tpetra::Plan<Matrix> plan;
};

INSTANTIATE_TEST_SUITE_P(Tpetra, Results, testing::Range(0, static_cast<int>(layouts().size())),
                         [](const auto& tested) { return layouts()[tested.param].name; });

TEST_P(Results, Softmax) {
  const WholeMatrix expected = softmax(host, problem.whole);
  const auto y = problem.spread_values(problem.random_values(7));
  tpetra::softmax(Exec(), a, *y);
  expect_matches("y", *y, expected);
  expect_matches("x", a, problem.whole);

  const WholeMatrix whole_dy = problem.random_values(8);
  const auto dy = problem.spread_values(whole_dy);
  tpetra::softmax_grad(Exec(), *y, *dy, *dy, plan);
  expect_matches("dx", *dy, softmax_grad(host, expected, whole_dy));
}

TEST_P(Results, SoftmaxInPlaceWithMaskedRows) {
  const WholeMatrix whole = problem.random_values(7);
  // The first third of the entries, which covers whole rows.
  std::fill_n(whole.values().data(), whole.nnz() / 3, -std::numeric_limits<double>::infinity());
  const auto x = problem.spread_values(whole);
  tpetra::softmax(Exec(), *x, *x, {MaskedRows::zeros, plan});
  expect_matches("x", *x, softmax(host, whole, MaskedRows::zeros));
}

TEST_P(Results, Spmm) {
  for (const Op op : {Op::none, Op::transpose, Op::adjoint}) {
    const auto [from, to] = op == Op::none ? std::pair(problem.domain_map, problem.row_map)
                                           : std::pair(problem.row_map, problem.domain_map);
    for (const int width : {1, 5, 0, 16, 1}) {
      for (const double beta : {0.0, -0.5}) {
        SCOPED_TRACE(testing::Message()
                     << "op " << static_cast<int>(op) << ", width " << width << ", beta " << beta);
        const Whole b = random_whole(op == Op::none ? cols : rows, width, 9 + width);
        const Whole expected = random_whole(op == Op::none ? rows : cols, width, 10);
        Vectors c = beta == 0 ? poisoned(to, width) : spread(expected, to);
        tpetra::spmm(Exec(), 1.5, a, spread(b, from), beta, c, {op, plan});
        spmm(host, 1.5, Operand(problem.whole, op), b, beta, expected);
        expect_matches("c", c, expected);
      }
    }
  }
}

TEST_P(Results, AttentionAndItsGradient) {
  for (const int heads : {1, 3}) {
    SCOPED_TRACE(testing::Message() << heads << " heads");
    const bool biased = heads > 1;
    AttentionData data(problem, heads, biased ? 5 : 1, biased ? 8 : 1);
    const AttentionScale scale = biased ? AttentionScale(0.7) : AttentionScale();
    const auto dbias = problem.spread_values(problem.random_values(7));
    const auto bias = biased ? tpetra::AttentionBias(a) : tpetra::AttentionBias<Matrix>();
    data.forward({data.heads, scale, bias, plan});
    data.backward({data.heads, scale, bias, tpetra::AttentionBiasGrad(*dbias), plan});
    expect_attention_matches(problem, data, *dbias, scale, biased);

    data.out = poisoned(problem.row_map, data.whole_v.extent_int(1));
    tpetra::attention(Exec(), data.graph, data.q, data.k, data.v, data.out,
                      {data.heads, scale, bias});
    SCOPED_TRACE("without log_sum_exp or a plan");
    expect_attention_matches(problem, data, *dbias, scale, biased);
  }
}

TEST_P(Results, TrafficIsTheHalo) {
  // Each pair of a column and another rank that needs it is one row of a message.
  std::set<std::pair<int, int>> needs;
  const auto& pattern = problem.whole.pattern();
  for (int row = 0; row < rows; ++row) {
    for (auto k = pattern.offsets()(row); k < pattern.offsets()(row + 1); ++k) {
      needs.emplace(pattern.columns()(k), problem.layout.row_owner(row, rows));
    }
  }
  std::int64_t lent = 0;
  std::int64_t borrowed = 0;
  for (const auto& [column, user] : needs) {
    const int owner = problem.layout.column_owner(column, cols);
    lent += owner == my_rank() && user != owner ? sizeof(double) : 0;
    borrowed += user == my_rank() && user != owner ? sizeof(double) : 0;
  }

  tpetra::Traffic traffic;
  const auto expect_bytes = [&](std::int64_t sent, std::int64_t received) {
    EXPECT_EQ(traffic.bytes_sent, sent);
    EXPECT_EQ(traffic.bytes_received, received);
    traffic = {};
  };
  AttentionData data(problem, 1, 3, 4);
  data.forward(traffic);
  expect_bytes(7 * lent, 7 * borrowed);
  data.backward(traffic);
  expect_bytes(7 * (lent + borrowed), 7 * (lent + borrowed));
  tpetra::spmm(Exec(), 1, a, data.v, 0, data.out, traffic);
  expect_bytes(4 * lent, 4 * borrowed);
  tpetra::spmm(Exec(), 1, a, data.q, 0, data.dk, {Op::transpose, traffic});
  expect_bytes(3 * borrowed, 3 * lent);
}

TEST_P(Results, LocalPartsAreNoCopies) {
  const auto local = tpetra::local_matrix(Exec(), a);
  const auto theirs = a.getLocalMatrixDevice();
  EXPECT_EQ(local.shape(), Shape(theirs.numRows(), theirs.numCols()));
  EXPECT_EQ(local.values().data(), theirs.values.data());
  EXPECT_EQ(local.pattern().columns().data(), theirs.graph.entries.data());
  EXPECT_EQ(local.pattern().offsets().data(), theirs.graph.row_map.data());

  const Whole b = random_whole(cols, 3, 9);
  const Vectors on_columns = spread(b, a.getColMap());
  Vectors c = poisoned(problem.row_map, 3);
  spmm(Exec(), 1, local, tpetra::local_view(on_columns, Tpetra::Access::ReadOnly), 0,
       tpetra::local_view(c, Tpetra::Access::OverwriteAll));
  const Whole expected("expected", rows, 3);
  spmm(host, 1, problem.whole, b, 0, expected);
  expect_matches("c", c, expected);
}

/// In the 1-norm, which a NaN cannot slip through.
void expect_close(const Vectors& actual, const Vectors& expected) {
  Vectors difference(expected, Teuchos::Copy);
  difference.update(-1, actual, 1);
  for (std::size_t j = 0; j < expected.getNumVectors(); ++j) {
    EXPECT_LE(difference.getVector(j)->norm1(), tolerance * expected.getVector(j)->norm1());
  }
}

TEST(TpetraResults, ColumnRangesOfOneMultivectorMatchTpetrasProduct) {
  const Problem problem;
  const Whole whole = random_whole(problem.layout.rows, 7, 9);
  for (const auto mode : {Teuchos::NO_TRANS, Teuchos::TRANS}) {
    Vectors both = spread(whole, problem.row_map);
    const auto b = both.subView(Teuchos::Range1D(1, 3));
    const auto c = both.subViewNonConst(Teuchos::Range1D(4, 6));
    Vectors expected(*c, Teuchos::Copy);
    problem.a->apply(*b, expected, mode, 2, 3);
    tpetra::spmm(Exec(), 2, *problem.a, *b, 3, *c,
                 mode == Teuchos::TRANS ? Op::transpose : Op::none);
    expect_close(*c, expected);
  }
}

TEST(TpetraResults, AttentionOnPartsOfPaddedMultivectorsMatchesSeparateOnes) {
  const Problem problem;
  constexpr int width = 6;
  AttentionData separate(problem, 2, 3, 3);
  AttentionData parts(problem, 2, 3, 3);
  // Tpetra's own kind of map, with the indices of the problem's, and one with spare rows.
  const int count = static_cast<int>(detail::distributed::local_size(*problem.row_map));
  const auto contiguous = [](int mine) {
    return Teuchos::rcp(
        new Matrix::map_type(Teuchos::OrdinalTraits<Tpetra::global_size_t>::invalid(), mine, 0,
                             Tpetra::getDefaultComm()));
  };
  const Vectors padded = poisoned(contiguous(count + 3), 8 * width + 1);
  Vectors all(padded, contiguous(count), 2);
  int first = 0;
  for (Vectors* part :
       {&parts.q, &parts.k, &parts.v, &parts.out, &parts.dout, &parts.dq, &parts.dk, &parts.dv}) {
    const auto columns = all.subViewNonConst(Teuchos::Range1D(first, first + width - 1));
    columns->assign(*part);
    *part = *columns;
    first += width;
  }

  for (AttentionData* data : {&separate, &parts}) {
    data->forward(data->heads);
    data->backward(data->heads);
  }
  for (const auto result :
       {&AttentionData::out, &AttentionData::dq, &AttentionData::dk, &AttentionData::dv}) {
    expect_close(parts.*result, separate.*result);
  }
  expect_poisoned(*all.getVector(first));
  expect_poisoned(Vectors(padded, contiguous(2), 0));
  expect_poisoned(Vectors(padded, contiguous(1), count + 2));
}

}  // namespace
}  // namespace lacuna::test
