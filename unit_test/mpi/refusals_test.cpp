// Bad arguments, mostly on one rank only: all ranks must throw one error, and write nothing.

#include "mpi/problem.hpp"

#include <gtest/gtest.h>

#include <Tpetra_Core.hpp>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

namespace lacuna::test {
namespace {

bool is_last() { return my_rank() == rank_count() - 1; }
std::string on_last() { return " (on rank " + std::to_string(rank_count() - 1) + ")"; }

template <class Expected>
void expect_refusal(const std::string& text, const std::function<void()>& call) {
  try {
    call();
    ADD_FAILURE() << "rank " << my_rank() << " did not refuse: " << text;
  } catch (const Expected& error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, text, error.what());
  }
}

class Refusals : public testing::Test {
 protected:
  void TearDown() override {
    for (const Vectors* output : {&data.out, &data.log_sum_exp, &data.dq, &data.dk, &data.dv}) {
      expect_poisoned(*output);
    }
    expect_matches("a", a, problem.whole);
    // No message is left over to confuse the next call.
    tpetra::spmm(Exec(), 1, a, spread(data.whole_v, problem.domain_map), 0, result);
    const Whole expected("expected", count, width);
    spmm(HostExec(), 1, problem.whole, data.whole_v, 0, expected);
    expect_matches("c", result, expected);
  }

  void multiply(const Matrix& matrix, const Vectors& b,
                const tpetra::SpmmOptions<Matrix>& options = {}) {
    tpetra::spmm(Exec(), 1, matrix, b, 0, data.out, options);
  }

  /// Every rank has the first index, besides its own.
  Map overlapping_map() const {
    std::vector<Global> mine;
    for (int i = 0; i < count; ++i) {
      if (i == 0 || in_blocks(i, count) == my_rank()) mine.push_back(i);
    }
    return make_map(mine);
  }

