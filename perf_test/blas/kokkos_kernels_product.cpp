#include <blas/kokkos_kernels_matrix.hpp>

// Version 3.4 copies a functor with a member that it has not set yet.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <KokkosSparse_spmv.hpp>

namespace lacuna::bench {
namespace {

template <class Layout>
Run multiply(const RawMatrix& raw, const DenseOperands& dense) {
  using Block = Kokkos::View<float**, Layout, KernelsExec::device_type>;
  const Block x(dense.x.data(), dense.x_rows(raw), dense.width);
  const Block y(dense.y.data(), dense.y_rows(raw), dense.width);
  return [=, a = kernels_matrix(raw)] {
    KokkosSparse::spmv(dense.transposed ? "T" : "N", 1.0F, a, x, 0.0F, y);
  };
}

}  // namespace

Run kokkos_kernels_product(const RawMatrix& a, const DenseOperands& dense) {
  if (dense.width > 1) {
    return dense.column_major ? multiply<Kokkos::LayoutLeft>(a, dense)
                              : multiply<Kokkos::LayoutRight>(a, dense);
  }
  return [dense, crs = kernels_matrix(a)] {
    KokkosSparse::spmv(dense.transposed ? "T" : "N", 1.0F, crs, dense.x, 0.0F, dense.y);
  };
}

}  // namespace lacuna::bench
