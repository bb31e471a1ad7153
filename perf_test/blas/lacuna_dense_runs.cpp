#include <blas/kokkos_kernels_matrix.hpp>
#include <blas/lacuna_runs.hpp>

#include <lacuna/blas/sddmm.hpp>
#include <lacuna/blas/spmm.hpp>

#include <memory>

namespace lacuna::bench {
namespace {

/// `[batch][row][feature]`.
template <class Real>
auto block_of(const DeviceArray<Real>& data, const DenseOperands<Real>& dense, std::int64_t batch) {
  const std::size_t width = dense.width;
  const std::size_t rows = data.size() / width / batch;
  const auto layout = dense.column_major
                          ? Kokkos::LayoutStride(batch, rows, rows, 1, width, batch * rows)
                          : Kokkos::LayoutStride(batch, rows * width, rows, width, width, 1);
  return Kokkos::View<Real***, Kokkos::LayoutStride, Memory>(data.data(), layout);
}

}  // namespace

// A width of 1 runs the kernels of spmv.
template <class Real>
Run lacuna_product(const CsrMatrix<Real>& a, const DenseOperands<Real>& dense, SumOrder order,
                   Kept kept) {
  return [=, batch = as_batch(a), x = block_of(dense.x, dense, a.shape().batch()),
          y = block_of(dense.y, dense, a.shape().batch()), plan = std::make_shared<ProductPlan<>>(),
          workspace = std::make_shared<Workspace<>>()] {
    spmm(Exec(), 1, Operand(batch, dense.transposed ? Op::transpose : Op::none), x, 0, y,
         {kept == Kept::plan_and_workspace ? plan.get() : nullptr,
          kept == Kept::nothing ? nullptr : workspace.get(), order});
  };
}

Run ported_product(const RawMatrixOf<double>& a, const DenseOperands<double>& dense,
                   bool own_kernels) {
  using Vectors = Kokkos::View<double**, Kokkos::LayoutLeft, Memory>;
  SpmmOptions<CsrMatrix<double>> options;
  if (own_kernels) options = {Engine::lacuna};
  return [=, crs = kernels_matrix(a), x = Vectors(dense.x.data(), a.cols, dense.width),
          y = Vectors(dense.y.data(), a.rows, dense.width)] {
    spmm(Exec(), 1, crs, x, 0, y, options);
  };
}

template <class Real>
Run lacuna_sddmm(const CsrMatrix<Real>& a, const DenseOperands<Real>& dense, bool planned) {
  return
      [=, batch = as_batch(a), x = block_of(dense.x, dense, a.shape().batch()),
       y = block_of(dense.y, dense, a.shape().batch()), plan = std::make_shared<ProductPlan<>>()] {
        sddmm(Exec(), 1, y, transposed(x), 0, batch, planned ? plan.get() : nullptr);
      };
}

#define LACUNA_BENCH_RUNS(Real)                                                                    \
  template Run lacuna_product(const CsrMatrix<Real>&, const DenseOperands<Real>&, SumOrder, Kept); \
  template Run lacuna_sddmm(const CsrMatrix<Real>&, const DenseOperands<Real>&, bool);
LACUNA_BENCH_RUNS(half)
LACUNA_BENCH_RUNS(float)
LACUNA_BENCH_RUNS(double)

}  // namespace lacuna::bench
