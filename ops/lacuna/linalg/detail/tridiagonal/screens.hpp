#pragma once

// Two cheap tests that run beside an elimination. Either shows of most matrices that they are far
// from singular, and leaves the others in doubt, for a probe to decide.

#include <lacuna/linalg/detail/tridiagonal/elimination.hpp>

namespace lacuna::detail::tridiagonal {

/// Twice what the probe changes a dominant row by, so that the two agree.
template <class Real>
inline constexpr Real screen_margin = 8 * epsilon<Real>;

/// For solvers that take the rows in turn: a running bound on the relative error of the
/// determinant, from the pivots that an elimination without exchanges would have.
template <class T>
struct RunningError {
  using Real = RealOf<T>;

  template <int Size>
  KOKKOS_FORCEINLINE_FUNCTION void observe(const Row<T, Size>& row) {
    const T taken = fused_product(row[0], ratio);
    const T inverse = inverse_of(T(row[1] - taken));
    ratio = fused_product(row[2], inverse);
    last = multiply_add(modulus_bound(fused_product(taken, inverse)), last, Real(1));
    total += last;
  }

  /// Also after a pivot of zero.
  KOKKOS_FORCEINLINE_FUNCTION bool is_in_doubt() const {
    return !(total * screen_margin<Real> < 1);
  }

  /// The last row's upper entry over its pivot.
  T ratio = 0;
  /// The relative errors of the last pivot and of all together, in units of one step's.
  Real last = 0;
  Real total = 0;
};

/// For solvers that take the rows in any order: lower bounds on the pivots of every matrix within
/// the margin of this one. They are all positive if it is dominant or definite, or a real one plus
/// a skew-symmetric one, however its rows are scaled, and within wide limits its columns.
///
/// A run of rows maps the ratio `t` of the upper entry to the pivot of the row before it to
/// `ratio + through * t / (1 - feedback * t)`, which is that of its own last row.
template <class T>
struct PivotBound {
  using Real = RealOf<T>;

  /// A coarser one, for two or more strictly dominant rows. They take any ratio below 1 to another,
  /// so it is enough that the first row brings it there.
  template <int Size>
  KOKKOS_FORCEINLINE_FUNCTION static PivotBound of_dominant(const Row<T, Size>& first,
                                                            const Row<T, Size>& last) {
    const auto share = [](const T& outer, const T& main, const T& inner) {
      const Real inverse = inverse_of(
          multiply_add(1 - 2 * screen_margin<Real>, max_abs_part(main), -modulus_bound(inner)));
      if constexpr (is_complex<T>) {
        return modulus_bound(outer) * inverse;
      } else {
        return outer * std::copysign(inverse, main);
      }
    };
    return {share(last[2], last[1], last[0]), share(first[0], first[1], first[2]), 0};
  }

  template <int Size>
  KOKKOS_FORCEINLINE_FUNCTION void observe(const Row<T, Size>& row) {
    if constexpr (is_complex<T>) {
      const Real scale = scale_for(max_abs_part(row[1]));
      // The root is a few roundings off.
      const Real main = (1 - screen_margin<Real>)*sqrt_of_modulus(squared_modulus(row[1], scale));
      extend(modulus_bound(row[0]) * scale, main, modulus_bound(row[2]) * scale);
    } else {
      const Real sign = std::copysign(Real(1), row[1]);
      extend(row[0] * sign, std::fabs(row[1]), row[2] * sign);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void join(const PivotBound& next) {
    const Real taken = ratio * next.feedback;
    const Real inverse = if_else(taken < 0, Real(0), inverse_if(taken < 1, 1 - taken));
    const Real passed = through * inverse;
    feedback = multiply_add(passed, next.feedback, feedback);
    through = passed * (next.through * inverse);
    ratio = multiply_add(ratio * inverse, next.through, next.ratio);
  }

  /// NaN spreads from a pivot that is not positive.
  KOKKOS_FORCEINLINE_FUNCTION bool is_in_doubt() const { return add_zero_times(ratio, 0) != 0; }

  Real ratio = 0;
  Real feedback = 0;
  Real through = 1;

 private:
  /// Columns whose scales differ by more than this leave the matrix in doubt. Otherwise a `through`
  /// that matters is far above `negligible`, which keeps a CPU from its slow subnormal numbers.
  static constexpr Real widest_ratio = sizeof(Real) == 4 ? 0x1p14 : static_cast<Real>(0x1p100);
  static constexpr Real negligible = static_cast<Real>(sizeof(Real) == 4 ? 0x1p-100 : 0x1p-500);

  KOKKOS_FORCEINLINE_FUNCTION static Real inverse_if(bool is_safe, Real pivot) {
    return inverse_of(if_else(is_safe, pivot, not_a_number<Real>()));
  }

  KOKKOS_FORCEINLINE_FUNCTION void extend(Real lower, Real main, Real upper) {
    // A pair of entries that enlarges the pivot is left out.
    lower = if_else(lower * ratio < 0, Real(0), lower);
    const Real pivot = multiply_add(-lower, ratio, main * (1 - screen_margin<Real>));
    const Real inverse =
        inverse_if(pivot * widest_ratio > std::fabs(lower) + std::fabs(upper), pivot);
    const Real returned = through * (lower * inverse);
    feedback += returned;
    ratio = upper * inverse;
    through = returned * ratio;
#ifndef LACUNA_IMPL_DEVICE_PASS
    through = if_else(std::fabs(through) < negligible, Real(0), through);
#endif
  }
};

template <class T, int Size>
KOKKOS_FORCEINLINE_FUNCTION bool is_dominant(const Row<T, Size>& row, RealOf<T> allowance) {
  return multiply_add(allowance, max_abs_part(row[1]), -modulus_bound(row[0])) >
         modulus_bound(row[2]);
}

template <class T, int Size>
KOKKOS_FORCEINLINE_FUNCTION bool is_strictly_dominant(const Row<T, Size>& row) {
  return is_dominant(row, 1 - 2 * screen_margin<RealOf<T>>);
}

template <class T, int Size, int Count>
KOKKOS_FORCEINLINE_FUNCTION bool are_strictly_dominant(const Row<T, Size> (&rows)[Count]) {
  bool all = true;
  LACUNA_IMPL_UNROLL
  for (const Row<T, Size>& row : rows) all &= is_strictly_dominant(row);
  return all;
}

/// Such rows need no exchanges, and the time that saves pays for their PivotBound.
template <class T, int Size>
KOKKOS_FORCEINLINE_FUNCTION bool is_weakly_dominant(const Row<T, Size>& row) {
  // A main entry that is the sum of the others may have been rounded down.
  return is_dominant(row, 1 + screen_margin<RealOf<T>>);
}

}  // namespace lacuna::detail::tridiagonal
