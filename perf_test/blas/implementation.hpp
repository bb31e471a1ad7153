#pragma once

// What a library must provide to be timed on the sparse BLAS. Free of Lacuna's headers, so that the
// peers, which are slow to compile, are not compiled again when those change.

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <functional>

namespace lacuna::bench {

template <class T>
using DeviceArray = Kokkos::View<T*, Kokkos::DefaultExecutionSpace::memory_space>;

template <class T>
DeviceArray<T> peer_array(std::size_t count) {
  return DeviceArray<T>(Kokkos::view_alloc(Kokkos::WithoutInitializing, "bench::peer"), count);
}

/// One matrix. A batch reaches the peers in block-diagonal form.
struct RawMatrix {
  int nnz() const { return static_cast<int>(values.size()); }

  int rows;
  int cols;
  DeviceArray<const int> offsets;
  DeviceArray<const int> columns;
  DeviceArray<float> values;
};

/// `y = a * x` or `y = transpose(a) * x`; for sddmm, `a = y * transpose(x)`.
struct DenseOperands {
  int x_rows(const RawMatrix& a) const { return transposed ? a.rows : a.cols; }
  int y_rows(const RawMatrix& a) const { return transposed ? a.cols : a.rows; }

  int width;
  bool transposed;
  bool column_major;
  DeviceArray<float> x;
  DeviceArray<float> y;
};

/// Each does its set-up, such as scratch and analysis, in its first call, and keeps it.
using Run = std::function<void()>;
/// Allocates its result.
using SparseRun = std::function<RawMatrix()>;

/// Null where the library lacks the operator.
struct Peer {
  const char* name;
  /// Whether the rows of its sparse results are sorted.
  bool sorts;
  Run (*product)(const RawMatrix& a, const DenseOperands& dense);
  Run (*sddmm)(const RawMatrix& a, const DenseOperands& dense);
  SparseRun (*transpose)(const RawMatrix& a);
  SparseRun (*add)(const RawMatrix& a, const RawMatrix& b);
  SparseRun (*spgemm)(const RawMatrix& a, const RawMatrix& b);
};

Peer cusparse_peer();
Peer eigen_peer();
Peer kokkos_kernels_peer();
/// Its SpGEMM, followed by its sort.
Peer sorting_kokkos_kernels_peer();

/// Apart from the rest of that peer, since it takes minutes to compile.
Run kokkos_kernels_product(const RawMatrix& a, const DenseOperands& dense);

}  // namespace lacuna::bench
