#pragma once

// The row primitives on CPU threads. Work on single entries runs over a whole tile at a time, so it
// vectorises however short the rows are.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/rows/cut_totals.hpp>
#include <lacuna/detail/rows/host_tile.hpp>
#include <lacuna/detail/rows/row_op.hpp>
#include <lacuna/detail/rows/tiles.hpp>

#include <algorithm>
#include <cstdint>
#include <string>

namespace lacuna::detail {
inline namespace LACUNA_IMPL_HOST_ABI {

struct HostRows {
  template <class Exec, class Pieces, class Op>
  static void summarise(const Exec& exec, const std::string& label, int count, const Pieces& pieces,
                        const Op& op, SummaryOf<Op>* summaries) {
    // Long rows tend to be neighbours, so equal ranges of boundaries are not equal work.
    constexpr int boundaries_per_turn = 16;
    for_each_index_dynamic(exec, label, count, boundaries_per_turn, [&](std::int64_t number) {
      const Piece piece = pieces.piece(static_cast<int>(number));
      if (piece.size <= 0) return;
      using Item = decltype(pieces.item(piece, 0));
      // A first cut's piece reaches into two tiles.
      HostBuffer<Item, 2> items;
      for (int i = 0; i < piece.size; ++i) items[i] = pieces.item(piece, i);
      std::fill_n(&items[piece.size], host_padding, Item{});
      HostLoops<Item> loops{items.data(), piece.size};
      summaries[number] = Summaries<Op>{op}.of(loops);
    });
  }

  template <class Exec, class Offset, class Load, class Store>
  static void map(const Exec& exec, const char* label, const Tiles<Offset>& tiles, const Load& load,
                  const Store& store) {
    for_each_tile(exec, label, tiles, [load, store](const Tile<Offset>& tile, int /*number*/) {
      for_each_position(tile, [&](int row, int i) {
        store(tile.first_row + row, tile.first + i, load(tile.first + i));
      });
    });
  }

  template <class Exec, class Offset, class Load, class Op, class Store>
  static void reduce(const Exec& exec, const char* label, const Tiles<Offset>& tiles,
                     const Load& load, const Op& op, const CutTotals<SummaryOf<Op>>& pieces,
                     const Store& store) {
    for_each_tile(exec, label, tiles,
                  [load, op, pieces, store](const Tile<Offset>& tile, int number) {
                    using Item = ItemOf<Load>;
                    HostBuffer<Item> items;
                    load_items(tile, load, items);
                    const int narrow = narrow_up_to<SummaryOf<Op>>(tile.size, tile.rows);
                    for_each_piece(tile, [&](int row, int begin, int end) {
                      if (row == tile.rows && begin == end) return;
                      HostLoops<Item> loops{&items[begin], end - begin};
                      HostLoops<Item, true> narrow_loops{&items[begin], end - begin};
                      const auto total = end - begin <= narrow ? Summaries<Op>{op}.of(narrow_loops)
                                                               : Summaries<Op>{op}.of(loops);
                      if (auto* piece = pieces.piece(tile, number, row)) {
                        *piece = total;
                      } else {
                        store(tile.first.set, tile.first_row + row, total);
                      }
                    });
                  });
  }

  template <class Exec, class Offset, class Load, class Op, class Store>
  static void transform(const Exec& exec, const char* label, const Tiles<Offset>& tiles,
                        const Load& load, const Op& op, const SummaryOf<Op>* split,
                        const Store& store) {
    for_each_tile(exec, label, tiles,
                  [load, op, split, store](const Tile<Offset>& tile, int /*number*/) {
                    using Item = ItemOf<Load>;
                    HostBuffer<Item> items;
                    load_items(tile, load, items);
                    const FilledRows rows(tile);

                    if constexpr (has_pivot<Op>) {
                      using PivotReducer = typename Op::PivotReducer;
                      HostBuffer<typename PivotReducer::value_type> pivots;
                      spread(tile, rows, items.data(), PivotReducer{}, PivotOf<Op>{op},
                             pivots.data(), [&](int summary) { return split[summary].pivot; });
                      for (int i = 0; i < tile.size; ++i) items[i] = op.rebase(items[i], pivots[i]);
                    }

                    HostBuffer<typename Op::value_type> totals;
                    spread(tile, rows, items.data(), op, TermOf<Op>{op}, totals.data(),
                           [&](int summary) { return Summaries<Op>::total(split[summary]); });
                    for (int i = 0; i < tile.size; ++i)
                      store(tile.first + i, op.result(items[i], totals[i]));
                  });
  }

 private:
  template <class Exec, class Offset, class Body>
  static void for_each_tile(const Exec& exec, const char* label, const Tiles<Offset>& tiles,
                            const Body& body) {
    for_each_host_tile(exec, label, tiles.count(),
                       [tiles, body](int number) { body(tiles[number], number); });
  }

  /// The longest row to take the narrow step, or less than any.
  template <class T>
  static int narrow_up_to(int entries, int rows) {
    return narrow_lanes<T> < host_lanes<T> && has_narrow_rows(entries, rows) ? narrow_lanes<T> : -1;
  }

  /// Where a tile's whole rows end, if they have entries. Half the rows of a graph may have none.
  struct FilledRows {
    template <class Offset>
    explicit FilledRows(const Tile<Offset>& tile) {
      int found = 0;
      for (int row = 1, begin = tile.head; row <= tile.rows; ++row) {
        const int end = tile.row_begin(row);
        ends[found] = static_cast<std::uint16_t>(end);
        found += int{end > begin};
        begin = end;
      }
      count = found;
    }

    std::uint16_t ends[host_tiles.capacity];
    int count;
  };

  template <class Offset, class Load>
  static void load_items(const Tile<Offset>& tile, const Load& load,
                         HostBuffer<ItemOf<Load>>& items) {
    if constexpr (takes_row<Load>) {
      for_each_position(
          tile, [&](int row, int i) { items[i] = load(tile.first_row + row, tile.first + i); });
    } else {
      int i = 0;
      if constexpr (expects_entries<Load>) {
        for (; i + element_distance < tile.size; ++i) {
          load.expect(tile.first + (i + element_distance));
          items[i] = load(tile.first + i);
        }
      }
      for (; i < tile.size; ++i) items[i] = load(tile.first + i);
    }
    std::fill_n(&items[tile.size], host_padding, ItemOf<Load>{});
  }

  /// Gives each position its row's value: `known(summary)` if the row is cut, else the join of its
  /// terms. In ascending order, since each fill overruns into the next.
  template <class Offset, class Item, class Reducer, class Term, class T, class Known>
  static void spread(const Tile<Offset>& tile, const FilledRows& rows, const Item* items,
                     const Reducer& reducer, const Term& term, T* values, const Known& known) {
    if (tile.head > 0) fill_padded(values, tile.head, known(tile.head_summary));
    const int narrow = narrow_up_to<T>(tile.size, rows.count);
    int begin = tile.head;
    for (int row = 0; row < rows.count; ++row) {
      const int size = rows.ends[row] - begin;
      if (size <= narrow) {
        std::fill_n(values + begin, narrow_lanes<T>,
                    reduce_padded<narrow_lanes<T>>(reducer, items + begin, size, term));
      } else {
        fill_padded(values + begin, size, reduce_padded(reducer, items + begin, size, term));
      }
      begin += size;
    }
    if (begin < tile.size) fill_padded(values + begin, tile.size - begin, known(tile.tail_summary));
  }
};

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
