#pragma once

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/rows/tiles.hpp>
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
  /// It allocates, unless it is given `room` for `boundary_count` boundaries.
  template <class Exec>
  RowPartition(const Exec& exec, const Offsets& offsets, std::int64_t entries,
               std::int64_t longest_row,
               detail::TileGeometry geometry = detail::tiles_for<MemorySpace>,
               detail::TileBoundary* room = nullptr)
      : offsets_(offsets), entries_(entries), longest_row_(longest_row) {
    const std::int64_t count = choose_cuts(geometry, !room);
    find_boundaries(exec, room ? Boundaries(room, count)
                               : detail::allocate<detail::TileBoundary, MemorySpace>(
                                     exec, "lacuna::row_partition::boundaries", count));
  }

  /// Rows that have no tiles yet. No primitive takes them until they are `tiled`.
  RowPartition(const Offsets& offsets, std::int64_t entries)
      : offsets_(offsets), entries_(entries), longest_row_(entries) {}

  /// The same rows, in tiles that last as long as `scratch`.
  template <class Exec>
  RowPartition tiled(const Exec& exec, detail::Scratch<Exec, MemorySpace>& scratch) const {
    RowPartition result = *this;
    const std::int64_t count = result.choose_cuts(detail::tiles_for<MemorySpace>, true);
    result.find_boundaries(exec,
                           Boundaries(scratch.template take<detail::TileBoundary>(count), count));
    return result;
  }

  static std::int64_t boundary_count(std::int64_t rows, std::int64_t entries,
                                     detail::TileGeometry geometry) {
    return detail::divide_up(rows + entries, geometry.pitch()) + 1;
  }

  /// The same rows, once for each of `sets` value sets.
  RowPartition repeated(int sets) const {
    if (cut_.tiles * sets > detail::max_value<int>) {
      throw OverflowError(detail::message("RowPartition", sets, " value sets of ", entries_,
                                          " entries are too many for one launch"));
    }
    RowPartition result = *this;
    result.sets_ = sets;
    return result;
  }

  /// The same rows, in the tiles that suit reduce_row_vectors.
  RowPartition for_vectors(std::int64_t width) const {
    constexpr std::int64_t width_of_team = 128;
    const std::int64_t teams_per_tile = sets_ * detail::divide_up(width, width_of_team);
    // A GPU runs its teams in rounds, and a last round that is nearly empty takes as long as any.
    const auto time_with = [&](const Cut& cut) {
      return detail::divide_up(cut.tiles * teams_per_tile, detail::enough_tiles) *
             cut.geometry.pitch();
    };
    // Shorter tiles cut more rows, so they must gain an eighth.
    RowPartition result = *this;
    if (8 * time_with(cut_) > 9 * time_with(vector_cut_)) result.cut_ = vector_cut_;
    return result;
  }

  const Offsets& offsets() const { return offsets_; }
  std::int64_t rows() const {
    return detail::max<std::int64_t>(detail::extent_of(offsets_) - 1, 0);
  }
  std::int64_t entries() const { return entries_; }
  /// An upper bound.
  std::int64_t longest_row() const { return longest_row_; }

  /// An upper bound on the cuts in one row.
  std::int64_t most_cuts() const {
    return cut_.tiles > 1 ? cut_.geometry.most_cuts(longest_row_) : 0;
  }
  /// Whether a GPU's team has room for any two neighbouring tiles.
  bool tiles_fit_in_pairs() const {
    return cut_.geometry.capacity + cut_.geometry.pitch() <= detail::device_tiles.capacity;
  }
  detail::Tiles<Offset> tiles() const {
    return {offsets_.data(), boundaries_.data() + cut_.first_boundary, entries_,
            static_cast<int>(cut_.tiles), sets_};
  }

 private:
  /// One way to cut the rows.
  struct Cut {
    detail::TileGeometry geometry = detail::tiles_for<MemorySpace>;
    std::int64_t first_boundary = 0;
    std::int64_t tiles = 0;
  };

  using Boundaries = Kokkos::View<detail::TileBoundary*, MemorySpace>;

  /// Returns how many boundaries they have together.
  std::int64_t choose_cuts(detail::TileGeometry geometry, bool has_any_room) {
    const bool adapts = detail::is_device_memory<MemorySpace> && has_any_room;
    if (adapts) geometry = detail::without_cuts(geometry, rows() + entries_, longest_row_);
    const std::int64_t count = boundary_count(rows(), entries_, geometry);
    cut_ = vector_cut_ = {geometry, 0, count - 1};
    if (!adapts) return count;
    const auto shorter = detail::device_vector_tiles(rows() + entries_, longest_row_);
    if (shorter.pitch() >= geometry.pitch()) return count;
    vector_cut_ = {shorter, count, boundary_count(rows(), entries_, shorter) - 1};
    return count + vector_cut_.tiles + 1;
  }

  template <class Exec>
  void find_boundaries(const Exec& exec, const Boundaries& room) {
    boundaries_ = room;
    detail::write_tile_boundaries<Exec, Offset>(
        exec, detail::extent_of(room),
        {{offsets_.data(), rows(), entries_, cut_.geometry},
         {offsets_.data(), rows(), entries_, vector_cut_.geometry},
         cut_.tiles + 1,
         room.data()});
  }

  Offsets offsets_;
  Boundaries boundaries_;
  std::int64_t entries_ = 0;
  std::int64_t longest_row_ = 0;
  int sets_ = 1;
  Cut cut_;
  Cut vector_cut_;
};

}  // namespace lacuna::experimental
