// The solvers' interfaces: axes, shifts, plans, factors and refusals.

#include "solvers/systems.hpp"

#include <lacuna/blas/spmv.hpp>
#include <lacuna/linalg/banded_solve.hpp>
#include <lacuna/linalg/krylov.hpp>
#include <lacuna/linalg/lu.hpp>

namespace lacuna::test::solvers {
namespace {

using Complex = Kokkos::complex<double>;
template <class T>
using Columns = Kokkos::View<T**, Kokkos::LayoutLeft, Memory>;

/// `(i + 2) x[i] + x[i + 1]` in row `i`, for each of `batch` members and `sets` value sets.
DoubleMatrix bidiagonal(int rows, int sets = 1, int batch = 0) {
  Csr a;
  a.shape = batch > 0 ? Shape(batch, rows, rows) : Shape(rows, rows);
  a.sets = sets;
  for (int row = 0; row < a.shape.stacked_rows(); ++row) {
    for (int column = row % rows; column < std::min(row % rows + 2, rows); ++column) {
      a.columns.push_back(column);
    }
    a.offsets.push_back(a.nnz());
  }
  const Indices stacked = reference::expand_rows(a.offsets);
  for (std::int64_t k = 0; k < sets * a.nnz(); ++k) {
    const std::int64_t row = stacked[k % a.nnz()];
    const bool is_diagonal = a.columns[k % a.nnz()] == row % rows;
    a.values.emplace_back(is_diagonal ? row + 2 + 10 * (k / a.nnz()) : 1);
  }
  return device_csr<DoubleMatrix>(a);
}

void expect_near(const Values& actual, const Values& expected, double tolerance = 1e-13) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t k = 0; k < actual.size(); ++k) {
    ASSERT_LT(std::abs(actual[k] - expected[k]), tolerance) << k;
  }
}

template <int Rank>
void expect_inverse_of_spmv(const DoubleMatrix& a, const Indices& shape) {
  const Tensor x = real_parts(random_tensor(shape, 1));
  const DeviceTensor<double> given(x);
  const DeviceTensor<double> b(poisoned_tensor(shape));
  spmv(Exec(), 1, a, given.view<Rank>(), 0, b.view<Rank>());
  expect_near(host_values(solve(Exec(), a, b.view<Rank>())), x.elements);
  const auto factors = lu_factor(Exec(), a);
  expect_near(host_values(lu_solve(Exec(), factors, b.view<Rank>())), x.elements);
  bicgstab(Exec(), a, b.view<Rank>(), b.view<Rank>(), Tolerance(1e-13));
  expect_near(b.elements(), x.elements, 1e-9);
}

TEST(SolverCalls, TakeTheAxesOfSpmv) {
  expect_inverse_of_spmv<1>(bidiagonal(30), {30});
  expect_inverse_of_spmv<2>(bidiagonal(30), {30, 4});
  // Equal extents must not matter.
  expect_inverse_of_spmv<2>(bidiagonal(6, 6), {6, 6});
  expect_inverse_of_spmv<2>(bidiagonal(6, 1, 6), {6, 6});
  expect_inverse_of_spmv<2>(as_batch(bidiagonal(5)), {7, 5});
  expect_inverse_of_spmv<3>(bidiagonal(5, 3, 2), {2, 5, 3});
  expect_inverse_of_spmv<3>(as_batch(bidiagonal(5, 3)), {2, 5, 3});
}

/// `(alpha + beta * (2, 1; 0, 3)) x = (1, 1)`.
Values shifted_solution(Value alpha, Value beta) {
  const Value last = 1.0 / (alpha + 3.0 * beta);
  return {(1.0 - beta * last) / (alpha + 2.0 * beta), last};
}

