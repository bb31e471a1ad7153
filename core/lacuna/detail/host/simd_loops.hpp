#pragma once

// Loops over a tile's buffers, in whole vectors. They run past the end of a row, into padding or
// the next row, because a remainder loop would cost a mispredicted branch for every short row.

#include <lacuna/detail/raw_array.hpp>
#include <lacuna/detail/rows/tuning.hpp>

#include <Kokkos_Macros.hpp>

// GCC vectorises a short loop reliably only if it has not unrolled it first.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define LACUNA_SIMD _Pragma("GCC unroll 1")
#else
#define LACUNA_SIMD
#endif

namespace lacuna::detail {

/// Fixed, not the machine's vector width, so that the order of a sum does not depend on that.
inline constexpr int host_lanes = 8;

template <class T>
using HostBuffer = RawArray<T, 2 * host_tiles.capacity + host_lanes>;

/// The join of `term(items[i])` for `0 <= i < size`. Reads up to `host_lanes` further items.
template <class Reducer, class Item, class Term>
KOKKOS_FORCEINLINE_FUNCTION typename Reducer::value_type reduce_padded(const Reducer& reducer,
                                                                       const Item* items, int size,
                                                                       const Term& term) {
  using T = typename Reducer::value_type;
  const T identity = reducer.identity();
  T lanes[host_lanes];
  for (T& lane : lanes) lane = identity;
  for (int i = 0; i < size; i += host_lanes) {
    LACUNA_SIMD
    for (int lane = 0; lane < host_lanes; ++lane) {
      const T value = term(items[i + lane]);
      lanes[lane] = reducer.join(lanes[lane], i + lane < size ? value : identity);
    }
  }
  for (int half = host_lanes / 2; half > 0; half /= 2) {
    for (int lane = 0; lane < half; ++lane) {
      lanes[lane] = reducer.join(lanes[lane], lanes[lane + half]);
    }
  }
  return lanes[0];
}

/// Sets `to[i]` for `0 <= i < size`, and up to `host_lanes` further elements.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void fill_padded(T* to, int size, const T value) {
  for (int i = 0; i < size; i += host_lanes) {
    for (int lane = 0; lane < host_lanes; ++lane) to[i + lane] = value;
  }
}

/// The loops that `Summaries::of` asks for.
template <class Item>
struct HostLoops {
  template <class Reducer, class Term>
  KOKKOS_FORCEINLINE_FUNCTION auto reduce(const Reducer& reducer, const Term& term) const {
    return reduce_padded(reducer, items, size, term);
  }
  template <class Update>
  KOKKOS_FORCEINLINE_FUNCTION void update(const Update& updated) const {
    for (int i = 0; i < size; ++i) items[i] = updated(items[i]);
  }

  Item* items;
  int size;
};

}  // namespace lacuna::detail
