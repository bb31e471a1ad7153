#pragma once

// The repeatable scatter. Its set-up phase sorts the tuples by the slice that they name; then each
// slice of the target is written once, by one owner.

#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/algorithm/sort.hpp>
#include <lacuna/detail/rows/row_indices.hpp>
#include <lacuna/index/detail/copy_slices.hpp>
#include <lacuna/index/detail/reduce_segments.hpp>
#include <lacuna/index/detail/tuples.hpp>

#include <cstdint>
#include <optional>

namespace lacuna::detail {

/// Tuples are numbered in row-major order.
template <class MemorySpace>
struct TupleGroups {
  /// The offset of a slice, by its number, in a target of any layout.
  Walk<1> slice_offsets(const Axes& picking) const {
    return Walk<1>({in_memory_order(SharedAxes<2>{numbering, picking}, 0)[1]});
  }

  /// Slices are numbered in the order of the first target's memory, which writes then stream
  /// through.
  Axes numbering;
  /// The slices, ascending. Bad tuples come last, with the number of slices.
  IndexArray slices;
  /// The tuples in that order; those of one slice ascend.
  IndexArray order;
  /// A row for each run of one slice, and then empty rows.
  std::optional<Segments<std::int64_t, MemorySpace>> runs;
};

template <class Number>
struct WriteSortPair {
  KOKKOS_FUNCTION void operator()(std::int64_t tuple, const Route& route) const {
    slices[tuple] = static_cast<Number>(route.to == nowhere ? slice_count : route.to);
    order[tuple] = static_cast<Number>(tuple);
  }
  std::int64_t slice_count;
  Number* slices;
  Number* order;
};

template <class Number>
struct EndsSliceRun {
  KOKKOS_FUNCTION bool operator()(std::int64_t i) const {
    return slices[i] != slices[min(i + 1, count - 1)] || i == count - 1;
  }
  const Number* slices;
  std::int64_t count;
};

template <class Number>
struct ReadRunStep {
  KOKKOS_FUNCTION RowStep<Number> operator()(std::int64_t i) const {
    return {run_of[max<std::int64_t>(i - 1, 0)], run_of[i]};
  }
  const Number* run_of;
};

/// The host does not wait to learn the number of runs, so it makes room for the most there can be.
template <class Number>
struct WriteRunOffset {
  KOKKOS_FUNCTION void operator()(std::int64_t i, RowStep<Number> step) const {
    if (i == 0 || step.from != step.to) offsets[step.to] = i;
    if (i < rows && i >= static_cast<std::int64_t>(*last_run)) offsets[i + 1] = count;
  }
  const Number* last_run;
  std::int64_t count;
  std::int64_t rows;
  std::int64_t* offsets;
};

/// What a caller needs of the groups.
enum class Runs { none, bounded, measured };

/// For one tuple or more. Waits only to measure the runs.
template <class Exec, class MemorySpace, class Index>
TupleGroups<MemorySpace> group_tuples(Arena<Exec, MemorySpace>& arena, const Indexing& indexing,
                                      const Index* indices, BadIndexSink report_bad, Runs runs) {
  const Exec& exec = arena.exec();
  const std::int64_t count = indexing.count();
  const std::int64_t slice_count = indexing.picking().size();
  const Axes numbering = indexing.picking().packed();
  const RouteOfTuple route_of(indexing, indices, indexing.tuples().numbered(), numbering,
                              Direction::scatter, report_bad);
  return with_number_for(max(count, slice_count), [&](auto number) {
    using Number = decltype(number);
    auto pairs = take_sort_buffers<Number>(arena, count);
    map_indices(exec, "lacuna::scatter_nd::number", count, route_of,
                WriteSortPair<Number>{slice_count, pairs.keys, pairs.values});
    sort_by_key(exec, pairs, bits_for(slice_count + 1), arena.workspace());
    TupleGroups<MemorySpace> groups{numbering, IndexArray(arena.kept(pairs.keys, count)),
                                    IndexArray(arena.kept(pairs.values, count)), std::nullopt};
    if (runs == Runs::none) return groups;

    constexpr const char* label = "lacuna::scatter_nd::runs";
    const std::int64_t rows = min(count, slice_count + 1);
    auto* offsets = arena.template persistent<std::int64_t>(rows + 1);
    generate(exec, label, pairs.spare_keys, count, EndsSliceRun<Number>{pairs.keys, count});
    exclusive_scan(exec, label, pairs.spare_keys, count, arena.workspace());
    map_indices(exec, label, count, ReadRunStep<Number>{pairs.spare_keys},
                WriteRunOffset<Number>{pairs.spare_keys + count - 1, count, rows, offsets});
    groups.runs.emplace(
        offsets, rows, count,
        runs == Runs::measured ? longest_row(exec, offsets, rows, arena.workspace()) : count);
    return groups;
  });
}

/// Only the last tuple of each run has a route.
struct RouteOfLastTuple {
  KOKKOS_FUNCTION Route operator()(std::int64_t i) const {
    const std::int64_t slice = slices[i];
    const bool is_last = i + 1 == updates.size() || slices[i + 1] != slice;
    if (!is_last || slice == target.size()) return {nowhere, nowhere};
    return {updates(order[i])[0], target(slice)[0]};
  }
  IndexArray slices;
  IndexArray order;
  Walk<1> updates;
  Walk<1> target;
};

template <class Backend, class Exec, class MemorySpace>
void update_sorted(const Exec& exec, const Indexing& indexing,
                   const TupleGroups<MemorySpace>& groups, const UntypedTensor<const char>& updates,
                   const UntypedTensor<char>& target) {
  const SlicedAxes from = updates.sliced(indexing.tuples().rank());
  const SlicedAxes to = target.sliced(indexing.picking().rank());
  copy_slices<Backend>(exec, "lacuna::scatter_nd::update", indexing.count(),
                       RouteOfLastTuple{groups.slices, groups.order, Walk<1>({from.picking}),
                                        groups.slice_offsets(to.picking)},
                       find_words(updates.data, from, target.data, to, updates.element_bytes, 1),
                       to.fast_axis(from), updates.data, target.data);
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
  IndexArray slices;
  Walk<1> slice_offsets;
};

struct OffsetOfTuple {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const { return tuples(order[i])[0]; }
  IndexArray order;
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
    source = {IndexArray(offsets), 1};
  }
  auto& runs = *groups.runs;
  reduce_segments(
      arena, "lacuna::scatter_nd::combine", runs,
      RunLinks{source, runs.offsets(), count, groups.slices, groups.slice_offsets(to.picking)},
      OtherAxes(from.slice, to.slice, from.picking.least_stride(), runs.rows() + count),
      Tensor<const Scalar>{updates.data, from.picking}, Tensor<Scalar>{target.data, to.picking},
      rule);
}

#define LACUNA_IMPL_SORTED_TUPLES()                                              \
  LACUNA_IMPL_ENTRY(group_tuples<DefaultExec, DefaultMemorySpace, int>)          \
  LACUNA_IMPL_ENTRY(group_tuples<DefaultExec, DefaultMemorySpace, std::int64_t>) \
  LACUNA_IMPL_ENTRY(update_sorted<void, DefaultExec, DefaultMemorySpace>)
LACUNA_IMPL_FOR_ANY(LACUNA_IMPL_SORTED_TUPLES)

}  // namespace lacuna::detail
