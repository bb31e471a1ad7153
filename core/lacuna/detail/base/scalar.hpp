#pragma once

#include <lacuna/half.hpp>

#include <Kokkos_Complex.hpp>
#include <Kokkos_Core.hpp>

#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

namespace lacuna::detail {

/// Plain `float` where Kokkos has no 16-bit type.
using Half = Kokkos::Experimental::half_t;

template <class T>
inline constexpr bool is_complex = false;
template <class Real>
inline constexpr bool is_complex<Kokkos::complex<Real>> = true;

/// Whether it is `lacuna::half` or `lacuna::bfloat16`.
template <class T>
inline constexpr bool is_float16 = std::is_same_v<T, half> || std::is_same_v<T, bfloat16>;

template <class T>
inline constexpr bool is_real_floating =
    std::is_floating_point_v<T> || std::is_same_v<T, Half> || is_float16<T>;

template <class T>
inline constexpr bool is_index = std::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

/// The type that arithmetic on T is done in.
template <class T>
using Accumulator = std::conditional_t<std::is_same_v<T, Half> || is_float16<T>, float, T>;

// Variables, because device code cannot call the functions of std::numeric_limits.
template <class T>
inline constexpr T lowest = std::numeric_limits<T>::lowest();
template <class T>
inline constexpr T max_value = std::numeric_limits<T>::max();
template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T min(T a, T b) {
  return b < a ? b : a;
}

/// Gives `a` if `b` is NaN.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T max(T a, T b) {
  return a < b ? b : a;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T divide_up(T count, T size) {
  return count / size + (count % size != 0 ? 1 : 0);
}

/// Whether `0 <= index < extent`, for signed and unsigned indices of any width.
template <class Index>
KOKKOS_FORCEINLINE_FUNCTION constexpr bool in_range(Index index, std::int64_t extent) {
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(index)) <
         static_cast<std::uint64_t>(extent);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T conjugate_of(const T& value) {
  return value;
}
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Kokkos::complex<Real> conjugate_of(const Kokkos::complex<Real>& value) {
  return {value.real(), -value.imag()};
}

}  // namespace lacuna::detail
