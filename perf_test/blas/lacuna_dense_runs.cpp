#include <blas/lacuna_runs.hpp>

#include <lacuna/blas/sddmm.hpp>
#include <lacuna/blas/spmm.hpp>

#include <memory>

namespace lacuna::bench {
namespace {

/// `[batch][row][feature]`.
auto block_of(const DeviceArray<float>& data, const DenseOperands& dense, std::int64_t batch) {
  const std::size_t width = dense.width;
  const std::size_t rows = data.size() / width / batch;
  const auto layout = dense.column_major
                          ? Kokkos::LayoutStride(batch, rows, rows, 1, width, batch * rows)
                          : Kokkos::LayoutStride(batch, rows * width, rows, width, width, 1);
  return Kokkos::View<float***, Kokkos::LayoutStride, Memory>(data.data(), layout);
}

}  // namespace

// A width of 1 runs the kernels of spmv.
Run lacuna_product(const Matrix& a, const DenseOperands& dense, SumOrder order) {
  return [=, x = block_of(dense.x, dense, a.shape().batch()),
          y = block_of(dense.y, dense, a.shape().batch()), plan = std::make_shared<ProductPlan<>>(),
          workspace = std::make_shared<Workspace<>>()] {
    spmm(Exec(), 1, Operand(a, dense.transposed ? Op::transpose : Op::none), x, 0, y,
         {*plan, *workspace, order});
  };
}

Run lacuna_sddmm(const Matrix& a, const DenseOperands& dense) {
  return [=, x = block_of(dense.x, dense, a.shape().batch()),
          y = block_of(dense.y, dense, a.shape().batch())] {
    sddmm(Exec(), 1, y, transposed(x), 0, a);
  };
}

}  // namespace lacuna::bench
