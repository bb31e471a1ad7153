#include "mpi/problem.hpp"

#include <gtest/gtest.h>

#include <Tpetra_Core.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

namespace lacuna::test {
namespace {

bool has_entry(const Layout& layout, int row, int column, std::mt19937& random) {
  const bool by_chance = random() % layout.cols < 5;
  if (layout.entries == Entries::none) return false;
  if (layout.entries == Entries::band) return std::abs(row - column) <= 250 && !by_chance;
  if (layout.entries == Entries::diagonal_blocks) {
    return (by_chance || row == column) &&
           layout.row_owner(row, layout.rows) == layout.column_owner(column, layout.cols);
  }
  return row % 7 != 3 && column != 2 && (by_chance || row == 1);
}

WholeMatrix::pattern_type make_pattern(const Layout& layout) {
  std::mt19937 random(1);
  const Kokkos::View<std::size_t*, Kokkos::HostSpace> offsets("offsets", layout.rows + 1);
  std::vector<int> found;
  for (int row = 0; row < layout.rows; ++row) {
    for (int column = 0; column < layout.cols; ++column) {
      if (has_entry(layout, row, column, random)) found.push_back(column);
    }
    offsets(row + 1) = found.size();
  }
  const Kokkos::View<int*, Kokkos::HostSpace> columns("columns", found.size());
  std::copy(found.begin(), found.end(), columns.data());
  return {HostExec(), Shape(layout.rows, layout.cols), offsets, columns};
}

/// Calls `visit(global row, global column, value)` for this rank's entries.
template <class Visit>
void for_my_entries(const WholeMatrix& whole, const Map& row_map, const Visit& visit) {
  const auto& pattern = whole.pattern();
  for (Global row = 0; row < pattern.shape().rows(); ++row) {
    if (!row_map->isNodeGlobalElement(row)) continue;
    for (auto k = pattern.offsets()(row); k < pattern.offsets()(row + 1); ++k) {
      visit(row, Global{pattern.columns()(k)}, whole.values()(k));
    }
  }
}

/// `[row][head][feature]`.
auto by_head(const Whole& x, int heads) {
  return Kokkos::View<double***, Kokkos::LayoutRight, Kokkos::HostSpace>(
      x.data(), x.extent(0), heads, x.extent(1) / heads);
}

/// Counts the elements that are too far from `expected`, so that a wrong result is one message.
class Comparison {
 public:
  template <class View>
  Comparison(const char* name, const View& expected) : name_(name) {
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const double size = std::abs(expected.data()[i]);
      if (std::isfinite(size)) bound_ = std::max(bound_, tolerance * size);
    }
  }

  void operator()(Global row, Global column, double actual, double expected) {
    if (actual == expected || std::abs(actual - expected) <= bound_ || wrong_++ > 0) return;
    ADD_FAILURE() << name_ << "(" << row << ", " << column << ") is " << actual << ", off by "
                  << actual - expected << ", on rank " << my_rank();
  }

 private:
  const char* name_;
  double bound_ = 0;
  int wrong_ = 0;
};

}  // namespace

int my_rank() { return Tpetra::getDefaultComm()->getRank(); }
int rank_count() { return Tpetra::getDefaultComm()->getSize(); }

int in_blocks(int index, int count) { return index * rank_count() / count; }
int in_turns(int index, int /*count*/) { return index % rank_count(); }

Owner without_rank(int idle) {
  if (rank_count() == 1) return in_blocks;
  return [idle](int index, int count) {
    const int rank = index * (rank_count() - 1) / count;
    return rank < idle ? rank : rank + 1;
  };
}

Map make_map(const std::vector<Global>& mine) {
  return Teuchos::rcp(new Matrix::map_type(Teuchos::OrdinalTraits<Tpetra::global_size_t>::invalid(),
                                           mine.data(), static_cast<int>(mine.size()), 0,
                                           Tpetra::getDefaultComm()));
}

Map make_map(int count, const Owner& owner) {
  std::vector<Global> mine;
  for (int index = 0; index < count; ++index) {
    if (owner(index, count) == my_rank()) mine.push_back(index);
  }
  return make_map(mine);
}

Whole random_whole(int rows, int columns, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> values(-1, 1);
  Whole whole("whole", rows, columns);
  std::generate_n(whole.data(), whole.size(), [&] { return values(random); });
  return whole;
}

Vectors spread(const Whole& whole, const Map& map) {
  Vectors vectors(map, whole.extent(1));
  const auto local = vectors.getLocalViewHost(Tpetra::Access::ReadWrite);
  for (int row = 0; row < local.extent_int(0); ++row) {
    for (int j = 0; j < whole.extent_int(1); ++j)
      local(row, j) = whole(map->getGlobalElement(row), j);
  }
  return vectors;
}

Vectors poisoned(const Map& map, int columns) {
  Vectors vectors(map, columns);
  vectors.putScalar(std::numeric_limits<double>::quiet_NaN());
  return vectors;
}

Teuchos::RCP<Matrix> insert_rows(const WholeMatrix& whole, const Map& row_map) {
  auto matrix = Teuchos::rcp(new Matrix(row_map, whole.shape().cols()));
  for_my_entries(whole, row_map, [&](Global row, Global column, double value) {
    matrix->insertGlobalValues(row, 1, &value, &column);
  });
  return matrix;
}

Problem::Problem(const Layout& given)
    : layout(given),
      whole(HostExec(), make_pattern(given)),
      row_map(make_map(given.rows, given.row_owner)),
      domain_map(make_map(given.cols, given.column_owner)) {
  whole = random_values(2);
  a = insert_rows(whole, row_map);
  a->fillComplete(domain_map, row_map);
}

