#pragma once

// Loops in the shape that a CPU and its compiler do best with.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/host/simd.hpp>
#include <lacuna/experimental/reducers.hpp>

#include <Kokkos_Macros.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail {
inline namespace LACUNA_IMPL_HOST_ABI {

inline constexpr std::size_t cache_line = 64;

/// The bytes that a core is taken to keep close. It is no machine's own figure, since the order of
/// a sum may depend on it.
inline constexpr std::size_t second_level_cache = std::size_t{1} << 20;

/// Entries between asking for memory and using it: about one memory latency of work.
inline constexpr int prefetch_distance = 8;

/// The same for prefetch_gathered, which can have more lines on their way.
inline constexpr int gather_distance = 24;

/// The same for rows in an order that finds most of their vectors in the cache.
inline constexpr int ordered_gather_distance = 8 * gather_distance;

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

/// Calls `finish(i, start(i))` for `begin <= i < end`, in order, but with several starts ahead of
/// their finishes. In a plain loop of updates through indices, a CPU that has once seen a load meet
/// an earlier store makes every load wait for the store before it.
template <class Start, class Finish>
[[gnu::flatten]] inline void scatter_loop(std::int64_t begin, std::int64_t end, const Start start,
                                          const Finish finish) {
  constexpr int step = 8;
  std::int64_t i = begin;
  for (; i + step <= end; i += step) {
    decltype(start(i)) started[step];
    unroll<step>([&](int k) { started[k] = start(i + k); });
    unroll<step>([&](int k) { finish(i + k, started[k]); });
  }
  for (; i < end; ++i) finish(i, start(i));
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail

// GCC vectorises a short loop reliably only if it has not unrolled it first.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define LACUNA_IMPL_SIMD _Pragma("GCC unroll 1")
#else
#define LACUNA_IMPL_SIMD
#endif

// Inlines all that a function calls, so that the compiler sees which objects are local.
#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define LACUNA_IMPL_FLATTEN __attribute__((flatten))
#else
#define LACUNA_IMPL_FLATTEN
#endif

// For a short loop that is one vector operation on a CPU, and works on registers on a GPU.
#define LACUNA_IMPL_LANEWISE \
  LACUNA_IMPL_UNROLL         \
  LACUNA_IMPL_SIMD

namespace lacuna::detail {
inline namespace LACUNA_IMPL_HOST_ABI {

// Loops over a tile's buffers, in whole vectors. They run past the end of a row, into padding or
// the next row, because a remainder loop would cost a mispredicted branch for every short row.

/// The most elements that a loop runs past its end.
inline constexpr int host_padding = 32;

/// Elements in one step: enough that most short rows take one step, so its branch is
/// predictable, if they vectorise. It is not the machine's vector width, so the order of a sum does
/// not depend on that.
template <class T>
inline constexpr int host_lanes = std::is_arithmetic_v<T> ? host_padding : 4;

/// The step for rows of a few entries. A row that fits it gets the same bits from either.
template <class T>
inline constexpr int narrow_lanes = min(host_lanes<T>, 8);

/// Whether so many of some rows fit the narrow step that a branch on that is predictable.
inline bool has_narrow_rows(int entries, int rows) { return entries <= 6 * rows; }

/// Calls `visit(lane)` in loops of about one vector each, which leave an array in registers.
template <int Count, int First = 0, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_lane(const Visit& visit) {
  constexpr int end = Count < First + 8 ? Count : First + 8;
  LACUNA_IMPL_SIMD
  for (int lane = First; lane < end; ++lane) visit(lane);
  if constexpr (end < Count) for_each_lane<Count, end>(visit);
}

template <int Count, class Reducer, class T>
KOKKOS_FORCEINLINE_FUNCTION T join_lanes(const Reducer& reducer, const T* lanes) {
  if constexpr (Count > 1) {
    T halves[Count / 2];
    LACUNA_IMPL_SIMD
    for (int lane = 0; lane < Count / 2; ++lane) {
      halves[lane] = reducer.join(lanes[lane], lanes[lane + Count / 2]);
    }
    return join_lanes<Count / 2>(reducer, halves);
  } else {
    return lanes[0];
  }
}

/// The join of `term(items[i])` for `0 <= i < size`, in steps of `Lanes`, or else of host_lanes.
template <int Lanes = 0, class Reducer, class Item, class Term>
KOKKOS_FORCEINLINE_FUNCTION typename Reducer::value_type reduce_padded(const Reducer& reducer,
                                                                       const Item* items, int size,
                                                                       const Term& term) {
  using T = typename Reducer::value_type;
  constexpr int width = Lanes > 0 ? Lanes : host_lanes<T>;
  const T identity = reducer.identity();
  T lanes[width];
  const auto term_or_identity = [&](int lane) {
    return select<T>(lane < size, term(items[lane]), identity);
  };
  for_each_lane<width>(
      [&](int lane) { lanes[lane] = reducer.join(identity, term_or_identity(lane)); });
  while (size > width) {
    items += width;
    size -= width;
    for_each_lane<width>(
        [&](int lane) { lanes[lane] = reducer.join(lanes[lane], term_or_identity(lane)); });
  }
  return join_lanes<width>(reducer, lanes);
}

/// The term of a plain sum. nvcc would warn of a host lambda in its place.
struct Unchanged {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION const T& operator()(const T& item) const {
    return item;
  }
};

/// The sum of `left(f) * right(f)` for `0 <= f < width`.
template <class T, class Left, class Right>
inline T dot_on_host(std::int64_t width, const Left& left, const Right& right) {
  // A cache line of partial sums, whatever the machine's vectors, so that their order is fixed.
  constexpr int lanes = cache_line / sizeof(T);
  T dot{};
  std::int64_t f = 0;
  if (width >= lanes) {
    T sums[lanes] = {};
    for (; f + lanes <= width; f += lanes) {
      LACUNA_IMPL_SIMD
      for (int j = 0; j < lanes; ++j) sums[j] = multiply_add(left(f + j), right(f + j), sums[j]);
    }
    dot = join_lanes<lanes>(experimental::Sum<T>{}, sums);
  }
  for (; f < width; ++f) dot = multiply_add(left(f), right(f), dot);
  return dot;
}

/// Sets `to[i]` for `0 <= i < size`.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void fill_padded(T* to, int size, const T value) {
  const T* const end = to + size;
  do {
    for (int lane = 0; lane < host_lanes<T>; ++lane) *to++ = value;
  } while (to < end);
}

/// The loops that `Summaries::of` asks for.
template <class Item, bool Narrow = false>
struct HostLoops {
  template <class Reducer, class Term>
  KOKKOS_FORCEINLINE_FUNCTION auto reduce(const Reducer& reducer, const Term& term) const {
    constexpr int lanes = Narrow ? narrow_lanes<typename Reducer::value_type> : 0;
    return reduce_padded<lanes>(reducer, items, size, term);
  }
  template <class Update>
  KOKKOS_FORCEINLINE_FUNCTION void update(const Update& updated) const {
    for (int i = 0; i < size; ++i) items[i] = updated(items[i]);
  }

  Item* items;
  int size;
};

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
