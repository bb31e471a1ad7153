#pragma once

// Views of any rank and layout, reduced to a pointer, extents and strides.

#include <lacuna/detail/arguments.hpp>
#include <lacuna/detail/axes.hpp>
#include <lacuna/detail/memory.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace lacuna::detail {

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
