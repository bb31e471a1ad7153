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

}  // namespace lacuna::detail
