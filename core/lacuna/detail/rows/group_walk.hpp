#pragma once

// How groups of GPU lanes, each with its lanes across a feature dimension, divide a tile.
//
// Short rows are dealt out whole, so that groups work on neighbouring rows at the same time and
// find each other's vectors in the cache. Of the long rows, each group takes what lies in its equal
// share of the tile.

#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/rows/tiles.hpp>

#include <cstdint>

namespace lacuna::detail {

/// Positions of a tile that belong to one row.
struct Span {
  KOKKOS_FUNCTION int size() const { return end - begin; }

  int row;
  int begin;
  int end;
};

/// How many rows a tile ends or begins.
template <class Offset>
KOKKOS_FORCEINLINE_FUNCTION int span_count(const Tile<Offset>& tile) {
  return tile.rows + int{tile.tail < tile.size};
}

template <class Offset>
KOKKOS_FORCEINLINE_FUNCTION Span span_of(const Tile<Offset>& tile, int row) {
  return {row, tile.row_begin(row), row < tile.rows ? tile.row_begin(row + 1) : tile.size};
}

template <class Offset>
class GroupWalk {
 public:
  KOKKOS_FUNCTION GroupWalk(const Tile<Offset>& tile, int groups, int group)
      : tile_(tile),
        groups_(groups),
        group_(group),
        share_(max(divide_up(tile.size, groups), +least_share)) {}

  KOKKOS_FUNCTION int share() const { return share_; }
  KOKKOS_FUNCTION bool is_long(Span span) const { return span.size() > share_; }

  /// Calls `visit(span)` for each row dealt to this group, long ones too.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_own_rows(const Visit& visit) const {
    const int count = span_count(tile_);
    // The deal rotates, or lengths with a period would all fall to one group.
    int turn = group_;
    LACUNA_IMPL_NO_UNROLL
    for (int first = 0; first < count; first += groups_) {
      if (first + turn < count) visit(span_of(tile_, first + turn));
      turn = turn + 1 < groups_ ? turn + 1 : 0;
    }
  }

  /// Calls `visit(span, opens)` for the parts of long rows in this group's share. There are at most
  /// two; `opens` marks the one that begins after the share does.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_long_parts(const Visit& visit) const {
    const int end = min((group_ + 1) * share_, tile_.size);
    int from = group_ * share_;
    // A row that is longer than the share holds its first position or its last.
    LACUNA_IMPL_NO_UNROLL
    for (int opens = 0; opens < 2 && from < end; ++opens) {
      const Span row = row_at(opens != 0 ? end - 1 : from);
      const Span part{row.row, max(row.begin, from), min(row.end, end)};
      if (is_long(row)) visit(part, opens != 0);
      from = part.end;
    }
  }

 private:
  /// Splitting a shorter row would cost more than it spreads.
  static constexpr int least_share = 16;

  KOKKOS_FUNCTION Span row_at(int position) const {
    const auto has_ended = [&](std::int64_t row) {
      return tile_.row_begin(static_cast<int>(row) + 1) <= position;
    };
    return span_of(tile_, static_cast<int>(partition_point(0, tile_.rows, has_ended)));
  }

  const Tile<Offset>& tile_;
  int groups_;
  int group_;
  int share_;
};

}  // namespace lacuna::detail
