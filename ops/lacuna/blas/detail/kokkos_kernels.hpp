#pragma once

// The adapters for Engine::kokkos_kernels.

#include <lacuna/blas/detail/add/entry.hpp>
#include <lacuna/blas/detail/common.hpp>
#include <lacuna/blas/detail/kernels_spmv.hpp>
#include <lacuna/blas/detail/move_values.hpp>
#include <lacuna/blas/detail/single_product.hpp>
#include <lacuna/blas/detail/spgemm/entry.hpp>
#include <lacuna/blas/engine.hpp>
#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/error.hpp>
#include <lacuna/sparse/kokkos_kernels.hpp>
#include <lacuna/sparse/sort_rows.hpp>

#include <KokkosKernels_Handle.hpp>
#include <KokkosSparse_spadd.hpp>
#include <KokkosSparse_spgemm.hpp>

#include <optional>
#include <type_traits>

namespace lacuna::detail {

template <class Exec, class Matrix>
using KernelsHandle = KokkosKernels::Experimental::KokkosKernelsHandle<
    typename Matrix::offset_type, typename Matrix::ordinal_type, typename Matrix::value_type, Exec,
    MemoryOf<Matrix>, MemoryOf<Matrix>>;

/// An input as a CrsMatrix of its stacked rows. Its interfaces take no const values.
template <class Exec, class Matrix>
auto as_crs_input(const Exec& exec, const Matrix& matrix) {
  static_assert(std::is_signed_v<typename Matrix::ordinal_type>,
                "lacuna: Engine::kokkos_kernels needs a signed Ordinal");
  using Writable = CsrOf<Matrix>;
  auto* values = const_cast<ScalarOf<Matrix>*>(matrix.values().data());
  return to_crs_matrix(
      exec, Writable(matrix.pattern(), typename Writable::values_type(values, matrix.nnz())));
}

/// Whether its SpGEMM was built for GPUs whose threads are scheduled independently. Each version
/// enables that code for a list of architectures, which lags behind the GPUs that Kokkos supports.
inline constexpr bool kernels_expect_independent_threads =
#if defined(KOKKOSKERNELS_CUDA_INDEPENDENT_THREADS) || defined(KOKKOS_ARCH_VOLTA) || \
    (KOKKOS_VERSION >= 30500 && (defined(KOKKOS_ARCH_TURING75) || defined(KOKKOS_ARCH_AMPERE)))
    true;
#else
    false;
#endif

/// Without that code its SpGEMM silently drops entries, on every GPU since Volta.
constexpr bool kernels_spgemm_is_sound(int compute_capability, bool expects_independent_threads) {
  return compute_capability < 70 || expects_independent_threads;
}

/// 0 unless `exec` is a CUDA instance.
template <class Exec>
int compute_capability([[maybe_unused]] const Exec& exec) {
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (std::is_same_v<Exec, Kokkos::Cuda>) {
    return 10 * exec.cuda_device_prop().major + exec.cuda_device_prop().minor;
  }
#endif
  return 0;
}

// The adapters.

/// spmv and spmm. Kokkos Kernels gets the layout that it is fastest with, and never its transposed
/// mode, which adds with atomics.
template <class Exec, class Matrix, int Rank>
struct Adapter<EngineKind::kokkos_kernels, DenseProduct<Exec, Matrix>, Rank> {
  static_assert(is_blas_scalar<ScalarOf<Matrix>>, "lacuna: only Engine::lacuna takes 16-bit types");
  using Layout = std::conditional_t<runs_on_host<Exec>, Kokkos::LayoutRight, Kokkos::LayoutLeft>;

  template <class T>
  static auto view_of(T* data, std::int64_t rows, [[maybe_unused]] std::int64_t width) {
    using Device = Kokkos::Device<Exec, MemoryOf<Matrix>>;
    if constexpr (Rank == 1) {
      return Kokkos::View<T*, Layout, Device>(data, rows);
    } else {
      return Kokkos::View<T**, Layout, Device>(data, rows, width);
    }
  }

