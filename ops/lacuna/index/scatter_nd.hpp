#pragma once

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/index/batch_dims.hpp>
#include <lacuna/index/combine.hpp>
#include <lacuna/index/detail/scatter_nd/entry.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/workspace.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna {

namespace detail {

/// An extent from an integer of any type, which braces would refuse to narrow.
struct AnyExtent {
  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  AnyExtent(Integer extent) : value(static_cast<std::int64_t>(extent)) {}

  std::int64_t value;
};

}  // namespace detail

/// The sorted tuples of a scatter_nd, for calls with the same indices and the same extents to
/// index. The updates' type, layout and slice shape, and the Combine, may change from call to call.
template <class MemorySpace = detail::DefaultMemorySpace>
class ScatterPlan : public detail::ScatterPlanBase<MemorySpace> {};

template <class MemorySpace = detail::DefaultMemorySpace>
struct ScatterNdOptions
    : detail::Options<BatchDims, Duplicates, SumOrder, BadIndex, RecordBadIndex<MemorySpace>,
                      ScatterPlan<MemorySpace>&, Workspace<MemorySpace>&> {
  using ScatterNdOptions::Options::Options;
};

/// `target[indices[i..., :]] = combine(that slice, updates[i...])`, for every tuple along the last
/// axis of `indices`. The shape of `updates` is `indices.shape[:-1] + target.shape[depth:]`. Empty
/// `indices` of rank 1 with empty `updates` change nothing.
///
/// With Combine::update the last tuple for a slice wins, as a whole. NaN propagates in min and max,
/// which complex numbers do not have. The tuples are sorted, unless the options have SumOrder::any
/// or Duplicates::absent.
///
/// A coordinate outside its own axis is a bad index; if that is no error, its tuple is skipped.
/// Throws ShapeError, ArgumentError, IndexError.
template <class Exec, class Indices, class Updates, class... Properties>
void scatter_nd(const Exec& exec, const Indices& indices, const Updates& updates,
                const Kokkos::View<Properties...>& target, Combine combine,
                const ScatterNdOptions<typename Updates::memory_space>& options = {}) {
  using Target = Kokkos::View<Properties...>;
  using Scalar = typename Updates::non_const_value_type;
  LACUNA_IMPL_REQUIRE_ACCESS("scatter_nd", Exec, typename Indices::memory_space);
  LACUNA_IMPL_REQUIRE_ACCESS("scatter_nd", Exec, typename Updates::memory_space);
  LACUNA_IMPL_REQUIRE_ACCESS("scatter_nd", Exec, typename Target::memory_space);
  static_assert(
      detail::rank_of<Indices> >= 1 && detail::is_index<typename Indices::non_const_value_type>,
      "lacuna::scatter_nd: indices must be a View of 32- or 64-bit integers, of rank 1 "
      "or more");
  static_assert(detail::is_number<Scalar>,
                "lacuna::scatter_nd: updates must be float, double, half, complex, or 32- or "
                "64-bit integers");
  static_assert(detail::rank_of<Target> >= 1 && std::is_same_v<typename Target::value_type, Scalar>,
                "lacuna::scatter_nd: target must be writable, of rank 1 or more, and of the same "
                "type as updates");
  using MemorySpace = typename Updates::memory_space;
  detail::run_scatter_nd(
      exec, indices, detail::read_tensor(indices), detail::read_tensor(updates),
      detail::write_tensor(target), options.template get<BatchDims>(),
      {combine, options.template get<Duplicates>(), options.template get<SumOrder>()},
      options.template get<ScatterPlan<MemorySpace>>(),
      detail::index_options<MemorySpace>(options));
}

/// The sum of the updates, in a new View of zeros of the given shape: column-major if `updates` is,
/// and otherwise row-major. This is the gradient of gather_nd.
template <class Exec, class Indices, class Updates, int Rank, class Extent>
[[nodiscard]] detail::ResultLike<Updates, Rank> scatter_nd(
    const Exec& exec, const Indices& indices, const Updates& updates, const Extent (&shape)[Rank],
    const ScatterNdOptions<typename Updates::memory_space>& options = {}) {
  static_assert(Rank <= detail::most_view_axes, "lacuna::scatter_nd: shape has at most 8 extents");
  static_assert(std::is_convertible_v<Extent, detail::AnyExtent>,
                "lacuna::scatter_nd: shape must be integers");
  std::int64_t extents[Rank];
  for (int axis = 0; axis < Rank; ++axis) extents[axis] = detail::AnyExtent(shape[axis]).value;
  const detail::Axes axes = detail::axes_of_shape("scatter_nd", extents, Rank);
  auto target = detail::allocate_tensor<detail::ResultLike<Updates, Rank>>(
      exec, "lacuna::scatter_nd::target", axes);
  detail::zero_scatter_target(exec, target.data(), axes.size());
  scatter_nd(exec, indices, updates, target, Combine::add, options);
  return target;
}

/// The same, for a braced list of integers of several types.
template <class Exec, class Indices, class Updates, int Rank>
[[nodiscard]] detail::ResultLike<Updates, Rank> scatter_nd(
    const Exec& exec, const Indices& indices, const Updates& updates,
    const detail::AnyExtent (&shape)[Rank],
    const ScatterNdOptions<typename Updates::memory_space>& options = {}) {
  return scatter_nd<Exec, Indices, Updates, Rank, detail::AnyExtent>(exec, indices, updates, shape,
                                                                     options);
}

}  // namespace lacuna
