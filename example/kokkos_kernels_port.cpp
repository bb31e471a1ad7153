// Calls Kokkos Kernels and Lacuna on one KokkosSparse::CrsMatrix, as docs/porting.md shows.

#include <lacuna/lacuna.hpp>
#include <lacuna/sparse/kokkos_kernels.hpp>

#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>

#include <cstddef>
#include <cstdio>
#include <exception>

using Exec = Kokkos::DefaultExecutionSpace;
using Crs = KokkosSparse::CrsMatrix<double, int, Exec, void, std::size_t>;
using Vector = Kokkos::View<double*>;

/// Each row refers to the next node of a ring, and then to its own, so the rows are not sorted.
Crs ring(int nodes) {
  const Kokkos::View<std::size_t*> offsets("offsets", nodes + 1);
  const Kokkos::View<int*> columns("columns", 2 * static_cast<std::size_t>(nodes));
  const Vector values("values", columns.size());
  Kokkos::parallel_for(
      2 * static_cast<std::size_t>(nodes), KOKKOS_LAMBDA(int k) {
        if (k % 2 == 1) offsets(k / 2 + 1) = k + 1;
        columns(k) = (k / 2 + 1 - k % 2) % nodes;
        values(k) = k % 7;
      });
  return {"ring", nodes, nodes, columns.size(), values, offsets, columns};
}

bool agree(const char* what, const Vector& a, const Vector& b) {
  int differences = 0;
  Kokkos::parallel_reduce(
      a.size(), KOKKOS_LAMBDA(int i, int& count) { count += a(i) != b(i) ? 1 : 0; }, differences);
  std::printf("%s: %d differences\n", what, differences);
  return differences == 0;
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const int nodes = 1000;
  const Crs k = ring(nodes);
  const Vector x = Kokkos::subview(k.values, Kokkos::make_pair(0, nodes));
  const Vector y("y", nodes);
  const Vector z("z", nodes);

  KokkosSparse::spmv("N", 1.0, k, x, 0.0, y);
  KokkosSparse::spmv("T", 2.0, k, x, 1.0, y);

  const Kokkos::DefaultExecutionSpace exec;
  lacuna::spmv(exec, 1.0, k, x, 0.0, z);
  lacuna::spmv(exec, 2.0, lacuna::transposed(k), x, 1.0, z);
  if (!agree("spmv", y, z)) return 1;

  lacuna::SpgemmPlan<int, std::size_t> plan;
  const Crs c = lacuna::spgemm(exec, k, k, plan);  // finds the pattern and the values
  lacuna::spgemm(exec, k, k, c, plan);             // finds new values, after those of k change

  KokkosSparse::spmv("N", 1.0, k, x, 0.0, z);
  KokkosSparse::spmv("N", 1.0, k, z, 0.0, y);
  KokkosSparse::spmv("N", 1.0, c, x, 0.0, z);
  if (!agree("spgemm", y, z)) return 1;

  const auto a = lacuna::from_crs_matrix(exec, k);  // checks k, and shares its arrays
  const Crs t = lacuna::to_crs_matrix(exec, lacuna::transpose(exec, a));

  KokkosSparse::spmv("T", 1.0, k, x, 0.0, y);
  KokkosSparse::spmv("N", 1.0, t, x, 0.0, z);
  return agree("transpose", y, z) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
