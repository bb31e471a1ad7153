#pragma once

// A CPU's widest vectors, through the extension that GCC and Clang share. Left to vectorise plain
// loops, they would neither keep a block of sums in registers nor use the full width.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/pack.hpp>

#include <cstdint>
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

template <class Real>
struct VectorTypes;
template <>
struct VectorTypes<float> {
  using Vector = float __attribute__((vector_size(vector_bytes)));
  using Mask = std::int32_t __attribute__((vector_size(vector_bytes)));
};
template <>
struct VectorTypes<double> {
  using Vector = double __attribute__((vector_size(vector_bytes)));
  using Mask = std::int64_t __attribute__((vector_size(vector_bytes)));
};

template <class Real>
using Vector = typename VectorTypes<Real>::Vector;

template <class Real>
inline constexpr int vector_lanes = vector_bytes / sizeof(Real);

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
  using Mask = typename VectorTypes<Real>::Mask;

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
  using Mask = typename VectorTypes<std::decay_t<decltype(a[0])>>::Mask;
  const Mask order = {(Lanes % 2 * width + First + Lanes / 2)...};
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
