#pragma once

// The extents and strides of a tensor, on the host.

#include <lacuna/detail/message.hpp>
#include <lacuna/detail/scalar.hpp>
#include <lacuna/error.hpp>

#include <cstdint>
#include <string>

namespace lacuna::detail {

inline constexpr int most_view_axes = 8;

struct TensorAxis {
  std::int64_t extent;
  std::int64_t stride;
};

class Axes {
 public:
  /// A shape that two Views make together may have more axes than either.
  static constexpr int capacity = 2 * most_view_axes;

  int rank() const { return rank_; }
  const TensorAxis& operator[](int axis) const { return axes_[axis]; }
  TensorAxis& operator[](int axis) { return axes_[axis]; }
  void push_back(TensorAxis axis) { axes_[rank_++] = axis; }

  std::int64_t size() const {
    std::int64_t product = 1;
    for (int axis = 0; axis < rank_; ++axis) product *= axes_[axis].extent;
    return product;
  }

  /// Elements from the first to the last, with the gaps.
  std::int64_t span() const {
    std::int64_t last = 0;
    for (int axis = 0; axis < rank_; ++axis) last += (axes_[axis].extent - 1) * axes_[axis].stride;
    return size() > 0 ? last + 1 : 0;
  }

  Axes only(int axis) const { return part(axis, axis + 1); }
  Axes first(int count) const { return part(0, count); }
  Axes from(int axis) const { return part(axis, rank_); }
  Axes without(int axis) const { return first(axis) + from(axis + 1); }

  friend Axes operator+(Axes a, const Axes& b) {
    for (int axis = 0; axis < b.rank_; ++axis) a.push_back(b[axis]);
    return a;
  }

  Axes scaled(std::int64_t factor) const {
    Axes result = *this;
    for (int axis = 0; axis < rank_; ++axis) result[axis].stride *= factor;
    return result;
  }

  /// The same extents, with the strides that number the elements in row-major order.
  Axes numbered() const {
    Axes result = *this;
    std::int64_t stride = 1;
    for (int axis = rank_ - 1; axis >= 0; --axis) {
      result[axis].stride = stride;
      stride *= axes_[axis].extent;
    }
    return result;
  }

  /// The same extents, with the strides that number the elements in the order of memory.
  Axes packed() const {
    Axes result = *this;
    for (int axis = 0; axis < rank_; ++axis) {
      result[axis].stride = 1;
      for (int other = 0; other < rank_; ++other) {
        const std::int64_t longer_by = axes_[axis].stride - axes_[other].stride;
        if (longer_by > 0 || (longer_by == 0 && other > axis))
          result[axis].stride *= axes_[other].extent;
      }
    }
    return result;
  }

  /// The shortest step between elements, or the largest integer if there is only one.
  std::int64_t least_stride() const {
    std::int64_t least = highest<std::int64_t>;
    for (int axis = 0; axis < rank_; ++axis) {
      if (axes_[axis].extent > 1) least = smaller(least, axes_[axis].stride);
    }
    return least;
  }

  /// Whether each axis steps over all those of shorter stride, as in any subview of a plain View.
  /// No two elements then share a place.
  bool is_nested() const {
    for (int axis = 0; axis < rank_; ++axis) {
      std::int64_t reach = 0;
      for (int other = 0; other < rank_; ++other) {
        if (other != axis && axes_[other].stride <= axes_[axis].stride)
          reach += (axes_[other].extent - 1) * axes_[other].stride;
      }
      if (axes_[axis].extent > 1 && axes_[axis].stride <= reach) return size() == 0;
    }
    return true;
  }

  bool has_extents_of(const Axes& other) const { return agree(other, &TensorAxis::extent); }
  bool operator==(const Axes& other) const {
    return has_extents_of(other) && agree(other, &TensorAxis::stride);
  }

  /// `"[2, 3]"`.
  std::string to_string() const {
    std::string text = "[";
    for (int axis = 0; axis < rank_; ++axis) text += concat(axis ? ", " : "", axes_[axis].extent);
    return text + "]";
  }

 private:
  Axes part(int begin, int end) const {
    Axes result;
    for (int axis = begin; axis < end; ++axis) result.push_back(axes_[axis]);
    return result;
  }

  bool agree(const Axes& other, std::int64_t TensorAxis::*member) const {
    bool same = rank_ == other.rank_;
    for (int axis = 0; same && axis < rank_; ++axis) {
      same = axes_[axis].*member == other[axis].*member;
    }
    return same;
  }

  int rank_ = 0;
  TensorAxis axes_[capacity] = {};
};

/// Throws ShapeError, OverflowError.
inline Axes axes_of_shape(const char* op, const std::int64_t* extents, int rank) {
  Axes axes;
  for (int axis = 0; axis < rank; ++axis) axes.push_back({extents[axis], 0});
  std::int64_t room = highest<std::int64_t>;
  for (int axis = 0; axis < rank; ++axis) {
    if (extents[axis] < 0) {
      throw ShapeError(message(op, "shape ", axes.to_string(), " has a negative extent"));
    }
    room /= larger<std::int64_t>(extents[axis], 1);
  }
  if (room == 0) throw OverflowError(message(op, "shape ", axes.to_string(), " is too large"));
  return axes;
}

/// A negative `axis` counts from the end. Throws ArgumentError.
inline int checked_axis(const char* op, const char* name, const Axes& axes, int axis) {
  if (axis < -axes.rank() || axis >= axes.rank()) {
    throw ArgumentError(message(op, "axis is ", axis, " but ", name, " has rank ", axes.rank()));
  }
  return axis < 0 ? axis + axes.rank() : axis;
}

inline void require_extents(const char* op, const char* name, const Axes& axes,
                            const Axes& expected, const char* reason) {
  if (!axes.has_extents_of(expected)) {
    throw ShapeError(message(op, name, " is ", axes.to_string(), " but must be ",
                             expected.to_string(), " (", reason, ")"));
  }
}

}  // namespace lacuna::detail
