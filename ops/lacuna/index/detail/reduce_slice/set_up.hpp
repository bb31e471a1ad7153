#pragma once

// The set-up phase of reduce_slice and its gradient: the slices as rows for the core primitives.

#include <lacuna/detail/algorithm/reduce.hpp>
#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/algorithm/sort.hpp>
#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/detail/rows/row_indices.hpp>
#include <lacuna/error.hpp>
#include <lacuna/index/detail/common.hpp>
#include <lacuna/index/detail/reduce_segments.hpp>

#include <any>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>

namespace lacuna::detail {

struct Interval {
  KOKKOS_FUNCTION std::int64_t size() const { return end - begin; }

  std::int64_t begin;
  std::int64_t end;
};

/// Both forms of the `slices` argument: boundaries are ranges whose ends are the next begins.
template <class Index>
struct SliceRanges {
  KOKKOS_FUNCTION Interval given(std::int64_t slice) const {
    return {widened(data[slice * stride]), widened(data[slice * stride + to_end])};
  }

  /// Within the axis, and empty if it has a negative begin.
  KOKKOS_FUNCTION Interval operator()(std::int64_t slice) const {
    const Interval range = given(slice);
    if (range.begin < 0) return {0, 0};
    const std::int64_t begin = min(range.begin, extent);
    return {begin, max(begin, min(range.end, extent))};
  }

  KOKKOS_FUNCTION static std::int64_t widened(Index index) {
    if constexpr (std::is_unsigned_v<Index> && sizeof(Index) == 8) {
      index = min<Index>(index, max_value<std::int64_t>);
    }
    return static_cast<std::int64_t>(index);
  }

  const Index* data;
  std::int64_t stride;
  std::int64_t to_end;
  std::int64_t count;
  /// Of the axis that they cut.
  std::int64_t extent;
};

/// Throws ShapeError.
template <class Index>
SliceRanges<Index> slice_ranges(const char* op, const Tensor<const Index>& slices,
                                std::int64_t extent) {
  const Axis list = slices.axes[0];
  if (slices.axes.rank() == 1) {
    return {slices.data, list.stride, list.stride, max<std::int64_t>(list.extent - 1, 0), extent};
  }
  require_extent(op, "axis 1 of slices", slices.axes[1].extent, 2, "begin, end");
  return {slices.data, list.stride, slices.axes[1].stride, list.extent, extent};
}

/// The arguments that reduce_slice and its gradient share, checked.
template <class Index>
struct SlicedAxis {
  SlicedAxis(const char* op_name, const Axes& x, const Tensor<const Index>& list, int given_axis)
      : op(op_name),
        axis(checked_axis(op, "x", x, given_axis)),
        slices(list),
        ranges(slice_ranges(op, list, x[axis].extent)),
        result(x) {
    result[axis].extent = ranges.count;
  }

  void require_reduced(const char* name, const Axes& axes) const {
    require_extents(op, name, axes, result, "x, with the slices along axis");
  }

  const char* op;
  int axis;
  Tensor<const Index> slices;
  SliceRanges<Index> ranges;
  /// The shape of the reduced tensor.
  Axes result;
};

struct SliceFacts {
  /// More than can be reduced, and little enough to add twice.
  static constexpr std::int64_t too_many = std::int64_t{1} << 61;

  /// The lengths of the slices together, or too_many.
  std::int64_t entries;
  std::int64_t longest;
  std::int64_t first_bad;
  /// Whether each begins where or after the one before ends.
  bool are_disjoint;
  /// Whether the argument is, as it stands, row offsets from one end of the axis to the other.
  bool are_offsets;
};

struct JoinSliceFacts {
  using value_type = SliceFacts;