  static bool run(const DenseProduct<Exec, Matrix>& product) {
    const Major major = runs_on_host<Exec> && Rank == 2 ? Major::row : Major::column;
    return as_single_product(product, major, [&](const SingleProduct<Matrix>& single) {
      const Shape& shape = single.a.shape();
      // Its sequential kernel counts in an int, whatever the matrix's types.
      if (runs_on_host<Exec> &&
          max(single.a.nnz(), max(shape.rows(), shape.cols())) > max_value<int>)
        return false;
      // Its multivector kernels are slow to compile, so spmv hands over one vector after another.
      const auto a = as_crs_input(product.exec, single.a);
      for (std::int64_t call = 0; call < (Rank == 1 ? single.width : 1); ++call) {
        kernels_spmv(product.op, product.exec, single.alpha, a,
                     view_of(single.x + call * shape.cols(), shape.cols(), single.width),
                     single.beta,
                     view_of(single.y + call * shape.rows(), shape.rows(), single.width));
      }
      return true;
    });
  }
};

/// A batch is added as its stacked rows.
template <class Exec, class Matrix>
struct Adapter<EngineKind::kokkos_kernels, SparseSum<Exec, Matrix>> {
  static Matrix run(const SparseSum<Exec, Matrix>& sum) {
    constexpr const char* op = "add";
    const Exec& exec = sum.exec;

    Scratch scratch(exec, sum.workspace);
    const auto input = [&](const auto& matrix, const auto& pattern) {
      const ValuesOf<Matrix> source{matrix.values().data(), nullptr, false};
      return as_crs_input(exec, values_over(exec, source, matrix.nnz(), pattern, scratch));
    };
    const auto a = input(sum.a, sum.merge.a);
    const auto b = input(sum.b, sum.merge.b);
    std::remove_const_t<decltype(a)> c;
    on_default_instance(op, exec, [&] {
      KernelsHandle<Exec, Matrix> handle;
      handle.create_spadd_handle(/*input_sorted=*/true);
      KokkosSparse::spadd_symbolic(&handle, a, b, c);
      KokkosSparse::spadd_numeric(&handle, sum.alpha, a, sum.beta, b, c);
    });
    return {adopt_pattern(exec, op, sum.shape, c.graph.row_map, c.graph.entries, sum.workspace),
            c.values};
  }
};

template <class Exec, class Matrix>
struct Adapter<EngineKind::kokkos_kernels, SparseProduct<Exec, Matrix>> {
  static std::optional<Matrix> run(const SparseProduct<Exec, Matrix>& product) {
    constexpr const char* op = "spgemm";
    const Exec& exec = product.exec;
    if (!kernels_spgemm_is_sound(compute_capability(exec), kernels_expect_independent_threads)) {
      throw ArgumentError(
          message(op, "the SpGEMM of Kokkos Kernels ", kokkos_version(),
                  " drops entries on this GPU; use another Engine or a later version"));
    }
    const auto left = stacked_left_factor(product);
    const auto a = as_crs_input(exec, left);
    const auto b = as_crs_input(exec, product.b);
    std::remove_const_t<decltype(a)> c;
    on_default_instance(op, exec, [&] {
      KernelsHandle<Exec, Matrix> handle;
      // Its default on CPU threads is sequential.
      handle.create_spgemm_handle(KokkosSparse::SPGEMM_KK);
      KokkosSparse::spgemm_symbolic(handle, a, false, b, false, c);
      KokkosSparse::spgemm_numeric(handle, a, false, b, false, c);
    });
    // Not every version sorts. If this one has, the call only checks.
    sort_rows(exec, product.shape, c.graph.row_map, c.graph.entries, c.values, product.workspace);
    return Matrix(
        adopt_pattern(exec, op, product.shape, c.graph.row_map, c.graph.entries, product.workspace),
        c.values);
  }
};

}  // namespace lacuna::detail
