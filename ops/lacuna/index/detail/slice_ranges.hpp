#pragma once

// The `slices` argument of reduce_slice: its two forms as one, and what one pass learns about it.

#include <lacuna/detail/algorithm/reduce.hpp>
#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/error.hpp>
#include <lacuna/experimental/reducers.hpp>
#include <lacuna/index/detail/bad_index.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

struct Interval {
  KOKKOS_FUNCTION std::int64_t size() const { return end - begin; }

  std::int64_t begin;
  std::int64_t end;
};

/// Boundaries are ranges whose ends are the next begins.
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

template <class MemorySpace, class Exec, class Index>
[[noreturn]] void throw_bad_slice(const Exec& exec, const char* op,
                                  const SliceRanges<Index>& ranges, std::int64_t slice) {
  const Index begin = read_back<MemorySpace>(exec, ranges.data + slice * ranges.stride);
  throw IndexError(message(op, "slices[", slice, "] begins at ", begin, ", below 0"), slice);
}

}  // namespace lacuna::detail
