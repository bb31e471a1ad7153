#pragma once

#include <cstddef>

namespace lacuna::detail {

inline constexpr std::size_t cache_line = 64;

/// The bytes that a core is taken to keep close. It is no machine's own figure, since the order of
/// a sum may depend on it.
inline constexpr std::size_t second_level_cache = std::size_t{1} << 20;

/// Entries between asking for memory and using it: about one memory latency of work.
inline constexpr int prefetch_distance = 8;

/// The same for prefetch_gathered, which can have more lines on their way.
inline constexpr int gather_distance = 24;

/// The same for gathers of single numbers.
inline constexpr int element_distance = 64;

/// Asks for the memory of `count` elements, which need not exist. `Locality` is GCC's.
template <int Locality = 3, class T>
inline void prefetch([[maybe_unused]] const T* first, [[maybe_unused]] std::size_t count = 1) {
#ifdef __GNUC__
  const auto* bytes = reinterpret_cast<const char*>(first);
  for (std::size_t at = 0; at < count * sizeof(T); at += cache_line)
    __builtin_prefetch(bytes + at, 0, Locality);
  // GCC takes a function that only prefetches to have no effect, and drops the calls of it.
  asm volatile("");
#endif
}

/// For a stream of gathers. It fills the second-level cache, which tracks several times as many
/// misses as the first.
template <class T>
inline void prefetch_gathered(const T* first, std::size_t count = 1) {
  prefetch<2>(first, count);
}

/// Asks for the start of a vector. The hardware follows a longer one by itself.
template <class T>
inline void prefetch_vector(const T* first, std::size_t width) {
  constexpr std::size_t most = 8 * cache_line / sizeof(T);
  prefetch_gathered(first, width < most ? width : most);
}

}  // namespace lacuna::detail
