#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

namespace lacuna::detail {

template <class Op>
using TargetOf = std::remove_pointer_t<decltype(std::declval<const Op&>().target(0, 0))>;

}  // namespace lacuna::detail

namespace lacuna::experimental {

/// Where the features of the vectors in reduce_row_vectors are.
struct VectorLayout {
  std::int64_t width;
  /// Elements from one feature to the next. Only 1 is fast.
  std::int64_t source_stride = 1;
  std::int64_t target_stride = 1;
  /// Whether every vector starts at a multiple of 16 bytes. It changes the speed, not the result.
  bool aligned = false;
};

/// What one entry adds to its row.
template <class Element, class Weight>
struct WeightedVector {
  const Element* vector;
  Weight weight;
};

}  // namespace lacuna::experimental
