#pragma once

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/index/detail/reduce_slice/entry.hpp>
#include <lacuna/reduction.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/workspace.hpp>

#include <tuple>
#include <type_traits>

namespace lacuna {

/// What reduce_slice and reduce_slice_grad find out about their slices, for calls with the same
/// slices along an axis of the same extent. All else may change from call to call.
template <class MemorySpace = detail::DefaultMemorySpace>
class SlicePlan : public detail::SlicePlanBase<MemorySpace> {};

template <class MemorySpace = detail::DefaultMemorySpace>
struct ReduceSliceOptions : detail::Options<BadIndex, RecordBadIndex<MemorySpace>,
                                            SlicePlan<MemorySpace>&, Workspace<MemorySpace>&> {
  using ReduceSliceOptions::Options::Options;
};

namespace detail {

template <Reduction Kind, class Scalar>
using ReducerOf = std::tuple_element_t<
    static_cast<int>(Kind),
    std::tuple<SumOfSlice<Scalar>, experimental::Product<Wrapping<Scalar>>,
               experimental::Max<Accumulator<Scalar>>, experimental::Min<Accumulator<Scalar>>>>;

template <class Slices>
auto sliced_axis(const char* op, const Axes& x, const Slices& slices, int axis) {
  using Index = typename Slices::non_const_value_type;
  static_assert((rank_of<Slices> == 1 || rank_of<Slices> == 2) && is_index<Index>,
                "lacuna::reduce_slice: slices must be a rank-1 or rank-2 View of 32- or 64-bit "
                "integers");
  return SlicedAxis<Index>(op, x, read_tensor(slices), axis);
}

}  // namespace detail

/// `y[..., s, ...]` = the `Kind` of `x[..., begin:end, ...]` along `axis`, for each slice `s`.
///
/// `slices` is `[N][2]` ranges, which may overlap and come in any order, or `[N + 1]` boundaries.
/// An end is clamped to the axis, and a negative `axis` counts from the last. An empty slice gives
/// 0, 1, minus infinity or infinity, or an integer type's limit for the last two. NaN propagates.
///
/// A negative begin is a bad index; if that is no error, its slice is empty. Waits, unless it
/// has a filled plan. Throws ShapeError, ArgumentError, IndexError.
template <Reduction Kind, class Exec, class Input, class Slices, class... Properties>
void reduce_slice(const Exec& exec, const Input& x, const Slices& slices, int axis,
                  const Kokkos::View<Properties...>& y,
                  const ReduceSliceOptions<typename Input::memory_space>& options = {}) {
  using Output = Kokkos::View<Properties...>;
  using Scalar = typename Input::non_const_value_type;
  static_assert(detail::can_access_all<Exec, Input, Slices, Output>,
                "lacuna::reduce_slice: the execution space cannot access an argument's memory");
  static_assert(detail::rank_of<Input> >= 1 && detail::rank_of<Output> == detail::rank_of<Input> &&
                    std::is_same_v<typename Output::value_type, Scalar>,
                "lacuna::reduce_slice: x and y must have one type and rank, and y be writable");
  static_assert(Kind != Reduction::mean, "lacuna::reduce_slice: it has no mean");
  static_assert(Kind == Reduction::sum || Kind == Reduction::product
                    ? detail::is_number<Scalar>
                    : detail::is_ordered_number<Scalar>,
                "lacuna::reduce_slice: x must be float, double, half, 32- or 64-bit integers, or "
                "for a sum or product complex");
  using MemorySpace = typename Input::memory_space;
  const auto input = detail::read_tensor(x);
  detail::run_reduce_slice<detail::ReducerOf<Kind, Scalar>>(
      exec, input, detail::sliced_axis("reduce_slice", input.axes, slices, axis), slices,
      detail::write_tensor(y), options.template get<SlicePlan<MemorySpace>>(),
      detail::index_options<MemorySpace>(options));
}

/// The same, into a new View: column-major if `x` is, and otherwise row-major.
template <Reduction Kind, class Exec, class Input, class Slices>
[[nodiscard]] detail::ResultLike<Input> reduce_slice(
    const Exec& exec, const Input& x, const Slices& slices, int axis,
    const ReduceSliceOptions<typename Input::memory_space>& options = {}) {
  const auto sliced = detail::sliced_axis("reduce_slice", detail::axes_of(x), slices, axis);
  auto y = detail::allocate_tensor<detail::ResultLike<Input>>(exec, "lacuna::reduce_slice::y",
                                                              sliced.result);
  reduce_slice<Kind>(exec, x, slices, axis, y, options);
  return y;
}

/// The gradient of reduce_slice's sum, max or min: `dx[..., i, ...]` adds up, over the slices `s`
/// that hold `i`, what `dy[..., s, ...]` gives it.
///
/// A sum gives all of `dy` to each position, and reads only the shape of `x`. A max or min divides
/// `dy` evenly among the positions that equal it, or are NaN if it is. `dx` may be `x`. Waits and
/// throws as reduce_slice does.
template <Reduction Kind, class Exec, class Input, class Slices, class Gradient,
          class... Properties>
void reduce_slice_grad(const Exec& exec, const Input& x, const Slices& slices, int axis,
                       const Gradient& dy, const Kokkos::View<Properties...>& dx,
                       const ReduceSliceOptions<typename Input::memory_space>& options = {}) {
  using Output = Kokkos::View<Properties...>;
  using Scalar = typename Input::non_const_value_type;
  static_assert(
      detail::can_access_all<Exec, Input, Slices, Gradient, Output>,
      "lacuna::reduce_slice_grad: the execution space cannot access an argument's memory");
  static_assert(Kind != Reduction::product && Kind != Reduction::mean,
                "lacuna::reduce_slice_grad: it takes a sum, a max or a min");
  static_assert(detail::rank_of<Input> >= 1 &&
                    std::is_same_v<typename Output::value_type, Scalar> &&
                    std::is_same_v<typename Gradient::non_const_value_type, Scalar>,
                "lacuna::reduce_slice_grad: x, dy and dx must have one type, and dx be writable");
  static_assert(
      detail::is_real_floating<Scalar> || (Kind == Reduction::sum && detail::is_number<Scalar>),
      "lacuna::reduce_slice_grad: the gradient of a max or min is float, double or half");
  using MemorySpace = typename Input::memory_space;
  const auto input = detail::read_tensor(x);
  detail::run_reduce_slice_grad<Kind == Reduction::sum>(
      exec, Kind == Reduction::max ? 1 : -1, input,
      detail::sliced_axis("reduce_slice_grad", input.axes, slices, axis), slices,
      detail::read_tensor(dy), detail::write_tensor(dx),
      options.template get<SlicePlan<MemorySpace>>(), detail::index_options<MemorySpace>(options));
}

/// The same, into a new View: column-major if `x` is, and otherwise row-major.
template <Reduction Kind, class Exec, class Input, class Slices, class Gradient>
[[nodiscard]] detail::ResultLike<Input> reduce_slice_grad(
    const Exec& exec, const Input& x, const Slices& slices, int axis, const Gradient& dy,
    const ReduceSliceOptions<typename Input::memory_space>& options = {}) {
  auto dx = detail::allocate_tensor<detail::ResultLike<Input>>(
      exec, "lacuna::reduce_slice_grad::dx", detail::axes_of(x));
  reduce_slice_grad<Kind>(exec, x, slices, axis, dy, dx, options);
  return dx;
}

}  // namespace lacuna
