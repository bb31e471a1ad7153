#pragma once

// What a CPU thread takes at a time: some rows of one member and head, and a number or two for
// each of their entries.

#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/host/dots.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/rows/host_tile.hpp>
#include <lacuna/sparse/detail/attention/sweep.hpp>

#include <cstdint>

namespace lacuna::detail::attend {

inline constexpr int most_block_rows = 256;

/// Its rows and positions are counted from its own start.
struct RowBlock {
  Span span(int row) const { return {row, bounds[row], bounds[row + 1]}; }
  int size() const { return bounds[rows]; }
  Place place(int row) const {
    return {first_place.member, first_place.row + row, first_place.head};
  }

  int rows;
  /// Where each row begins, and the last ends.
  const int* bounds;
  Entry first;
  Place first_place;
};

template <class Pass>
struct BlockNumbers {
  using Real = typename Pass::Real;

  /// Each side's dot products, and then its weights.
  HostBuffer<Real> weights[sides];
  /// Those of each entry's query.
  HostBuffer<Real> pivots;
  HostBuffer<Real> factors;
  HostBuffer<Real> mean_slopes;
  RawArray<typename Pass::Carry, most_block_rows> carries;
};

}  // namespace lacuna::detail::attend
