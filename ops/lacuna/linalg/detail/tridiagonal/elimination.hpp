#pragma once

// Gaussian elimination of tridiagonal rows, on any machine.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/host/simd.hpp>
#include <lacuna/status.hpp>

#include <cmath>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail::tridiagonal {

// Comparison and division over the whole range of a type, without a branch.

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T not_a_number() {
  if constexpr (is_complex<T>) {
    return {not_a_number<RealOf<T>>(), not_a_number<RealOf<T>>()};
  } else {
    return nan_value<T>;
  }
}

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
  /// No failure yet: a system in several tiles awaits its probe.
  in_doubt = 8,
};

/// Each failure may cause the later ones, and none an earlier one.
KOKKOS_FORCEINLINE_FUNCTION Status status_of(int status_bits) {
  if (status_bits == no_failure) return Status::ok;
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

// Partitioned elimination. The unknowns inside a run of rows appear in no other row, so eliminating
// them with row exchanges is Gaussian elimination of the whole matrix with its columns reordered.
// No diagonal block is inverted, and any of them may be singular.
//
// Three rows hold each unknown. Taking the largest of the three as the pivot of both others would
// let the coefficients of the run's first unknowns grow exponentially, even for well-conditioned
// Toeplitz matrices. So rows meet in pairs: first the bottom row and the new one, which never
// enlarges those coefficients, and then the winner and the top row, which at most adds to them.

/// The unknowns on both sides of a cut between two rows.
template <class T>
struct Pair {
  T left;
  T right;
};

/// The four unknowns that a run of rows shares with others.
template <class T>
struct Ends {
  Pair<T> start;  // before, first
  Pair<T> end;    // last, after
};

/// The two equations that are left of a run of rows.
template <class T>
struct Segment {
  Row<T, 5> top;     // last, after, first, before, right-hand side
  Row<T, 4> bottom;  // last, after, first, right-hand side
};

/// Two rows, each as lower, main, upper and right-hand side.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Segment<T> segment_of(const Row<T, 4>& a, const Row<T, 4>& b) {
  return {{{a[2], T(0), a[1], a[0], a[3]}}, {{b[1], b[2], b[0], b[3]}}};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Segment<T> identity_segment() {
  const Row<T, 4> row{{T(0), T(1), T(0), T(0)}};
  return segment_of(row, row);
}

/// A pivot row, with the inverse of its pivot in that one's place.
template <class T, int Size, class Check>
KOKKOS_FORCEINLINE_FUNCTION Row<T, Size> inverted(Row<T, Size> row, Check& check) {
  check.observe(row[0]);
  row[0] = inverse_of(row[0]);
  return row;
}

template <class T, int Size>
KOKKOS_FORCEINLINE_FUNCTION T substitute(const Row<T, Size>& row, const Row<T, Size - 2>& known) {
  return fused_product(remainder_of(row, known), row[0]);
}

/// Gives an unknown from the next two, the segment's first and the one before that.
template <class T>
using InnerRow = Row<T, 6>;

/// Adds a row to a segment, whose last unknown thereby becomes an inner one.
template <bool Pivots, class T, class Check>
KOKKOS_FORCEINLINE_FUNCTION InnerRow<T> extend(Segment<T>& segment, const Row<T, 4>& row,
                                               Check& check) {
  const T zero(0);
  const Row<T, 5> t = segment.top;
  const Row<T, 4> b = segment.bottom;
  // last, after, new after, first, [before,] right-hand side
  const auto low = eliminate<Pivots>(Row<T, 5>{{b[0], b[1], zero, b[2], b[3]}},
                                     Row<T, 5>{{row[0], row[1], row[2], zero, row[3]}});
  const Row<T, 5>& p = low.pivot;
  const auto high = eliminate<Pivots>(Row<T, 6>{{p[0], p[1], p[2], p[3], zero, p[4]}},
                                      Row<T, 6>{{t[0], t[1], zero, t[2], t[3], t[4]}});
  check.record(low);
  check.record(high);
  segment = {high.rest, low.rest};
  if constexpr (!Pivots) {
    // These never change, which the compiler cannot know.
    segment.top[1] = zero;
    segment.top[3] = t[3];
    segment.bottom[1] = row[2];
  }
  return inverted(high.pivot, check);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T inner_unknown(const InnerRow<T>& row, const Pair<T>& next,
                                            const Pair<T>& start) {
  return substitute(row, {{next.left, next.right, start.right, start.left}});
}

/// Gives the pair between two joined segments from the ends of both together.
template <class T>
struct Joint {
  Row<T, 7> left;   // left, right, last, after, first, before, right-hand side
  Row<T, 6> right;  // the same without left
};

/// Makes `segment` cover `next` too.
template <bool Pivots, class T, class Check>
KOKKOS_FORCEINLINE_FUNCTION Joint<T> join(Segment<T>& segment, const Segment<T>& next,
                                          Check& check) {
  const T zero(0);
  const Row<T, 5> t = segment.top;
  const Row<T, 4> b = segment.bottom;
  const Row<T, 5>& u = next.top;
  const Row<T, 4>& c = next.bottom;
  const auto low_left = eliminate<Pivots>(Row<T, 6>{{b[0], b[1], zero, zero, b[2], b[3]}},
                                          Row<T, 6>{{u[3], u[2], u[0], u[1], zero, u[4]}});
  const auto low_right =
      eliminate<Pivots>(low_left.rest, Row<T, 5>{{c[2], c[0], c[1], zero, c[3]}});
  const Row<T, 6>& p = low_left.pivot;
  const Row<T, 5>& q = low_right.pivot;
  const auto high_left = eliminate<Pivots>(Row<T, 7>{{p[0], p[1], p[2], p[3], p[4], zero, p[5]}},
                                           Row<T, 7>{{t[0], t[1], zero, zero, t[2], t[3], t[4]}});
  const auto high_right =
      eliminate<Pivots>(Row<T, 6>{{q[0], q[1], q[2], q[3], zero, q[4]}}, high_left.rest);
  check.record(low_left);
  check.record(low_right);
  check.record(high_left);
  check.record(high_right);
  segment = {high_right.rest, low_right.rest};
  return {inverted(high_left.pivot, check), inverted(high_right.pivot, check)};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Pair<T> pair_between(const Joint<T>& joint, const Ends<T>& ends) {
  const T right = inner_unknown(joint.right, ends.end, ends.start);
  return {substitute(joint.left,
                     {{right, ends.end.left, ends.end.right, ends.start.right, ends.start.left}}),
          right};
}

/// Gives the ends of a whole system.
template <class T>
struct Root {
  Row<T, 3> first;  // first, last, right-hand side
  Row<T, 2> last;
};

template <bool Pivots, class T, class Check>
KOKKOS_FORCEINLINE_FUNCTION Root<T> eliminate_whole(const Segment<T>& whole, Check& check) {
  const Row<T, 5>& t = whole.top;
  const Row<T, 4>& b = whole.bottom;
  const auto step = eliminate<Pivots>(Row<T, 3>{{t[2], t[0], t[4]}}, Row<T, 3>{{b[2], b[0], b[3]}});
  check.record(step);
  return {inverted(step.pivot, check), inverted(step.rest, check)};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Ends<T> ends_of(const Root<T>& root) {
  const T last = fused_product(root.last[1], root.last[0]);
  return {{T(0), substitute(root.first, {{last}})}, {last, T(0)}};
}

}  // namespace lacuna::detail::tridiagonal
