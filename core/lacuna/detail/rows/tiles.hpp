#pragma once

// How stacked rows are cut into tiles of equal work.
//
// Entries and row ends form one sequence (the merge path), with a boundary every `pitch` steps. A
// boundary within `slack` entries of its row's start moves back to that start, so short rows are
// never split. Any other boundary inside a row is a cut.

#include <lacuna/detail/scalar.hpp>
#include <lacuna/detail/search.hpp>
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
    return divide_up(larger<std::int64_t>(length - slack - 1, 0), pitch());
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
    const std::int64_t pitch = geometry.pitch();
    const std::int64_t step = number * pitch;
    if (step >= rows + entries) return {rows, entries, 0, 0, 0, 0};
    const auto row_has_ended = [&](std::int64_t r) {
      return static_cast<std::int64_t>(offsets[r + 1]) + r < step;
    };
    const std::int64_t row = partition_point(0, rows, row_has_ended);
    const std::int64_t entry = step - row;
    const auto begin = static_cast<std::int64_t>(offsets[row]);
    const auto end = static_cast<std::int64_t>(offsets[row + 1]);
    if (entry - begin <= geometry.slack) return {row, begin, 0, 0, 0, 0};
    if (entry == end) return {row + 1, end, 0, 0, 0, 0};
    return {row,
            entry,
            static_cast<int>(smaller<std::int64_t>(entry - begin, geometry.capacity)),
            static_cast<int>(smaller(end - entry, pitch)),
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
            larger(size - stop.before, 0),
            base + start.first_cut,
            base + stop.first_cut};
  }

  const Offset* offsets;
  const TileBoundary* boundaries;
  std::int64_t entries;
  int per_set;
  int sets;
};

}  // namespace lacuna::detail
