#pragma once

// A matrix that every rank knows in full, and its rows spread over the ranks.

#include <lacuna/tpetra.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace lacuna::test {

using Matrix = Tpetra::CrsMatrix<double>;
using Vectors = Tpetra::MultiVector<double>;
using Map = Teuchos::RCP<const Matrix::map_type>;
using Global = Matrix::global_ordinal_type;
using Exec = Matrix::execution_space;

/// For the single-process operators, on the host.
using HostExec = Kokkos::DefaultHostExecutionSpace;
using WholeMatrix = CsrMatrix<double, int, std::size_t, Kokkos::HostSpace>;
/// `[row][column]`.
using Whole = Kokkos::View<double**, Kokkos::LayoutRight, Kokkos::HostSpace>;

/// How far a result may lie from the single-process one, relative to the largest element of that.
/// The two differ only in the order of their sums.
inline constexpr double tolerance = 1e-13;

int my_rank();
int rank_count();

/// The rank that owns an index, out of so many.
using Owner = std::function<int(int index, int count)>;
int in_blocks(int index, int count);
int in_turns(int index, int count);
/// Blocks on all ranks but one, unless there is only one.
Owner without_rank(int idle);

Map make_map(int count, const Owner& owner);
Map make_map(const std::vector<Global>& mine);

/// Values in [-1, 1].
Whole random_whole(int rows, int columns, unsigned seed);
Vectors spread(const Whole& whole, const Map& map);
/// All NaN.
Vectors poisoned(const Map& map, int columns);

enum class Entries {
  /// Short rows, empty rows, an empty column, and one row that is otherwise full.
  ragged,
  /// Only columns that the row's own rank has, so Tpetra makes no importer.
  diagonal_blocks,
  /// A wide band with a few holes, so that neighbouring rows share most of their columns.
  band,
  none,
};

struct Layout {
  std::string name;
  int rows = 61;
  int cols = 61;
  Owner row_owner = in_blocks;
  Owner column_owner = in_blocks;
  Entries entries = Entries::ragged;
};

struct Problem {
  explicit Problem(const Layout& given = {});

  /// Other values on the same pattern.
  WholeMatrix random_values(unsigned seed) const;
  /// On the graph of `a`.
  Teuchos::RCP<Matrix> spread_values(const WholeMatrix& values) const;

  Layout layout;
  WholeMatrix whole;
  Map row_map;
  Map domain_map;
  Teuchos::RCP<Matrix> a;
};

/// This rank's rows of `whole`, before fillComplete.
Teuchos::RCP<Matrix> insert_rows(const WholeMatrix& whole, const Map& row_map);

void expect_matches(const char* name, const Vectors& actual, const Whole& expected);
void expect_matches(const char* name, const Matrix& actual, const WholeMatrix& expected);
void expect_poisoned(const Vectors& vectors);

/// The multivectors of attention and its gradient, with the outputs poisoned.
struct AttentionData {
  AttentionData(const Problem& problem, int head_count, int key_features, int value_features);

  void forward(const tpetra::AttentionOptions<Matrix>& options);
  void backward(const tpetra::AttentionGradOptions<Matrix>& options);

  Teuchos::RCP<const Matrix::crs_graph_type> graph;
  tpetra::Heads heads;
  Whole whole_q, whole_k, whole_v, whole_dout;
  Vectors q, k, v, dout;
  Vectors out, log_sum_exp, dq, dk, dv;
};

/// Compares the outputs with those of one process without a plan. A bias is the problem's matrix.
void expect_attention_matches(const Problem& problem, const AttentionData& data,
                              const Matrix& dbias, AttentionScale scale, bool biased);

}  // namespace lacuna::test
