#pragma once

// Stores that pass a CPU's caches by. An ordinary store first reads its line from memory, which is
// a third of the traffic of an operator that writes as much as it reads.

#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/host/simd.hpp>

#include <cstddef>
#include <cstdint>

namespace lacuna::detail::nn {

/// A result of this size would not stay in a last-level cache for its next reader anyway.
inline constexpr std::size_t least_streamed_bytes = std::size_t{32} << 20;

/// The elements before the next start of a cache line.
template <class T>
inline std::int64_t elements_before_line(const T* address) {
  return static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(address) % cache_line /
                                   sizeof(T));
}

/// `to` must be aligned as a vector, and the rest of its line should follow soon.
template <class Real>
inline void stream_vector(Real* to, const Vector<Real>& vector) {
#if defined(__AVX__)
  asm("vmovntps %1, %0" : "=m"(reinterpret_cast<StoredVector<Real>*>(to)->vector) : "x"(vector));
#else
  store_vector(to, vector);
#endif
}

/// Streamed stores are not ordered with others, such as the one that says a thread has finished.
inline void finish_streaming() {
#if defined(__AVX__)
  asm volatile("sfence" ::: "memory");
#endif
}

}  // namespace lacuna::detail::nn
