#pragma once

#include <blas/implementation.hpp>

#include <KokkosSparse_CrsMatrix.hpp>

namespace lacuna::bench {

using KernelsExec = Kokkos::DefaultExecutionSpace;
using KernelsMatrix = KokkosSparse::CrsMatrix<float, int, KernelsExec::device_type, void, int>;

inline KernelsMatrix kernels_matrix(const RawMatrix& a) {
  return {"bench::peer",
          a.rows,
          a.cols,
          a.nnz(),
          a.values,
          a.offsets,
          DeviceArray<int>(const_cast<int*>(a.columns.data()), a.columns.size())};
}

}  // namespace lacuna::bench
