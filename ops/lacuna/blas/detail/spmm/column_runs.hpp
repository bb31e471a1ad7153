#pragma once

// The product of a transpose with a vector on a GPU, without atomics or moving the values far.
//
// Each tile of the matrix puts its terms in the order of their columns, and adds up each run of
// one column. The runs' sums are then added column by column. That gathers, but neighbouring
// columns have their sums side by side in every tile, so each line of memory is fetched once.

#include <lacuna/blas/detail/spmm/common.hpp>
#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/algorithm/sort.hpp>
#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/rows/group_walk.hpp>
#include <lacuna/detail/rows/row_indices.hpp>
#include <lacuna/detail/team/team.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

// Sorts each tile's entries by their stacked column, and marks where the runs begin.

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

// The set-up: a pattern's column runs, and their order by column.

/// For each sorted entry. `numbers` counts the runs that begin before it.
template <class Key, class Index>
struct ListRun {
  KOKKOS_FUNCTION void operator()(std::int64_t k) const {
    const Index run = numbers[k];
    if (numbers[k + 1] == run) return;
    int size = 1;
    while (k + size < entries && numbers[k + size + 1] == run + 1) ++size;
    spans[run] = RunSpan(k, size);
    run_columns[run] = sorted_columns[k];
    order[run] = run;
  }
  const Index* numbers;
  const Key* sorted_columns;
  std::int64_t entries;
  RunSpan* spans;
  Key* run_columns;
  Index* order;
};

template <class Index>
struct FirstRunOfTile {
  KOKKOS_FUNCTION Index operator()(std::int64_t tile) const {
    return numbers[boundaries[tile].entry];
  }
  const Index* numbers;
  const TileBoundary* boundaries;
};

/// Tiles that a team holds: device_tiles, unless it is a test's small one.
template <class Team>
inline constexpr TileGeometry team_tiles{Team::size * device_items_per_thread,
                                         min(device_tiles.slack, +Team::size)};

/// The pattern must have entries. Waits for `exec`.
template <class Team, class Exec, class Ordinal, class Offset, class MemorySpace>
ColumnRuns<Offset, MemorySpace> find_column_runs(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
    Workspace<MemorySpace>* workspace) {
  using Key = std::make_unsigned_t<Ordinal>;
  using Index = std::make_unsigned_t<Offset>;
  const Shape& shape = pattern.shape();
  const std::int64_t nnz = pattern.nnz();
  const std::int64_t column_count = shape.batch() * shape.cols();
  const Tiles<Offset> tiles = experimental::rows_of(pattern).tiles();

  ColumnRuns<Offset, MemorySpace> runs;
  runs.ranks = allocate<std::uint16_t, MemorySpace>(exec, "lacuna::column_runs::ranks", nnz);
  runs.tile_runs =
      allocate<Offset, MemorySpace>(exec, "lacuna::column_runs::tiles", tiles.count() + 1);
  const auto offsets =
      allocate<Offset, MemorySpace>(exec, "lacuna::column_runs::offsets", column_count + 1);
  Scratch scratch(exec, workspace);
  auto* sorted_columns = scratch.template take<Key>(nnz);
  auto* numbers = scratch.template take<Index>(nnz + 1);
  fill(exec, "lacuna::column_runs::numbers", numbers + nnz, 1, Index{0});
  Team::launch(exec, "lacuna::column_runs::sort", tiles.count(),
               SortTileInTeam<Team, Ordinal, Offset>{{tiles, pattern.columns().data(),
                                                      Divider(shape.rows()), shape.cols(),
                                                      runs.ranks.data(), sorted_columns, numbers}});
  exclusive_scan(exec, "lacuna::column_runs::numbers", numbers, nnz + 1, workspace);
  generate(exec, "lacuna::column_runs::tiles", runs.tile_runs.data(), tiles.count() + 1,
           FirstRunOfTile<Index>{numbers, tiles.boundaries});
  // The runs are the entries of a matrix with a row for each column.
  const auto entries = static_cast<std::int64_t>(read_back<MemorySpace>(exec, numbers + nnz));

  runs.spans = allocate<RunSpan, MemorySpace>(exec, "lacuna::column_runs::spans", entries);
  runs.order = allocate<Offset, MemorySpace>(exec, "lacuna::column_runs::order", entries);
  auto* const order = reinterpret_cast<Index*>(runs.order.data());
  SortBuffers<Key, Index> buffers{scratch.template take<Key>(entries), sorted_columns, order,
                                  numbers, entries};
  for_each_index(
      exec, "lacuna::column_runs::list", nnz,
      ListRun<Key, Index>{numbers, sorted_columns, nnz, runs.spans.data(), buffers.keys, order});
  sort_by_key(exec, buffers, bits_for(column_count), workspace);
  if (buffers.values != order)
    copy(exec, "lacuna::column_runs::order", order, entries, buffers.values);
  write_row_offsets(exec, reinterpret_cast<const Ordinal*>(buffers.keys), entries, offsets.data(),
                    column_count);
  runs.by_column = {exec, offsets, entries,
                    longest_row(exec, offsets.data(), column_count, workspace), team_tiles<Team>};
  return runs;
}