  KOKKOS_FUNCTION static SliceFacts identity() { return {0, 0, no_bad_index, true, false}; }
  KOKKOS_FUNCTION static SliceFacts join(const SliceFacts& a, const SliceFacts& b) {
    // Unsigned, so that "none" is above every position.
    const auto first_bad = min<std::uint64_t>(a.first_bad, b.first_bad);
    return {min(a.entries + b.entries, +SliceFacts::too_many), max(a.longest, b.longest),
            static_cast<std::int64_t>(first_bad), a.are_disjoint && b.are_disjoint, false};
  }
};

template <class Index>
struct InspectSlice {
  KOKKOS_FUNCTION SliceFacts operator()(std::int64_t slice) const {
    const Interval range = ranges(slice);
    return {min(range.size(), +SliceFacts::too_many), range.size(),
            ranges.given(slice).begin < 0 ? slice : +no_bad_index,
            slice == 0 || range.begin >= ranges(slice - 1).end, false};
  }
  SliceRanges<Index> ranges;
};

/// The length of a row, or too_many if the boundaries around it are not those of row offsets.
template <class Index>
struct LengthAsRow {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t slice) const {
    const std::int64_t begin = SliceRanges<Index>::widened(offsets[slice]);
    const std::int64_t end = SliceRanges<Index>::widened(offsets[slice + 1]);
    const bool fits = begin >= 0 && begin <= end && (slice > 0 || begin == 0) &&
                      (slice < count - 1 || end == extent);
    return fits ? end - begin : +SliceFacts::too_many;
  }
  const Index* offsets;
  std::int64_t count;
  std::int64_t extent;
};

/// Waits. Row offsets are common and need only one number, so they are tried first.
template <class Exec, class Index, class MemorySpace>
SliceFacts inspect_slices(const Exec& exec, const SliceRanges<Index>& ranges,
                          Workspace<MemorySpace>* workspace) {
  constexpr const char* label = "lacuna::reduce_slice::inspect";
  if (ranges.count > 0 && ranges.stride == 1 && ranges.to_end == 1) {
    const std::int64_t longest =
        reduce_indices(exec, label, ranges.count, experimental::Max<std::int64_t>{},
                       LengthAsRow<Index>{ranges.data, ranges.count, ranges.extent}, workspace);
    if (longest < SliceFacts::too_many) return {ranges.extent, longest, no_bad_index, true, true};
  }
  return reduce_indices(exec, label, ranges.count, JoinSliceFacts{}, InspectSlice<Index>{ranges},
                        workspace);
}

template <class Index>
struct SliceLength {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t slice) const {
    return slice < ranges.count ? ranges(slice).size() : 0;
  }
  SliceRanges<Index> ranges;
};

template <class Index>
struct SliceShift {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t slice) const {
    return ranges(slice).begin - offsets[slice];
  }
  SliceRanges<Index> ranges;
  const std::int64_t* offsets;
};

template <class Number>
struct ListPositionAndSlice {
  KOKKOS_FUNCTION void operator()(std::int64_t slice, Entry entry) const {
    positions[entry.index] = static_cast<Number>(entry.index + shifts[slice]);
    slices[entry.index] = static_cast<Number>(slice);
  }
  const std::int64_t* shifts;
  Number* positions;
  Number* slices;
};

/// A row for each slice. Its entry `k` is position `k + shifts[slice]` of the axis.
template <class MemorySpace>
struct RowsBySlice {
  Segments<std::int64_t, MemorySpace> rows;
  const std::int64_t* shifts;
};

/// A row for each position of the axis. Its entries are the slices that hold it, ascending.
template <class MemorySpace>
struct RowsByPosition {
  Segments<std::int64_t, MemorySpace> rows;
  IndexArray slices;
};

template <class Exec, class MemorySpace, class Index>
RowsBySlice<MemorySpace> find_rows_by_slice(Arena<Exec, MemorySpace>& arena,
                                            const SliceRanges<Index>& ranges,
                                            const SliceFacts& facts) {
  constexpr const char* label = "lacuna::reduce_slice::offsets";
  auto* offsets = arena.template persistent<std::int64_t>(ranges.count + 1);
  auto* shifts = arena.template persistent<std::int64_t>(ranges.count);
  generate(arena.exec(), label, offsets, ranges.count + 1, SliceLength<Index>{ranges});
  exclusive_scan(arena.exec(), label, offsets, ranges.count + 1, arena.workspace());
  generate(arena.exec(), label, shifts, ranges.count, SliceShift<Index>{ranges, offsets});
  return {{offsets, ranges.count, facts.entries, facts.longest}, shifts};
}

