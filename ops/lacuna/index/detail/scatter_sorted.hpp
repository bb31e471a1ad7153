#pragma once

// Applies sorted updates. Each slice of the target is written once, by one owner.

#include <lacuna/index/detail/copy_slices.hpp>
#include <lacuna/index/detail/reduce_segments.hpp>
#include <lacuna/index/detail/tuple_groups.hpp>

#include <cstdint>

namespace lacuna::detail {

/// Only the last tuple of each run has a route.
struct RouteOfLastTuple {
  KOKKOS_FUNCTION Route operator()(std::int64_t i) const {
    const std::int64_t slice = slices[i];
    const bool is_last = i + 1 == updates.size() || slices[i + 1] != slice;
    if (!is_last || slice == target.size()) return {nowhere, nowhere};
    return {updates(order[i])[0], target(slice)[0]};
  }
  Numbers slices;
  Numbers order;
  Walk<1> updates;
  Walk<1> target;
};

template <class Exec, class MemorySpace, class Scalar>
void update_sorted(const Exec& exec, const Indexing& indexing,
                   const TupleGroups<MemorySpace>& groups, const Tensor<const Scalar>& updates,
                   const Tensor<Scalar>& target) {
  const SlicedAxes from(updates.axes, indexing.tuples().rank(), sizeof(Scalar));
  const SlicedAxes to(target.axes, indexing.picking().rank(), sizeof(Scalar));
  copy_slices<alignof(Scalar)>(
      exec, "lacuna::scatter_nd::update", indexing.count(),
      RouteOfLastTuple{groups.slices, groups.order, Walk<1>({from.picking}),
                       groups.slice_offsets(to.picking)},
      find_words(updates.data, from, target.data, to, sizeof(Scalar), 1), to.short_way(from),
      updates.data, target.data);
}

struct RunLinks {
  static constexpr bool needs_row = false;
  static constexpr bool reads_target_early = true;
  using Source = ListedOffset;

  KOKKOS_FUNCTION Source source(std::int64_t /*row*/) const { return updates; }
  KOKKOS_FUNCTION std::int64_t target(std::int64_t row) const {
    const std::int64_t first = offsets[row];
    const std::int64_t slice = first < count ? slices[first] : slice_offsets.size();
    return slice < slice_offsets.size() ? slice_offsets(slice)[0] : +nowhere;
  }

  ListedOffset updates;
  const std::int64_t* offsets;
  std::int64_t count;
  Numbers slices;
  Walk<1> slice_offsets;
};

struct OffsetOfTuple {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const { return tuples(order[i])[0]; }
  Numbers order;
  Walk<1> tuples;
};

template <class Exec, class MemorySpace, class Scalar, class Rule>
void combine_sorted(Arena<Exec, MemorySpace>& arena, const Indexing& indexing,
                    TupleGroups<MemorySpace>& groups, const Tensor<const Scalar>& updates,
                    const Tensor<Scalar>& target, const Rule& rule) {
  const std::int64_t count = indexing.count();
  const SlicedAxes from(updates.axes, indexing.tuples().rank());
  const SlicedAxes to(target.axes, indexing.picking().rank());
  const Walk<1> tuples({from.picking});
  ListedOffset source{groups.order, tuples.step()[0]};
  if (!tuples.is_flat()) {
    // In a pass of its own, which keeps divisions from between the reduction's loads.
    auto* offsets = arena.template temporary<std::uint64_t>(count);
    generate(arena.exec(), "lacuna::scatter_nd::offsets", offsets, count,
             OffsetOfTuple{groups.order, tuples});
    source = {Numbers(offsets), 1};
  }
  auto& runs = *groups.runs;
  reduce_segments(
      arena, "lacuna::scatter_nd::combine", runs,
      RunLinks{source, runs.offsets(), count, groups.slices, groups.slice_offsets(to.picking)},
      OtherAxes(from.slice, to.slice, from.picking.least_stride(), runs.rows() + count),
      Tensor<const Scalar>{updates.data, from.picking}, Tensor<Scalar>{target.data, to.picking},
      rule);
}

}  // namespace lacuna::detail
