#pragma once

// The rows of one tile, on a CPU thread.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/host/simd.hpp>
#include <lacuna/detail/rows/group_walk.hpp>
#include <lacuna/detail/rows/tiles.hpp>

#include <cstdint>

namespace lacuna::detail {
inline namespace LACUNA_IMPL_HOST_ABI {

// A CPU's ways through the rows of a tile. A loop over each row is fastest while the lengths can be
// predicted. Where they cannot, a mispredicted branch costs more than a short row's work.

template <class T, int Tiles = 1>
using HostBuffer = RawArray<T, Tiles * host_tiles.capacity + host_padding>;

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
    part.end_row = static_cast<int>(min<std::int64_t>(next, count));
    part.end = span_of(tile, part.end_row - 1).end;
    visit(part);
    part.first_row = part.end_row;
    part.begin = part.end;
  }
}

// Sums the rows of a tile's buffer. Each row is added up to one vector, and a group of rows then
// shares the work of adding across the lanes.

/// A vector whose lanes add up to `terms[0]` to `terms[size - 1]`. It reads whole steps.
template <int Step, class Real>
inline Vector<Real> sum_to_vector(const Real* terms, int size) {
  constexpr int lanes = vector_lanes<Real>;
  static_assert(Step % lanes == 0 && Step <= host_padding);
  const auto step = [&](int first) {
    const auto part = [&](int at) {
      return FirstLanes<Real>(size - at).of(load_vector(terms + at));
    };
    Vector<Real> sum = part(first);
    unroll<Step / lanes - 1>([&](int k) { sum += part(first + (k + 1) * lanes); });
    return sum;
  };
  Vector<Real> sum = step(0);
  for (int first = Step; first < size; first += Step) sum += step(first);
  return sum;
}

template <int Step, class Offset, class Real>
inline void sum_tile_rows_by(const Tile<Offset>& tile, const Real* terms, Real* sums) {
  constexpr int group = vector_lanes<Real>;
  int begin = 0;
  const auto sum_up_to = [&](int end) {
    const Vector<Real> sum = sum_to_vector<Step>(terms + begin, end - begin);
    begin = end;
    return sum;
  };
  int row = 0;
  for (; row + group <= tile.rows; row += group) {
    Vector<Real> rows[group];
    unroll<group>([&](int k) { rows[k] = sum_up_to(tile.row_begin(row + k + 1)); });
    store_vector(sums + row, sum_each<Real>(rows));
  }
  Vector<Real> rest[group];
  for (int k = 0; k < group; ++k) {
    rest[k] = sum_up_to(row + k < tile.rows ? tile.row_begin(row + k + 1) : tile.size);
  }
  store_vector(sums + row, sum_each<Real>(rest));
}

/// Sets `sums[row]` for `0 <= row <= tile.rows`. Both arrays need a HostBuffer's padding.
template <class Offset, class Real>
inline void sum_tile_rows(const Tile<Offset>& tile, const Real* terms, Real* sums) {
  // Most rows should take one step, so that its branch is predictable.
  if (tile.size <= 12 * tile.rows) {
    sum_tile_rows_by<host_padding / 2>(tile, terms, sums);
  } else {
    sum_tile_rows_by<host_padding>(tile, terms, sums);
  }
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