/// For an axis of `extent` positions.
template <class Exec, class MemorySpace>
RowsByPosition<MemorySpace> find_rows_by_position(Arena<Exec, MemorySpace>& arena,
                                                  RowsBySlice<MemorySpace>& forward,
                                                  std::int64_t extent, bool are_disjoint) {
  constexpr const char* label = "lacuna::reduce_slice_grad::transpose";
  const Exec& exec = arena.exec();
  const std::int64_t entries = forward.rows.entries();
  const std::int64_t count = forward.rows.rows();
  const auto tiles = forward.rows.partition(arena, label, 1);
  auto* offsets = arena.template persistent<std::int64_t>(extent + 1);
  const IndexArray slices = with_number_for(max(entries, max(count, extent)), [&](auto number) {
    using Number = decltype(number);
    auto pairs = take_sort_buffers<Number>(arena, entries, !are_disjoint);
    experimental::for_each_entry(
        exec, label, tiles, ListPositionAndSlice<Number>{forward.shifts, pairs.keys, pairs.values});
    if (!are_disjoint) {
      sort_by_key(exec, pairs, bits_for(extent), arena.workspace());
    }
    write_row_offsets(exec, pairs.keys, entries, offsets, extent);
    return IndexArray(arena.kept(pairs.values, entries));
  });
  const std::int64_t deepest = are_disjoint ? 1 : min(count, entries);
  return {{offsets, extent, entries, deepest}, slices};
}

/// What a plan keeps. Each form of the rows is made when a call first needs it.
template <class MemorySpace>
struct SliceStructure {
  SliceFacts facts{};
  Blocks<MemorySpace> blocks;
  /// Segments over the argument itself, if `facts.are_offsets`.
  std::any as_given;
  std::optional<RowsBySlice<MemorySpace>> by_slice;
  std::optional<RowsByPosition<MemorySpace>> by_position;
};

template <class MemorySpace>
using SlicePlanBase = Plan<IndexInputs, std::shared_ptr<SliceStructure<MemorySpace>>>;

/// Inspects the slices, or takes them from the plan. `view` holds their View, for a plan to keep.
template <class Exec, class MemorySpace, class Index>
std::shared_ptr<SliceStructure<MemorySpace>> set_up_slices(
    Arena<Exec, MemorySpace>& arena, const SlicedAxis<Index>& sliced, const std::any& view,
    SlicePlanBase<MemorySpace>* plan, const IndexOptions<MemorySpace>& options) {
  const SliceRanges<Index>& ranges = sliced.ranges;
  const auto report = [&](std::int64_t bad) {
    if (!report_bad_index(arena.exec(), options, bad)) return;
    const Index begin = read_back<MemorySpace>(arena.exec(), ranges.data + bad * ranges.stride);
    throw IndexError(message(sliced.op, "slices[", bad, "] begins at ", begin, ", below 0"), bad);
  };
  const auto inspect = [&] {
    auto structure = std::make_shared<SliceStructure<MemorySpace>>();
    structure->facts = inspect_slices(arena.exec(), ranges, arena.workspace());
    report(structure->facts.first_bad);
    return structure;
  };
  if (!plan) return inspect();

  const IndexInputs inputs(view, sliced.slices, axes_of_shape(sliced.op, &ranges.extent, 1));
  const auto& structure = PlanAccess::prepare(sliced.op, *plan, inputs, inspect);
  report(structure->facts.first_bad);
  arena.keep_in(structure->blocks);
  return structure;
}

#define LACUNA_IMPL_SLICES_OF(Index)                                       \
  LACUNA_IMPL_ENTRY(set_up_slices<DefaultExec, DefaultMemorySpace, Index>) \
  LACUNA_IMPL_ENTRY(find_rows_by_slice<DefaultExec, DefaultMemorySpace, Index>)
#define LACUNA_IMPL_SLICES()          \
  LACUNA_IMPL_SLICES_OF(int)          \
  LACUNA_IMPL_SLICES_OF(std::int64_t) \
  LACUNA_IMPL_ENTRY(find_rows_by_position<DefaultExec, DefaultMemorySpace>)
LACUNA_IMPL_FOR_ANY(LACUNA_IMPL_SLICES)

}  // namespace lacuna::detail
