// A dense product by cuBLAS, in which the absent entries are zeros. `float` is not cut to TF32.

#include <blas/implementation.hpp>
#include <harness/cublas.hpp>

#include <lacuna/detail/base/launch.hpp>

#include <cstdint>

namespace lacuna::bench {
namespace by_cublas {

template <class Real>
struct WriteDenseRow {
  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    for (int k = offsets[row]; k < offsets[row + 1]; ++k) to[row * cols + columns[k]] = values[k];
  }
  const int* offsets;
  const int* columns;
  const Real* values;
  int cols;
  Real* to;
};

template <class Real>
Run product(const RawMatrixOf<Real>& a, const DenseOperands<Real>& dense) {
  const DeviceArray<Real> full("bench::peer", std::size_t{1} * a.rows * a.cols);
  detail::for_each_index(Kokkos::DefaultExecutionSpace(), "bench::dense", a.rows,
                         WriteDenseRow<Real>{a.offsets.data(), a.columns.data(), a.values.data(),
                                             a.cols, full.data()});
  return [=] {
    constexpr cudaDataType type = sizeof(Real) == 2 ? CUDA_R_16F : CUDA_R_32F;
    const float one = 1;
    const float zero = 0;
    // To cuBLAS, a row-major matrix is its transpose.
    check(cublasGemmEx(handle(), CUBLAS_OP_N, CUBLAS_OP_N, dense.width, a.rows, a.cols, &one,
                       dense.x.data(), type, dense.width, full.data(), type, a.cols, &zero,
                       dense.y.data(), type, dense.width, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  };
}

}  // namespace by_cublas

Peer cublas_peer() {
  return {"cublas",
          true,
          {{by_cublas::product<float>, nullptr}, {}, {by_cublas::product<half>, nullptr}},
          nullptr,
          nullptr,
          nullptr};
}

}  // namespace lacuna::bench
