// The program of docs/tutorial.md.

#include <lacuna/lacuna.hpp>

#include <cstdio>
#include <exception>

using Exec = Kokkos::DefaultExecutionSpace;
using Matrix = lacuna::CsrMatrix<double>;

Matrix chain_laplacian(const Exec& exec, int nodes) {
  const int triplets = 4 * (nodes - 1);
  const Kokkos::View<int*> rows("rows", triplets);
  const Kokkos::View<int*> columns("columns", triplets);
  const Kokkos::View<double*> values("values", triplets);
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec>(exec, 0, triplets), KOKKOS_LAMBDA(int k) {
        const int link = k / 4;
        rows(k) = link + k % 4 / 2;
        columns(k) = link + k % 2;
        values(k) = rows(k) == columns(k) ? 1 : -1;
      });
  return lacuna::to_csr(exec,
                        lacuna::CooMatrix(lacuna::Shape(nodes, nodes), rows, columns, values));
}

template <class View>
auto on_host(const Exec& exec, const View& view) {
  exec.fence();
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
}

bool check(const char* what, double found, double expected) {
  std::printf("%s: %g, expected %g\n", what, found, expected);
  return found == expected;
}

Kokkos::View<double*> squares(const Exec& exec, int nodes) {
  Kokkos::View<double*> x("x", nodes);
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec>(exec, 0, nodes), KOKKOS_LAMBDA(int i) { x(i) = 1.0 * i * i; });
  return x;
}

bool multiply(const Exec& exec, const Matrix& a, int nodes) {
  const auto x = squares(exec, nodes);
  const Kokkos::View<double*> y("y", nodes);
  lacuna::spmv(exec, 1.0, a, x, 0.0, y);  // y = 1 * a x + 0 * y
  return check("product", on_host(exec, y)(5), -2);
}

bool repeat(const Exec& exec, const Matrix& a, int nodes) {
  const Kokkos::View<double**, Kokkos::LayoutRight> x("x", nodes, 16);
  const Kokkos::View<double**, Kokkos::LayoutRight> y("y", nodes, 16);
  Kokkos::deep_copy(exec, Kokkos::subview(x, 5, Kokkos::ALL), 1.0);

  lacuna::Workspace workspace;
  lacuna::ProductPlan plan;
  for (int step = 0; step < 10; ++step) {
    lacuna::spmm(exec, 1.0, lacuna::transposed(a), x, 1.0, y, {plan, workspace});  // y += a^T x
  }
  return check("ten products", on_host(exec, y)(5, 0), 20);
}

bool run_batch(const Exec& exec, const Matrix& a, int nodes) {
  const Matrix batch = lacuna::stack(exec, {a, lacuna::spgemm(exec, a, a)});
  const Kokkos::View<double**> y("y", 2, nodes);
  lacuna::spmv(exec, 1.0, batch, squares(exec, nodes), 0.0, y);
  const auto result = on_host(exec, y);
  return check("member 0", result(0, 5), -2) && check("member 1", result(1, 5), 0);
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  const int nodes = 1000;
  const Matrix a = chain_laplacian(exec, nodes);
  return multiply(exec, a, nodes) && repeat(exec, a, nodes) && run_batch(exec, a, nodes) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
