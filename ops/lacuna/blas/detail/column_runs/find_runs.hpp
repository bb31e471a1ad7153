#pragma once

// The set-up: a pattern's column runs, and their order by column.

#include <lacuna/blas/detail/column_runs/column_runs.hpp>
#include <lacuna/blas/detail/column_runs/sort_tiles.hpp>
#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/algorithm/sort.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/rows/row_indices.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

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

/// The pattern must have entries. Waits for `exec`.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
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
  sort_tiles(
      exec, TileSorting<Ordinal, Offset>{tiles, pattern.columns().data(), Divider(shape.rows()),
                                         shape.cols(), runs.ranks.data(), sorted_columns, numbers});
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
                    longest_row(exec, offsets.data(), column_count, workspace)};
  return runs;
}

}  // namespace lacuna::detail
