#pragma once

// Two cheap tests that run beside an elimination. Either shows of most matrices that they are far
// from singular, and leaves the others in doubt, for probe.hpp to decide.

#include <lacuna/linalg/detail/tridiagonal/elimination.hpp>

namespace lacuna::detail::tridiagonal {

/// At least twice what the probe changes a dominant row by, so that the two agree.
template <class Real>
inline constexpr Real screen_margin = 8 * epsilon<Real>;

/// For solvers that take the rows in any order: whether a row is diagonally dominant.
template <class T, int Size>
KOKKOS_FORCEINLINE_FUNCTION bool is_dominant(const Row<T, Size>& row) {
  using Real = RealOf<T>;
  constexpr Real share = 1 - screen_margin<Real>;
  if constexpr (is_complex<T>) {
    const Real scale = scale_for(size_of(row[1]));
    const Real beside = (modulus_bound(row[0]) + modulus_bound(row[2])) * scale;
    return share * share * squared_modulus(row[1], scale) > beside * beside;
  } else {
    return multiply_add(share, size_of(row[1]), -size_of(row[0])) > size_of(row[2]);
  }
}

/// For solvers that take the rows in turn: a running bound on the relative error of the
/// determinant, from the pivots that an elimination without exchanges would have.
template <class T>
struct RunningError {
  using Real = RealOf<T>;

  template <int Size>
  KOKKOS_FORCEINLINE_FUNCTION void see(const Row<T, Size>& row) {
    const T taken = product(row[0], ratio);
    const T inverse = inverse_of(T(row[1] - taken));
    ratio = product(row[2], inverse);
    last = multiply_add(modulus_bound(product(taken, inverse)), last, Real(1));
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

}  // namespace lacuna::detail::tridiagonal
