#pragma once

// A reducer has a `value_type`, an `identity()` and a `join(a, b)` that is associative and
// commutative, up to rounding.

#include <lacuna/detail/base/scalar.hpp>

#include <Kokkos_Macros.hpp>

#include <type_traits>

namespace lacuna::experimental {

template <class T>
struct Sum {
  using value_type = T;
  KOKKOS_FUNCTION static T identity() { return T(0); }
  KOKKOS_FUNCTION static T join(const T& a, const T& b) { return a + b; }
};

template <class T>
struct Product {
  using value_type = T;
  KOKKOS_FUNCTION static T identity() { return T(1); }
  KOKKOS_FUNCTION static T join(const T& a, const T& b) { return a * b; }
};

/// NaN propagates. The maximum of nothing is minus infinity, or an integer type's lowest value.
template <class T>
struct Max {
  using value_type = T;
  KOKKOS_FUNCTION static T identity() {
    return std::is_integral_v<T> ? detail::lowest<T> : static_cast<T>(-detail::infinity<T>);
  }
  KOKKOS_FUNCTION static T join(T a, T b) { return a < b || b != b ? b : a; }
};

/// NaN propagates. The minimum of nothing is infinity, or an integer type's highest value.
template <class T>
struct Min {
  using value_type = T;
  KOKKOS_FUNCTION static T identity() {
    return std::is_integral_v<T> ? detail::max_value<T> : detail::infinity<T>;
  }
  KOKKOS_FUNCTION static T join(T a, T b) { return b < a || b != b ? b : a; }
};

}  // namespace lacuna::experimental
