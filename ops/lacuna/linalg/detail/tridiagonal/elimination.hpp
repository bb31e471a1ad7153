#pragma once

// Gaussian elimination of tridiagonal rows, on any machine.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/host/simd.hpp>
#include <lacuna/linalg/detail/tridiagonal/common.hpp>
#include <lacuna/status.hpp>

#include <cmath>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail::tridiagonal {

// Comparison and division over the whole range of a type, without a branch.

/// The magnitude of the larger part.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION RealOf<T> max_abs_part(const T& value) {
  if constexpr (is_complex<T>) {
    return max(std::fabs(value.real()), std::fabs(value.imag()));
  } else {
    return std::fabs(value);
  }
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_zero(const T& value) {
  return max_abs_part(value) == 0;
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
KOKKOS_FORCEINLINE_FUNCTION RealOf<T> sqrt_of_modulus(const T& value) {
  if constexpr (is_complex<T>) {
    return sqrt_of_modulus(sqrt_of_modulus(squared_modulus(value, RealOf<T>(1))));
  } else {
    const T size = std::fabs(value);
#ifdef LACUNA_IMPL_DEVICE_PASS
    return math::sqrt(size);
#else
    return size * newton_reciprocal_sqrt(size);
#endif
  }
}

/// Whether `|a| > |b|`. A cheaper norm than the modulus would allow multipliers
/// above 1, whose products grow along a segment.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool outweighs(const T& a, const T& b) {
  if constexpr (is_complex<T>) {
    const auto scale = scale_for(max(max_abs_part(a), max_abs_part(b)));
    return squared_modulus(a, scale) > squared_modulus(b, scale);
  } else {
    return max_abs_part(a) > max_abs_part(b);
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
    const auto scale = scale_for(max_abs_part(b));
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
    return divide(divide_parts(a, max_abs_part(b)), divide_parts(b, max_abs_part(b)));
  } else {
    return divide(a, b);
  }
}

/// `1 / b`, within a few units of rounding.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T inverse_of(const T& b) {
  if constexpr (is_complex<T>) {
    const auto scale = scale_for(max_abs_part(b));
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

// The one step that every solver here is made of: two equations give up a common unknown.

/// An equation's coefficients, then its right-hand side. The unknown to eliminate comes first.
template <class T, int Size>
struct Row {
  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int k) { return at[k]; }
  KOKKOS_FORCEINLINE_FUNCTION const T& operator[](int k) const { return at[k]; }

  T at[Size];
};

template <class T, int Size>
struct Step {
  Row<T, Size> pivot;
  /// The other equation, without the first unknown.
  Row<T, Size - 1> rest;
  T multiplier;
  bool exchanged;
};

