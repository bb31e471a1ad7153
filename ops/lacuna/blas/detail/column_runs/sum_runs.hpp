#pragma once

// The product itself: the sums of the runs, and then of the columns.

#include <lacuna/blas/detail/column_runs/column_runs.hpp>
#include <lacuna/blas/detail/dense_product.hpp>
#include <lacuna/blas/detail/spmv_kernels.hpp>
#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/rows/group_walk.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>

namespace lacuna::detail {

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
template <class Product, class Offset, class MemorySpace>
void spmv_by_column_runs(const Product& product, const ColumnRuns<Offset, MemorySpace>& runs) {
  using Exec = typename Product::Exec;
  using Scalar = typename Product::Scalar;
  using Arrays = ArraysOf<typename Product::Matrix>;
  constexpr const char* label = "lacuna::spmv::runs";
  const Exec& exec = product.exec;
  const int copies = product.copies();
  const auto columns = runs.by_column.repeated(copies);
  Arrays arrays(product, product.x, product.y, product.beta);
  Scratch scratch(exec, product.workspace);
  const RunSumming<Scalar, Offset> summing{
      experimental::rows_of(product.pattern).repeated(copies).tiles(),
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
  using Team = DeviceTeam<Exec>;
  Team::launch(exec, label, summing.tiles.count(), SumRunsInTeam<Team, Scalar, Offset>{summing});

  arrays.stacking = Stacking(product.pattern.shape().cols(), product.y.head.extent);
  experimental::reduce_rows(exec, "lacuna::spmv::columns", columns,
                            ReadRunSum<Scalar, Offset>{summing.sums, runs.order.data()},
                            experimental::Sum<Scalar>{}, StoreRowSum<Arrays>{arrays},
                            product.workspace);
}

}  // namespace lacuna::detail
