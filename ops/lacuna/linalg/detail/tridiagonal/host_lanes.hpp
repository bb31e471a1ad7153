#pragma once

// On a CPU each SIMD lane takes a system, or a part of one. Rows pass through a small block that
// has the lanes side by side, whatever the layout of the arguments.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/linalg/detail/tridiagonal/elimination.hpp>

#include <cstdint>

// For a loop that GCC must unroll, however large, to vectorise the loop around it.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define LACUNA_IMPL_HOST_UNROLL _Pragma("GCC unroll 16")
#else
#define LACUNA_IMPL_HOST_UNROLL
#endif

namespace lacuna::detail::tridiagonal {

/// Several vectors, whose divisions overlap; and two cache lines of an interleaved row.
template <class T>
inline constexpr int lane_count = 128 / sizeof(T);

/// A block stays in the first-level cache.
inline constexpr int block_rows = 16;

/// A number for each lane, with real and imaginary parts apart.
template <class T, int Width>
struct Lanes {
  KOKKOS_FORCEINLINE_FUNCTION T get(int lane) const {
    if constexpr (is_complex<T>) {
      return {parts[0][lane], parts[1][lane]};
    } else {
      return parts[0][lane];
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION void set(int lane, const T& value) {
    if constexpr (is_complex<T>) {
      parts[0][lane] = value.real();
      parts[1][lane] = value.imag();
    } else {
      parts[0][lane] = value;
    }
  }

  alignas(Width > 1 ? cache_line : sizeof(T)) RealOf<T> parts[is_complex<T> ? 2 : 1][Width];
};

template <class T, int Size, int Width>
struct LaneRows {
  KOKKOS_FORCEINLINE_FUNCTION Row<T, Size> get(int lane) const {
    Row<T, Size> row;
    LACUNA_IMPL_HOST_UNROLL
    for (int k = 0; k < Size; ++k) row[k] = at[k].get(lane);
    return row;
  }
  KOKKOS_FORCEINLINE_FUNCTION void set(int lane, const Row<T, Size>& row) {
    LACUNA_IMPL_HOST_UNROLL
    for (int k = 0; k < Size; ++k) at[k].set(lane, row[k]);
  }

  Lanes<T, Width> at[Size];
};

template <class T, int Width>
struct LaneWatches {
  LaneWatches() {
    for (int lane = 0; lane < Width; ++lane) set(lane, {});
  }
  KOKKOS_FORCEINLINE_FUNCTION Watch<T> get(int lane) const { return {regular[lane], zero[lane]}; }
  KOKKOS_FORCEINLINE_FUNCTION void set(int lane, const Watch<T>& watch) {
    regular[lane] = watch.regular;
    zero[lane] = watch.zero;
  }

  RealOf<T> regular[Width];
  RealOf<T> zero[Width];
};

/// Up to `block_rows` rows of one array.
template <class T, int Width>
using Block = LaneRows<T, block_rows, Width>;

template <class Exec>
std::int64_t workers_for(const Exec& exec, std::int64_t items) {
  return min<std::int64_t>(exec.concurrency(), items);
}

/// Calls `work(worker, begin, end)` on equal shares of `count` items. A worker owns some scratch.
template <class Exec, class Work>
void for_each_share(const Exec& exec, const char* label, std::int64_t count, const Work& work) {
  const std::int64_t workers = workers_for(exec, count);
  for_each_index(exec, label, workers, [=](std::int64_t worker) {
    const auto start = [=](std::int64_t w) {
      return count / workers * w + min(w, count % workers);
    };
    work(worker, start(worker), start(worker + 1));
  });
}

}  // namespace lacuna::detail::tridiagonal