/// One column of a Step.
template <class T>
struct Sides {
  T pivot;
  T rest;
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Sides<T> eliminate_sides(const T& multiplier, bool exchanged,
                                                     const T& usual, const T& other) {
  // GCC keeps a const struct in memory, and then does not vectorise.
  T pivot = if_else(exchanged, other, usual);
  return {pivot, multiply_add(-multiplier, pivot, if_else(exchanged, usual, other))};
}

/// No loop, which GCC would find too large to unroll for dual numbers, and then not vectorise.
template <int Column, class T, int Size>
KOKKOS_FORCEINLINE_FUNCTION void eliminate_columns(Step<T, Size>& step, const Row<T, Size>& usual,
                                                   const Row<T, Size>& other) {
  Sides<T> sides = eliminate_sides(step.multiplier, step.exchanged, usual[Column], other[Column]);
  step.pivot[Column] = sides.pivot;
  step.rest[Column - 1] = sides.rest;
  if constexpr (Column + 1 < Size) eliminate_columns<Column + 1>(step, usual, other);
}

/// `usual` is the pivot unless `other` starts with a strictly larger coefficient.
template <bool Pivots, class T, int Size>
KOKKOS_FORCEINLINE_FUNCTION Step<T, Size> eliminate(const Row<T, Size>& usual,
                                                    const Row<T, Size>& other) {
  Step<T, Size> step;
  step.exchanged = Pivots && outweighs(other[0], usual[0]);
  step.pivot[0] = if_else(step.exchanged, other[0], usual[0]);
  // Both may lack the unknown: a third equation has it, or the matrix is singular.
  const bool absent = is_zero(step.pivot[0]);
  step.multiplier =
      divide(if_else(step.exchanged, usual[0], other[0]), if_else(absent, T(1), step.pivot[0]));
  eliminate_columns<1>(step, usual, other);
  return step;
}

/// The right-hand side of `row`, less its terms in the `known` unknowns, which follow the first.
template <class T, int Size>
KOKKOS_FORCEINLINE_FUNCTION T remainder_of(const Row<T, Size>& row, const Row<T, Size - 2>& known) {
  T sum = row[Size - 1];
  // The nearest unknown is the last to be found, so it comes last.
  LACUNA_IMPL_UNROLL
  for (int k = Size - 2; k >= 1; --k) sum = multiply_add(-row[k], known[k - 1], sum);
  return sum;
}

/// The next step of LAPACK's elimination. `carried` is what is left of the rows so far, in
/// `x[i - 1]` and `x[i]`, and `row` is row `i`.
template <bool Pivots, class T>
KOKKOS_FORCEINLINE_FUNCTION Step<T, 4> eliminate_in_order(const Row<T, 3>& carried,
                                                          const Row<T, 4>& row) {
  return eliminate<Pivots>(Row<T, 4>{{carried[0], carried[1], T(0), carried[2]}}, row);
}

/// What went wrong in a system, as bits that are joined by "or".
enum StatusBits : int {
  no_failure = 0,
  pivot_not_finite = 1,
  /// It is zero, or no larger than its rounding errors.
  lost_pivot = 2,
  unknown_not_finite = 4,
  /// No failure yet: a system in several tiles awaits its probe, or a periodic one its judgement.
  in_doubt = 8,
};

/// Each failure may cause the later ones, and none an earlier one.
KOKKOS_FORCEINLINE_FUNCTION Status status_of(int status_bits) {
  if (status_bits == no_failure) return Status::ok;
  if (status_bits == in_doubt) return undecided;
  const bool is_singular = (status_bits & (pivot_not_finite | lost_pivot)) == lost_pivot;
  return is_singular ? Status::singular : Status::not_finite;
}

/// `sum` if `value` is finite, and otherwise NaN.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION RealOf<T> add_zero_times(const T& value, RealOf<T> sum) {
  if constexpr (is_complex<T>) {
    return add_zero_times(value.imag(), add_zero_times(value.real(), sum));
  } else {
    return multiply_add(value, T(0), sum);
  }
}

/// An unknown that is not finite spoils all that are found after it, so the last tells of them all.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION int check_unknown(const T& last_found) {
  return add_zero_times(last_found, 0) == 0 ? no_failure : unknown_not_finite;
}

/// Checks the pivots, in floating point so that it vectorises with the elimination. An entry of
/// the matrix that is not finite always reaches one.
template <class T>
struct PivotCheck {
  template <int Size>
  KOKKOS_FORCEINLINE_FUNCTION void record(const Step<T, Size>& /*step*/) {}
  KOKKOS_FORCEINLINE_FUNCTION void observe(const T& pivot) {
    regular = if_else(is_zero(pivot), RealOf<T>(0), regular);
    zero = add_zero_times(pivot, zero);
  }
  KOKKOS_FORCEINLINE_FUNCTION int status_bits() const {
    return (regular == 0 ? lost_pivot : no_failure) | (zero == 0 ? no_failure : pivot_not_finite);
  }

  RealOf<T> regular = 1;
  RealOf<T> zero = 0;
};

}  // namespace lacuna::detail::tridiagonal
