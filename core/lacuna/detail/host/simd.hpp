#pragma once

// A CPU's widest vectors, through the extension that GCC and Clang share. Left to vectorise plain
// loops, they would neither keep a block of sums in registers nor use the full width.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scalar.hpp>

#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

namespace lacuna::detail {
inline namespace LACUNA_IMPL_HOST_ABI {

template <class Body, int... K>
inline void unroll(const Body& body, std::integer_sequence<int, K...> /*numbers*/) {
  (body(K), ...);
}

/// Calls `body(k)` for `0 <= k < Count`. In a function with `gnu::flatten` each `k` is a constant,
/// so arrays of vectors stay in registers. A loop will not do: nvcc has no pragma to unroll one for
/// the host, and left rolled, a block's loops are miscompiled by GCC 12 at -O3.
template <int Count, class Body>
inline void unroll(const Body& body) {
  unroll(body, std::make_integer_sequence<int, Count>());
}

#if defined(__AVX512F__)
inline constexpr int vector_bytes = 64;
#elif defined(__AVX__)
inline constexpr int vector_bytes = 32;
#else
inline constexpr int vector_bytes = 16;
#endif

template <class T, int Bytes>
struct VectorType {
  // GCC drops the attribute from an alias of a dependent type.
  typedef T type __attribute__((vector_size(Bytes)));  // NOLINT(modernize-use-using)
};

template <class Real, int Bytes = vector_bytes>
using Vector = typename VectorType<Real, Bytes>::type;

/// nvcc's pass for the device refuses a Vector in any function that could run there.
template <class Real>
#ifdef LACUNA_IMPL_DEVICE_PASS
using HostReal = Real;
#else
using HostReal = Vector<Real>;
#endif

template <class Real>
inline constexpr int vector_lanes = vector_bytes / sizeof(Real);

// Code that is written once for plain numbers and for Vectors. A plain number has one lane.

template <class T, bool = is_simd<T>>
struct LaneType {
  using type = T;
};
template <class T>
struct LaneType<T, true> {
  using type = std::decay_t<decltype(std::declval<T&>()[0])>;
};
template <class T>
using LaneOf = typename LaneType<T>::type;

template <class T>
// NOLINTNEXTLINE(bugprone-sizeof-expression): a number is its own lane
inline constexpr int lanes_of = sizeof(T) / sizeof(LaneOf<T>);

/// What a comparison gives.
template <class Real>
using MaskOf = decltype(std::declval<Real>() < std::declval<Real>());

/// The signed integers that a Real's bits fill.
template <class Real,
          class Word = std::conditional_t<sizeof(LaneOf<Real>) == 4, std::int32_t, std::int64_t>>
using BitsOf = std::conditional_t<is_simd<Real>, Vector<Word, sizeof(Real)>, Word>;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION auto lane_of(const T& value, [[maybe_unused]] int lane) {
  if constexpr (is_complex<T>) {
    return Complex<LaneOf<RealOf<T>>>{lane_of(value.re, lane), lane_of(value.im, lane)};
  } else if constexpr (is_simd<T>) {
    return value[lane];
  } else {
    return value;
  }
}

template <class T, class Value>
KOKKOS_FORCEINLINE_FUNCTION void set_lane(T& target, [[maybe_unused]] int lane, Value value) {
  if constexpr (is_complex<T>) {
    set_lane(target.re, lane, value.re);
    set_lane(target.im, lane, value.im);
  } else if constexpr (is_simd<T>) {
    target[lane] = value;
  } else {
    target = value;
  }
}

/// `value` in every lane.
template <class Real, class Value>
KOKKOS_FORCEINLINE_FUNCTION Real splat(Value value) {
  return static_cast<LaneOf<Real>>(value) - Real{};
}

/// Joins the lanes, by halves.
template <class T, class Join>
KOKKOS_FORCEINLINE_FUNCTION LaneOf<T> join_halves(const T& value, const Join& join) {
  if constexpr (lanes_of<T> == 2) {
    return join(value[0], value[1]);
  } else {
    Vector<LaneOf<T>, sizeof(T) / 2> halves[2];
    std::memcpy(halves, &value, sizeof(T));
    return join_halves(join(halves[0], halves[1]), join);
  }
}

template <class Condition>
KOKKOS_FORCEINLINE_FUNCTION bool any_lane(const Condition& mask) {
  if constexpr (is_simd<Condition>) {
    const auto words = bits_as<Vector<std::int64_t, sizeof(Condition)>>(mask);
    return join_halves(words, [](auto a, auto b) { return a | b; }) != 0;
  } else {
    return mask;
  }
}

/// `condition ? a : b`. Floating-point work behind a condition might trap, which stops compilers
/// from vectorising it on most machines; bit masks do not.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T select(bool condition, const T& a, const T& b) {
  if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
    const auto mask = static_cast<Bits>(-int{condition});
    return bits_as<T>((bits_as<Bits>(a) & mask) | (bits_as<Bits>(b) & ~mask));
  } else {
    return condition ? a : b;
  }
}

/// select for Vectors, their masks and complex numbers too, in the shortest form for the machine.
template <class Condition, class T>
KOKKOS_FORCEINLINE_FUNCTION T if_else(Condition condition, const T& a, const T& b) {
  if constexpr (is_complex<T>) {
    return {if_else(condition, a.real(), b.real()), if_else(condition, a.imag(), b.imag())};
  } else if constexpr (is_simd<T>) {  // NOLINT(bugprone-branch-clone): only on some machines
    return condition ? a : b;
  } else {
#if defined(LACUNA_IMPL_DEVICE_PASS) || defined(__AVX512VL__)
    // Their instructions can be masked, so compilers need no help.
    return condition ? a : b;
#elif defined(__AVX2__)
    // It compares 64-bit lanes, so the mask need not pass through an `int`.
    const auto mask = -BitsOf<T>{condition};
    return bits_as<T>((bits_as<BitsOf<T>>(a) & mask) | (bits_as<BitsOf<T>>(b) & ~mask));
#else
    return select(condition, a, b);
#endif
  }
}

