#pragma once

// The systems of the benchmarks of direct solvers, and the rows of the peers.

#include <harness/random.hpp>
#include <harness/rows.hpp>

#include <cstdint>
#include <functional>
#include <string>

namespace lacuna::bench::lu_rows {

/// `I - step * J` for a few Jacobians `J` of one pattern, which the members take in turn.
struct Case {
  std::string name;
  /// With a value set for each Jacobian.
  std::function<CsrMatrix<double>()> jacobians;
};

inline constexpr double step = 1e-6;
inline constexpr int members = on_gpu ? 32768 : 4096;

struct Problem {
  explicit Problem(const Case& systems);

  /// Each member's `I - step * J`, column-major.
  Array<double> dense() const;
  /// It checks the backward errors of `x`.
  Job job(const std::function<void()>& run) const;

  CsrMatrix<double> jacobians;
  int rows;
  /// `[row][member]`.
  Kokkos::View<double**, Kokkos::LayoutLeft, Memory> b;
  Kokkos::View<double**, Kokkos::LayoutLeft, Memory> x;
};

void add_cublas_rows(Rows& rows, const Case& systems);
void add_lapack_rows(Rows& rows, const Case& systems);

}  // namespace lacuna::bench::lu_rows
