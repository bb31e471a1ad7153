// Each call has arguments of types that do not match, and must give one error that says so.

#include <lacuna/blas/add.hpp>
#include <lacuna/blas/spgemm.hpp>
#include <lacuna/blas/spmv.hpp>

#include <cstddef>

void call(const lacuna::CsrMatrix<double>& a, const lacuna::CsrMatrix<double, int, std::size_t>& b,
          const Kokkos::View<double*>& x, const Kokkos::View<float*>& narrow) {
  const Kokkos::DefaultExecutionSpace exec;
  lacuna::ProductPlan<> plan;
  lacuna::spmv(exec, 1, b, x, 0, x, plan);
  lacuna::spmv(exec, 1, a, x, 0, narrow);
  (void)lacuna::add(exec, 1, a, 1, b);
  (void)lacuna::spgemm(exec, a, b);
  (void)lacuna::spgemm(exec, a, a, plan);
  (void)lacuna::add(exec, 1, a, 1, lacuna::transposed(a));
}
