#pragma once

// The rows that a probe eliminates, and how it changes them.
//
// Each row is divided by its main entry, and each pair of entries beside the diagonal is
// given one magnitude. That keeps the determinant's zeros, and leaves no trace of how rows and
// columns were scaled. Where a pair has opposite signs, so have the left and the right null vector
// from there on. The change turns its sign with them, so that the effects of all rows add up.

#include <lacuna/linalg/detail/tridiagonal/dual.hpp>
#include <lacuna/linalg/detail/tridiagonal/elimination.hpp>

#include <cstdint>

namespace lacuna::detail::tridiagonal {

/// The least change. At half as much again, (-1, 2, -1) would be singular in `float` at 4,096 rows.
template <class Real>
inline constexpr Real relative_change = 2 * epsilon<Real>;

/// Lower, main and upper, and then the lower entry of the row before.
template <class T>
using BalancedRow = Row<T, 4>;

/// Balances the row that is `pending`, given the `next` one, which takes its place. Two calls, with
/// the row before a run and with its first, prepare `pending` from zeros.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION BalancedRow<T> balance(BalancedRow<T>& pending, const Row<T, 3>& next) {
  using Real = RealOf<T>;
  const bool is_hollow = is_zero(next[1]);
  const Real largest = max(max(size_of(next[0]), size_of(next[2])), +least_normal<Real>);
  const T unit = choose(is_hollow, T(largest), next[1]);
  const T coupling = product(pending[2], divide_closely(next[0], unit));
  const Real upper = root_of_modulus(coupling);
  const BalancedRow<T> balanced{{pending[0], pending[1], T(upper), pending[3]}};
  pending = {{divide_parts(coupling, choose(upper == 0, Real(1), upper)),
              choose(is_hollow, T(0), T(1)), divide_closely(next[2], unit), pending[0]}};
  return balanced;
}

/// `size` with a sign, in each part, that is random but the same for a row every time.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T with_random_sign(RealOf<T> size, std::uint32_t row) {
  constexpr std::uint32_t golden = 0x9e3779b9;
  row *= golden;
  row = (row ^ row >> 15) * golden;
  row = (row ^ row >> 13) * golden;
  const RealOf<T> real = choose((row >> 31 & 1) != 0, size, -size);
  if constexpr (is_complex<T>) {
    return {real, choose((row >> 30 & 1) != 0, size, -size)};
  } else {
    return real;
  }
}

/// Where the effects of the rows may cancel, the change is this much larger, so that they hardly
/// ever cancel down to the size of the roundings. `float` has no room for more.
template <class Real>
inline constexpr Real uncertain_factor = sizeof(Real) == 4 ? 64 : 1024;

/// The row with its change. `sign` is that of the row before, and becomes its own.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Row<Dual<T>, 4> changed(const BalancedRow<T>& row, std::uint32_t number,
                                                    RealOf<T>& sign) {
  using Real = RealOf<T>;
  sign = choose(real_part(row[0]) < 0, -sign, sign);
  const Real size = size_of(row[0]);
  // Coefficients that alternate have more roundings, which may all go one way. Only an indefinite
  // matrix has entries above 1, whose roundings outweigh the main entry's.
  const bool is_steady = std::fabs(size - size_of(row[3])) < 32 * epsilon<Real> * size;
  const Real margin = choose(size > 1, Real(4), choose(is_steady, Real(1), Real(2)));
  Real change = sign * margin * relative_change<Real>;
  if constexpr (is_complex<T>) {
    // The null vectors turn by unknown phases.
    constexpr Real factor = uncertain_factor<Real>;
    change *= choose(64 * std::fabs(row[0].imag()) > size, +factor, Real(1));
  }
  // Along a stretch of tiny main entries the others matter more. Their effects alternate in sign
  // for an unknown number of rows.
  constexpr Real far_larger = 16;
  const bool is_faint = min(min(size_of(row[3]), size), size_of(row[2])) > far_larger;
  const Real unit = choose(is_faint, +relative_change<Real>, Real(0));
  const T beside = with_random_sign<T>(unit * uncertain_factor<Real>, number) +
                   unit * choose((number & 1) != 0, Real(4), Real(-4));
  return {
      {{row[0], product(row[0], beside)}, {row[1], row[1] * change}, {row[2], T(0)}, Dual<T>(0)}};
}

}  // namespace lacuna::detail::tridiagonal
