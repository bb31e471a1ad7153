#pragma once

// Tridiagonal systems, and calls on them that do not depend on the scalar type.

#include "reference/tridiagonal.hpp"
#include "support/tensors.hpp"

#include <lacuna/linalg/tridiagonal_solve.hpp>

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

namespace lacuna::test::tridiagonal {

using reference::Tridiagonal;
using Batch = std::vector<Tridiagonal>;

/// How a batch `[count / inner][inner]` lies in Views of rank 3, and the settings of a call.
struct Form {
  int along = 2;
  std::int64_t inner = 1;
  Layout diagonals = Layout::right;
  Layout input = Layout::right;
  Layout output = Layout::right;
  /// Whether the first member along each batch axis gives the matrix of all.
  bool shares_outer = false;
  bool shares_inner = false;
  bool in_place = false;
  Op op = Op::none;
  Pivoting pivoting = Pivoting::partial;
};

struct Call {
  Form form;
  Tensor lower;
  Tensor main;
  Tensor upper;
  Tensor input;
};

struct Outcome {
  Values output;
  std::vector<Status> statuses;
};

struct Solution {
  Values x;
  Status status;
};

/// The operators for one scalar type and schedule.
struct Operators {
  double epsilon() const;
  /// What the scalar type holds of a system.
  Tridiagonal rounded(Tridiagonal a) const;
  std::vector<Solution> solve(const Batch& batch, const Form& form = {}) const;
  std::vector<Values> multiply(const Batch& batch, const Form& form = {}) const;

  std::string name;
  bool is_single;
  bool is_complex;
  /// A GPU's kernels on CPU threads need this many, and are too slow there for long systems.
  int threads;
  Outcome (*run_solve)(const Call&);
  Outcome (*run_multiply)(const Call&);
};

inline void PrintTo(const Operators& operators, std::ostream* out) { *out << operators.name; }

std::vector<Operators> every_operators();

class WithOperators : public testing::TestWithParam<Operators> {
 protected:
  void SetUp() override;
  /// Those of `sizes` that the schedule can afford.
  static Indices affordable(Indices sizes);
};

enum class Kind {
  dominant,
  laplacian,
  random,
  zero_diagonal,
  tiny_diagonal,
  singular_blocks,
  scaled_rows,
  scaled_columns,
  huge,
  tiny,
  nearly_singular,
  helmholtz,
  growing_spikes,
};

/// Of a nonsingular matrix, with NaN in both corners, as `operators` holds it.
Tridiagonal system_of(const Operators& operators, Kind kind, std::int64_t rows, unsigned seed);
Batch batch_of(const Operators& operators, Kind kind, std::int64_t rows, std::int64_t count);

/// Matrices that were singular before their entries were rounded.
enum class Singular {
  neumann,
  neumann_in_tenths,
  varying_conductivity,
  alternating_conductivity,
  /// Null vectors that decay exponentially on one side, as in a Markov chain.
  drift,
  /// A Neumann line among rows that are dominant.
  embedded,
  /// Indefinite, with null vectors that are concentrated far from both ends.
  localised,
  /// Constant, at an eigenvalue near the middle of the spectrum.
  resonant,
};

/// For 4 rows or more.
Tridiagonal singular_system(const Operators& operators, Singular kind, std::int64_t rows,
                            unsigned seed);

/// With each row, and perhaps each column, multiplied by a number from a range of twenty decades.
Tridiagonal badly_scaled(const Operators& operators, Tridiagonal a, bool rows, bool columns);

/// Has constant diagonals.
Tridiagonal toeplitz(const Operators& operators, Value lower, Value main, Value upper,
                     std::int64_t rows);

/// The system that a call in `form` solves for one member.
Tridiagonal effective(const Batch& batch, const Form& form, std::int64_t member);

/// Any NaN equals any other.
void expect_unchanged(const Values& actual, const Values& given);

using Solver = std::function<Values(const Tridiagonal&)>;

Solver reference_solver(const Operators& operators);

/// Each backward error must be within 10 times the peer's, or 4 units of rounding.
void expect_accurate(const Operators& operators, const Batch& batch, const Form& form,
                     const Solver& peer);

/// The same for every Kind, at each of `sizes`.
void expect_accurate_on_every_kind(const Operators& operators, const Indices& sizes,
                                   const Solver& peer);

/// Calls `check(form)` for every axis and pair of layouts, with each Op and way to share among
/// them.
void for_forms(std::int64_t inner, const std::function<void(const Form&)>& check);

}  // namespace lacuna::test::tridiagonal
