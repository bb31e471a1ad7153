#pragma once

// A CPU's ways through the rows of a tile. A loop over each row is fastest while the lengths can be
// predicted. Where they cannot, a mispredicted branch costs more than a short row's work.

#include <lacuna/detail/host/simd_loops.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/rows/tiles.hpp>
#include <lacuna/detail/rows/tuning.hpp>
#include <lacuna/detail/scalar.hpp>
#include <lacuna/detail/vectors/group_walk.hpp>

#include <cstdint>

namespace lacuna::detail {

/// Calls `kernel(number)` on a local copy, which cannot alias the output and so stays in registers.
template <class Kernel>
struct RunHostTile {
  LACUNA_IMPL_FLATTEN void operator()(std::int64_t number) const {
    const Kernel local = kernel;  // NOLINT(performance-unnecessary-copy-initialization)
    local(static_cast<int>(number));
  }
  const Kernel& kernel;
};

/// Calls `kernel(number)` for each of `count` tiles of single numbers.
template <class Exec, class Kernel>
void for_each_host_tile(const Exec& exec, const char* label, int count, const Kernel& kernel) {
  const RunHostTile<Kernel> call{kernel};
  // Taking turns has a cost of its own, which few tiles do not repay.
  if (count < light_host_tiles_per_turn * exec.concurrency()) {
    for_each_index(exec, label, count, call, light_host_tiles_alone);
  } else {
    for_each_index_dynamic(exec, label, count, light_host_tiles_per_turn, call);
  }
}

/// Calls `visit(row, begin, end)` for the part of each row that lies in the tile. The last may be
/// empty, and past the last row.
template <class Offset, class Visit>
inline void for_each_piece(const Tile<Offset>& tile, const Visit& visit) {
  int begin = 0;
  for (int row = 0; row <= tile.rows; ++row) {
    const int end = row < tile.rows ? tile.row_begin(row + 1) : tile.size;
    visit(row, begin, end);
    begin = end;
  }
}

/// Whether one row in eight or more differs in length from the one before.
template <class Offset>
bool lengths_vary(const Tile<Offset>& tile) {
  const Offset* offsets = tile.offsets;
  int changes = 0;
  for (int row = 1; row < tile.rows; ++row) {
    changes += int{offsets[row + 1] - offsets[row] != offsets[row] - offsets[row - 1]};
  }
  return 8 * changes >= tile.rows;
}

/// Whether the rows' branches would take longer than another pass over the entries.
template <class Offset>
bool is_ragged(const Tile<Offset>& tile) {
  constexpr int long_row = 48;
  return tile.size < long_row * tile.rows && lengths_vary(tile);
}

/// Gives each of a tile's positions its row.
template <class Offset>
inline void number_rows(const Tile<Offset>& tile, HostBuffer<std::uint16_t>& rows) {
  for_each_piece(tile, [&](int row, int begin, int end) {
    fill_padded(&rows[begin], end - begin, static_cast<std::uint16_t>(row));
  });
}

/// Calls `visit(row, position)` for each of a tile's positions, in order.
template <class Offset, class Visit>
inline void for_each_position(const Tile<Offset>& tile, const Visit& visit) {
  if (is_ragged(tile)) {
    HostBuffer<std::uint16_t> rows;
    number_rows(tile, rows);
    for (int i = 0; i < tile.size; ++i) visit(int{rows[i]}, i);
  } else {
    for_each_piece(tile, [&](int row, int begin, int end) {
      for (int i = begin; i < end; ++i) visit(row, i);
    });
  }
}

/// The rows `[first_row, end_row)` and the positions `[begin, end)` that a tile has of one member.
struct MemberPart {
  std::int64_t member;
  int first_row;
  int end_row;
  int begin;
  int end;
};

/// Calls `visit(part)` for each member of which a tile ends or begins a row.
template <class Offset, class Visit>
inline void for_each_member(const Tile<Offset>& tile, std::int64_t member_rows,
                            const Visit& visit) {
  const int count = span_count(tile);
  MemberPart part{tile.first_row / member_rows, 0, 0, 0, 0};
  for (; part.first_row < count; ++part.member) {
    const std::int64_t next = (part.member + 1) * member_rows - tile.first_row;
    part.end_row = static_cast<int>(smaller<std::int64_t>(next, count));
    part.end = span_of(tile, part.end_row - 1).end;
    visit(part);
    part.first_row = part.end_row;
    part.begin = part.end;
  }
}

}  // namespace lacuna::detail
