#pragma once

// Sums the rows of a tile's buffer. Each row is added up to one vector, and a group of rows then
// shares the work of adding across the lanes.

#include <lacuna/detail/host/simd_loops.hpp>
#include <lacuna/detail/host/unroll.hpp>
#include <lacuna/detail/host/vector.hpp>
#include <lacuna/detail/rows/tiles.hpp>

namespace lacuna::detail {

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

}  // namespace lacuna::detail
