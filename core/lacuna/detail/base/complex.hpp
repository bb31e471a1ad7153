#pragma once

// Arithmetic on a number that may be real or complex, and whose parts may be SIMD vectors.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/scalar.hpp>

#include <Kokkos_Core.hpp>

#include <cmath>
#include <limits>
#include <type_traits>

namespace lacuna::detail {

/// Whether a number is a Vector of host/simd.hpp.
template <class T>
inline constexpr bool is_simd = !std::is_scalar_v<T> && !std::is_class_v<T>;

/// Unlike Kokkos::complex, it may hold SIMD vectors. A GPU moves it in one access.
template <class Real>
struct alignas(is_simd<Real> ? sizeof(Real) : 2 * sizeof(Real)) Complex {
  KOKKOS_FORCEINLINE_FUNCTION const Real& real() const { return re; }
  KOKKOS_FORCEINLINE_FUNCTION const Real& imag() const { return im; }

  KOKKOS_FORCEINLINE_FUNCTION Complex operator-() const { return {-re, -im}; }
  KOKKOS_FORCEINLINE_FUNCTION Complex operator+(const Complex& b) const {
    return {re + b.re, im + b.im};
  }
  KOKKOS_FORCEINLINE_FUNCTION Complex operator*(const Complex& b) const {
    return {re * b.re - im * b.im, re * b.im + im * b.re};
  }
  KOKKOS_FORCEINLINE_FUNCTION Complex operator*(const Real& b) const { return {re * b, im * b}; }
  KOKKOS_FORCEINLINE_FUNCTION Complex operator/(const Real& b) const { return {re / b, im / b}; }

  Real re;
  Real im;
};

template <class Real>
inline constexpr bool is_complex<Complex<Real>> = true;

template <class T>
struct RealPart {
  using type = T;
};
template <class Real>
struct RealPart<Kokkos::complex<Real>> : RealPart<Real> {};
template <class Real>
struct RealPart<Complex<Real>> : RealPart<Real> {};
template <class T>
using RealOf = typename RealPart<T>::type;

template <class Real>
inline constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
template <class Real>
inline constexpr Real least_normal = std::numeric_limits<Real>::min();
template <class Real>
inline constexpr Real nan_value = std::numeric_limits<Real>::quiet_NaN();

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T not_a_number() {
  if constexpr (is_complex<T>) {
    return {not_a_number<RealOf<T>>(), not_a_number<RealOf<T>>()};
  } else {
    return nan_value<T>;
  }
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION RealOf<T> real_part(const T& value) {
  if constexpr (is_complex<T>) {
    return value.real();
  } else {
    return value;
  }
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T from_real(const RealOf<T>& real) {
  if constexpr (is_complex<T>) {
    return {real, RealOf<T>{}};
  } else {
    return real;
  }
}

/// `map` on the real parts of its arguments, and on their imaginary parts if they have any.
template <class Map, class T, class... Others>
KOKKOS_FORCEINLINE_FUNCTION auto by_parts(const Map& map, const T& x, const Others&... others) {
  if constexpr (is_complex<T>) {
    using Part = decltype(map(x.real(), others.real()...));
    return Complex<Part>{map(x.real(), others.real()...), map(x.imag(), others.imag()...)};
  } else {
    return map(x, others...);
  }
}

/// Fused wherever the machine can. Left to the compiler, two copies of a kernel might differ in
/// what they fuse, and so in their bits.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T multiply_add(T a, T b, T c) {
  if constexpr (is_complex<T>) {
    return {multiply_add(-a.imag(), b.imag(), multiply_add(a.real(), b.real(), c.real())),
            multiply_add(a.imag(), b.real(), multiply_add(a.real(), b.imag(), c.imag()))};
  } else if constexpr (is_simd<T>) {
    return c + a * b;
  } else {
#if defined(LACUNA_IMPL_DEVICE_PASS) || defined(FP_FAST_FMA)
    return std::fma(a, b, c);
#else
    return a * b + c;
#endif
  }
}

/// `a * b`, with the same bits wherever it is inlined.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T fused_product(const T& a, const T& b) {
  if constexpr (is_complex<T>) {
    return {multiply_add(-a.imag(), b.imag(), a.real() * b.real()),
            multiply_add(a.imag(), b.real(), a.real() * b.imag())};
  } else {
    return a * b;
  }
}

/// `Re(conj(a) b) + sum`.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION RealOf<T> inner_add(const T& a, const T& b, const RealOf<T>& sum) {
  if constexpr (is_complex<T>) {
    return multiply_add(a.imag(), b.imag(), multiply_add(a.real(), b.real(), sum));
  } else {
    return multiply_add(a, b, sum);
  }
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION RealOf<T> abs_squared(const T& x) {
  return inner_add(x, x, RealOf<T>{});
}

/// multiply_add for a caller's coefficient. A real one scales each part alone, so that an infinite
/// part does not turn the other into NaN.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Scalar scale_add(Scalar factor, Scalar b, Scalar c) {
  if constexpr (is_complex<Scalar>) {
    if (factor.imag() == 0) {
      return {multiply_add(factor.real(), b.real(), c.real()),
              multiply_add(factor.real(), b.imag(), c.imag())};
    }
  }
  return multiply_add(factor, b, c);
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Complex<Real> conjugate_of(const Complex<Real>& value) {
  return {value.re, -value.im};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T conjugate_if(bool conjugate, const T& value) {
  return conjugate ? conjugate_of(value) : value;
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void add_atomically(Real* sum, Real term) {
  Kokkos::atomic_add(sum, term);
}

/// Each part alone, which is native, where Kokkos would lock or retry.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void add_atomically(Kokkos::complex<Real>* sum,
                                                Kokkos::complex<Real> term) {
  Kokkos::atomic_add(&sum->real(), term.real());
  Kokkos::atomic_add(&sum->imag(), term.imag());
}

}  // namespace lacuna::detail
