#pragma once

// Transposition on CPU threads: a counting sort, in which each thread has a range of tiles and a
// cursor into every row of the result.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/host/prefetch.hpp>
#include <lacuna/detail/host/tile_rows.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/scan.hpp>
#include <lacuna/detail/scratch.hpp>

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace lacuna::detail {

/// Where a transposition writes. `order` and `values` may be null.
template <class Scalar, class Ordinal, class Offset>
struct TransposedArrays {
  Offset* offsets;
  Ordinal* columns;
  Offset* order;
  Scalar* values;
};

/// Calls `visit(row, shift, k)` for a tile's entries: the row within its member, and the member's
/// first stacked column.
template <class Offset, class Visit>
void for_entries_in(const Tile<Offset>& tile, const Shape& shape, const Visit& visit) {
  HostBuffer<std::uint16_t> rows;
  number_rows(tile, rows);
  for_each_member(tile, shape.rows(), [&](const MemberPart& part) {
    const std::int64_t first_row = tile.first_row - part.member * shape.rows();
    const std::int64_t shift = part.member * shape.cols();
    // A local copy cannot alias the stores.
    const Visit local = visit;
    for (int i = part.begin, end = part.end; i < end; ++i) {
      local(first_row + rows[i], shift, tile.first.index + i);
    }
  });
}

template <class Exec, class Ordinal, class Offset, class MemorySpace, class Source, class Scalar>
void host_transpose(const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
                    const Source& source, const TransposedArrays<Scalar, Ordinal, Offset>& to,
                    Workspace<MemorySpace>* workspace) {
  // With fewer entries each, threads would only take lines of the result from one another.
  constexpr std::int64_t least_range = std::int64_t{1} << 17;
  const Shape shape = pattern.shape();
  const Tiles<Offset> tiles = experimental::rows_of(pattern).tiles();
  const std::int64_t nnz = pattern.nnz();
  const std::int64_t keys = shape.batch() * shape.cols();
  // The cursors take no more memory than twice the columns.
  const auto ranges =
      std::clamp<std::int64_t>(smaller(2 * nnz / keys, nnz / least_range), 1, exec.concurrency());
  const Ordinal* columns = pattern.columns().data();
  Scratch scratch(exec, workspace);
  auto* cursors = scratch.template take<Offset>(ranges * keys);
  const auto for_each_tile = [&](std::int64_t range, const auto& visit) {
    const std::int64_t end = (range + 1) * tiles.count() / ranges;
    for (std::int64_t i = range * tiles.count() / ranges; i < end; ++i) {
      visit(tiles[static_cast<int>(i)]);
    }
  };

  const auto count = [&](std::int64_t range) {
    Offset* counts = cursors + range * keys;
    std::fill_n(counts, keys, 0);
    for_each_tile(range, [&](const Tile<Offset>& tile) {
      for_each_member(tile, shape.rows(), [&](const MemberPart& part) {
        Offset* const own = counts + part.member * shape.cols();
        const Ordinal* const first = columns + tile.first.index;
        for (int i = part.begin, end = part.end; i < end; ++i) ++own[first[i]];
      });
    });
  };

  const auto move = [&](std::int64_t range, auto prefetches) {
    Offset* next = cursors + range * keys;
    for (std::int64_t key = 0; key < keys; ++key) next[key] += to.offsets[key];
    const auto move_entry = [=](std::int64_t row, std::int64_t shift, std::int64_t k) {
      if constexpr (decltype(prefetches)::value) {
        // A cursor first, then the places it points to. Past a member's end this is only a guess.
        prefetch(next + shift + columns[smaller(k + 4 * prefetch_distance, nnz - 1)]);
        const Offset ahead = next[shift + columns[smaller(k + 2 * prefetch_distance, nnz - 1)]];
        prefetch(to.columns + ahead);
        if (to.order) prefetch(to.order + ahead);
        if (to.values) prefetch(to.values + ahead);
      }
      const Offset place = next[shift + columns[k]]++;
      to.columns[place] = static_cast<Ordinal>(row);
      if (to.order) to.order[place] = static_cast<Offset>(k);
      if (to.values) to.values[place] = source(k);
    };
    for_each_tile(range,
                  [&](const Tile<Offset>& tile) { for_entries_in(tile, shape, move_entry); });
  };
  // The lines being written, two for each column, may fit the cache even if the result does not.
  const auto written = smaller<std::int64_t>(2 * cache_line * shape.cols(),
                                             2 * sizeof(Ordinal) * (nnz / shape.batch()));
  const auto move_range = [&](std::int64_t range) {
    written > std::int64_t{second_level_cache} ? move(range, std::true_type{})
                                               : move(range, std::false_type{});
  };

  if (ranges == 1) {
    return for_each_index(exec, "lacuna::transpose::move", 1, [&](std::int64_t range) {
      count(range);
      Offset total = 0;
      for (std::int64_t key = 0; key < keys; ++key) {
        to.offsets[key] = total;
        total += std::exchange(cursors[key], 0);
      }
      to.offsets[keys] = total;
      move_range(range);
    });
  }
  for_each_index(exec, "lacuna::transpose::count", ranges, count);
  for_each_index(exec, "lacuna::transpose::total", keys + 1, [=](std::int64_t key) {
    to.offsets[key] = 0;
    for (std::int64_t i = key; key < keys && i < ranges * keys; i += keys) {
      to.offsets[key] += std::exchange(cursors[i], to.offsets[key]);
    }
  });
  exclusive_scan(exec, "lacuna::transpose::offsets", to.offsets, keys + 1, workspace);
  for_each_index(exec, "lacuna::transpose::move", ranges, move_range);
}

}  // namespace lacuna::detail