TEST(SolverCalls, ShiftEachMemberByItsOwnNumbers) {
  const Values alphas{{1, 1}, {2, -1}, {0, 3}, {-1, 0.5}, 7};
  const Values betas{-0.5, 1, 0, 2, 0.25};
  Values expected;
  Values expected_of_real;
  for (int k = 0; k < 5; ++k) {
    for (const Value x : shifted_solution(alphas[k], betas[k])) expected.push_back(x);
    for (const Value x : shifted_solution(4, betas[k])) expected_of_real.push_back(Value(1, 2) * x);
  }
  const auto alpha = device_values<Complex>(alphas);
  const auto beta = device_values<double>(betas);
  const auto ones = device_values<Complex>(Values(10, 1));
  const Columns<Complex> b(ones.data(), 2, 5);
  const Columns<Complex> x("test::x", 2, 5);

  // One matrix, which the Views make into five members.
  const auto a = device_csr<ComplexMatrix>(host_csr(bidiagonal(2)));
  expect_near(host_values(solve(Exec(), shifted(alpha, beta, a), b)), expected);
  bicgstab(Exec(), shifted(alpha, beta, a), b, x, {Preconditioner::ilu0, Tolerance(1e-14)});
  expect_near(host_values(x), expected);
  const DeviceTensor<Complex> dense(Tensor{{2, 2}, {2, 1, 0, 3}});
  const auto factors = lu_factor(Exec(), shifted(alpha, beta, dense.view<2>()));
  expect_near(host_values(lu_solve(Exec(), factors, b)), expected);

  // A real matrix takes complex right-hand sides.
  const auto turned = device_values<Complex>(Values(10, {1, 2}));
  solve(Exec(), shifted(4, beta, bidiagonal(2)), Columns<Complex>(turned.data(), 2, 5), x);
  expect_near(host_values(x), expected_of_real);
}

/// The pattern of a ring has no diagonal.
TEST(SolverCalls, ShiftADiagonalThatThePatternLacks) {
  constexpr int rows = 100;
  Csr ring{{rows, rows}, {0}, {}, Values(2 * rows, 1)};
  for (int row = 0; row < rows; ++row) {
    const int before = (row + rows - 1) % rows;
    const int after = (row + 1) % rows;
    ring.columns.insert(ring.columns.end(), {std::min(before, after), std::max(before, after)});
    ring.offsets.push_back(ring.nnz());
  }
  const auto a = shifted(3, -0.5, device_csr<DoubleMatrix>(ring));
  const auto b = filled(rows, 1.0);
  const auto x = poisoned<double>(rows);
  expect_near(host_values(solve(Exec(), a, b)), Values(rows, 0.5));
  cg(Exec(), a, b, x, {Preconditioner::ilu0, Tolerance(1e-14)});
  expect_near(host_values(x), Values(rows, 0.5));
}

TEST(SolverCalls, FactorsOutliveTheirMatrixAndPlanAndAreFilledAnew) {
  const auto b = filled(60 * 3, 1.0);
  const Columns<double> sides(b.data(), 60, 3);
  const Values expected = host_values(solve(Exec(), bidiagonal(60, 3), sides));
  LuFactors<double> factors;
  expect_refusal("ArgumentError: lacuna::lu_solve: the factors are empty",
                 [&] { (void)lu_solve(Exec(), factors, sides); });
  lu_factor(Exec(), bidiagonal(7), factors);
  {
    const auto a = bidiagonal(60, 3);
    LuPlan plan;
    lu_factor(Exec(), a, factors, plan);
    EXPECT_TRUE(plan.is_ready());
    detail::fill(Exec(), "test::spoil", a.values().data(), 3 * a.nnz(), not_a_number);
    Exec().fence();
    expect_refusal("ArgumentError: lacuna::lu_factor: plan was made for other inputs",
                   [&] { lu_factor(Exec(), bidiagonal(60, 3), factors, plan); });
  }
  const LuFactors<double> moved = std::move(factors);
  expect_values(host_values(lu_solve(Exec(), moved, sides)), expected);
}

