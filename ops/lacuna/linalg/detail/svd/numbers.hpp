#pragma once

// Arithmetic on a `Number`: a Real, or a Complex of two.

#include <lacuna/detail/base/complex.hpp>
#include <lacuna/linalg/detail/svd/machine_lanes.hpp>
#include <lacuna/linalg/detail/svd/problem.hpp>

#include <limits>
#include <type_traits>

namespace lacuna::detail::singular {

/// Unlike Kokkos::complex, it may hold SIMD registers. A GPU moves it in one access.
template <class Real>
struct alignas(is_simd<Real> ? sizeof(Real) : 2 * sizeof(Real)) Complex {
  Real re;
  Real im;
};

template <class Real>
struct RealPart<Complex<Real>> {
  using type = Real;
};

template <class Number>
inline constexpr bool has_two_parts = !std::is_same_v<Number, RealOf<Number>>;

/// What a Scalar is computed as.
template <class Scalar, class Real = RealOf<Scalar>>
using NumberFor = std::conditional_t<is_complex<Scalar>, Complex<Real>, Real>;

template <class Real>
inline constexpr Lane<Real> epsilon = std::numeric_limits<Lane<Real>>::epsilon();
template <class Real>
inline constexpr Lane<Real> least_normal = std::numeric_limits<Lane<Real>>::min();
template <class Real>
inline constexpr Lane<Real> not_a_number = std::numeric_limits<Lane<Real>>::quiet_NaN();

/// `map` on the real parts of its arguments, and on their imaginary parts if they have any.
template <class Map, class Number, class... Others>
KOKKOS_FORCEINLINE_FUNCTION auto by_parts(const Map& map, const Number& x,
                                          const Others&... others) {
  if constexpr (has_two_parts<Number>) {
    using Part = decltype(map(x.re, others.re...));
    return Complex<Part>{map(x.re, others.re...), map(x.im, others.im...)};
  } else {
    return map(x, others...);
  }
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Complex<Real> operator+(const Complex<Real>& a,
                                                    const Complex<Real>& b) {
  return {a.re + b.re, a.im + b.im};
}
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Complex<Real> operator-(const Complex<Real>& a) {
  return {-a.re, -a.im};
}
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Complex<Real> operator*(const Complex<Real>& a, const Real& b) {
  return {a.re * b, a.im * b};
}
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Complex<Real> operator*(const Complex<Real>& a,
                                                    const Complex<Real>& b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Complex<Real> operator/(const Complex<Real>& a, const Real& b) {
  return {a.re / b, a.im / b};
}

template <class Number>
KOKKOS_FORCEINLINE_FUNCTION Number from_real(const RealOf<Number>& real) {
  if constexpr (has_two_parts<Number>) {
    return {real, RealOf<Number>{}};
  } else {
    return real;
  }
}
template <class Number>
KOKKOS_FORCEINLINE_FUNCTION Number one() {
  return from_real<Number>(in_every_lane<RealOf<Number>>(1));
}

template <class Number>
KOKKOS_FORCEINLINE_FUNCTION Number conjugated(Number x) {
  if constexpr (has_two_parts<Number>) x.im = -x.im;
  return x;
}

/// `sum + a b`, fused wherever the machine can.
template <class Number>
KOKKOS_FORCEINLINE_FUNCTION Number plus_product(const Number& sum, const Number& a,
                                                const Number& b) {
  if constexpr (has_two_parts<Number>) {
    return {plus_product(plus_product(sum.re, a.re, b.re), -a.im, b.im),
            plus_product(plus_product(sum.im, a.re, b.im), a.im, b.re)};
  } else if constexpr (is_simd<Number>) {
    return sum + a * b;
  } else {
    return multiply_add(a, b, sum);
  }
}

/// `sum + Re(conj(a) b)`.
template <class Number>
KOKKOS_FORCEINLINE_FUNCTION RealOf<Number> plus_inner(const RealOf<Number>& sum, const Number& a,
                                                      const Number& b) {
  if constexpr (has_two_parts<Number>) {
    return plus_product(plus_product(sum, a.re, b.re), a.im, b.im);
  } else {
    return plus_product(sum, a, b);
  }
}

template <class Number>
KOKKOS_FORCEINLINE_FUNCTION RealOf<Number> squared(const Number& x) {
  return plus_inner(RealOf<Number>{}, x, x);
}

template <class Condition, class Number>
KOKKOS_FORCEINLINE_FUNCTION Number choose(const Condition& mask, const Number& a, const Number& b) {
  return by_parts([&](auto x, auto y) { return mask ? x : y; }, a, b);
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real absolute(const Real& x) {
  if constexpr (is_simd<Real>) {
    return x < 0 ? -x : x;
  } else {
    return math::fabs(x);
  }
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real greater_of(const Real& a, const Real& b) {
  return a < b ? b : a;
}

template <class Number>
KOKKOS_FORCEINLINE_FUNCTION auto number_in_lane(const Number& x, int lane) {
  return by_parts([&](const auto& part) { return lane_of(part, lane); }, x);
}

template <class Number, class Single>
KOKKOS_FORCEINLINE_FUNCTION void set_number_in_lane(Number& target, int lane, const Single& value) {
  if constexpr (has_two_parts<Number>) {
    set_lane(target.re, lane, value.re);
    set_lane(target.im, lane, value.im);
  } else {
    set_lane(target, lane, value);
  }
}

/// A Scalar as a Number of one lane, whose parts are of type Real.
template <class Real, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION NumberFor<Scalar, Real> from_scalar(Scalar x, bool conjugate) {
  if constexpr (is_complex<Scalar>) {
    return {x.real(), conjugate ? -x.imag() : x.imag()};
  } else {
    return x;
  }
}

template <class Scalar, class Number>
KOKKOS_FORCEINLINE_FUNCTION Scalar to_scalar(const Number& x) {
  if constexpr (is_complex<Scalar>) {
    return {static_cast<RealOf<Scalar>>(x.re), static_cast<RealOf<Scalar>>(x.im)};
  } else {
    return static_cast<Scalar>(x);
  }
}

/// `x = phase * magnitude`. A number too small to be squared counts as a positive zero.
template <class Number>
struct Polar {
  using Real = RealOf<Number>;

  KOKKOS_FORCEINLINE_FUNCTION explicit Polar(const Number& x) {
    const auto unit = one<Real>();
    if constexpr (has_two_parts<Number>) {
      const Real square = squared(x);
      const auto vanishes = square < in_every_lane<Real>(least_normal<Real>);
      magnitude = root(choose(vanishes, Real{}, square));
      phase = choose(vanishes, one<Number>(), x / choose(vanishes, unit, magnitude));
    } else {
      magnitude = absolute(x);
      phase = choose(x < 0, -unit, unit);
    }
  }

  Number phase;
  Real magnitude;
};

}  // namespace lacuna::detail::singular
