#pragma once

// What depends on the processor. A `Real` here is a float, a double, or a SIMD register of either,
// whose comparisons give a mask for each lane.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/host/simd.hpp>
#include <lacuna/linalg/detail/newton_root.hpp>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

namespace lacuna::detail::singular {

/// The compilers' own vectors, because none reliably vectorises a whole SVD written on arrays.
template <class T, int Bytes>
struct SimdType {
#if defined(__GNUC__) && !defined(LACUNA_IMPL_DEVICE_PASS)
  typedef T type __attribute__((vector_size(Bytes)));  // NOLINT(modernize-use-using)
#else
  using type = T;
#endif
};
template <class T, int Bytes = vector_bytes>
using Simd = typename SimdType<T, Bytes>::type;

template <class T>
inline constexpr bool is_simd = !std::is_arithmetic_v<T>;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION auto lane_of(const T& value, [[maybe_unused]] int lane) {
  if constexpr (is_simd<T>) {
    return value[lane];
  } else {
    return value;
  }
}

template <class Real>
using Lane = decltype(lane_of(std::declval<Real>(), 0));

template <class Real>
inline constexpr int lane_count = sizeof(Real) / sizeof(Lane<Real>);

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION void set_lane(Real& target, [[maybe_unused]] int lane,
                                          Lane<Real> value) {
  if constexpr (is_simd<Real>) {
    target[lane] = value;
  } else {
    target = value;
  }
}

template <class Real>
using Mask = decltype(std::declval<Real>() < std::declval<Real>());

/// The signed integers that a Real's bits fill.
template <class Real>
using Bits = std::conditional_t<is_simd<Real>, Mask<Real>,
                                std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>>;

template <class Real, class Value>
KOKKOS_FORCEINLINE_FUNCTION Real in_every_lane(Value value) {
  return static_cast<Lane<Real>>(value) - Real{};
}

/// Joins the lanes, by halves.
template <class T, class Join>
KOKKOS_FORCEINLINE_FUNCTION Lane<T> join_halves(const T& value, const Join& join) {
  if constexpr (lane_count<T> == 1) {
    return value;
  } else if constexpr (lane_count<T> == 2) {
    return join(value[0], value[1]);
  } else {
    Simd<Lane<T>, sizeof(T) / 2> halves[2];
    std::memcpy(halves, &value, sizeof(T));
    return join_halves(join(halves[0], halves[1]), join);
  }
}

template <class Condition>
KOKKOS_FORCEINLINE_FUNCTION bool any_lane(const Condition& mask) {
  if constexpr (is_simd<Condition>) {
    const auto words = bits_as<Simd<std::int64_t, sizeof(Condition)>>(mask);
    return join_halves(words, [](auto a, auto b) { return a | b; }) != 0;
  } else {
    return mask;
  }
}

/// Correctly rounded.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real root(Real x) {
  for (int lane = 0; lane < lane_count<Real>; ++lane) {
    set_lane(x, lane, math::sqrt(lane_of(x, lane)));
  }
  return x;
}

/// `1 / sqrt(x)` within two units in the last place, for a normal `x`.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real reciprocal_root(Real x) {
  if constexpr (is_simd<Real>) {
    return newton_reciprocal_root<Lane<Real>, Bits<Real>>(x);
  } else {
#ifdef __CUDA_ARCH__
    return rsqrt(x);
#else
    return 1 / math::sqrt(x);
#endif
  }
}

/// From 1 to 1.125 times `1 / x`, for one subtraction. Both must be positive and normal.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real rough_reciprocal(Real x) {
  const auto one = bits_as<Bits<Real>>(in_every_lane<Real>(1));
  return bits_as<Real>(one + one - bits_as<Bits<Real>>(x));
}

}  // namespace lacuna::detail::singular