TEST(SolverCalls, LuFactorReportsASingularMemberAtOnce) {
  const DeviceTensor<float> a(Tensor{{3, 2, 2}, {0, 1, 1, 0, 0.1, 0.3, 0.2, 0.6, 1, inf, 0, 1}});
  const Array<Status> statuses("test::statuses", 3);
  const auto factors = lu_factor(Exec(), a.view<3>(), RecordStatus(statuses));
  EXPECT_EQ(to_host(statuses), (std::vector{Status::ok, Status::singular, Status::not_finite}));
}

TEST(SolverCalls, LuFactorIsNeverOkWithFactorsThatAreNot) {
  const Array<Status> status("test::status", 1);
  const DeviceTensor<float> huge(Tensor{{2, 2}, {3e38, 3e38, 3e38, -3e38}});
  (void)lu_factor(Exec(), huge.view<2>(), RecordStatus(status));
  EXPECT_EQ(to_host(status)[0], Status::not_finite);

  // A cyclic shift, with zeros stored on its diagonal.
  Csr cycle{{80, 80}, {0}, {}, {}};
  for (int row = 0; row < 80; ++row) {
    cycle.columns.insert(cycle.columns.end(), {row, (row + 1) % 80});
    cycle.values.insert(cycle.values.end(), {0, 2});
    cycle.offsets.push_back(cycle.nnz());
  }
  const auto a = device_csr<DoubleMatrix>(cycle);
  (void)lu_factor(Exec(), a, {Check::none, RecordStatus(status)});
  EXPECT_EQ(to_host(status)[0], Status::singular);
  const auto factors = lu_factor(Exec(), a);
  expect_values(host_values(lu_solve(Exec(), factors, filled(80, 1.0), Check::none)),
                Values(80, 0.5));
}

TEST(SolverCalls, TakeEmptyInput) {
  for (const auto& [batch, rows] : {std::pair{0, 3}, {2, 0}}) {
    const auto a = device_csr<DoubleMatrix>({{batch, rows, rows}, {0}, {}, {}});
    const Columns<double> b("test::b", batch, rows);
    const Kokkos::View<double***, Memory> diagonals("test::diagonals", 5, batch, rows);
    const auto expect_all_ok = [&, batch = batch](const auto& call) {
      const auto statuses = to_device<Status>(Indices(batch, poison));
      call(RecordStatus(statuses));
      EXPECT_EQ(to_host(statuses), std::vector(batch, Status::ok));
    };
    expect_all_ok([&](auto record) { solve(Exec(), a, b, b, record); });
    expect_all_ok([&](auto record) { lu_solve(Exec(), lu_factor(Exec(), a), b, b, record); });
    expect_all_ok([&](auto record) { cg(Exec(), a, b, b, record); });
    expect_all_ok([&](auto record) { banded_solve(Exec(), diagonals, b, b, record); });
  }
  // A matrix without entries is singular.
  const auto zero = device_csr<DoubleMatrix>({{40, 40}, Indices(41), {}, {}});
  expect_all_nan(host_values(solve(Exec(), zero, filled(40, 1.0))));
}

TEST(SolverCalls, IterateOnAMemberFarBeyondTheLimitOfLu) {
  constexpr int rows = 200000;
  const auto a = bidiagonal(rows);
  const auto b = filled(rows, 1.0);
  const auto x = poisoned<double>(rows);
  expect_refusal(
      "OverflowError: lacuna::solve: a member has 200000 unknowns, and the limit is 2048",
      [&] { solve(Exec(), a, b, x); });
  expect_untouched(x);
  bicgstab(Exec(), a, b, x, Tolerance(1e-14));
  const auto product = poisoned<double>(rows);
  spmv(Exec(), 1, a, x, 0, product);
  expect_near(host_values(product), Values(rows, 1), 1e-11);
}

