#pragma once

#include <lacuna/blas/detail/common.hpp>
#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/rows/tiles.hpp>

#include <cstdint>

namespace lacuna::detail {

/// An entry's row selects a vector of `left` and its column one of `right`. Both are contiguous.
template <class Scalar, class Ordinal, class Offset>
struct Sampling {
  struct Row {
    const Scalar* left;
    /// The first vector of the row's member and head.
    const Scalar* right;
  };

  template <class AnyTile>
  KOKKOS_FUNCTION Row row(const AnyTile& tile, int number) const {
    const std::int64_t stacked = tile.first_row + number;
    if (is_single) return {left.data + stacked * left.row.stride, right.data};
    const Place place = stacking(tile.first.set, stacked);
    return {left.at(place), right.at({place.member, 0, place.head})};
  }
  KOKKOS_FUNCTION const Scalar* partner(const Row& of, Ordinal column) const {
    return of.right + static_cast<std::int64_t>(column) * right.row.stride;
  }

  Tiles<Offset> tiles;
  const Ordinal* columns;
  Scalar* values;
  Dense<const Scalar> left;
  Dense<const Scalar> right;
  Stacking stacking;
  bool is_single;
  bool conjugate_left;
  Scaling<Scalar> scaling;
};

}  // namespace lacuna::detail
