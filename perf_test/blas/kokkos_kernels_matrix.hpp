#pragma once

#include <blas/implementation.hpp>

#include <KokkosSparse_CrsMatrix.hpp>

namespace lacuna::bench {

using KernelsExec = Kokkos::DefaultExecutionSpace;
template <class Real>
using KernelsMatrixOf = KokkosSparse::CrsMatrix<Real, int, KernelsExec::device_type, void, int>;
using KernelsMatrix = KernelsMatrixOf<float>;

template <class Real>
KernelsMatrixOf<Real> kernels_matrix(const RawMatrixOf<Real>& a) {
  return {"bench::peer",
          a.rows,
          a.cols,
          a.nnz(),
          a.values,
          a.offsets,
          DeviceArray<int>(const_cast<int*>(a.columns.data()), a.columns.size())};
}

}  // namespace lacuna::bench
