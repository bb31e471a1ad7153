#pragma once

// The set-up phase of reduce_slice and its gradient: the slices as rows for the core primitives.
// Each form is made when a call first needs it.

#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/algorithm/sort.hpp>
#include <lacuna/detail/rows/row_indices.hpp>
#include <lacuna/experimental/row_primitives.hpp>
#include <lacuna/index/detail/numbers.hpp>
#include <lacuna/index/detail/segments.hpp>
#include <lacuna/index/detail/slice_ranges.hpp>

#include <any>
#include <cstdint>
#include <optional>

namespace lacuna::detail {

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

template <class MemorySpace>
class SliceStructure {
 public:
  using Rows = Segments<std::int64_t, MemorySpace>;

  /// A row for each slice. Its entry `k` is position `k + shifts[slice]` of the axis.
  struct BySlice {
    Rows rows;
    const std::int64_t* shifts;
  };

  /// A row for each position of the axis. Its entries are the slices that hold it, ascending.
  struct ByPosition {
    Rows rows;
    Numbers slices;
  };

  explicit SliceStructure(const SliceFacts& facts) : facts_(facts) {}

  const SliceFacts& facts() const { return facts_; }
  Blocks<MemorySpace>& blocks() { return blocks_; }

  /// The argument itself, if `facts().are_offsets`.
  template <class Index>
  Segments<Index, MemorySpace>& as_given(const SliceRanges<Index>& ranges) {
    using Given = Segments<Index, MemorySpace>;
    if (!given_.has_value())
      given_ = Given(ranges.data, ranges.count, facts_.entries, facts_.longest);
    return std::any_cast<Given&>(given_);
  }

  template <class Exec, class Index>
  BySlice& by_slice(Arena<Exec, MemorySpace>& arena, const SliceRanges<Index>& ranges) {
    if (by_slice_) return *by_slice_;
    constexpr const char* label = "lacuna::reduce_slice::offsets";
    auto* offsets = arena.template persistent<std::int64_t>(ranges.count + 1);
    auto* shifts = arena.template persistent<std::int64_t>(ranges.count);
    generate(arena.exec(), label, offsets, ranges.count + 1, SliceLength<Index>{ranges});
    exclusive_scan(arena.exec(), label, offsets, ranges.count + 1, arena.workspace());
    generate(arena.exec(), label, shifts, ranges.count, SliceShift<Index>{ranges, offsets});
    return by_slice_.emplace(
        BySlice{{offsets, ranges.count, facts_.entries, facts_.longest}, shifts});
  }

  template <class Exec, class Index>
  ByPosition& by_position(Arena<Exec, MemorySpace>& arena, const SliceRanges<Index>& ranges) {
    if (by_position_) return *by_position_;
    constexpr const char* label = "lacuna::reduce_slice_grad::transpose";
    const Exec& exec = arena.exec();
    const std::int64_t entries = facts_.entries;
    BySlice& forward = by_slice(arena, ranges);
    const auto tiles = forward.rows.partition(arena, label, 1);
    auto* offsets = arena.template persistent<std::int64_t>(ranges.extent + 1);
    const Numbers slices =
        with_number_for(max(entries, max(ranges.count, ranges.extent)), [&](auto number) {
          using Number = decltype(number);
          auto pairs = take_sort_buffers<Number>(arena, entries, !facts_.are_disjoint);
          experimental::for_each_entry(
              exec, label, tiles,
              ListPositionAndSlice<Number>{forward.shifts, pairs.keys, pairs.values});
          if (!facts_.are_disjoint) {
            sort_by_key(exec, pairs, bits_for(ranges.extent), arena.workspace());
          }
          write_row_offsets(exec, pairs.keys, entries, offsets, ranges.extent);
          return Numbers(arena.kept(pairs.values, entries));
        });
    const std::int64_t deepest = facts_.are_disjoint ? 1 : min(ranges.count, entries);
    return by_position_.emplace(ByPosition{{offsets, ranges.extent, entries, deepest}, slices});
  }

 private:
  SliceFacts facts_;
  Blocks<MemorySpace> blocks_;
  std::any given_;
  std::optional<BySlice> by_slice_;
  std::optional<ByPosition> by_position_;
};

}  // namespace lacuna::detail
