#pragma once

// What a library must provide to be timed on the sparse BLAS. Free of Lacuna's kernels, so that the
// peers, which are slow to compile, are not compiled again when those change.

#include <lacuna/half.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <functional>
#include <tuple>
#include <vector>

namespace lacuna::bench {

template <class T>
using DeviceArray = Kokkos::View<T*, Kokkos::DefaultExecutionSpace::memory_space>;

template <class T>
DeviceArray<T> peer_array(std::size_t count) {
  return DeviceArray<T>(Kokkos::view_alloc(Kokkos::WithoutInitializing, "bench::peer"), count);
}

/// One matrix. A batch reaches the peers in block-diagonal form.
template <class Real>
struct RawMatrixOf {
  int nnz() const { return static_cast<int>(values.size()); }

  int rows;
  int cols;
  DeviceArray<const int> offsets;
  DeviceArray<const int> columns;
  DeviceArray<Real> values;
};

using RawMatrix = RawMatrixOf<float>;

/// `y = a * x` or `y = transpose(a) * x`; for sddmm, `a = y * transpose(x)`.
template <class Real>
struct DenseOperands {
  int x_rows(const RawMatrixOf<Real>& a) const { return transposed ? a.rows : a.cols; }
  int y_rows(const RawMatrixOf<Real>& a) const { return transposed ? a.cols : a.rows; }

  int width;
  bool transposed;
  bool column_major;
  DeviceArray<Real> x;
  DeviceArray<Real> y;
};

/// Each does its set-up, such as scratch and analysis, in its first call, and keeps it.
using Run = std::function<void()>;
/// Allocates its result.
using SparseRun = std::function<RawMatrix()>;

template <class Real>
struct DenseOperators {
  Run (*product)(const RawMatrixOf<Real>& a, const DenseOperands<Real>& dense);
  Run (*sddmm)(const RawMatrixOf<Real>& a, const DenseOperands<Real>& dense);
};

/// Null where the library lacks the operator.
struct Peer {
  const char* name;
  /// Whether the rows of its sparse results are sorted.
  bool sorts;
  std::tuple<DenseOperators<float>, DenseOperators<double>, DenseOperators<half>> dense;
  SparseRun (*transpose)(const RawMatrix& a);
  SparseRun (*add)(const RawMatrix& a, const RawMatrix& b);
  SparseRun (*spgemm)(const RawMatrix& a, const RawMatrix& b);
};

/// Those that were built, with the fastest first.
std::vector<Peer> blas_peers();

Peer cublas_peer();
Peer cusparse_peer();
Peer eigen_peer();
Peer kokkos_kernels_peer();
/// Its SpGEMM, followed by its sort.
Peer sorting_kokkos_kernels_peer();

/// Apart from the rest of that peer, since it takes minutes to compile.
template <class Real>
Run kokkos_kernels_product(const RawMatrixOf<Real>& a, const DenseOperands<Real>& dense);

}  // namespace lacuna::bench
