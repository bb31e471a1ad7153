#pragma once

// Rows of vectors that cross tiles. Each tile leaves the totals of its pieces of them, which are
// then joined in a tree whose shape depends on the row alone.

#include <lacuna/detail/divider.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/rows/tiles.hpp>
#include <lacuna/detail/vectors/group_walk.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace lacuna::detail {

template <class Op>
using TargetOf = std::remove_pointer_t<decltype(std::declval<const Op&>().target(0, 0))>;

/// Two vectors for each tile: one for a cut row that ends in it, one for a row that goes on.
template <class Total>
struct CutVectors {
  KOKKOS_FUNCTION Total* head(std::int64_t tile) const { return data + 2 * tile * pitch; }
  KOKKOS_FUNCTION Total* tail(std::int64_t tile) const { return head(tile) + pitch; }

  /// Where the total of a tile's `row` goes, or null if that is the whole row.
  template <class Offset>
  KOKKOS_FUNCTION Total* piece(const Tile<Offset>& tile, int number, int row) const {
    if (row == tile.rows) return tail(number);
    return row == 0 && tile.head > 0 ? head(number) : nullptr;
  }

  Total* data;
  std::int64_t pitch;
};

/// One level of the tree, for one feature at one boundary. A row's last level stores its result.
template <class Offset, class Op>
struct JoinCutVectors {
  using Total = typename Op::value_type;
  static constexpr int fan_in = 64;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const auto number = static_cast<int>(width.quotient(i));
    const std::int64_t feature = i - number * width.divisor();
    const int set = tiles.set_of(number);
    const int own = number - set * tiles.per_set;
    const TileBoundary cut = tiles.boundaries[own];
    const int cuts = cut.last_cut - cut.first_cut + 1;
    // Both factors are powers of two.
    const bool leads = cut.is_cut() && ((own - cut.first_cut) & (stride * fan_in - 1)) == 0;
    if (!leads || (stride > 1 && cuts <= stride)) return;

    // The piece before a cut is the tail of the tile before it.
    const auto count =
        static_cast<int>(smaller<std::int64_t>((cut.last_cut - own) / stride + 1, fan_in));
    Total total = op.identity();
    for (int k = 0; k < count; ++k) {
      total = op.join(total, pieces.tail(number - 1 + k * stride)[feature]);
    }
    if (cuts > stride * fan_in) {
      pieces.tail(number - 1)[feature] = total;
    } else if (auto* target = op.target(set, cut.row)) {
      target += feature * target_stride;
      *target = op.result(op.join(total, pieces.head(number + cuts - 1)[feature]),
                          op.reads_target() ? *target : TargetOf<Op>{});
    }
  }

  Tiles<Offset> tiles;
  Op op;
  CutVectors<Total> pieces;
  Divider width;
  std::int64_t target_stride;
  std::int64_t stride;
};

}  // namespace lacuna::detail
