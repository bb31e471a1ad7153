#pragma once

// Reductions of rows that cross tiles. Each tile leaves the totals of its pieces of them, which are
// then joined in a tree whose shape depends on the row alone.

#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/message.hpp>
#include <lacuna/detail/rows/tiles.hpp>
#include <lacuna/experimental/row_partition.hpp>

#include <cstdint>
#include <string>

namespace lacuna::detail {

/// Two totals, or vectors of them, for each tile: one for a cut row that ends in it, and one for a
/// row that goes on.
template <class Total>
struct CutTotals {
  template <class Offset, class MemorySpace>
  static std::int64_t count(const experimental::RowPartition<Offset, MemorySpace>& rows,
                            std::int64_t elements_each) {
    return rows.most_cuts() > 0 ? elements_each * 2 * rows.tiles().count() : 0;
  }

  KOKKOS_FUNCTION Total* head(std::int64_t tile) const { return data + 2 * tile * pitch; }
  KOKKOS_FUNCTION Total* tail(std::int64_t tile) const { return head(tile) + pitch; }

  template <class Offset>
  KOKKOS_FUNCTION static bool is_cut(const Tile<Offset>& tile, int row) {
    return row == tile.rows || (row == 0 && tile.head > 0);
  }

  /// Where the total of a tile's `row` goes, or null if that is the whole row.
  template <class Offset>
  KOKKOS_FUNCTION Total* piece(const Tile<Offset>& tile, int number, int row) const {
    if (!is_cut(tile, row)) return nullptr;
    return row == tile.rows ? tail(number) : head(number);
  }

  Total* data;
  std::int64_t pitch;
};

/// One level of the tree, for one feature at one boundary. A row's last level finishes it.
template <class Offset, class Reducer, class Finish>
struct JoinCutTotals {
  using Total = typename Reducer::value_type;
  static constexpr int fan_in = 64;
  static constexpr int batch = 16;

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
        static_cast<int>(min<std::int64_t>((cut.last_cut - own) / stride + 1, fan_in));
    Total total = reducer.identity();
    for (int first = 0; first < count; first += batch) {
      Total loaded[batch];
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        loaded[k] = pieces.tail(number - 1 + min(first + k, count - 1) * stride)[feature];
      }
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k)
        total = first + k < count ? reducer.join(total, loaded[k]) : total;
    }
    if (cuts > stride * fan_in) {
      pieces.tail(number - 1)[feature] = total;
    } else {
      finish(set, cut.row, feature, reducer.join(total, pieces.head(number + cuts - 1)[feature]));
    }
  }

  Tiles<Offset> tiles;
  Reducer reducer;
  Finish finish;
  CutTotals<Total> pieces;
  Divider width;
  std::int64_t stride;
};

/// Calls `finish(set, row, feature, total)` for each row that is cut.
template <class Exec, class Offset, class MemorySpace, class Reducer, class Finish>
void join_cut_totals(const Exec& exec, const char* label,
                     const experimental::RowPartition<Offset, MemorySpace>& rows,
                     std::int64_t width, const CutTotals<typename Reducer::value_type>& pieces,
                     const Reducer& reducer, const Finish& finish) {
  using Join = JoinCutTotals<Offset, Reducer, Finish>;
  // Most boundaries have nothing to join.
  constexpr std::int64_t most_alone = short_loop / 8;
  if (rows.most_cuts() == 0) return;
  const std::string join_label = concat(label, "::join");
  for (std::int64_t stride = 1; stride == 1 || stride < rows.most_cuts(); stride *= Join::fan_in) {
    for_each_index(exec, join_label.c_str(), rows.tiles().count() * width,
                   Join{rows.tiles(), reducer, finish, pieces, Divider(width), stride}, most_alone);
  }
}

}  // namespace lacuna::detail
