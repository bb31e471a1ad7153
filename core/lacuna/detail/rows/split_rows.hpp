#pragma once

// Summaries of the rows that are cut, found before the tiles run, so that each tile can transform
// its entries alone.
//
// Every cut summarises one piece of its row. The pieces are then joined in a tree whose shape
// depends on the row alone, and the row's summary ends up at its first cut.

#include <lacuna/detail/rows/row_op.hpp>
#include <lacuna/detail/rows/tiles.hpp>
#include <lacuna/detail/scratch.hpp>
#include <lacuna/experimental/row_partition.hpp>

#include <cstddef>
#include <cstdint>

namespace lacuna::detail {

/// A run of items in one row. Schedules summarise one for each tile boundary; most are empty.
struct Piece {
  std::int64_t row;
  Entry first;
  int size;
};

/// From each cut to the next, or to the row's end. The first cut takes the row's start as well.
template <class Offset, class Load>
struct RowPieces {
  KOKKOS_FUNCTION Piece piece(int number) const {
    const int set = tiles.set_of(number);
    const int own = number - set * tiles.per_set;
    const TileBoundary cut = tiles.boundaries[own];
    const int lead = own == cut.first_cut ? cut.before : 0;
    return {cut.row, tiles.entry(set, cut.entry - lead), lead + cut.after};
  }
  KOKKOS_FUNCTION ItemOf<Load> item(const Piece& piece, std::int64_t i) const {
    return load_entry(load, piece.row, piece.first + i);
  }

  Tiles<Offset> tiles;
  Load load;
};

/// One level of the tree: up to `fan_in` summaries, `stride` apart.
template <class Offset, class Summary>
struct SummaryPieces {
  /// One batch of loads for a group of GPU lanes.
  static constexpr std::int64_t fan_in = 256;

  KOKKOS_FUNCTION Piece piece(int number) const {
    const int own = number - tiles.set_of(number) * tiles.per_set;
    const TileBoundary cut = tiles.boundaries[own];
    // Both factors are powers of two.
    const bool leads = cut.is_cut() && ((own - cut.first_cut) & (stride * fan_in - 1)) == 0;
    if (!leads || cut.last_cut - own < stride) return {};
    const auto size = static_cast<int>(smaller((cut.last_cut - own) / stride + 1, +fan_in));
    return {0, {number, number, 0}, size};
  }
  KOKKOS_FUNCTION Summary item(const Piece& piece, std::int64_t i) const {
    return summaries[piece.first.index + i * stride];
  }

  Tiles<Offset> tiles;
  const Summary* summaries;
  std::int64_t stride;
};

template <class Op, class Offset, class MemorySpace>
std::size_t split_rows_bytes(const experimental::RowPartition<Offset, MemorySpace>& rows) {
  return rows.most_cuts() > 0 ? scratch_bytes<SummaryOf<Op>>(rows.tiles().count()) : 0;
}

/// Returns the array that `Tile::head_summary` and `Tile::tail_summary` point into.
template <class Schedule, class Exec, class Offset, class MemorySpace, class Load, class Op>
const SummaryOf<Op>* summarise_split_rows(
    const Exec& exec, const char* label,
    const experimental::RowPartition<Offset, MemorySpace>& rows, const Load& load, const Op& op,
    Scratch<Exec, MemorySpace>& scratch) {
  if (rows.most_cuts() == 0) return nullptr;
  const Tiles<Offset> tiles = rows.tiles();
  auto* summaries = scratch.template take<SummaryOf<Op>>(tiles.count());
  Schedule::summarise(exec, concat(label, "::pieces"), tiles.count(),
                      RowPieces<Offset, Load>{tiles, load}, op, summaries);

  using Level = SummaryPieces<Offset, SummaryOf<Op>>;
  for (std::int64_t stride = 1; stride < rows.most_cuts(); stride *= Level::fan_in) {
    Schedule::summarise(exec, concat(label, "::join"), tiles.count(),
                        Level{tiles, summaries, stride}, PlainReduction<Summaries<Op>>{{op}},
                        summaries);
  }
  return summaries;
}

}  // namespace lacuna::detail
