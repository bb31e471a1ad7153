#pragma once

#include <Kokkos_Macros.hpp>

#include <cstdint>

namespace lacuna::experimental {

/// Names one stored value, for the functors of the row primitives.
struct Entry {
  /// The position in the pattern's columns.
  std::int64_t index;
  /// The position in the matrix's values: `set * nnz + index`.
  std::int64_t value;
  int set;

  KOKKOS_FUNCTION Entry operator+(std::int64_t distance) const {
    return {index + distance, value + distance, set};
  }
};

}  // namespace lacuna::experimental
