#pragma once

// Calls into Kokkos Kernels, and its spmv as Engine::automatic uses it.

#include <lacuna/blas/detail/spmm/automatic.hpp>
#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/detail/rows/crs_matrix.hpp>
#include <lacuna/error.hpp>

// Version 3.4 copies a functor with a member that it has not set yet.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#include <KokkosSparse_spmv.hpp>
#pragma GCC diagnostic pop
#else
#include <KokkosSparse_spmv.hpp>
#endif

#include <exception>
#include <new>
#include <string>
#include <utility>

namespace lacuna::detail {

/// Runs `call`, and turns whatever it throws into one of Lacuna's errors.
template <class Call>
void with_kernels_errors(const char* op, const Call& call) {
  try {
    call();
  } catch (const std::bad_alloc& error) {
    throw MemoryError(message(op, "Kokkos Kernels ran out of memory: ", error.what()));
  } catch (const std::exception& error) {
    // Kokkos has no type of its own for a failed allocation.
    const std::string what = error.what();
    for (const char* sign :
         {"allocat", "MemoryAllocation", "ALLOC_FAILED", "INSUFFICIENT_RESOURCES"}) {
      if (what.find(sign) == std::string::npos) continue;
      throw MemoryError(message(op, "Kokkos Kernels ran out of memory: ", what));
    }
    throw Error(message(op, "Kokkos Kernels: ", what));
  }
}

/// For a call that works on the default instance: it follows the work queued on `exec`, and has
/// finished on return.
template <class Exec, class Call>
void on_default_instance(const char* op, const Exec& exec, const Call& call) {
  fence(exec, "lacuna::kokkos_kernels::before");
  constexpr const char* after = "lacuna::kokkos_kernels::after";
  try {
    with_kernels_errors(op, call);
  } catch (const Error&) {
    // What it has queued may still read the caller's scratch.
    fence(Exec(), after);
    throw;
  }
  fence(Exec(), after);
}

template <class Exec, class Scalar, class Crs, class X, class Y>
void kernels_spmv(const char* op, const Exec& exec, Scalar alpha, const Crs& a, const X& x,
                  Scalar beta, const Y& y) {
#if KOKKOS_VERSION < 40200
  on_default_instance(op, exec, [&] { KokkosSparse::spmv("N", alpha, a, x, beta, y); });
#else
  with_kernels_errors(op, [&] { KokkosSparse::spmv(exec, "N", alpha, a, x, beta, y); });
#endif
}

// It may be built to refuse other types than its own. And a CPU has several instances from Kokkos
// 3.7 on, but spmv takes one only from 4.2 on.
#if defined(KOKKOSKERNELS_ETI_ONLY) || (KOKKOS_VERSION >= 30700 && KOKKOS_VERSION < 40200)
inline constexpr bool kernels_spmv_serves = false;
#else
inline constexpr bool kernels_spmv_serves = true;
#endif

template <class Exec, class Matrix>
bool kernels_product(const char* op, const Exec& exec, ScalarOf<Matrix> alpha,
                     const ConstCsr<Matrix>& a, const Dense<const ScalarOf<Matrix>>& x,
                     ScalarOf<Matrix> beta, const Dense<ScalarOf<Matrix>>& y) {
  using Scalar = ScalarOf<Matrix>;
  using Ordinal = typename Matrix::ordinal_type;
  using Crs =
      KokkosSparse::CrsMatrix<const Scalar, const Ordinal, Kokkos::Device<Exec, MemoryOf<Matrix>>,
                              Kokkos::MemoryUnmanaged, const typename Matrix::offset_type>;
  const Crs crs("", static_cast<Ordinal>(a.shape().rows()), static_cast<Ordinal>(a.shape().cols()),
                a.nnz(), a.values(), a.pattern().offsets(), a.pattern().columns());
  // No other program has vectors in this space. So the kernel is Kokkos Kernels' own and not a
  // vendor's, and the linker cannot take a copy that a caller has compiled with other flags.
  using Device = Kokkos::Device<Exec, Kokkos::AnonymousSpace>;
  [[maybe_unused]] const auto columns_of = [](const auto& dense) {
    const std::int64_t width = dense.feature.extent;
    const std::int64_t pitch = width > 1 ? dense.feature.stride : dense.row.extent;
    return Kokkos::subview(
        Kokkos::View<decltype(dense.data)*, Kokkos::LayoutLeft, Device, Kokkos::MemoryUnmanaged>(
            dense.data, pitch, width),
        std::pair<std::int64_t, std::int64_t>(0, dense.row.extent), Kokkos::ALL);
  };
  constexpr bool serves = kernels_spmv_serves && runs_on_host<Exec>;
  if constexpr (serves) kernels_spmv(op, exec, alpha, crs, columns_of(x), beta, columns_of(y));
  return serves;
}

#define LACUNA_IMPL_KERNELS_PRODUCT(...) \
  LACUNA_IMPL_ENTRY(kernels_product<DefaultExec, CsrMatrix<__VA_ARGS__>>)
LACUNA_IMPL_FOR_KERNELS_MATRICES(LACUNA_IMPL_KERNELS_PRODUCT)

}  // namespace lacuna::detail
