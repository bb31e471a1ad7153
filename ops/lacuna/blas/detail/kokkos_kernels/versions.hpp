#pragma once

// The one place that knows how versions of Kokkos Kernels differ.

#include <lacuna/blas/detail/kokkos_kernels/call.hpp>

#include <KokkosSparse_spgemm.hpp>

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

#include <type_traits>

namespace lacuna::detail {

template <class Exec, class Scalar, class Crs, class X, class Y>
void kernels_spmv(const char* op, const Exec& exec, Scalar alpha, const Crs& a, const X& x,
                  Scalar beta, const Y& y) {
#if KOKKOS_VERSION < 40200
  on_default_instance(op, exec, [&] { KokkosSparse::spmv("N", alpha, a, x, beta, y); });
#else
  with_kernels_errors(op, [&] { KokkosSparse::spmv(exec, "N", alpha, a, x, beta, y); });
#endif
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

}  // namespace lacuna::detail
