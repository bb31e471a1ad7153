#pragma once

// Sorts each tile's entries by their stacked column, and marks where the runs begin.

#include <lacuna/blas/detail/column_runs/column_runs.hpp>
#include <lacuna/detail/divider.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/raw_array.hpp>
#include <lacuna/detail/rows/schedule.hpp>
#include <lacuna/detail/sort_buffers.hpp>
#include <lacuna/detail/vectors/group_walk.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <type_traits>
#include <utility>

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

/// A radix sort, on as many bits as the tile's columns span.
template <class Ordinal, class Offset>
void sort_tile_on_host(const TileSorting<Ordinal, Offset> sorting, int number) {
  using Sorting = TileSorting<Ordinal, Offset>;
  using Item = typename Sorting::Item;
  constexpr int digit_bits = 8;
  const Tile<Offset> tile = sorting.tiles[number];
  if (tile.size == 0) return;
  RawArray<Item, host_tiles.capacity> buffers[2];
  Item* items = buffers[0].data();
  Item* spare = buffers[1].data();
  for (int row = 0; row < span_count(tile); ++row) {
    const Span span = span_of(tile, row);
    for (int i = span.begin; i < span.end; ++i) items[i] = sorting.item(tile, row, i);
  }
  const auto [least, most] = std::minmax_element(items, items + tile.size);
  const Item base = *least >> Sorting::position_bits << Sorting::position_bits;
  const Item range = *most - base;
  for (int shift = Sorting::position_bits; shift < 64 && range >> shift != 0; shift += digit_bits) {
    const Digit digit{shift, digit_bits};
    std::array<int, 1U << digit_bits> next{};
    for (int i = 0; i < tile.size; ++i) ++next[digit(items[i] - base)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
    for (int i = 0; i < tile.size; ++i) spare[next[digit(items[i] - base)]++] = items[i];
    std::swap(items, spare);
  }
  for (int i = 0; i < tile.size; ++i) sorting.write(tile, items, i);
}

template <class Exec, class Ordinal, class Offset>
void sort_tiles(const Exec& exec, const TileSorting<Ordinal, Offset>& sorting) {
  constexpr const char* label = "lacuna::column_runs::sort";
  if constexpr (runs_on_host<Exec>) {
    for_each_index(exec, label, sorting.tiles.count(), [&](std::int64_t number) {
      sort_tile_on_host(sorting, static_cast<int>(number));
    });
  } else {
    using Team = DeviceTeam<Exec>;
    Team::launch(exec, label, sorting.tiles.count(),
                 SortTileInTeam<Team, Ordinal, Offset>{sorting});
  }
}

}  // namespace lacuna::detail