WholeMatrix Problem::random_values(unsigned seed) const {
  const Whole values = random_whole(static_cast<int>(whole.nnz()), 1, seed);
  WholeMatrix result(HostExec(), whole.pattern());
  std::copy_n(values.data(), values.size(), result.values().data());
  return result;
}

Teuchos::RCP<Matrix> Problem::spread_values(const WholeMatrix& values) const {
  auto matrix = Teuchos::rcp(new Matrix(a->getCrsGraph()));
  for_my_entries(values, row_map, [&](Global row, Global column, double value) {
    matrix->replaceGlobalValues(row, 1, &value, &column);
  });
  matrix->fillComplete(domain_map, row_map);
  return matrix;
}

void expect_matches(const char* name, const Vectors& actual, const Whole& expected) {
  ASSERT_EQ(actual.getGlobalLength(), expected.extent(0));
  ASSERT_EQ(actual.getNumVectors(), expected.extent(1));
  Comparison compare(name, expected);
  const auto local = actual.getLocalViewHost(Tpetra::Access::ReadOnly);
  for (int row = 0; row < local.extent_int(0); ++row) {
    const Global global = actual.getMap()->getGlobalElement(row);
    for (int j = 0; j < local.extent_int(1); ++j)
      compare(global, j, local(row, j), expected(global, j));
  }
}

void expect_matches(const char* name, const Matrix& actual, const WholeMatrix& expected) {
  Comparison compare(name, expected.values());
  for_my_entries(expected, actual.getRowMap(), [&](Global row, Global column, double value) {
    Matrix::local_inds_host_view_type columns;
    Matrix::values_host_view_type values;
    actual.getLocalRowView(actual.getRowMap()->getLocalElement(row), columns, values);
    const int* end = columns.data() + columns.size();
    const int local = actual.getColMap()->getLocalElement(column);
    const int* at = std::lower_bound(columns.data(), end, local);
    ASSERT_TRUE(at != end && *at == local);
    compare(row, column, values(at - columns.data()), value);
  });
}

void expect_poisoned(const Vectors& vectors) {
  const auto local = vectors.getLocalViewHost(Tpetra::Access::ReadOnly);
  int written = 0;
  for (int row = 0; row < local.extent_int(0); ++row) {
    for (int j = 0; j < local.extent_int(1); ++j) written += !std::isnan(local(row, j));
  }
  EXPECT_EQ(written, 0);
}

AttentionData::AttentionData(const Problem& problem, int head_count, int key_features,
                             int value_features)
    : graph(problem.a->getCrsGraph()),
      heads(head_count),
      whole_q(random_whole(problem.layout.rows, head_count * key_features, 3)),
      whole_k(random_whole(problem.layout.cols, head_count * key_features, 4)),
      whole_v(random_whole(problem.layout.cols, head_count * value_features, 5)),
      whole_dout(random_whole(problem.layout.rows, head_count * value_features, 6)),
      q(spread(whole_q, problem.row_map)),
      k(spread(whole_k, problem.domain_map)),
      v(spread(whole_v, problem.domain_map)),
      dout(spread(whole_dout, problem.row_map)),
      out(poisoned(problem.row_map, head_count * value_features)),
      log_sum_exp(poisoned(problem.row_map, head_count)),
      dq(poisoned(problem.row_map, head_count * key_features)),
      dk(poisoned(problem.domain_map, head_count * key_features)),
      dv(poisoned(problem.domain_map, head_count * value_features)) {}

void AttentionData::forward(const tpetra::AttentionOptions<Matrix>& options) {
  tpetra::attention(Exec(), graph, q, k, v, out, log_sum_exp, options);
}

void AttentionData::backward(const tpetra::AttentionGradOptions<Matrix>& options) {
  tpetra::attention_grad(Exec(), graph, q, k, v, out, log_sum_exp, dout, dq, dk, dv, options);
}

void expect_attention_matches(const Problem& problem, const AttentionData& data,
                              const Matrix& dbias, AttentionScale scale, bool biased) {
  const HostExec host;
  const int heads = data.heads.count();
  const auto like = [](const Whole& x) { return Whole("expected", x.extent(0), x.extent(1)); };
  const auto split = [&](const Whole& x) { return by_head(x, heads); };
  const Whole out = like(data.whole_dout);
  const Whole log_sum_exp("log_sum_exp", problem.layout.rows, heads);
  const Whole dq = like(data.whole_q);
  const Whole dk = like(data.whole_k);
  const Whole dv = like(data.whole_v);
  const WholeMatrix whole_dbias(host, problem.whole.pattern());
  AttentionBias<double, int, std::size_t, Kokkos::HostSpace> whole_bias;
  if (biased) whole_bias = AttentionBias(problem.whole);
  attention(host, problem.whole.pattern(), split(data.whole_q), split(data.whole_k),
            split(data.whole_v), split(out), log_sum_exp, {scale, whole_bias});
  attention_grad(host, problem.whole.pattern(), split(data.whole_q), split(data.whole_k),
                 split(data.whole_v), split(out), log_sum_exp, split(data.whole_dout), split(dq),
                 split(dk), split(dv), {scale, whole_bias, AttentionBiasGrad(whole_dbias)});

  expect_matches("out", data.out, out);
  expect_matches("log_sum_exp", data.log_sum_exp, log_sum_exp);
  expect_matches("dq", data.dq, dq);
  expect_matches("dk", data.dk, dk);
  expect_matches("dv", data.dv, dv);
  expect_matches("dbias", dbias, whole_dbias);
}

}  // namespace lacuna::test
