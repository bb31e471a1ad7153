#pragma once

// Arithmetic for which a GPU has a much shorter form than the plain expression compiles to.

#include <lacuna/detail/backend.hpp>
#include <lacuna/detail/kokkos_compat.hpp>
#include <lacuna/detail/scalar.hpp>

#include <type_traits>

namespace lacuna::detail {

/// The larger of a number and `x`, or the number if `x` is NaN.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real larger_number(Real number, Real x) {
#ifdef LACUNA_IMPL_DEVICE_PASS
  return math::fmax(number, x);
#else
  return larger(number, x);
#endif
}

/// `a / b` within two units in the last place, for `b` that is 0, NaN or between 1 and 2^126.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real quotient(Real a, Real b) {
#if defined(__CUDA_ARCH__) && !defined(TUNE_PRECISE)
  if constexpr (std::is_same_v<Real, float>) {
    float reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(b));
    return a * reciprocal;
  } else
#endif
  {
    return a / b;
  }
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real device_exp(Real x) {
#if defined(__CUDA_ARCH__) && defined(TUNE_FASTEXP)
  if constexpr (std::is_same_v<Real, float>) {
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x * 1.4426950408889634F));
    return power;
  } else
#endif
    return math::exp(x);
}

}  // namespace lacuna::detail
