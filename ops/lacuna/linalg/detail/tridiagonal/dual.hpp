#pragma once

// Numbers that carry their first-order change, with the arithmetic that an elimination needs.

#include <lacuna/linalg/detail/tridiagonal/arithmetic.hpp>

namespace lacuna::detail::tridiagonal {

template <class T>
struct Dual {
  Dual() = default;
  KOKKOS_FORCEINLINE_FUNCTION explicit Dual(int exact) : value(exact), change(0) {}
  KOKKOS_FORCEINLINE_FUNCTION Dual(const T& own_value, const T& own_change)
      : value(own_value), change(own_change) {}

  KOKKOS_FORCEINLINE_FUNCTION Dual operator-() const { return {-value, -change}; }

  KOKKOS_FORCEINLINE_FUNCTION friend Dual multiply_add(Dual a, Dual b, Dual c) {
    return {
        detail::multiply_add(a.value, b.value, c.value),
        detail::multiply_add(a.change, b.value, detail::multiply_add(a.value, b.change, c.change))};
  }

  T value;
  T change;
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Dual<T> choose(bool condition, const Dual<T>& a, const Dual<T>& b) {
  return {choose(condition, a.value, b.value), choose(condition, a.change, b.change)};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_zero(const Dual<T>& a) {
  return is_zero(a.value);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool outweighs(const Dual<T>& a, const Dual<T>& b) {
  return outweighs(a.value, b.value);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Dual<T> divide(const Dual<T>& a, const Dual<T>& b) {
  const T ratio = divide(a.value, b.value);
  return {ratio, divide(multiply_add(-ratio, b.change, a.change), b.value)};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Dual<T> inverse_of(const Dual<T>& b) {
  return divide(Dual<T>(1), b);
}

}  // namespace lacuna::detail::tridiagonal
