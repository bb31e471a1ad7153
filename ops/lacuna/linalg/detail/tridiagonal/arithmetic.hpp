#pragma once

// Comparison and division over the whole range of a type, without a branch.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/linalg/detail/newton_root.hpp>

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace lacuna::detail::tridiagonal {

template <class T>
struct RealPart {
  using type = T;
};
template <class Real>
struct RealPart<Kokkos::complex<Real>> {
  using type = Real;
};
template <class T>
using RealOf = typename RealPart<T>::type;

template <class Real>
inline constexpr Real quiet_nan = std::numeric_limits<Real>::quiet_NaN();
template <class Real>
inline constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
template <class Real>
inline constexpr Real least_normal = std::numeric_limits<Real>::min();

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T not_a_number() {
  if constexpr (is_complex<T>) {
    return {not_a_number<RealOf<T>>(), not_a_number<RealOf<T>>()};
  } else {
    return quiet_nan<T>;
  }
}

/// `condition ? a : b`, in the form that vectorises.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T choose(bool condition, const T& a, const T& b) {
  if constexpr (is_complex<T>) {
    return {choose(condition, a.real(), b.real()), choose(condition, a.imag(), b.imag())};
  } else {
#if defined(LACUNA_IMPL_DEVICE_PASS) || defined(__AVX512VL__)
    // Their instructions can be masked, so compilers need no help.
    return condition ? a : b;
#elif defined(__AVX2__)
    // It compares 64-bit lanes, so the mask need not pass through an `int` as that of `select`
    // does.
    using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
    const Bits mask = -Bits{condition};
    return bits_as<T>((bits_as<Bits>(a) & mask) | (bits_as<Bits>(b) & ~mask));
#else
    return select(condition, a, b);
#endif
  }
}

/// The magnitude of the larger part.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION RealOf<T> size_of(const T& value) {
  if constexpr (is_complex<T>) {
    return max(std::fabs(value.real()), std::fabs(value.imag()));
  } else {
    return std::fabs(value);
  }
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_zero(const T& value) {
  return size_of(value) == 0;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION RealOf<T> real_part(const T& value) {
  if constexpr (is_complex<T>) {
    return value.real();
  } else {
    return value;
  }
}

/// At least the modulus, and exactly that of a real or an imaginary number.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION RealOf<T> modulus_bound(const T& value) {
  if constexpr (is_complex<T>) {
    return std::fabs(value.real()) + std::fabs(value.imag());
  } else {
    return std::fabs(value);
  }
}

/// The power of two that brings a normal number's magnitude into [2, 4), and a subnormal one into
/// the normal range. Zero for an infinity or a NaN.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real scale_for(Real value) {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  // The upper word holds the exponent, and is all that a GPU need touch.
  constexpr int low_bits = 8 * sizeof(Real) - 32;
  constexpr std::uint32_t unit = sizeof(Real) == 4 ? 1U << 23 : 1U << 20;
  constexpr std::uint32_t exponent = (1U << 31) - unit;
  const auto word = static_cast<std::uint32_t>(bits_as<Bits>(value) >> low_bits);
  return bits_as<Real>(Bits{min(~word & exponent, exponent - unit)} << low_bits);
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real squared_modulus(const Kokkos::complex<Real>& value, Real scale) {
  const Real real = value.real() * scale;
  const Real imag = value.imag() * scale;
  return multiply_add(real, real, imag * imag);
}

/// Within a few units of rounding, if it is normal.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION RealOf<T> root_of_modulus(const T& value) {
  if constexpr (is_complex<T>) {
    return root_of_modulus(root_of_modulus(squared_modulus(value, RealOf<T>(1))));
  } else {
    const T size = std::fabs(value);
#ifdef LACUNA_IMPL_DEVICE_PASS
    return math::sqrt(size);
#else
    return size * newton_reciprocal_root<
                      T, std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>>(size);
#endif
  }
}

/// Whether `|a| > |b|`. A cheaper norm than the modulus would allow multipliers
/// above 1, whose products grow along a segment.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool outweighs(const T& a, const T& b) {
  if constexpr (is_complex<T>) {
    const auto scale = scale_for(max(size_of(a), size_of(b)));
    return squared_modulus(a, scale) > squared_modulus(b, scale);
  } else {
    return size_of(a) > size_of(b);
  }
}

/// `a / b` for a `b` near 1. It is exact if the quotient is representable, so that equal rows
/// cancel.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real divide_scaled(Real a, Real b) {
#ifdef LACUNA_IMPL_DEVICE_PASS
  // A GPU's own division calls a subroutine for operands as common as zero.
  const Real inverse = quotient(Real(1), b);
  const Real estimate = a * inverse;
  return multiply_add(multiply_add(-estimate, b, a), inverse, estimate);
#else
  return a / b;
#endif
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T divide(const T& a, const T& b) {
  if constexpr (is_complex<T>) {
    const auto scale = scale_for(size_of(b));
    const auto norm = squared_modulus(b, scale);
    const T top(a.real() * scale, a.imag() * scale);
    const T bottom(b.real() * scale, b.imag() * scale);
    const auto real = multiply_add(top.real(), bottom.real(), top.imag() * bottom.imag());
    // The two products cancel exactly if the quotient is real: both are rounded, or neither is.
    const auto cross = top.real() * bottom.imag();
    auto imag = multiply_add(top.imag(), bottom.real(), -cross);
#if defined(LACUNA_IMPL_DEVICE_PASS) || defined(FP_FAST_FMA)
    imag -= multiply_add(top.real(), bottom.imag(), -cross);
#endif
    return {divide_scaled(real, norm), divide_scaled(imag, norm)};
  } else {
#ifdef LACUNA_IMPL_DEVICE_PASS
    const T scale = scale_for(b);
    return divide_scaled(a * scale, b * scale);
#else
    return a / b;
#endif
  }
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T divide_parts(const T& a, RealOf<T> b) {
  if constexpr (is_complex<T>) {
    return {divide(a.real(), b), divide(a.imag(), b)};
  } else {
    return divide(a, b);
  }
}

/// `a / b`, rounded only once if `b` is real or imaginary.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T divide_closely(const T& a, const T& b) {
  if constexpr (is_complex<T>) {
    return divide(divide_parts(a, size_of(b)), divide_parts(b, size_of(b)));
  } else {
    return divide(a, b);
  }
}

/// `1 / b`, within a few units of rounding.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T inverse_of(const T& b) {
  if constexpr (is_complex<T>) {
    const auto scale = scale_for(size_of(b));
    const auto inverse = quotient(RealOf<T>(1), squared_modulus(b, scale));
    return {b.real() * scale * inverse * scale, -(b.imag() * scale) * inverse * scale};
  } else {
#ifdef LACUNA_IMPL_DEVICE_PASS
    const T scale = scale_for(b);
    return quotient(T(1), b * scale) * scale;
#else
    return 1 / b;
#endif
  }
}

/// `a * b`, with the same bits wherever it is inlined.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T product(const T& a, const T& b) {
  if constexpr (is_complex<T>) {
    return {multiply_add(-a.imag(), b.imag(), a.real() * b.real()),
            multiply_add(a.imag(), b.real(), a.real() * b.imag())};
  } else {
    return a * b;
  }
}

}  // namespace lacuna::detail::tridiagonal
