#pragma once

#include <lacuna/detail/base/message.hpp>
#include <lacuna/error.hpp>

#include <Kokkos_Macros.hpp>

namespace lacuna {

/// What becomes of several numbers. Each operator says which of these it takes.
enum class Reduction { sum, product, max, min, mean };

namespace detail {

/// A sum, mean, max or min, as the kernels take it. The smallest number is the negated largest of
/// the negated ones, so one kernel finds both.
struct Reducing {
  /// Throws ArgumentError.
  Reducing(const char* op, Reduction reduction, bool has_order = true)
      : is_extreme(reduction == Reduction::max || reduction == Reduction::min),
        is_mean(reduction == Reduction::mean),
        sign(reduction == Reduction::min ? -1 : 1) {
    if (reduction == Reduction::product) {
      throw ArgumentError(message(op, "the reduction must be sum, mean, max or min"));
    }
    if (is_extreme && !has_order) {
      throw ArgumentError(message(op, "the reduction is max or min, but the values are complex"));
    }
  }

  bool is_extreme;
  bool is_mean;
  int sign;
};

/// Whether `x` is one of the numbers among which an extreme's gradient is divided.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION bool is_tied(Real x, Real extreme) {
  // An extreme is NaN if any number is.
  return (int{x == extreme} | int{x != x}) != 0;
}

}  // namespace detail
}  // namespace lacuna
