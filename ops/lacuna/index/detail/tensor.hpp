#pragma once

// Views of any rank and layout, reduced to a pointer, extents and strides.

#include <lacuna/detail/arguments.hpp>
#include <lacuna/detail/memory.hpp>
#include <lacuna/detail/message.hpp>
#include <lacuna/error.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

namespace lacuna::detail {

inline constexpr int most_view_axes = 8;

struct Axis {
  std::int64_t extent;
  std::int64_t stride;
};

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

  /// The shortest step between elements, or the largest integer if there is only one.
  std::int64_t least_stride() const {
    std::int64_t least = highest<std::int64_t>;
    for (int axis = 0; axis < rank_; ++axis) {
      if (axes_[axis].extent > 1) least = smaller(least, axes_[axis].stride);
    }
    return least;
  }

  bool has_extents_of(const Axes& other) const { return agree(other, &Axis::extent); }
  bool operator==(const Axes& other) const {
    return has_extents_of(other) && agree(other, &Axis::stride);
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

template <class T>
struct Tensor {
  T* data;
  Axes axes;
};

template <class View>
Axes axes_of(const View& view) {
  Axes axes;
  for (int axis = 0; axis < rank_of<View>; ++axis) {
    axes.push_back({extent_of(view, axis), stride_of(view, axis)});
  }
  return axes;
}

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

template <class View>
Tensor<typename View::const_value_type> read_tensor(const View& view) {
  return {view.data(), axes_of(view)};
}

template <class View>
Tensor<typename View::value_type> write_tensor(const View& view) {
  return {view.data(), axes_of(view)};
}

inline void require_extents(const char* op, const char* name, const Axes& axes,
                            const Axes& expected, const char* reason) {
  if (!axes.has_extents_of(expected)) {
    throw ShapeError(message(op, name, " is ", axes.to_string(), " but must be ",
                             expected.to_string(), " (", reason, ")"));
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
