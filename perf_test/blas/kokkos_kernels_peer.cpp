#include <blas/kokkos_kernels_matrix.hpp>

#include <KokkosKernels_Handle.hpp>
#include <KokkosSparse_spadd.hpp>
#include <KokkosSparse_spgemm.hpp>
#if KOKKOS_VERSION < 30700
#include <KokkosKernels_SparseUtils.hpp>
namespace utilities = KokkosKernels::Impl;
#else
#include <KokkosSparse_SortCrs.hpp>
#include <KokkosSparse_Utils.hpp>
namespace utilities = KokkosSparse::Impl;
#endif

namespace lacuna::bench {
namespace by_kokkos_kernels {
namespace {

using Memory = KernelsExec::memory_space;
using Handle =
    KokkosKernels::Experimental::KokkosKernelsHandle<int, int, float, KernelsExec, Memory, Memory>;

RawMatrix raw_matrix(int rows, int cols, const KernelsMatrix& c) {
  return {rows, cols, c.graph.row_map, c.graph.entries, c.values};
}

SparseRun transpose(const RawMatrix& a) {
  return [a] { return raw_matrix(a.cols, a.rows, utilities::transpose_matrix(kernels_matrix(a))); };
}

SparseRun add(const RawMatrix& a, const RawMatrix& b) {
  return [a, b] {
    Handle handle;
    handle.create_spadd_handle(/*input_sorted=*/true);
    KernelsMatrix c;
    KokkosSparse::spadd_symbolic(&handle, kernels_matrix(a), kernels_matrix(b), c);
    KokkosSparse::spadd_numeric(&handle, 1.0F, kernels_matrix(a), 1.0F, kernels_matrix(b), c);
    return raw_matrix(a.rows, a.cols, c);
  };
}

template <bool Sorted>
SparseRun spgemm(const RawMatrix& a, const RawMatrix& b) {
  return [a, b] {
    Handle handle;
    handle.create_spgemm_handle(KokkosSparse::SPGEMM_KK);
    KernelsMatrix c;
    KokkosSparse::spgemm_symbolic(handle, kernels_matrix(a), false, kernels_matrix(b), false, c);
    KokkosSparse::spgemm_numeric(handle, kernels_matrix(a), false, kernels_matrix(b), false, c);
#if KOKKOS_VERSION < 30700
    if (Sorted) utilities::sort_crs_matrix(c);
#else
    if (Sorted) KokkosSparse::sort_crs_matrix(c);
#endif
    return raw_matrix(a.rows, b.cols, c);
  };
}

}  // namespace
}  // namespace by_kokkos_kernels

Peer kokkos_kernels_peer() {
  return {"kokkos_kernels",
          false,
          {{kokkos_kernels_product<float>, nullptr}, {kokkos_kernels_product<double>, nullptr}, {}},
          by_kokkos_kernels::transpose,
          by_kokkos_kernels::add,
          by_kokkos_kernels::spgemm<false>};
}

Peer sorting_kokkos_kernels_peer() {
  return {"kokkos_kernels_sorted", true, {}, nullptr, nullptr, by_kokkos_kernels::spgemm<true>};
}

}  // namespace lacuna::bench
