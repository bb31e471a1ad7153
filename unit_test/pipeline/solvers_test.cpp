// Direct, iterative and banded solves in one chain, with no fence between the calls; also for
// citizen_test.cpp.

#include <lacuna/blas/spmv.hpp>
#include <lacuna/linalg/banded_solve.hpp>
#include <lacuna/linalg/krylov.hpp>
#include <lacuna/linalg/lu.hpp>
#include <lacuna/linalg/tridiagonal_solve.hpp>

#include <pipeline/planned_calls.hpp>
#include <support/cuda_or_default_instance.hpp>
#include <support/matrices.hpp>

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <vector>

namespace lacuna::test::solver_chain {
namespace {

/// Multiplies by a ring's matrix six times, and undoes each product with another solver.
struct PlannedSolves {
  using Vectors = Kokkos::View<float**, Kokkos::LayoutLeft, Memory>;
  static constexpr int rows = 60;
  static constexpr int members = 40;

  static Csr ring() {
    Csr a{{rows, rows}, {0}, {}, {}, members};
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < rows; ++column) {
        if ((std::abs(row - column) + 1) % rows <= 2) a.columns.push_back(column);
      }
      a.offsets.push_back(a.nnz());
    }
    for (int k = 0; k < members * 3 * rows; ++k) {
      a.values.emplace_back(a.columns[k % (3 * rows)] == k / 3 % rows ? 4 : 1);
    }
    return a;
  }
  static std::vector<float> sawtooth() {
    std::vector<float> values(std::size_t{rows} * members);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 11);
    return values;
  }

  void run(const Exec& exec) {
    const Vectors x(end.data(), rows, members);
    const Vectors b(between.data(), rows, members);
    const auto multiply = [&](const Vectors& from) { spmv(exec, 1, a, from, 0, b, workspace); };
    multiply(Vectors(start.data(), rows, members));
    solve(exec, a, b, x, {plan, workspace});
    multiply(x);
    lu_factor(exec, shifted(0, 1, a), factors, {plan, workspace});
    lu_solve(exec, factors, b, x, {Op::transpose, workspace});
    multiply(x);
    cg(exec, a, b, x, {Tolerance(1e-6), workspace});
    multiply(x);
    bicgstab(exec, a, b, x, {Preconditioner::ilu0, Tolerance(1e-6), workspace});
    multiply(x);
    const auto diagonals = with_strides<float**>(stencil.data(), {3, 1, rows, 0});
    banded_solve(exec, diagonals, b, x, {Boundary::periodic, workspace});
    multiply(x);
    const auto diagonal = [&](int d) {
      return with_strides<float*>(stencil.data() + d, {rows, 0});
    };
    tridiagonal_solve(exec, diagonal(0), diagonal(1), diagonal(2), b, x,
                      {Boundary::periodic, workspace});
  }
  std::string results() const { return bytes_of(end); }

  FloatMatrix a = device_csr(ring());
  Array<float> stencil = to_device<float>(std::vector{1, 4, 1});
  LuPlan<> plan;
  LuFactors<float> factors;
  Workspace<> workspace;
  Array<float> start = to_device<float>(sawtooth());
  Array<float> between = poisoned<float>(rows * members);
  Array<float> end = poisoned<float>(rows * members);
};

const RegisterFamily<PlannedSolves> solvers("solvers");

TEST(Solvers, KeepTheirOrderOnAnInstanceOfTheirOwn) {
  PlannedSolves solves;
  Kokkos::fence();
  const OwnInstance instance;
  solves.run(instance.get());
  instance.get().fence();
  const auto actual = to_host(solves.end);
  const auto expected = PlannedSolves::sawtooth();
  for (std::size_t i = 0; i < expected.size(); ++i) ASSERT_NEAR(actual[i], expected[i], 1e-4) << i;
}

}  // namespace
}  // namespace lacuna::test::solver_chain
