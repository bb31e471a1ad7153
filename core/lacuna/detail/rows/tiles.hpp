#pragma once

// How stacked rows are cut into tiles of equal work.
//
// Entries and row ends form one sequence (the merge path), with a boundary every `pitch` steps. A
// boundary within `slack` entries of its row's start moves back to that start, so short rows are
// never split. Any other boundary inside a row is a cut.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/team/team.hpp>
#include <lacuna/experimental/entry.hpp>

#include <cstdint>

namespace lacuna::detail {

using experimental::Entry;

struct TileGeometry {
  /// The most entries that a tile holds.
  int capacity;
  /// Less than half the capacity, unless no row is longer: then tiles may be empty, but none is
  /// cut.
  int slack;

  KOKKOS_FUNCTION constexpr std::int64_t pitch() const { return capacity - slack; }

  /// The most cuts that a row of this length can have.
  constexpr std::int64_t most_cuts(std::int64_t length) const {
    return divide_up(max<std::int64_t>(length - slack - 1, 0), pitch());
  }
};

/// Where one tile ends and the next begins.
struct alignas(16) TileBoundary {
  std::int64_t row;
  std::int64_t entry;
  /// At a cut, how many of the row's entries lie on each side, up to a tile's capacity; else 0.
  int before;
  int after;
  /// At a cut, the numbers of the row's first and last boundary.
  int first_cut;
  int last_cut;

  KOKKOS_FUNCTION bool is_cut() const { return after > 0; }
};

template <class Offset>
struct FindTileBoundary {
  KOKKOS_FUNCTION TileBoundary operator()(std::int64_t number) const {
    const std::int64_t step = number * geometry.pitch();
    const auto is_before = [&](std::int64_t row) { return has_ended(row, step); };
    return in_row(partition_point(0, rows, is_before), step);
  }

  KOKKOS_FUNCTION bool has_ended(std::int64_t row, std::int64_t step) const {
    return static_cast<std::int64_t>(offsets[row + 1]) + row < step;
  }

  /// `row` is the first that has not ended before `step`.
  KOKKOS_FUNCTION TileBoundary in_row(std::int64_t row, std::int64_t step) const {
    const std::int64_t pitch = geometry.pitch();
    if (step >= rows + entries) return {rows, entries, 0, 0, 0, 0};
    const std::int64_t entry = step - row;
    const auto begin = static_cast<std::int64_t>(offsets[row]);
    const auto end = static_cast<std::int64_t>(offsets[row + 1]);
    if (entry - begin <= geometry.slack) return {row, begin, 0, 0, 0, 0};
    if (entry == end) return {row + 1, end, 0, 0, 0, 0};
    return {row,
            entry,
            static_cast<int>(min<std::int64_t>(entry - begin, geometry.capacity)),
            static_cast<int>(min(end - entry, pitch)),
            static_cast<int>((begin + row + geometry.slack) / pitch + 1),
            static_cast<int>((end + row - 1) / pitch)};
  }

  const Offset* offsets;
  std::int64_t rows;
  std::int64_t entries;
  TileGeometry geometry;
};

/// The boundaries of two geometries, one list after the other.
template <class Offset>
struct WriteTileBoundaries {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const FindTileBoundary<Offset> find = i < first_count ? first : second;
    boundaries[i] = find(i < first_count ? i : i - first_count);
  }

  /// A CPU searches for a group of them in step, so that their cache misses overlap.
  static constexpr int group = 16;
  void write_group(std::int64_t begin, std::int64_t count) const {
    const auto size = static_cast<int>(min<std::int64_t>(count - begin, group));
    const std::int64_t pitch = first.geometry.pitch();
    std::int64_t rows[group] = {};
    for (std::int64_t left = first.rows, half = 0; left > 1; left -= half) {
      half = left / 2;
      for (int k = 0; k < size; ++k) {
        rows[k] += half * int{first.has_ended(rows[k] + half - 1, (begin + k) * pitch)};
      }
    }
    for (int k = 0; k < size; ++k)
      boundaries[begin + k] = first.in_row(rows[k], (begin + k) * pitch);
  }

  FindTileBoundary<Offset> first;
  FindTileBoundary<Offset> second;
  std::int64_t first_count;
  TileBoundary* boundaries;
};

/// One tile of one value set. Positions and rows are counted from its start.
template <class Offset>
struct Tile {
  /// Where a row that this tile ends or begins starts in it; 0 if it started earlier.
  KOKKOS_FUNCTION int row_begin(int row) const {
    return row == 0 ? 0 : static_cast<int>(static_cast<std::int64_t>(offsets[row]) - first.index);
  }

