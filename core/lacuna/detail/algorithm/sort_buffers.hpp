#pragma once

#include <Kokkos_Macros.hpp>

#include <cstdint>
#include <utility>

namespace lacuna::detail {

/// Keys and values, and room of the same size. A sort may exchange each array with its spare.
template <class Key, class Index>
struct SortBuffers {
  void swap() {
    std::swap(keys, spare_keys);
    std::swap(values, spare_values);
  }

  Key* keys;
  Key* spare_keys;
  Index* values;
  Index* spare_values;
  std::int64_t count;
};

/// The part of a key that one pass of a radix sort orders by.
struct Digit {
  template <class Key>
  KOKKOS_FUNCTION unsigned operator()(Key key) const {
    return static_cast<unsigned>(key >> shift) & ((1U << bits) - 1);
  }
  int shift;
  int bits;
};

/// The bits that the keys from 0 to `extent - 1` need.
constexpr int bits_for(std::int64_t extent) {
  int bits = 0;
  while (bits < 63 && (std::int64_t{1} << bits) < extent) ++bits;
  return bits;
}

}  // namespace lacuna::detail