TEST(SolverCalls, RefuseBadArguments) {
  const auto a = bidiagonal(4, 3);
  const auto memory = poisoned<double>(24);
  const Columns<double> b(memory.data(), 4, 3);
  const Columns<double> x(memory.data() + 12, 4, 3);
  const Columns<double> by_members(memory.data(), 3, 4);
  expect_refusal(
      "ShapeError: lacuna::solve: b is [row 3][head 4], but the systems are [row 4][head 3]",
      [&] { solve(Exec(), a, by_members, by_members); });
  expect_refusal("ShapeError: lacuna::solve: a is 3 x 4 but must be square",
                 [&] { solve(Exec(), by_members, x, x); });
  expect_refusal("ShapeError: lacuna::cg: x is [3, 4] but must be [4, 3]",
                 [&] { cg(Exec(), a, x, by_members); });
  expect_refusal("ArgumentError: lacuna::solve: x must not overlap b",
                 [&] { solve(Exec(), a, b, Columns<double>(memory.data() + 1, 4, 3)); });
  expect_refusal("ArgumentError: lacuna::bicgstab: x must not overlap a",
                 [&] { bicgstab(Exec(), a, b, Columns<double>(a.values().data(), 4, 3)); });
  expect_refusal("ArgumentError: lacuna::solve: x must not overlap a",
                 [&] { solve(Exec(), shifted(slice(memory, 13, 3), 1, a), b, x); });
  expect_refusal("ShapeError: lacuna::lu_factor: beta has extent 2 but must have 3",
                 [&] { (void)lu_factor(Exec(), shifted(1, slice(memory, 0, 2), a)); });
  expect_refusal("ShapeError: lacuna::cg: the View of RecordIterations has extent 2",
                 [&] { cg(Exec(), a, b, x, RecordIterations(Array<int>("test::counts", 2))); });
  expect_refusal("ArgumentError: lacuna::cg: the View of RecordResidual must not overlap x",
                 [&] { cg(Exec(), a, b, x, RecordResidual(slice(memory, 13, 3))); });
  expect_refusal("ArgumentError: lacuna::Tolerance:", [] { (void)Tolerance(not_a_number); });
  expect_refusal("ArgumentError: lacuna::MaxIterations:", [] { (void)MaxIterations(-1); });
  const auto unsorted = device_csr<DoubleMatrix>({{4, 4}, {0, 2, 2, 2, 2}, {1, 0}, {1, 1}});
  expect_refusal("ArgumentError: lacuna::cg: a must have sorted rows",
                 [&] { cg(Exec(), unsorted, b, x, Preconditioner::ilu0); });

  const Columns<double> four("test::diagonals", 4, 4);
  expect_refusal("ShapeError: lacuna::banded_solve: there are 4 diagonals, so LowerDiagonals",
                 [&] { banded_solve(Exec(), four, b, x); });
  expect_refusal("ArgumentError: lacuna::banded_solve: LowerDiagonals is 4",
                 [&] { banded_solve(Exec(), four, b, x, LowerDiagonals(4)); });
  expect_refusal("ShapeError: lacuna::banded_solve: each diagonal is [4] but b is [4, 3]", [&] {
    banded_solve(Exec(), four, b, x, {LowerDiagonals(1), Along(1)});
  });
  expect_refusal("ArgumentError: lacuna::banded_solve: x must not overlap",
                 [&] { banded_solve(Exec(), by_members, x, b); });
  expect_untouched(memory);
}

}  // namespace
}  // namespace lacuna::test::solvers

namespace program {

struct Preconditioner {};

template <class Matrix, class Vector>
int solve(const Matrix& /*a*/, const Vector& /*b*/, const Vector& /*x*/) {
  return 1;
}
template <class Matrix, class Vector>
int cg(const Matrix& /*a*/, const Preconditioner& /*m*/, const Vector& /*b*/, const Vector& /*x*/) {
  return 2;
}

TEST(SolverNames, LeaveAProgramsOwnFunctionsAlone) {
  const auto a = lacuna::test::solvers::bidiagonal(2);
  const Kokkos::View<double*> x("test::x", 2);
  EXPECT_EQ(solve(a, x, x), 1);
  EXPECT_EQ(cg(a, Preconditioner(), x, x), 2);
}

}  // namespace program
