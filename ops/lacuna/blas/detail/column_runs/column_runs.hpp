#pragma once

// The product of a transpose with a vector on a GPU, without atomics or moving the values far.
//
// Each tile of the matrix puts its terms in the order of their columns, and adds up each run of
// one column. The runs' sums are then added column by column. That gathers, but neighbouring
// columns have their sums side by side in every tile, so each line of memory is fetched once.

#include <lacuna/detail/rows/tiles.hpp>
#include <lacuna/experimental/row_partition.hpp>

#include <cstdint>

namespace lacuna::detail {

/// Where a run lies among the sorted entries.
class RunSpan {
 public:
  static constexpr int longest = 15;

  RunSpan() = default;
  KOKKOS_FUNCTION RunSpan(std::int64_t first, int size)
      : bits_(static_cast<std::uint16_t>((first & (period - 1)) | size * period)) {}

  /// Counted from the start of its tile, which has the entries from `tile_first`.
  KOKKOS_FUNCTION int begin(std::int64_t tile_first) const {
    return static_cast<int>((bits_ - static_cast<unsigned>(tile_first)) % period);
  }
  KOKKOS_FUNCTION int size() const { return bits_ / period; }

 private:
  static constexpr int period = 4096;
  static_assert(device_tiles.capacity <= period);

  std::uint16_t bits_;
};

/// Runs are numbered tile by tile.
template <class Offset, class MemorySpace>
struct ColumnRuns {
  std::int64_t count() const { return by_column.entries(); }

  /// Each entry's position in its tile, once that is sorted.
  Kokkos::View<std::uint16_t*, MemorySpace> ranks;
  Kokkos::View<RunSpan*, MemorySpace> spans;
  /// The first run of each tile, and their count.
  Kokkos::View<Offset*, MemorySpace> tile_runs;
  /// A row for each stacked column, whose entries are the runs that `order` names.
  experimental::RowPartition<Offset, MemorySpace> by_column;
  Kokkos::View<Offset*, MemorySpace> order;
};

}  // namespace lacuna::detail
