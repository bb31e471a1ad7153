#pragma once

#include <lacuna/blas/detail/common.hpp>
#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/long_sums.hpp>
#include <lacuna/detail/rows/row_subset.hpp>
#include <lacuna/detail/rows/tiles.hpp>

#include <cstdint>

namespace lacuna::detail {

/// An entry's row selects a vector of `left` and its column one of `right`. Both are contiguous.
template <class Scalar, class Ordinal, class Offset>
struct Sampling {
  using Sum = Accumulator<Scalar>;

  struct Row {
    const Scalar* left;
    /// The first vector of the row's member and head.
    const Scalar* right;
    /// From a position in the tile to one in the values.
    std::int64_t shift;
  };

  template <class AnyTile>
  KOKKOS_FUNCTION Row row(const AnyTile& tile, int number) const {
    const std::int64_t own = tile.first_row + number;
    const RowOrigin origin = origins ? load_constant(origins + own) : RowOrigin{own, 0};
    const std::int64_t shift = tile.first.index + origin.shift;
    if (is_single) return {left.data + origin.row * left.row.stride, right.data, shift};
    const Place place = stacking(tile.first.set, origin.row);
    return {left.at(place), right.at({place.member, 0, place.head}),
            shift + tile.first.set * entries};
  }
  KOKKOS_FUNCTION void store(std::int64_t position, Sum dot) const {
    if constexpr (has_wide_sum<Sum>) {
      if (partials) return void(partials[position] = dot);
    }
    scaling.update(values[position], dot);
  }
  KOKKOS_FUNCTION const Scalar* partner(const Row& of, Ordinal column) const {
    return of.right + static_cast<std::int64_t>(column) * right.row.stride;
  }

  Tiles<Offset> tiles;
  const Ordinal* columns;
  /// Of a RowSubset, or null.
  const RowOrigin* origins;
  Scalar* values;
  /// In each set of the values.
  std::int64_t entries;
  Dense<const Scalar> left;
  Dense<const Scalar> right;
  Stacking stacking;
  bool is_single;
  bool conjugate_left;
  Scaling<Sum> scaling;
  /// If not null, receives the plain dot products in place of the values.
  Sum* partials = nullptr;
};

}  // namespace lacuna::detail
