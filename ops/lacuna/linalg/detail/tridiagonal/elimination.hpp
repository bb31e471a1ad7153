#pragma once

// The one step that every solver here is made of: two equations give up a common unknown.

#include <lacuna/linalg/detail/tridiagonal/arithmetic.hpp>
#include <lacuna/status.hpp>

namespace lacuna::detail::tridiagonal {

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
  T pivot = choose(exchanged, other, usual);
  return {pivot, multiply_add(-multiplier, pivot, choose(exchanged, usual, other))};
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
  step.pivot[0] = choose(step.exchanged, other[0], usual[0]);
  // Both may lack the unknown: a third equation has it, or the matrix is singular.
  const bool absent = is_zero(step.pivot[0]);
  step.multiplier =
      divide(choose(step.exchanged, usual[0], other[0]), choose(absent, T(1), step.pivot[0]));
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
enum Flaws : int {
  no_flaw = 0,
  pivot_not_finite = 1,
  /// It is zero, or no larger than its rounding errors.
  lost_pivot = 2,
  unknown_not_finite = 4,
  /// No flaw yet: a system in several tiles awaits its probe.
  in_doubt = 8,
};

/// Each flaw may cause the later ones, and none an earlier one.
KOKKOS_FORCEINLINE_FUNCTION Status status_of(int flaws) {
  if (flaws == no_flaw) return Status::ok;
  const bool is_singular = (flaws & (pivot_not_finite | lost_pivot)) == lost_pivot;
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
KOKKOS_FORCEINLINE_FUNCTION int flaws_of_unknown(const T& last_found) {
  return add_zero_times(last_found, 0) == 0 ? no_flaw : unknown_not_finite;
}

/// Watches the pivots, in floating point so that it vectorises with the elimination. An entry of
/// the matrix that is not finite always reaches one.
template <class T>
struct Watch {
  template <int Size>
  KOKKOS_FORCEINLINE_FUNCTION void record(const Step<T, Size>& /*step*/) {}
  KOKKOS_FORCEINLINE_FUNCTION void see(const T& pivot) {
    regular = choose(is_zero(pivot), RealOf<T>(0), regular);
    zero = add_zero_times(pivot, zero);
  }
  KOKKOS_FORCEINLINE_FUNCTION int flaws() const {
    return (regular == 0 ? lost_pivot : no_flaw) | (zero == 0 ? no_flaw : pivot_not_finite);
  }

  RealOf<T> regular = 1;
  RealOf<T> zero = 0;
};

}  // namespace lacuna::detail::tridiagonal