  const Offset* offsets;
  Entry first;
  std::int64_t first_row;
  int size;
  /// How many rows end in the tile.
  int rows;
  /// Positions below `head` belong to a row that is cut at the tile's start, positions from `tail`
  /// to one that is cut at its end.
  int head;
  int tail;
  /// Where those two rows' summaries are.
  int head_summary;
  int tail_summary;
};

/// All the tiles of all the value sets, as a kernel sees them.
template <class Offset>
struct Tiles {
  KOKKOS_FUNCTION int count() const { return per_set * sets; }
  KOKKOS_FUNCTION int set_of(int tile) const { return sets == 1 ? 0 : tile / per_set; }
  KOKKOS_FUNCTION Entry entry(int set, std::int64_t index) const {
    return {index, set * entries + index, set};
  }

  KOKKOS_FUNCTION Tile<Offset> operator[](int number) const {
    const int set = set_of(number);
    const int base = set * per_set;
    const TileBoundary start = boundaries[number - base];
    const TileBoundary stop = boundaries[number - base + 1];
    const int size = static_cast<int>(stop.entry - start.entry);
    return {offsets + start.row,
            entry(set, start.entry),
            start.row,
            size,
            static_cast<int>(stop.row - start.row),
            start.after,
            max(size - stop.before, 0),
            base + start.first_cut,
            base + stop.first_cut};
  }

  const Offset* offsets;
  const TileBoundary* boundaries;
  std::int64_t entries;
  int per_set;
  int sets;
};

/// Odd, so that threads reading consecutive runs hit different shared-memory banks.
inline constexpr int device_items_per_thread = 15;

/// Slack is idle lanes on a GPU, so it only just covers the rows of common stencils and meshes.
inline constexpr TileGeometry device_tiles{device_team_size * device_items_per_thread, 96};

/// About as many teams as a large GPU runs at once.
inline constexpr std::int64_t enough_tiles = 1024;

/// Idle lanes cost a small matrix nothing, so it gets the slack that leaves every row whole, and
/// needs no second kernel to join pieces.
constexpr TileGeometry without_cuts(TileGeometry geometry, std::int64_t rows_and_entries,
                                    std::int64_t longest_row) {
  const bool fits = rows_and_entries <= (geometry.capacity - longest_row) * enough_tiles;
  if (longest_row <= geometry.slack || longest_row >= geometry.capacity || !fits) return geometry;
  return {geometry.capacity, static_cast<int>(longest_row)};
}

/// With a vector at each entry a tile is long work, so a small matrix gets shorter ones, to fill a
/// GPU. They follow from its sizes alone, since they fix the order of the sums.
constexpr TileGeometry device_vector_tiles(std::int64_t rows_and_entries,
                                           std::int64_t longest_row) {
  constexpr std::int64_t least_pitch = 32;
  // Up to here, one team adds a row in less time than a second kernel takes to join its pieces.
  constexpr std::int64_t longest_whole = 512;
  const std::int64_t pitch = max(divide_up(rows_and_entries, enough_tiles), least_pitch);
  const std::int64_t slack =
      longest_row <= longest_whole ? longest_row : min<std::int64_t>(pitch - 1, device_tiles.slack);
  if (pitch + slack >= device_tiles.capacity) return device_tiles;
  return {static_cast<int>(pitch + slack), static_cast<int>(slack)};
}

/// A host tile stays in the first-level cache. Slack costs nothing there, and spares rows a second
/// reading.
inline constexpr TileGeometry host_tiles{4096, 2000};

/// Tiles that gather miss the cache unequally, so threads take a few at a time.
inline constexpr int host_tiles_per_turn = 4;

/// The same for tiles of single numbers, where one of many short rows takes the longest.
inline constexpr int light_host_tiles_per_turn = 32;

/// So few of those are done before other threads could start.
inline constexpr int light_host_tiles_alone = 3;

template <class MemorySpace>
inline constexpr TileGeometry tiles_for = is_device_memory<MemorySpace> ? device_tiles : host_tiles;

template <class Exec, class Offset>
void write_tile_boundaries(const Exec& exec, std::int64_t count,
                           const WriteTileBoundaries<Offset>& search) {
  constexpr const char* label = "lacuna::row_partition::search";
  if constexpr (runs_on_host<Exec>) {
    if (count == search.first_count) {
      constexpr int group = WriteTileBoundaries<Offset>::group;
      constexpr int steps_in_search = 32;
      return for_each_index(
          exec, label, divide_up<std::int64_t>(count, group),
          [&](std::int64_t number) { search.write_group(number * group, count); },
          short_loop / steps_in_search / group);
    }
  }
  for_each_index(exec, label, count, search);
}

#define LACUNA_IMPL_TILES(Offset) LACUNA_IMPL_ENTRY(write_tile_boundaries<DefaultExec, Offset>)
LACUNA_IMPL_FOR_OFFSETS(LACUNA_IMPL_TILES)

}  // namespace lacuna::detail