/// `1 / sqrt(x)` within two units in the last place, for a normal `x`. A square root sets errno, so
/// it never vectorises.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real newton_reciprocal_sqrt(Real x) {
  constexpr bool single = sizeof(LaneOf<Real>) == 4;
  // Halving the exponent gives 5 bits, and each of Newton's steps doubles them.
  constexpr auto bias = static_cast<BitsOf<LaneOf<Real>>>(single ? 0x5f375a86 : 0x5fe6eb50c7b537a9);
  constexpr LaneOf<Real> half = 0.5;
  const auto step = [x](Real y) { return y + y * (half - (half * x * y) * y); };
  const Real y = step(step(step(bits_as<Real>(bias - (bits_as<BitsOf<Real>>(x) >> 1)))));
  return single ? y : step(y);
}

/// A number for each pass of a loop that the compiler vectorises, with its parts apart.
template <class T, int Width>
struct LaneArray {
  KOKKOS_FORCEINLINE_FUNCTION T get(int lane) const {
    if constexpr (is_complex<T>) {
      return {parts[0][lane], parts[1][lane]};
    } else {
      return parts[0][lane];
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION void set(int lane, const T& value) {
    parts[0][lane] = real_part(value);
    if constexpr (is_complex<T>) parts[1][lane] = value.imag();
  }

  /// To a cache line.
  alignas(Width > 1 ? 64 : sizeof(T)) RealOf<T> parts[is_complex<T> ? 2 : 1][Width];
};

// Vectors of a machine's full width.

template <class Real, int Vectors>
struct alignas(vector_bytes) VectorArray : RawArray<Real, Vectors * vector_lanes<Real>> {};

/// At any address. With memcpy instead, GCC goes through the stack when it tunes for some CPUs.
template <class Real>
struct [[gnu::packed, gnu::may_alias]] StoredVector {
  Vector<Real> vector;
};

template <class Real>
inline Vector<Real> load_vector(const Real* from) {
  return reinterpret_cast<const StoredVector<Real>*>(from)->vector;
}

template <class Real>
inline void store_vector(Real* to, const Vector<Real>& vector) {
  reinterpret_cast<StoredVector<Real>*>(to)->vector = vector;
}

template <class Real, class Lane, int... Lanes>
inline Vector<Real> make_vector(const Lane& lane, std::integer_sequence<int, Lanes...> /*lanes*/) {
  return Vector<Real>{lane(Lanes)...};
}

/// `lane(0), lane(1), ...`
template <class Real, class Lane>
inline Vector<Real> make_vector(const Lane& lane) {
  return make_vector<Real>(lane, std::make_integer_sequence<int, vector_lanes<Real>>());
}

/// Clears all lanes but the first few, even if they are NaN.
template <class Real>
class FirstLanes {
  using Mask = BitsOf<Vector<Real>>;

 public:
  explicit FirstLanes(int count) {
    Mask numbers{};
    for (int lane = 0; lane < vector_lanes<Real>; ++lane) numbers[lane] = lane;
    mask_ = numbers < count;
  }

  Vector<Real> of(const Vector<Real>& vector) const {
    return reinterpret_cast<Vector<Real>>(reinterpret_cast<Mask>(vector) & mask_);
  }
  /// Clears those instead.
  Vector<Real> rest_of(const Vector<Real>& vector) const {
    return reinterpret_cast<Vector<Real>>(reinterpret_cast<Mask>(vector) & ~mask_);
  }

 private:
  Mask mask_{};
};

/// `a[First], b[First], a[First + 1], ...`
template <int First, class V, int... Lanes>
inline V interleave(const V& a, const V& b, std::integer_sequence<int, Lanes...> /*lanes*/) {
  constexpr int width = sizeof...(Lanes);
#ifdef __clang__
  return __builtin_shufflevector(a, b, (Lanes % 2 * width + First + Lanes / 2)...);
#else
  const BitsOf<V> order = {(Lanes % 2 * width + First + Lanes / 2)...};
  return __builtin_shuffle(a, b, order);
#endif
}

/// Each round moves one bit of the vector's number to the lane's, and one the other way.
/// `Unsorted` starts as `Width`, and halves with each.
template <int Unsorted, class V, int Width>
inline void transpose_square(V (&square)[Width]) {
  using Lanes = std::make_integer_sequence<int, Width>;
  V next[Width];
  unroll<Width / 2>([&](int k) {
    next[2 * k] = interleave<0>(square[k], square[k + Width / 2], Lanes());
    next[2 * k + 1] = interleave<Width / 2>(square[k], square[k + Width / 2], Lanes());
  });
  unroll<Width>([&](int k) { square[k] = next[k]; });
  if constexpr (Unsorted > 2) transpose_square<Unsorted / 2>(square);
}

/// Lane `k` of the result is the sum of the lanes of `vectors[k]`, which it overwrites.
template <class Real, int Count = vector_lanes<Real>>
inline Vector<Real> sum_each(Vector<Real>* vectors) {
  if constexpr (Count > 1) {
    constexpr int width = vector_lanes<Real>;
    const auto lanes = std::make_integer_sequence<int, width>();
    unroll<Count / 2>([&](int k) {
      vectors[k] = interleave<0>(vectors[k], vectors[k + Count / 2], lanes) +
                   interleave<width / 2>(vectors[k], vectors[k + Count / 2], lanes);
    });
    return sum_each<Real, Count / 2>(vectors);
  } else {
    return vectors[0];
  }
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
