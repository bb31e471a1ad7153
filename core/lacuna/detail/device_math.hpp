#pragma once

// Arithmetic for which a GPU has a much shorter form than the plain expression compiles to.

#include <lacuna/detail/backend.hpp>
#include <lacuna/detail/kokkos_compat.hpp>
#include <lacuna/detail/scalar.hpp>

#include <cstdint>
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

KOKKOS_FORCEINLINE_FUNCTION int count_bits(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

/// The position of the lowest set bit. There must be one.
KOKKOS_FORCEINLINE_FUNCTION int lowest_bit(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(bits)) - 1;
#else
  return __builtin_ctzll(bits);
#endif
}

/// `a / b` within two units in the last place, for `b` from 1 to 2^64; NaN for 0 / 0 or a NaN.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real quotient(Real a, Real b) {
#ifdef __CUDA_ARCH__
  // A full division also tests for extreme operands, with a branch and a call.
  Real reciprocal;
  if constexpr (std::is_same_v<Real, float>) {
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(b));
  } else {
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(reciprocal) : "d"(b));
    // That gives 20 bits, and a step of third order triples them.
    const Real residual = fma(-b, reciprocal, 1.0);
    reciprocal = fma(reciprocal, fma(residual, residual, residual), reciprocal);
  }
  return a * reciprocal;
#else
  return a / b;
#endif
}

}  // namespace lacuna::detail
