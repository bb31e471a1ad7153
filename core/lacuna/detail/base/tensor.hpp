#pragma once

// Views of any rank and layout, reduced to a pointer, extents and strides.

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/message.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/error.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

namespace lacuna::detail {

inline constexpr int most_view_axes = 8;

struct Axis {
  bool is_contiguous() const { return extent <= 1 || stride == 1; }

  std::int64_t extent = 1;
  std::int64_t stride = 0;
};

/// The extents and strides of a tensor, on the host. Its longer loops stay out of line: unrolled at
/// every use, they are slow to compile for nothing.
class Axes {
 public:
  /// A shape that two Views make together may have more axes than either.
  static constexpr int capacity = 2 * most_view_axes;

  int rank() const { return rank_; }
  const Axis& operator[](int axis) const { return axes_[axis]; }
  Axis& operator[](int axis) { return axes_[axis]; }
  void push_back(Axis axis) { axes_[rank_++] = axis; }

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

  [[gnu::noinline]] friend Axes operator+(Axes a, const Axes& b) {
    for (int axis = 0; axis < b.rank_; ++axis) a.push_back(b[axis]);
    return a;
  }

  [[gnu::noinline]] Axes scaled(std::int64_t factor) const {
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
  [[gnu::noinline]] Axes packed() const {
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
    std::int64_t least = max_value<std::int64_t>;
    for (int axis = 0; axis < rank_; ++axis) {
      if (axes_[axis].extent > 1) least = min(least, axes_[axis].stride);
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

  bool has_extents_of(const Axes& other) const { return agree(other, &Axis::extent); }
  /// Whether a tensor of the same shape has each element at the same offset.
  bool has_offsets_of(const Axes& other) const {
    for (int axis = 0; axis < rank_; ++axis) {
      if (axes_[axis].extent > 1 && axes_[axis].stride != other[axis].stride) return false;
    }
    return true;
  }
  bool operator==(const Axes& other) const {
    return has_extents_of(other) && agree(other, &Axis::stride);
  }

  /// `"[2, 3]"`.
  [[gnu::noinline]] std::string to_string() const {
    std::string text = "[";
    for (int axis = 0; axis < rank_; ++axis) text += concat(axis ? ", " : "", axes_[axis].extent);
    return text + "]";
  }

 private:
  [[gnu::noinline]] Axes part(int begin, int end) const {
    Axes result;
    for (int axis = begin; axis < end; ++axis) result.push_back(axes_[axis]);
    return result;
  }

  bool agree(const Axes& other, std::int64_t Axis::*member) const {
    bool same = rank_ == other.rank_;
    for (int axis = 0; same && axis < rank_; ++axis) {
      same = axes_[axis].*member == other[axis].*member;
    }
    return same;
  }

  int rank_ = 0;
  Axis axes_[capacity] = {};
};

/// Throws ShapeError, OverflowError.
inline Axes axes_of_shape(const char* op, const std::int64_t* extents, int rank) {
  Axes axes;
  for (int axis = 0; axis < rank; ++axis) axes.push_back({extents[axis], 0});
  std::int64_t room = max_value<std::int64_t>;
  for (int axis = 0; axis < rank; ++axis) {
    if (extents[axis] < 0) {
      throw ShapeError(message(op, "shape ", axes.to_string(), " has a negative extent"));
    }
    room /= max<std::int64_t>(extents[axis], 1);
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

template <class T>
struct Tensor {
  T* data;
  Axes axes;
};

/// Inlined into several calls on one View, GCC 12 with AVX-512 may take one call's extents from
/// another that has not run.
template <class View>
[[gnu::noinline]] Axes axes_of(const View& view) {
  Axes axes;
  for (int axis = 0; axis < rank_of<View>; ++axis) {
    axes.push_back({extent_of(view, axis), stride_of(view, axis)});
  }
  return axes;
}

template <class View>
Tensor<typename View::const_value_type> read_tensor(const View& view) {
  return {view.data(), axes_of(view)};
}

template <class View>
Tensor<typename View::value_type> write_tensor(const View& view) {
  return {view.data(), axes_of(view)};
}

/// A tensor of `Scalar` as it is, or one of its complex numbers with a last axis for their parts.
template <class Scalar, class T>
auto tensor_of_parts(const Tensor<T>& tensor) {
  using Result = std::conditional_t<std::is_const_v<T>, const Scalar, Scalar>;
  if constexpr (std::is_same_v<T, Result>) {
    return tensor;
  } else {
    Axes axes = tensor.axes.scaled(2);
    axes.push_back({2, 1});
    return Tensor<Result>{reinterpret_cast<Result*>(tensor.data), axes};
  }
}

template <class T, int Rank>
struct WithRank {
  using type = typename WithRank<T, Rank - 1>::type*;
};
template <class T>
struct WithRank<T, 0> {
  using type = T;
};

/// A new View for an input's elements: column-major if the input is, and otherwise row-major.
template <class Input, int Rank = rank_of<Input>>
using ResultLike = Kokkos::View<
    typename WithRank<typename Input::non_const_value_type, Rank>::type,
    std::conditional_t<std::is_same_v<typename Input::array_layout, Kokkos::LayoutLeft>,
                       Kokkos::LayoutLeft, Kokkos::LayoutRight>,
    typename Input::memory_space>;

template <class View, class Exec, int... Numbers>
View allocate_tensor(const Exec& exec, const char* label, [[maybe_unused]] const Axes& shape,
                     std::integer_sequence<int, Numbers...> /*axes*/) {
  return allocate_view<View>(exec, label, shape[Numbers].extent...);
}

/// An uninitialised View with the extents of `shape`. Throws MemoryError.
template <class View, class Exec>
View allocate_tensor(const Exec& exec, const char* label, const Axes& shape) {
  return allocate_tensor<View>(exec, label, shape,
                               std::make_integer_sequence<int, rank_of<View>>());
}

}  // namespace lacuna::detail
