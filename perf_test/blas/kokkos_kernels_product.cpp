#include <blas/kokkos_kernels_matrix.hpp>

// Version 3.4 copies a functor with a member that it has not set yet.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#include <KokkosSparse_spmv.hpp>
#pragma GCC diagnostic pop
#else
#include <KokkosSparse_spmv.hpp>
#endif

namespace lacuna::bench {
namespace by_kokkos_kernels {
namespace {

template <class Layout, class Real>
Run multiply(const RawMatrixOf<Real>& raw, const DenseOperands<Real>& dense) {
  using Block = Kokkos::View<Real**, Layout, KernelsExec::device_type>;
  const Block x(dense.x.data(), dense.x_rows(raw), dense.width);
  const Block y(dense.y.data(), dense.y_rows(raw), dense.width);
  return [=, a = kernels_matrix(raw)] {
    KokkosSparse::spmv(dense.transposed ? "T" : "N", Real{1}, a, x, Real{0}, y);
  };
}

}  // namespace
}  // namespace by_kokkos_kernels

template <class Real>
Run kokkos_kernels_product(const RawMatrixOf<Real>& a, const DenseOperands<Real>& dense) {
  if (dense.width > 1) {
    return dense.column_major ? by_kokkos_kernels::multiply<Kokkos::LayoutLeft>(a, dense)
                              : by_kokkos_kernels::multiply<Kokkos::LayoutRight>(a, dense);
  }
  return [dense, crs = kernels_matrix(a)] {
    KokkosSparse::spmv(dense.transposed ? "T" : "N", Real{1}, crs, dense.x, Real{0}, dense.y);
  };
}

template Run kokkos_kernels_product(const RawMatrix&, const DenseOperands<float>&);
template Run kokkos_kernels_product(const RawMatrixOf<double>&, const DenseOperands<double>&);

}  // namespace lacuna::bench
