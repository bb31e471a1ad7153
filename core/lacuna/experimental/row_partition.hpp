#pragma once

#include <lacuna/detail/arguments.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/memory.hpp>
#include <lacuna/detail/rows/tiles.hpp>
#include <lacuna/detail/rows/tuning.hpp>
#include <lacuna/error.hpp>

#include <cstdint>

namespace lacuna::experimental {

/// Rows, given by their offsets, cut into tiles of equal work: what the row primitives run over.
template <class Offset, class MemorySpace>
class RowPartition {
 public:
  using Offsets = Kokkos::View<const Offset*, MemorySpace>;

  RowPartition() = default;

  /// `offsets` must ascend from 0 to `entries`; that is not checked. No row may be longer than
  /// `longest_row`: pass `entries` if nothing better is known, at the cost of a few idle launches.
  ///
  /// It allocates, unless it is lent `room` for `boundary_count` boundaries.
  template <class Exec>
  RowPartition(const Exec& exec, const Offsets& offsets, std::int64_t entries,
               std::int64_t longest_row,
               detail::TileGeometry geometry = detail::tiles_for<MemorySpace>,
               detail::TileBoundary* room = nullptr)
      : offsets_(offsets), entries_(entries), longest_row_(longest_row), geometry_(geometry) {
    const std::int64_t tiles = boundary_count(rows(), entries, geometry) - 1;
    boundaries_ = room ? decltype(boundaries_)(room, tiles + 1)
                       : detail::allocate<detail::TileBoundary, MemorySpace>(
                             exec, "lacuna::row_partition::boundaries", tiles + 1);
    tiles_ = tiles;
    constexpr int steps_in_search = 64;
    detail::for_each_index(exec, "lacuna::row_partition::search", tiles + 1,
                           detail::PlainMap<Find, detail::WriteArray<detail::TileBoundary>>{
                               {offsets.data(), rows(), entries, geometry}, {boundaries_.data()}},
                           detail::short_loop / steps_in_search);
  }

  static std::int64_t boundary_count(std::int64_t rows, std::int64_t entries,
                                     detail::TileGeometry geometry) {
    return detail::divide_up(rows + entries, geometry.pitch()) + 1;
  }

  /// The same rows, once for each of `sets` value sets.
  RowPartition repeated(int sets) const {
    if (tiles_ * sets > detail::highest<int>) {
      throw OverflowError(detail::message("RowPartition", sets, " value sets of ", entries_,
                                          " entries are too many for one launch"));
    }
    RowPartition result = *this;
    result.sets_ = sets;
    return result;
  }

  const Offsets& offsets() const { return offsets_; }
  std::int64_t rows() const {
    return detail::larger<std::int64_t>(detail::extent_of(offsets_) - 1, 0);
  }
  std::int64_t entries() const { return entries_; }
  /// An upper bound.
  std::int64_t longest_row() const { return longest_row_; }

  /// An upper bound on the cuts in one row.
  std::int64_t most_cuts() const { return tiles_ > 1 ? geometry_.most_cuts(longest_row_) : 0; }
  detail::Tiles<Offset> tiles() const {
    return {offsets_.data(), boundaries_.data(), entries_, static_cast<int>(tiles_), sets_};
  }

 private:
  using Find = detail::FindTileBoundary<Offset>;

  Offsets offsets_;
  Kokkos::View<detail::TileBoundary*, MemorySpace> boundaries_;
  std::int64_t entries_ = 0;
  std::int64_t longest_row_ = 0;
  std::int64_t tiles_ = 0;
  int sets_ = 1;
  detail::TileGeometry geometry_ = detail::tiles_for<MemorySpace>;
};

}  // namespace lacuna::experimental
