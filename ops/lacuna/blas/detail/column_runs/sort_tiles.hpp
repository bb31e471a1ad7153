#pragma once

// Sorts each tile's entries by their stacked column, and marks where the runs begin.

#include <lacuna/blas/detail/column_runs/column_runs.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/rows/group_walk.hpp>
#include <lacuna/detail/team/team.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

template <class Ordinal, class Offset>
struct TileSorting {
  /// A stacked column above a position in the tile. The result of the product has an element for
  /// each column, so 48 bits hold it.
  using Item = std::uint64_t;
  static constexpr int position_bits = 16;

  KOKKOS_FUNCTION Item item(const Tile<Offset>& tile, int row, int position) const {
    const std::int64_t column = rows.quotient(tile.first_row + row) * cols +
                                static_cast<std::int64_t>(columns[tile.first.index + position]);
    return static_cast<Item>(column) << position_bits | static_cast<Item>(position);
  }

  KOKKOS_FUNCTION void write(const Tile<Offset>& tile, const Item* sorted, int rank) const {
    // A long run is split at multiples of this, but only a whole step after its start.
    constexpr int step = (RunSpan::longest + 1) / 2;
    const Item column = sorted[rank] >> position_bits;
    const auto goes_back = [&](int distance) {
      return rank >= distance && sorted[rank - distance] >> position_bits == column;
    };
    const std::int64_t first = tile.first.index;
    ranks[first + static_cast<std::uint16_t>(sorted[rank])] = static_cast<std::uint16_t>(rank);
    sorted_columns[first + rank] = static_cast<std::make_unsigned_t<Ordinal>>(column);
    marks[first + rank] = !goes_back(1) || (rank % step == 0 && goes_back(step)) ? 1 : 0;
  }

  Tiles<Offset> tiles;
  const Ordinal* columns;
  Divider rows;
  std::int64_t cols;
  std::uint16_t* ranks;
  std::make_unsigned_t<Ordinal>* sorted_columns;
  /// 1 where a run begins, else 0.
  std::make_unsigned_t<Offset>* marks;
};

/// A bitonic sort.
template <class Team, class Ordinal, class Offset>
struct SortTileInTeam {
  using Sorting = TileSorting<Ordinal, Offset>;
  using Item = typename Sorting::Item;
  using Steps = TeamTile<Team, device_items_per_thread, Offset>;
  static constexpr int capacity = 2048;
  static_assert(device_tiles.capacity <= capacity);

  struct Shared {
    RawArray<Item, capacity> items;
    typename Steps::RowStorage rows;
  };

  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const Tile<Offset> tile = sorting.tiles[team.number()];
    Steps(team, tile).find_rows(shared.rows);
    int padded = 1;
    while (padded < tile.size) padded *= 2;
    for (int i = team.rank(); i < padded; i += Team::size) {
      shared.items[i] = i < tile.size ? sorting.item(tile, shared.rows.rows[i], i) : ~Item{0};
    }
    team.barrier();
    for (int length = 2; length <= padded; length *= 2) {
      for (int distance = length / 2; distance > 0; distance /= 2) {
        for (int pair = team.rank(); pair < padded / 2; pair += Team::size) {
          const int low = 2 * pair - (pair & (distance - 1));
          const Item first = shared.items[low];
          const Item second = shared.items[low + distance];
          if ((first < second) == ((low & length) == 0)) continue;
          shared.items[low] = second;
          shared.items[low + distance] = first;
        }
        team.barrier();
      }
    }
    for (int i = team.rank(); i < tile.size; i += Team::size) {
      sorting.write(tile, shared.items.data(), i);
    }
  }

  Sorting sorting;
};

template <class Exec, class Ordinal, class Offset>
void sort_tiles(const Exec& exec, const TileSorting<Ordinal, Offset>& sorting) {
  using Team = DeviceTeam<Exec>;
  Team::launch(exec, "lacuna::column_runs::sort", sorting.tiles.count(),
               SortTileInTeam<Team, Ordinal, Offset>{sorting});
}

}  // namespace lacuna::detail
