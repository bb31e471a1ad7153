#pragma once

// What a team does with its tile, for each row primitive.

#include <lacuna/detail/rows/cut_totals.hpp>
#include <lacuna/detail/rows/lanes.hpp>
#include <lacuna/detail/rows/row_op.hpp>
#include <lacuna/detail/rows/team_tile.hpp>
#include <lacuna/detail/rows/tiles.hpp>
#include <lacuna/detail/team/launch.hpp>

#include <string>
#include <type_traits>
#include <utility>

namespace lacuna::detail {

struct Nothing {};

/// A tile's worth of each lies in shared memory.
template <class... Types>
inline constexpr bool fit_a_tile = ((sizeof(Types) <= 16) && ...);

#define LACUNA_IMPL_REQUIRE_SMALL(...)                                                            \
  static_assert(fit_a_tile<__VA_ARGS__>,                                                          \
                "lacuna: on a GPU, a row primitive's items, totals and results may have at most " \
                "16 bytes each")

template <class Steps, class Load>
using RowStorageFor = std::conditional_t<takes_row<Load>, typename Steps::RowStorage, Nothing>;

template <class Op, bool = has_pivot<Op>>
struct PivotType {
  using type = char;
};
template <class Op>
struct PivotType<Op, true> {
  using type = typename Op::PivotReducer::value_type;
};

template <class Team, int Items, class Offset, class Load, class Store>
struct MapTile {
  using Steps = TeamTile<Team, Items, Offset>;
  using Shared = typename Steps::RowStorage;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const Tile<Offset> tile = tiles[team.number()];
    const Steps steps(team, tile);
    // Loaded first, so that they arrive while the rows are found.
    ItemOf<Load> items[Items];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Items; ++k) {
      items[k] = steps.striped_below(k, tile.size) ? load(steps.striped_entry(k)) : ItemOf<Load>{};
    }
    steps.find_rows(shared);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Items; ++k) {
      if (!steps.striped_below(k, tile.size)) continue;
      store(tile.first_row + shared.rows[steps.striped(k)], steps.striped_entry(k), items[k]);
    }
  }

  Tiles<Offset> tiles;
  Load load;
  Store store;
};

template <class Team, int Items, class Offset, class Load, class Op, class Store>
struct ReduceTile {
  using Steps = TeamTile<Team, Items, Offset>;
  using Item = ItemOf<Load>;
  using Total = typename Op::value_type;
  LACUNA_IMPL_REQUIRE_SMALL(Item, Total);
  static constexpr unsigned resident_teams = resident_teams_of<Load>;

  struct Shared {
    union {
      typename Steps::template Buffer<Item> items;
      typename Steps::template Buffer<Total> totals;
    };
    typename Steps::EndStorage ends;
    typename Team::template ScanStorage<Total> scan;
    RowStorageFor<Steps, Load> rows;
  };

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const Tile<Offset> tile = tiles[team.number()];
    Steps steps(team, tile);
    Item items[Items];
    steps.load(load, items, shared.items, shared.ends, shared.rows);

    Total totals[Items];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Items; ++k) totals[k] = op.term(items[k]);
    steps.scan(totals, op, shared.scan);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Items; ++k) shared.totals[steps.blocked(k)] = totals[k];
    team.barrier();

    if (team.rank() == 0 && tile.tail < tile.size)
      *pieces.tail(team.number()) = shared.totals[tile.size - 1];
    for (int row = team.rank(); row < tile.rows; row += Team::size) {
      const int end = tile.row_begin(row + 1);
      const Total total = end > tile.row_begin(row) ? shared.totals[end - 1] : op.identity();
      if (row == 0 && tile.head > 0) {
        *pieces.head(team.number()) = total;
      } else {
        store(tile.first.set, tile.first_row + row, total);
      }
    }
  }

  Tiles<Offset> tiles;
  Load load;
  Op op;
  CutTotals<Total> pieces;
  Store store;
};

