#pragma once

// Kernels rely on NaN, infinities, signed zeros and the written order of their arithmetic. Under
// fast math they would return wrong numbers as if they were right, so they refuse to compile.

#include <lacuna/detail/base/scalar.hpp>

#include <Kokkos_Core.hpp>

#define LACUNA_IMPL_FAST_MATH_MESSAGE                                                              \
  "lacuna: fast math gives wrong results; compile the files that call Lacuna with -fno-fast-math " \
  "last among their flags, or with -fp-model=precise under Intel's compiler"

#if defined(KOKKOS_ENABLE_CUDA) && defined(__NVCC__)
extern "C" __device__ int __nvvm_reflect(const char* option);
/// Never defined, so that ptxas stops with its name.
extern "C" __device__ void lacuna_must_be_compiled_without_use_fast_math_and_ftz();
#endif

namespace lacuna::detail {

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || \
    (defined(__GCC_IEC_559) && __GCC_IEC_559 == 0)
template <class Exec>
inline constexpr bool announces_fast_math = true;
#else
template <class Exec>
inline constexpr bool announces_fast_math = false;
#endif

// Clang and Intel's compiler have no macro for most kinds of fast math, not even for the latter's
// default. But their optimisers then give away that they fold what they should not.
#if defined(__clang__) && __clang_major__ >= 14 && !defined(__apple_build_version__)
[[gnu::error(LACUNA_IMPL_FAST_MATH_MESSAGE)]] void refuse_fast_math() noexcept;

inline void probe_host_math() {
  const volatile float unknown = 0;
  const float x = unknown;
  const float one = (x + 1) - x;
  const bool is_nan = __builtin_isnan(x);
  const float infinite = __builtin_fabsf(x) + infinity<float>;
  if (__builtin_constant_p(one) || __builtin_constant_p(is_nan) || __builtin_constant_p(infinite)) {
    refuse_fast_math();
  }
}
#else
inline void probe_host_math() {}
#endif

#if defined(KOKKOS_ENABLE_CUDA) && defined(__NVCC__)
/// nvcc has no macro for it either. This is compiled, but never launched.
template <class Exec>
__global__ void probe_device_math() {
  if (__nvvm_reflect("__CUDA_FTZ")) lacuna_must_be_compiled_without_use_fast_math_and_ftz();
}
#endif

/// Every launch calls this.
template <class Exec>
void require_exact_math() {
  static_assert(!announces_fast_math<Exec>, LACUNA_IMPL_FAST_MATH_MESSAGE);
  probe_host_math();
#if defined(KOKKOS_ENABLE_CUDA) && defined(__NVCC__)
  static_cast<void>(&probe_device_math<Exec>);
#endif
}

}  // namespace lacuna::detail
