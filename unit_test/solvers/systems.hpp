#pragma once

// Systems on the host, calls of the solvers on them, and what their outcomes must be.

#include "reference/solve.hpp"
#include "support/dice.hpp"
#include "support/tensors.hpp"

#include <lacuna/linalg/boundary.hpp>
#include <lacuna/linalg/krylov_settings.hpp>
#include <lacuna/op.hpp>
#include <lacuna/status.hpp>

#include <gtest/gtest.h>

#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace lacuna::test::solvers {

using reference::Square;

/// How the members are given to a solver.
enum class Form {
  shared,
  /// The same with rows out of order, and some entries in two halves.
  shared_untidy,
  own,
  dense_by_rows,
  dense_by_columns,
  dense_scattered,
};

enum class Method { solve, factor_and_solve, cg, bicgstab };

struct Call {
  int rows() const { return members.front().rows; }

  std::vector<Square> members;
  /// `[member][row][side]`.
  Tensor b;
  Form form = Form::shared;
  Method method = Method::solve;
  Op op = Op::none;
  bool in_place = false;
  bool checks = true;
  Layout layout = Layout::right;

  Preconditioner preconditioner = Preconditioner::jacobi;
  Tolerance tolerance{};
  MaxIterations most_iterations{};
  Unconverged unconverged = Unconverged::nan;
  std::optional<Tensor> guess{};
};

struct LineCall {
  /// `[diagonal][outer][row][inner]`, with extent 1 where the lines share a matrix.
  Tensor diagonals;
  int lower;
  /// `[outer][row][inner]`.
  Tensor b;
  Boundary boundary = Boundary::open;
  Op op = Op::none;
  /// Through tridiagonal_solve.
  bool as_tridiagonal = false;
  /// Beside real diagonals.
  bool has_complex_b = false;
  bool in_place = false;
  Layout layout = Layout::right;
};

struct Outcome {
  Values x;
  std::vector<Status> statuses;
  Indices iterations{};
  Values residuals{};
};

using Peer = std::function<Values(const Square&, const Values&)>;

/// The solvers for one scalar type on one back end.
struct Solvers {
  double epsilon() const;
  /// What the type holds of it.
  Value rounded(Value value) const;
  /// Plain elimination in that type.
  Peer reference() const;
  /// Teams of CPU threads are slow.
  std::vector<int> affordable(std::vector<int> sizes) const;

  friend std::ostream& operator<<(std::ostream& out, const Solvers& solvers) {
    return out << solvers.name;
  }

  std::string name;
  bool is_single;
  bool is_complex;
  int threads;
  Outcome (*run)(const Call&);
  Outcome (*run_lines)(const LineCall&);
};

std::vector<Solvers> every_solvers();

/// Skips those that need more threads than there are.
class WithSolvers : public testing::TestWithParam<Solvers> {
 protected:
  void SetUp() override;
};

/// Where the entries are.
enum class Structure { full, grid, arrow, scattered, chain };
inline constexpr Structure every_structure[] = {Structure::full, Structure::grid, Structure::arrow,
                                                Structure::scattered, Structure::chain};

enum class Kind {
  dominant,
  definite,
  random,
  /// A dominant matrix with its rows shifted, so that the diagonal is zero or random.
  shifted_rows,
  tiny_diagonal,
  graded_rows,
  graded_columns,
  nearly_singular,
};
inline constexpr Kind every_kind[] = {Kind::dominant,       Kind::definite,       Kind::random,
                                      Kind::shifted_rows,   Kind::tiny_diagonal,  Kind::graded_rows,
                                      Kind::graded_columns, Kind::nearly_singular};

/// In [-1, 1], in each part that the type has.
Value random_value(const Solvers& solvers, Dice& dice);
Tensor random_sides(const Solvers& solvers, Dice& dice, const Indices& shape);

/// Its structure follows from its size alone.
Square matrix_of(const Solvers& solvers, Dice& dice, int rows, Structure structure, Kind kind);

Call call_of(const Solvers& solvers, Dice& dice, int members, int rows, Structure structure,
             Kind kind, int sides = 1);

/// The members in the pattern of all their entries together, or each in its own.
Csr csr_of(const std::vector<Square>& members, Form form);

/// One vector of a tensor `[outer][row][inner]`.
Values line_of(const Values& elements, const Indices& shape, std::int64_t outer,
               std::int64_t inner);

/// Within four roundings, or ten times the peer's backward error.
void expect_accurate(const Solvers& solvers, const Square& a, const Values& b, const Values& x,
                     const Peer& peer);
/// The same for every member, which must be `ok`.
void expect_solved(const Solvers& solvers, const Call& call, const Peer& peer);
void expect_solved_on_every_kind(const Solvers& solvers, const std::vector<int>& sizes,
                                 const Peer& peer);

void expect_all_nan(const Values& x);

}  // namespace lacuna::test::solvers