template <class Team, int Items, class Offset, class Load, class Op, class Store>
struct TransformTile {
  using Steps = TeamTile<Team, Items, Offset>;
  using Item = ItemOf<Load>;
  using Pivot = typename PivotType<Op>::type;
  using Total = typename Op::value_type;
  using Result = decltype(std::declval<const Op&>().result(Item{}, Total{}));
  LACUNA_IMPL_REQUIRE_SMALL(Item, Pivot, Total, Result);

  struct Shared {
    union {
      typename Steps::template Buffer<Item> items;
      typename Steps::template Buffer<Result> results;
    };
    typename Steps::EndStorage ends;
    typename Steps::template SpreadStorage<Pivot> pivots;
    typename Steps::template SpreadStorage<Total> totals;
    RowStorageFor<Steps, Load> rows;
  };

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const Tile<Offset> tile = tiles[team.number()];
    if (tile.size == 0) return;
    Steps steps(team, tile);
    Item items[Items];
    steps.load(load, items, shared.items, shared.ends, shared.rows);
    if constexpr (has_pivot<Op>) rebase(steps, items, shared);

    Total totals[Items];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Items; ++k) totals[k] = op.term(items[k]);
    const auto known = [&](int summary) { return Summaries<Op>::total(split[summary]); };
    steps.spread(totals, op, known, shared.totals);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Items; ++k) {
      shared.results[steps.blocked(k)] = op.result(items[k], totals[k]);
    }
    team.barrier();

    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Items; ++k) {
      const Result result = shared.results[steps.striped(k)];
      if (steps.striped_below(k, tile.size)) store(steps.striped_entry(k), result);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void rebase(const Steps& steps, Item (&items)[Items],
                                          Shared& shared) const {
    Pivot pivots[Items];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Items; ++k) pivots[k] = op.pivot_of(items[k]);
    const auto known = [&](int summary) { return split[summary].pivot; };
    steps.spread(pivots, typename Op::PivotReducer{}, known, shared.pivots);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Items; ++k) items[k] = op.rebase(items[k], pivots[k]);
  }

  Tiles<Offset> tiles;
  Load load;
  Op op;
  const SummaryOf<Op>* split;
  Store store;
};

/// A team of threads for each tile. The portable and CUDA schedules differ only in `Team`.
template <class Team>
struct TeamRows {
  static constexpr int items = device_items_per_thread;

  template <class Exec, class Pieces, class Op>
  static void summarise(const Exec& exec, const std::string& label, int count, const Pieces& pieces,
                        const Op& op, SummaryOf<Op>* summaries) {
    LanePieces<Exec, Pieces, Op>{count, pieces, {op}, summaries}.launch(exec, label);
  }

  template <class Exec, class Offset, class Load, class Store>
  static void map(const Exec& exec, const char* label, const Tiles<Offset>& tiles, const Load& load,
                  const Store& store) {
    Team::launch(exec, label, tiles.count(),
                 MapTile<Team, items, Offset, Load, Store>{tiles, load, store});
  }

  template <class Exec, class Offset, class Load, class Op, class Store>
  static void reduce(const Exec& exec, const char* label, const Tiles<Offset>& tiles,
                     const Load& load, const Op& op, const CutTotals<SummaryOf<Op>>& pieces,
                     const Store& store) {
    Team::launch(exec, label, tiles.count(),
                 ReduceTile<Team, items, Offset, Load, Op, Store>{tiles, load, op, pieces, store});
  }

  template <class Exec, class Offset, class Load, class Op, class Store>
  static void transform(const Exec& exec, const char* label, const Tiles<Offset>& tiles,
                        const Load& load, const Op& op, const SummaryOf<Op>* split,
                        const Store& store) {
    Team::launch(
        exec, label, tiles.count(),
        TransformTile<Team, items, Offset, Load, Op, Store>{tiles, load, op, split, store});
  }
};

}  // namespace lacuna::detail
