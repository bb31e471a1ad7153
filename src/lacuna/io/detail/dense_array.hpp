#pragma once

#include <lacuna/detail/base/message.hpp>
#include <lacuna/io/detail/limits.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace lacuna::detail {

using Extents = std::vector<std::int64_t>;

/// Whether no product of some of the extents exceeds `max_count`. None may be negative.
inline bool are_countable(const Extents& extents) {
  std::int64_t room = max_count;
  for (const std::int64_t extent : extents) room /= std::max<std::int64_t>(extent, 1);
  return room > 0;
}

inline std::int64_t element_count(const Extents& extents) {
  std::int64_t count = 1;
  for (const std::int64_t extent : extents) count *= extent;
  return count;
}

/// `"2 x 3 x 4"`.
inline std::string extents_text(const Extents& extents) {
  std::string text;
  for (const std::int64_t extent : extents) text += concat(text.empty() ? "" : " x ", extent);
  return extents.empty() ? "scalar" : text;
}

/// Which axis runs fastest: the last, as in C, or the first, as in Fortran.
enum class Order { row_major, column_major };

/// The strides of an array without gaps.
inline Extents packed_strides(const Extents& extents, Order order) {
  Extents strides(extents.size());
  std::int64_t stride = 1;
  for (std::size_t n = 0; n < extents.size(); ++n) {
    const std::size_t axis = order == Order::row_major ? extents.size() - 1 - n : n;
    strides[axis] = stride;
    stride *= extents[axis];
  }
  return strides;
}

/// A View of any rank and layout in host memory, for code that knows no Kokkos.
template <class Value>
struct DenseArray {
  Value* data;
  Extents extents;
  Extents strides;

  bool is_packed(Order order) const {
    const Extents packed = packed_strides(extents, order);
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      if (extents[axis] > 1 && strides[axis] != packed[axis]) return false;
    }
    return true;
  }
};

/// Not an alias: as a template's argument, nvcc would take that for DenseArray itself.
template <class Value>
struct ConstDenseArray : DenseArray<const Value> {};

/// Visits the elements of an array in `order`, from number `first`, and keeps the sum of each index
/// times its axis' stride without dividing. The array must not be empty.
class ElementWalk {
 public:
  ElementWalk(const Extents& extents, const Extents& strides, Order order, std::int64_t first) {
    for (std::size_t n = 0; n < extents.size(); ++n) {
      const std::size_t axis = order == Order::row_major ? extents.size() - 1 - n : n;
      axes_.push_back({extents[axis], strides[axis], first % extents[axis]});
      offset_ += axes_.back().index * strides[axis];
      first /= extents[axis];
    }
  }

  /// The offset of this element. Moves on to the next.
  std::int64_t next() {
    const std::int64_t current = offset_;
    for (Axis& axis : axes_) {
      offset_ += axis.stride;
      if (++axis.index < axis.extent) break;
      offset_ -= axis.extent * axis.stride;
      axis.index = 0;
    }
    return current;
  }

 private:
  struct Axis {
    std::int64_t extent;
    std::int64_t stride;
    std::int64_t index;
  };
  /// The fastest first.
  std::vector<Axis> axes_;
  std::int64_t offset_ = 0;
};

}  // namespace lacuna::detail
