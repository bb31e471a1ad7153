#pragma once

// gather_nd and scatter_nd for a plain list of indices along one axis.

#include <lacuna/index/gather_nd.hpp>
#include <lacuna/index/scatter_nd.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna {

template <class MemorySpace = detail::DefaultMemorySpace>
struct GatherOptions
    : detail::Options<BadIndex, RecordBadIndex<MemorySpace>, Workspace<MemorySpace>&> {
  using GatherOptions::Options::Options;
};

template <class MemorySpace = detail::DefaultMemorySpace>
struct ScatterOptions : detail::Options<Duplicates, SumOrder, BadIndex, RecordBadIndex<MemorySpace>,
                                        ScatterPlan<MemorySpace>&, Workspace<MemorySpace>&> {
  using ScatterOptions::Options::Options;
};

namespace detail {

/// A list along an axis of `indexed`, as tuples of depth 1 along a first axis.
template <class Index>
struct ListedAxis {
  template <class Indices>
  ListedAxis(const char* op, const char* name, const Axes& indexed, const Indices& indices,
             int axis)
      : number(checked_axis(op, name, indexed, axis)),
        tuples(read_tensor(indices)),
        listed(indexed) {
    static_assert(rank_of<Indices> == 1 && is_index<Index>,
                  "lacuna: the indices of gather and scatter must be a rank-1 View of 32- or "
                  "64-bit integers");
    tuples.axes.push_back({1, 1});
    listed[number].extent = tuples.axes[0].extent;
  }

  template <class T>
  Tensor<T> in_front(const Tensor<T>& tensor) const {
    return {tensor.data, tensor.axes.only(number) + tensor.axes.without(number)};
  }

  int number;
  Tensor<const Index> tuples;
  /// The extents of what is gathered, or scattered.
  Axes listed;
};

template <class Indices>
using ListedAxisOf = ListedAxis<typename Indices::non_const_value_type>;

}  // namespace detail

/// `y[..., i, ...] = x[..., indices[i], ...]` along `axis`, which counts from the last if it is
/// negative.
///
/// An index outside the axis, a negative one too, is a bad index; if that is no error, its slice is
/// zeros. Throws ShapeError, ArgumentError, IndexError.
template <class Exec, class X, class Indices, class... Properties>
detail::IfExec<Exec> gather(const Exec& exec, const X& x, const Indices& indices, int axis,
                            const Kokkos::View<Properties...>& y,
                            const GatherOptions<typename X::memory_space>& options = {}) {
  using Y = Kokkos::View<Properties...>;
  LACUNA_IMPL_REQUIRE_ACCESS("gather", Exec, typename Y::memory_space);
  static_assert(std::is_same_v<typename Y::value_type, typename X::non_const_value_type>,
                "lacuna::gather: y must be writable, and of the same type as x");
  detail::check_gather_types<Exec, X, Indices>();
  const detail::ListedAxisOf<Indices> list("gather", "x", detail::axes_of(x), indices, axis);
  detail::require_extents("gather", "y", detail::axes_of(y), list.listed, "a slice for each index");
  detail::run_gather_nd(exec, list.in_front(detail::read_tensor(x)), list.tuples,
                        list.in_front(detail::write_tensor(y)), detail::OutputKind::given,
                        BatchDims(), detail::index_options<typename X::memory_space>(options),
                        "gather");
}

/// The same, into a new View: column-major if `x` is, and otherwise row-major.
template <class Exec, class X, class Indices>
[[nodiscard]] detail::IfExec<Exec, detail::ResultLike<X>> gather(
    const Exec& exec, const X& x, const Indices& indices, int axis,
    const GatherOptions<typename X::memory_space>& options = {}) {
  const detail::ListedAxisOf<Indices> list("gather", "x", detail::axes_of(x), indices, axis);
  auto y = detail::allocate_tensor<detail::ResultLike<X>>(exec, "lacuna::gather::y", list.listed);
  gather(exec, x, indices, axis, y, options);
  return y;
}

/// `target[..., indices[i], ...] = combine(that slice, updates[..., i, ...])` along `axis`, with
/// the rules of scatter_nd. Throws ShapeError, ArgumentError, IndexError.
template <class Exec, class Indices, class Updates, class... Properties>
detail::IfExec<Exec> scatter(const Exec& exec, const Indices& indices, const Updates& updates,
                             int axis, const Kokkos::View<Properties...>& target, Combine combine,
                             const ScatterOptions<typename Updates::memory_space>& options = {}) {
  using Target = Kokkos::View<Properties...>;
  using MemorySpace = typename Updates::memory_space;
  static_assert(detail::can_access_all<Exec, Indices, Updates, Target>,
                "lacuna::scatter: the execution space cannot access an argument's memory");
  static_assert(
      detail::is_number<typename Target::value_type> &&
          std::is_same_v<typename Target::value_type, typename Updates::non_const_value_type>,
      "lacuna::scatter: updates and target must have one type that scatter_nd takes, and "
      "target be writable");
  const detail::ListedAxisOf<Indices> list("scatter", "target", detail::axes_of(target), indices,
                                           axis);
  detail::require_extents("scatter", "updates", detail::axes_of(updates), list.listed,
                          "a slice for each index");
  detail::run_scatter_nd(
      exec, indices, list.tuples, list.in_front(detail::read_tensor(updates)),
      list.in_front(detail::write_tensor(target)), BatchDims(),
      {combine, options.template get<Duplicates>(), options.template get<SumOrder>()},
      options.template get<ScatterPlan<MemorySpace>>(), detail::index_options<MemorySpace>(options),
      "scatter");
}

/// The sum of the updates, in a new View of zeros whose `axis` has that `extent`. This is the
/// gradient of gather.
template <class Exec, class Indices, class Updates>
[[nodiscard]] detail::IfExec<Exec, detail::ResultLike<Updates>> scatter(
    const Exec& exec, const Indices& indices, const Updates& updates, int axis, std::int64_t extent,
    const ScatterOptions<typename Updates::memory_space>& options = {}) {
  const detail::Axes listed = detail::axes_of(updates);
  std::int64_t extents[detail::most_view_axes];
  for (int k = 0; k < listed.rank(); ++k) extents[k] = listed[k].extent;
  extents[detail::checked_axis("scatter", "updates", listed, axis)] = extent;
  const detail::Axes axes = detail::axes_of_shape("scatter", extents, listed.rank());
  auto target =
      detail::allocate_tensor<detail::ResultLike<Updates>>(exec, "lacuna::scatter::target", axes);
  detail::zero_scatter_target(exec, target.data(), axes.size());
  scatter(exec, indices, updates, axis, target, Combine::add, options);
  return target;
}

}  // namespace lacuna