  static constexpr int width = 4;
  const Problem problem;
  const int count = problem.layout.rows;
  Matrix& a = *problem.a;
  AttentionData data{problem, 1, width, width};
  Vectors result{problem.row_map, width};
};

TEST_F(Refusals, OverlappingRowMap) {
  if (rank_count() == 1) GTEST_SKIP() << "needs two ranks";
  const Map replicated = Teuchos::rcp(
      new Matrix::map_type(count, 0, Tpetra::getDefaultComm(), Tpetra::LocallyReplicated));
  for (const Map& map : {overlapping_map(), replicated}) {
    const auto shared = insert_rows(problem.whole, map);
    shared->fillComplete(problem.domain_map, problem.row_map);
    data.graph = shared->getCrsGraph();
    const std::string text = "the row map overlaps";
    expect_refusal<ArgumentError>(text, [&] { tpetra::softmax(Exec(), *shared, *shared); });
    expect_refusal<ArgumentError>(text, [&] { multiply(*shared, data.v); });
    expect_refusal<ArgumentError>(text, [&] { data.forward({}); });
    expect_refusal<ArgumentError>(text, [&] { data.backward({}); });
    expect_matches("x", *shared, problem.whole);
  }
}

TEST_F(Refusals, OverlappingDomainMap) {
  if (rank_count() == 1) GTEST_SKIP() << "needs two ranks";
  const Map map = overlapping_map();
  const auto matrix = insert_rows(problem.whole, problem.row_map);
  matrix->fillComplete(map, problem.row_map);
  expect_refusal<ArgumentError>("the domain map overlaps",
                                [&] { multiply(*matrix, Vectors(map, width)); });
}

TEST_F(Refusals, MapThatDiffersOnOneRank) {
  std::vector<Global> mine;
  int last_has = 0;
  for (int i = 0; i < count; ++i) {
    if (in_blocks(i, count) == my_rank()) mine.push_back(i);
    last_has += in_blocks(i, count) == rank_count() - 1;
  }
  if (is_last()) std::swap(mine[1], mine[2]);
  const Map reordered = make_map(mine);
  if (is_last()) mine.pop_back();
  const Map shorter = make_map(mine);

  expect_refusal<ArgumentError>(
      "lacuna::tpetra::spmm: b has other indices than the domain map" + on_last(),
      [&] { multiply(a, Vectors(reordered, width)); });
  expect_refusal<ShapeError>(
      detail::concat("b has ", last_has - 1, " local rows but the domain map has ", last_has,
                     ": locally the graph is [row "),
      [&] { multiply(a, Vectors(shorter, width)); });

  // Each argument in turn.
  const std::pair<std::string, Vectors*> arguments[] = {{"q", &data.q},
                                                        {"k", &data.k},
                                                        {"v", &data.v},
                                                        {"out", &data.out},
                                                        {"log_sum_exp", &data.log_sum_exp},
                                                        {"dout", &data.dout},
                                                        {"dq", &data.dq},
                                                        {"dk", &data.dk},
                                                        {"dv", &data.dv}};
  for (const auto& [name, vectors] : arguments) {
    const Vectors right = *vectors;
    *vectors = Vectors(reordered, right.getNumVectors());
    const std::string text = ": " + name + " has other indices";
    if (name[0] != 'd') expect_refusal<ArgumentError>(text, [&] { data.forward({}); });
    expect_refusal<ArgumentError>(text, [&] { data.backward({}); });
    *vectors = right;
  }
}

TEST_F(Refusals, NoConstantStrideOnOneRank) {
  Vectors wide = poisoned(problem.row_map, 2 * width);
  const std::vector<std::size_t> columns{0, 1, 2, is_last() ? 5U : 3U};
  const auto subset = wide.subViewNonConst(Teuchos::arrayViewFromVector(columns));
  const std::string text =
      " has no constant stride; take a range of columns, or a deep copy" + on_last();
  expect_refusal<ArgumentError>("b" + text, [&] { multiply(a, *subset); });
  expect_refusal<ArgumentError>("c" + text,
                                [&] { tpetra::spmm(Exec(), 1, a, data.v, 0, *subset); });
  expect_refusal<ArgumentError>("out" + text, [&] {
    tpetra::attention(Exec(), data.graph, data.q, data.k, data.v, *subset);
  });
  if (is_last()) {
    EXPECT_THROW(tpetra::local_view(*subset, Tpetra::Access::ReadOnly), ArgumentError);
  }
  expect_poisoned(wide);
}

TEST_F(Refusals, Widths) {
  const auto too_narrow = [&] { multiply(a, Vectors(problem.domain_map, is_last() ? 3 : width)); };
  expect_refusal<ShapeError>("c has 4 columns but must have 3: locally the graph is", too_narrow);
  expect_refusal<ShapeError>("][column 3], c is [row ", too_narrow);
  expect_refusal<ShapeError>("][column 4]" + on_last(), too_narrow);
  expect_refusal<ShapeError>("q has 4 columns, which 3 heads cannot share equally",
                             [&] { data.forward(tpetra::Heads(3)); });
  expect_refusal<ShapeError>("Heads is 0, below 1", [&] { data.backward(tpetra::Heads(0)); });
  expect_refusal<ShapeError>("log_sum_exp has 1 columns but must have 2",
                             [&] { data.forward(tpetra::Heads(2)); });
}

TEST_F(Refusals, CallsThatDifferBetweenRanks) {
  if (rank_count() == 1) GTEST_SKIP() << "needs two ranks";
  const Vectors b(problem.domain_map, is_last() ? 3 : 2);
  Vectors c(problem.row_map, b.getNumVectors());
  expect_refusal<ShapeError>("the number of columns of b is 2 on one rank but 3 on another",
                             [&] { tpetra::spmm(Exec(), 1, a, b, 0, c); });
  expect_refusal<ShapeError>("the Op is",
                             [&] { multiply(a, data.v, is_last() ? Op::transpose : Op::none); });
  expect_refusal<ShapeError>("Heads is 1 on one rank but 2 on another", [&] {
    tpetra::attention(Exec(), data.graph, data.q, data.k, data.v, data.out,
                      tpetra::Heads(is_last() ? 2 : 1));
  });
}

TEST_F(Refusals, OutputThatIsAnInputOnOneRank) {
  expect_refusal<ArgumentError>("c must not overlap b" + on_last(),
                                [&] { multiply(a, is_last() ? data.out : data.v); });
  expect_refusal<ArgumentError>("the bias gradient must not overlap the bias", [&] {
    data.backward({tpetra::AttentionBias(a), tpetra::AttentionBiasGrad(a)});
  });
  if (is_last()) data.dv = data.dk;
  expect_refusal<ArgumentError>("dv must not overlap dk" + on_last(), [&] { data.backward({}); });
}

TEST_F(Refusals, MatricesThatAreNotReady) {
  const auto open = insert_rows(problem.whole, problem.row_map);
  expect_refusal<ArgumentError>("needs fillComplete", [&] { multiply(*open, data.v); });
  EXPECT_THROW(tpetra::local_matrix(Exec(), *open), ArgumentError);

  const auto parameters = Teuchos::parameterList();
  parameters->set("Optimize Storage", false);
  open->fillComplete(problem.domain_map, problem.row_map, parameters);
  expect_refusal<ArgumentError>("Optimize Storage", [&] { tpetra::softmax(Exec(), *open, *open); });

  data.graph = Teuchos::null;
  expect_refusal<ArgumentError>("the graph is null", [&] { data.forward({}); });
}

TEST_F(Refusals, AnotherGraphOnOneRank) {
  const Problem other;
  expect_refusal<ArgumentError>("y must share the graph",
                                [&] { tpetra::softmax(Exec(), a, is_last() ? *other.a : a); });
  expect_refusal<ArgumentError>("the bias must share the graph",
                                [&] { data.forward(tpetra::AttentionBias(*other.a)); });

  tpetra::Plan<Matrix> others;
  tpetra::Plan<Matrix> empty;
  tpetra::softmax(Exec(), *other.a, *other.a, others);
  expect_refusal<ArgumentError>(
      "plan was made for other inputs; reset it or use another" + on_last(),
      [&] { multiply(a, data.v, is_last() ? &others : &empty); });
  EXPECT_TRUE(others.is_ready());
  EXPECT_FALSE(empty.is_ready());
}

TEST(Agreement, EveryKindOfErrorReachesAllRanks) {
  const auto fail_with = [](const auto& error) {
    return [=] {
      detail::distributed::together("op", *Tpetra::getDefaultComm(), {}, [&] {
        if (is_last()) throw error;
      });
    };
  };
  expect_refusal<MemoryError>("full" + on_last(), fail_with(MemoryError("full")));
  expect_refusal<MemoryError>("out of host memory", fail_with(std::bad_alloc()));
  expect_refusal<OverflowError>("large" + on_last(), fail_with(OverflowError("large")));
  expect_refusal<IndexError>("outside" + on_last(), fail_with(IndexError("outside", 7)));
  expect_refusal<Error>("lacuna::op: Tpetra's" + on_last(),
                        fail_with(std::logic_error("Tpetra's")));
}

}  // namespace
}  // namespace lacuna::test