// The product itself: the sums of the runs, and then of the columns.

template <class Scalar, class Offset>
struct RunSumming {
  /// What one tile reads and writes.
  struct Part {
    const Scalar* values;
    const std::uint16_t* ranks;
    const RunSpan* spans;
    Scalar* sums;
    int runs;
  };

  KOKKOS_FUNCTION Part part(const Tile<Offset>& tile, int number) const {
    const int set = tile.first.set;
    const Offset* bounds = tile_runs + (number - set * tiles.per_set);
    return {values + stacking(set, 0).head * set_stride + tile.first.index,
            ranks + tile.first.index, spans + bounds[0], sums + set * runs + bounds[0],
            static_cast<int>(bounds[1] - bounds[0])};
  }

  KOKKOS_FUNCTION Scalar factor(const Tile<Offset>& tile, int row, bool plain) const {
    const std::int64_t stacked = tile.first_row + row;
    return load_constant(plain ? x.data + stacked * x.row.stride
                               : x.at(stacking(tile.first.set, stacked)));
  }

  KOKKOS_FUNCTION static Scalar sum(const Tile<Offset>& tile, const Scalar* terms, RunSpan span) {
    terms += span.begin(tile.first.index);
    Scalar total = terms[0];
    LACUNA_IMPL_NO_UNROLL
    for (int k = 1; k < span.size(); ++k) total += terms[k];
    return total;
  }

  Tiles<Offset> tiles;
  const Scalar* values;
  std::int64_t set_stride;
  bool conjugate;
  Dense<const Scalar> x;
  Stacking stacking;
  /// Whether the pattern is used once, and `x` has its stacked rows at one stride.
  bool is_plain;
  const std::uint16_t* ranks;
  const RunSpan* spans;
  const Offset* tile_runs;
  std::int64_t runs;
  Scalar* sums;
};

template <class Team, class Scalar, class Offset>
struct SumRunsInTeam {
  static constexpr int items = device_items_per_thread;
  static constexpr unsigned resident_teams = sizeof(Scalar) == 4 ? 8 : 0;
  using Steps = TeamTile<Team, items, Offset>;

