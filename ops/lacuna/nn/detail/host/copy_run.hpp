#pragma once

#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/host/simd.hpp>

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace lacuna::detail::nn {

/// Copies the part of `count` that is a sum of `Size` and smaller powers of two.
template <int Size, class T>
inline void copy_remainder(T* to, const T* from, int count) {
  const int taken = count & Size;
  if (taken != 0) std::memcpy(to, from, Size * sizeof(T));
  if constexpr (Size > 1) copy_remainder<Size / 2>(to + taken, from + taken, count);
}

/// Copies and converts a run that is too short for a library call to pay.
template <class To, class From>
inline void copy_run(To* to, std::int64_t to_stride, const From* from, std::int64_t from_stride,
                     int count) {
  if constexpr (std::is_same_v<To, From>) {
    constexpr int lanes = vector_lanes<To>;
    if (to_stride == 1 && from_stride == 1) {
      if (count < lanes) return copy_remainder<lanes / 2>(to, from, count);
      for (int i = 0; i < count - lanes; i += lanes) store_vector(to + i, load_vector(from + i));
      return store_vector(to + count - lanes, load_vector(from + count - lanes));
    }
    if (to_stride == 1 && from_stride == 2) {
      for (int i = 0; i < count; ++i) to[i] = from[2 * i];
      return;
    }
  }
  if (count == vector_lanes<Accumulator<To>>) {
    // A constant count, so that the loop unrolls.
    for (int i = 0; i < vector_lanes<Accumulator<To>>; ++i)
      to[i * to_stride] = static_cast<To>(from[i * from_stride]);
    return;
  }
  for (int i = 0; i < count; ++i) to[i * to_stride] = static_cast<To>(from[i * from_stride]);
}

}  // namespace lacuna::detail::nn
