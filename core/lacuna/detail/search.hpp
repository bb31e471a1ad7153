#pragma once

#include <Kokkos_Macros.hpp>

#include <cstdint>

namespace lacuna::detail {

/// The first `i` in `[begin, end)` for which `is_before(i)` is false, or `end`.
template <class IsBefore>
KOKKOS_FORCEINLINE_FUNCTION std::int64_t partition_point(std::int64_t begin, std::int64_t end,
                                                         const IsBefore& is_before) {
  while (begin < end) {
    const std::int64_t middle = begin + ((end - begin) >> 1);
    if (is_before(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

/// The first `i` in `[begin, end)` with `ascending[i] >= value`, or `end`. Its steps depend on the
/// length alone, so a CPU predicts them and neighbouring GPU lanes take them together.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION std::int64_t lower_bound(const T* ascending, std::int64_t begin,
                                                     std::int64_t end, T value) {
  if (begin == end) return end;
  const T* first = ascending + begin;
  for (std::int64_t length = end - begin; length > 1; length -= length >> 1) {
    const T* middle = first + (length >> 1);
    first = *middle < value ? middle : first;
  }
  return first - ascending + int{*first < value};
}

}  // namespace lacuna::detail
