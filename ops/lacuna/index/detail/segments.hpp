#pragma once

#include <lacuna/detail/rows/tiles.hpp>
#include <lacuna/error.hpp>
#include <lacuna/experimental/row_partition.hpp>
#include <lacuna/index/detail/set_up.hpp>

#include <cstdint>
#include <utility>
#include <vector>

namespace lacuna::detail {

/// Rows given by their offsets, and the partitions of them that have been asked for so far.
template <class Offset, class MemorySpace>
class Segments {
 public:
  using Partition = experimental::RowPartition<Offset, MemorySpace>;

  /// `longest_row` is an upper bound.
  Segments(const Offset* offsets, std::int64_t rows, std::int64_t entries, std::int64_t longest_row)
      : offsets_(offsets), rows_(rows), entries_(entries), longest_row_(longest_row) {}

  const Offset* offsets() const { return offsets_; }
  std::int64_t rows() const { return rows_; }
  std::int64_t entries() const { return entries_; }

  /// The tiles, once for each of `sets`. Throws OverflowError, MemoryError.
  template <class Exec>
  Partition partition(Arena<Exec, MemorySpace>& arena, const char* label, std::int64_t sets,
                      TileGeometry geometry = tiles_for<MemorySpace>) {
    const std::int64_t boundaries = Partition::boundary_count(rows_, entries_, geometry);
    if (boundaries - 1 > max_value<int> / sets) {
      throw OverflowError(
          concat(label, ": ", sets, " times ", entries_, " elements are too many for one launch"));
    }
    for (const auto& [capacity, known] : partitions_) {
      if (capacity == geometry.capacity) return known.repeated(static_cast<int>(sets));
    }
    const Partition made(arena.exec(), typename Partition::Offsets(offsets_, rows_ + 1), entries_,
                         longest_row_, geometry,
                         arena.template persistent<TileBoundary>(boundaries));
    partitions_.emplace_back(geometry.capacity, made);
    return made.repeated(static_cast<int>(sets));
  }

 private:
  const Offset* offsets_;
  std::int64_t rows_;
  std::int64_t entries_;
  std::int64_t longest_row_;
  std::vector<std::pair<int, Partition>> partitions_;
};

}  // namespace lacuna::detail
