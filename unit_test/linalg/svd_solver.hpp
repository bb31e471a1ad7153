#pragma once

// Every scalar type and schedule behind one interface on host data, so that the tests are compiled
// once.

#include <reference/svd.hpp>

#include <lacuna/status.hpp>

#include <functional>
#include <ostream>
#include <string>
#include <vector>

namespace lacuna::test::svd_tests {

using reference::DenseMatrix;
using reference::Value;
using Batch = std::vector<DenseMatrix>;

enum class Wanted { values, thin, full };

/// The last two have gaps between their elements, and start off any wider alignment.
enum class Storage { row_major, column_major, padded_columns, strided };

struct Request {
  Wanted wanted = Wanted::thin;
  Storage storage = Storage::row_major;
  /// 0 for the usual one.
  int sweep_limit = 0;
};

struct Decomposition {
  DenseMatrix u;
  std::vector<double> s;
  DenseMatrix v;
  Status status;
};

using Decompositions = std::vector<Decomposition>;

struct Precision {
  bool is_complex;
  double epsilon;
  double highest;
  double least_normal;
  double least;
  /// To the nearest value of the type.
  Value (*round)(Value);
};

struct Solver {
  std::string name;
  Precision precision;
  /// A GPU's schedule on CPU threads is given only small problems.
  std::int64_t most_rows;
  /// The batch has at least one member. Expects the gaps in the outputs to stay untouched.
  std::function<Decompositions(const Batch&, const Request&)> solve;
};

inline void PrintTo(const Solver& solver, std::ostream* out) { *out << solver.name; }

std::vector<Solver> real_solvers();
std::vector<Solver> complex_solvers();

/// A batch of matrices within a flat array.
struct Placement {
  Placement(Storage storage, std::int64_t batch, std::int64_t rows, std::int64_t cols);

  /// The array, with `poison` wherever `batch` has nothing.
  reference::Values lay_out(const Batch& batch) const;
  Batch pick_up(reference::Values array) const;

  static constexpr double poison = -77;

  std::int64_t extents[3] = {};
  std::int64_t strides[3] = {};
  std::int64_t offset = 0;
  std::int64_t size = 0;
};

}  // namespace lacuna::test::svd_tests
