#pragma once

// Checks an array where it is, for those too large to copy.

#include "support/views.hpp"

#include <lacuna/detail/algorithm/reduce.hpp>

#include <cstdint>

namespace lacuna::test {

template <class T, class Expected>
struct Differs {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const { return data[i] != expected(i); }
  const T* data;
  Expected expected;
};

template <class T, class Expected>
std::int64_t differences(const T* data, std::int64_t count, const Expected& expected) {
  return detail::reduce_indices<Memory>(Exec(), "test::compare", count,
                                        experimental::Sum<std::int64_t>{},
                                        Differs<T, Expected>{data, expected});
}

}  // namespace lacuna::test
