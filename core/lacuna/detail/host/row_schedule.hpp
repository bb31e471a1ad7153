#pragma once

// The row primitives on CPU threads. Each thread takes a range of tiles. Work on single entries
// runs over a whole tile at a time, so it vectorises however short the rows are.

#include <lacuna/detail/host/simd_loops.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/rows/cut_totals.hpp>
#include <lacuna/detail/rows/row_op.hpp>
#include <lacuna/detail/rows/split_rows.hpp>
#include <lacuna/detail/rows/tiles.hpp>

#include <algorithm>
#include <cstdint>
#include <string>

namespace lacuna::detail {

struct HostSchedule {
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
      for_each_piece(tile, [&](int row, int begin, int end) {
        for (int i = begin; i < end; ++i) {
          store(tile.first_row + row, tile.first + i, load(tile.first + i));
        }
      });
    });
  }

  template <class Exec, class Offset, class Load, class Op, class Store>
  static void reduce(const Exec& exec, const char* label, const Tiles<Offset>& tiles,
                     const Load& load, const Op& op, const CutTotals<SummaryOf<Op>>& pieces,
                     const Store& store) {
    for_each_tile(exec, label, tiles,
                  [load, op, pieces, store](const Tile<Offset>& tile, int number) {
                    HostBuffer<ItemOf<Load>> items;
                    load_items(tile, load, items);
                    for_each_piece(tile, [&](int row, int begin, int end) {
                      if (row == tile.rows && begin == end) return;
                      HostLoops<ItemOf<Load>> loops{&items[begin], end - begin};
                      const auto total = Summaries<Op>{op}.of(loops);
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
    for_each_tile(
        exec, label, tiles, [load, op, split, store](const Tile<Offset>& tile, int /*number*/) {
          using Item = ItemOf<Load>;
          HostBuffer<Item> items;
          load_items(tile, load, items);

          if constexpr (has_pivot<Op>) {
            using PivotReducer = typename Op::PivotReducer;
            HostBuffer<typename PivotReducer::value_type> pivots;
            spread(
                tile, pivots.data(), [&](int summary) { return split[summary].pivot; },
                [&](int begin, int size) {
                  return reduce_padded(PivotReducer{}, &items[begin], size, PivotOf<Op>{op});
                });
            for (int i = 0; i < tile.size; ++i) items[i] = op.rebase(items[i], pivots[i]);
          }

          HostBuffer<typename Op::value_type> totals;
          spread(
              tile, totals.data(),
              [&](int summary) { return Summaries<Op>::total(split[summary]); },
              [&](int begin, int size) {
                return reduce_padded(op, &items[begin], size, TermOf<Op>{op});
              });
          for (int i = 0; i < tile.size; ++i) store(tile.first + i, op.result(items[i], totals[i]));
        });
  }

 private:
  template <class Exec, class Offset, class Body>
  static void for_each_tile(const Exec& exec, const char* label, const Tiles<Offset>& tiles,
                            const Body& body) {
    Kokkos::parallel_for(label, Range<Exec>(exec, 0, tiles.count()), [&](std::int64_t number) {
      // A local copy cannot alias the output, so its members stay in registers.
      const Body local = body;  // NOLINT(performance-unnecessary-copy-initialization)
      local(tiles[static_cast<int>(number)], static_cast<int>(number));
    });
  }

  /// Calls `visit(row, begin, end)` for the part of each row that lies in the tile.
  template <class Offset, class Visit>
  static void for_each_piece(const Tile<Offset>& tile, const Visit& visit) {
    int begin = 0;
    for (int row = 0; row <= tile.rows; ++row) {
      const int end = row < tile.rows ? tile.row_begin(row + 1) : tile.size;
      visit(row, begin, end);
      begin = end;
    }
  }

  template <class Offset, class Load>
  static void load_items(const Tile<Offset>& tile, const Load& load,
                         HostBuffer<ItemOf<Load>>& items) {
    if constexpr (takes_row<Load>) {
      for_each_piece(tile, [&](int row, int begin, int end) {
        for (int i = begin; i < end; ++i) {
          items[i] = load(tile.first_row + row, tile.first + i);
        }
      });
    } else {
      for (int i = 0; i < tile.size; ++i) items[i] = load(tile.first + i);
    }
    std::fill_n(&items[tile.size], host_padding, ItemOf<Load>{});
  }

  /// Gives each position its row's value: `known(summary)` if the row is cut, else
  /// `reduce(begin, size)`. In ascending order, since each fill overruns into the next.
  template <class Offset, class T, class Known, class Reduce>
  static void spread(const Tile<Offset>& tile, T* values, const Known& known,
                     const Reduce& reduce) {
    if (tile.head > 0) fill_padded(values, tile.head, known(tile.head_summary));
    int begin = tile.head;
    for (int row = 0; row < tile.rows; ++row) {
      const int end = tile.row_begin(row + 1);
      fill_padded(values + begin, end - begin, reduce(begin, end - begin));
      begin = end;
    }
    if (begin < tile.size) fill_padded(values + begin, tile.size - begin, known(tile.tail_summary));
  }
};

}  // namespace lacuna::detail
