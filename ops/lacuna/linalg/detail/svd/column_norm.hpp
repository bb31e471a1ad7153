#pragma once

// The norm of a column of any length, in one pass, without overflow or underflow.

#include <lacuna/detail/base/complex.hpp>
#include <lacuna/linalg/detail/svd/numbers.hpp>
#include <lacuna/linalg/detail/svd/pieces.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::singular {

template <class Load>
KOKKOS_FORCEINLINE_FUNCTION double sum_of_squares(const Piece& piece, const Load& load) {
  double sums[piece_batch] = {};
  walk(piece, load,
       [&](int k, std::int64_t /*i*/, const auto& x) { sums[k] = plus_inner(sums[k], x, x); });
  static_assert(piece_batch == 8);
  return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

/// The sum of the squares of some entries, each multiplied by `scale`. It is a double, which no
/// floats can overflow or underflow.
template <class Real>
struct SquareSum {
  static constexpr double scale = 1;

  template <class Load>
  KOKKOS_FORCEINLINE_FUNCTION static SquareSum of(const Piece& piece, const Load& load) {
    return {sum_of_squares(piece, load)};
  }
  KOKKOS_FUNCTION SquareSum operator+(const SquareSum& other) const { return {sum + other.sum}; }

  double sum;
};

/// A piece of doubles whose plain sum is extreme is summed again, scaled up or down.
template <>
struct alignas(16) SquareSum<double> {
  static constexpr double least_plain = 0x1p-900;
  static constexpr double greatest_plain = 0x1p900;
  static constexpr double up = 0x1p600;

  template <class Load>
  KOKKOS_FORCEINLINE_FUNCTION static SquareSum of(const Piece& piece, const Load& load) {
    const double plain = sum_of_squares(piece, load);
    if (plain >= least_plain && plain <= greatest_plain) return {plain, 1};
    const double factor = plain < least_plain ? up : 1 / up;
    return {sum_of_squares(piece, [&](std::int64_t i) { return load(i) * factor; }), factor};
  }

  KOKKOS_FUNCTION SquareSum operator+(const SquareSum& other) const {
    if (scale == other.scale) return {sum + other.sum, scale};
    const SquareSum great = scale < other.scale ? *this : other;
    const SquareSum small = scale < other.scale ? other : *this;
    const double ratio = great.scale * (small.scale > 1 ? 1 / up : 1);
    return {multiply_add(small.sum * ratio, ratio, great.sum), great.scale};
  }

  double sum;
  double scale;
};

/// A column's norm, and what makes a unit vector of it.
template <class Real>
class ColumnNorm {
 public:
  KOKKOS_FUNCTION explicit ColumnNorm(const SquareSum<Real>& squares)
      : scale_(squares.scale), scaled_(root(squares.sum)) {
    const bool finite = static_cast<Real>(scaled_ / scale_) <= max_value<Real>;
    if (!finite) scaled_ = not_a_number<double>;
    reciprocal_ = is_zero() ? 0 : 1 / scaled_;
  }

  KOKKOS_FUNCTION bool is_zero() const { return scaled_ == 0; }
  KOKKOS_FUNCTION bool is_finite() const { return scaled_ >= 0; }
  /// NaN if it is not finite.
  KOKKOS_FUNCTION Real value() const { return static_cast<Real>(scaled_ / scale_); }

  /// `entry / norm`, and zero for a zero column.
  template <class Number>
  KOKKOS_FORCEINLINE_FUNCTION Number divide(const Number& entry) const {
    // One correction gives what a division would, such as exactly 1 for a lone entry.
    const Number x = entry * scale_;
    const Number rough = x * reciprocal_;
    if constexpr (std::is_same_v<Real, float>) {
      return rough;
    } else {
      return by_parts(
          [&](double part, double q) {
            return multiply_add(multiply_add(-q, scaled_, part), reciprocal_, q);
          },
          x, rough);
    }
  }

 private:
  double scale_;
  double scaled_;
  double reciprocal_;
};

}  // namespace lacuna::detail::singular