  struct Shared {
    typename Steps::template Buffer<Scalar> terms;
    typename Steps::RowStorage rows;
  };

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const Tile<Offset> tile = summing.tiles[team.number()];
    if (tile.size == 0) return;
    const auto part = summing.part(tile, team.number());
    const Steps steps(team, tile);
    // Loaded first, so that they arrive while the rows are found.
    Scalar values[items];
    std::uint16_t ranks[items];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) {
      const bool exists = steps.striped_below(k, tile.size);
      values[k] = exists ? load_once(part.values + steps.striped(k)) : Scalar{};
      ranks[k] = exists ? part.ranks[steps.striped(k)] : 0;
    }
    steps.find_rows(shared.rows);
    // No branch comes between these loads, or each would wait for the one before.
    const auto multiply = [&](bool plain) {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < items; ++k) {
        values[k] = conjugate_if(summing.conjugate, values[k]) *
                    summing.factor(tile, shared.rows.rows[steps.striped(k)], plain);
      }
    };
    summing.is_plain ? multiply(true) : multiply(false);
    RunSpan spans[items];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) {
      if (steps.striped_below(k, tile.size)) shared.terms[ranks[k]] = values[k];
      spans[k] = steps.striped_below(k, part.runs) ? part.spans[steps.striped(k)] : RunSpan{};
    }
    team.barrier();
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) {
      if (!steps.striped_below(k, part.runs)) break;
      part.sums[steps.striped(k)] = summing.sum(tile, shared.terms.data(), spans[k]);
    }
  }

  RunSumming<Scalar, Offset> summing;
};

template <class Scalar, class Offset>
struct ReadRunSum {
  static constexpr unsigned resident_teams = sizeof(Scalar) == 4 ? 8 : 0;
  static constexpr bool loads_tiles = true;

  KOKKOS_FUNCTION Scalar operator()(experimental::Entry entry) const {
    return sums[entry.value - entry.index + order[entry.index]];
  }

  /// Positions past the tile's end belong to no column, so any run will do for them.
  template <class Steps, int Items>
  KOKKOS_FORCEINLINE_FUNCTION void load_tile(const Steps& steps, const Tile<Offset>& tile,
                                             Scalar (&terms)[Items], Nothing /*rows*/) const {
    Offset runs[Items];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Items; ++k) {
      const bool exists = steps.striped_below(k, tile.size);
      runs[k] = exists ? load_once(order + steps.striped_entry(k).index) : Offset{};
    }
    issue_loads();
    const Scalar* of_set = sums + (tile.first.value - tile.first.index);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Items; ++k) terms[k] = of_set[runs[k]];
  }

  const Scalar* sums;
  const Offset* order;
};

/// The product with the transpose of `product.pattern`, whose runs these are.
template <class Team, class Product, class Offset, class MemorySpace>
void spmv_by_column_runs(const Product& product, const ColumnRuns<Offset, MemorySpace>& runs) {
  using Scalar = typename Product::Scalar;
  using Arrays = ArraysOf<typename Product::Matrix>;
  constexpr const char* label = "lacuna::spmv::runs";
  const auto& exec = product.exec;
  const int copies = product.copies();
  const auto columns = runs.by_column.repeated(copies);
  Arrays arrays(product, product.x, product.y, product.beta);
  Scratch scratch(exec, product.workspace);
  const RunSumming<Scalar, Offset> summing{
      product.rows().tiles(),
      arrays.values,
      arrays.set_stride,
      arrays.conjugate,
      arrays.x,
      arrays.stacking,
      copies == 1 && (product.y.member.extent == 1 ||
                      arrays.x.member.stride == arrays.x.row.extent * arrays.x.row.stride),
      runs.ranks.data(),
      runs.spans.data(),
      runs.tile_runs.data(),
      runs.count(),
      scratch.template take<Scalar>(copies * runs.count())};
  Team::launch(exec, label, summing.tiles.count(), SumRunsInTeam<Team, Scalar, Offset>{summing});

  arrays.stacking = Stacking(product.pattern.shape().cols(), product.y.head.extent);
  experimental::reduce_rows<Team>(exec, "lacuna::spmv::columns", columns,
                                  ReadRunSum<Scalar, Offset>{summing.sums, runs.order.data()},
                                  experimental::Sum<Scalar>{}, StoreRowSum<Arrays>{arrays},
                                  product.workspace);
}

}  // namespace lacuna::detail
