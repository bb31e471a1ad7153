#pragma once

// The set-up: as many windows as are worth their memory, and the spills of each.

#include <lacuna/blas/detail/column_windows/column_windows.hpp>
#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/rows/host_tile.hpp>

#include <algorithm>
#include <cstdint>

namespace lacuna::detail {

template <class Ordinal, class Offset>
struct WindowFinder {
  static constexpr int most_windows = 256;

  /// A power of two, so that they can be joined in pairs.
  int finest_count() const {
    constexpr int least_tiles = 4;
    int count = most_windows;
    while (count > 1 && count * least_tiles > tiles.count()) count /= 2;
    return count;
  }

  ColumnWindow window(std::int64_t number, int count) const {
    ColumnWindow found{};
    found.first_tile = static_cast<int>(number * tiles.count() / count);
    found.end_tile = static_cast<int>((number + 1) * tiles.count() / count);
    found.first_column = max_value<std::int64_t>;
    for_each_run(found, [&](int /*tile*/, std::int64_t shift, const Ordinal* run, int size) {
      Ordinal least = run[0];
      Ordinal most = run[0];
      for (int i = 0; i < size; ++i) {
        least = min(least, run[i]);
        most = max(most, run[i]);
      }
      found.first_column = min(found.first_column, shift + static_cast<std::int64_t>(least));
      found.end_column = max(found.end_column, shift + static_cast<std::int64_t>(most) + 1);
    });
    return found;
  }

  /// Joins neighbours until the windows overlap little enough. Returns how many are left.
  int coarsen(ColumnWindow* windows, int count) const {
    // Up to so many, more threads can work. Beyond, they only finish more evenly.
    constexpr int plenty = 16;
    for (; count > 1; count /= 2) {
      std::int64_t overlap = -shape.batch() * shape.cols();
      for (int i = 0; i < count; ++i) overlap += windows[i].width();
      if (overlap <= tiles.entries / (count > plenty ? 8 : 1)) break;
      for (int i = 0; i < count; i += 2) {
        ColumnWindow both = windows[i];
        both.end_tile = windows[i + 1].end_tile;
        both.first_column = min(both.first_column, windows[i + 1].first_column);
        both.end_column = max(both.end_column, windows[i + 1].end_column);
        windows[i / 2] = both;
      }
    }
    return count;
  }

  /// `counts` is room for one number for each of the window's columns.
  void find_spills(ColumnWindow& window, std::uint16_t* counts, Spill* spills) const {
    // Each takes its share of the entries, so there is room for them before the next window's.
    std::int64_t next = tiles.boundaries[window.first_tile].entry / terms_per_spill;
    window.first_spill = next;
    std::fill_n(counts, window.width(), 0);
    for_each_run(window, [&](int tile, std::int64_t shift, const Ordinal* run, int size) {
      shift -= window.first_column;
      scatter_loop(
          0, size, [=](std::int64_t i) { return shift + static_cast<std::int64_t>(run[i]); },
          [&](std::int64_t /*i*/, std::int64_t place) {
            if (++counts[place] < terms_per_spill) return;
            counts[place] = 0;
            spills[next++] = {place, 0, tile};
          });
    });
    window.end_spill = next;
    Spill* const first = spills + window.first_spill;
    std::sort(first, spills + next,
              [](const Spill& a, const Spill& b) { return a.place < b.place; });
    for (std::int64_t i = window.first_spill; i < next; ++i) {
      const bool repeats = i > window.first_spill && spills[i].place == spills[i - 1].place;
      spills[i].total = repeats ? spills[i - 1].total : i;
    }
    std::sort(first, spills + next, [](const Spill& a, const Spill& b) { return a.tile < b.tile; });
  }

  /// Calls `visit(tile, shift, run, size)` with the columns that each tile has of each member, and
  /// that member's first stacked column.
  template <class Visit>
  void for_each_run(const ColumnWindow& window, const Visit& visit) const {
    for (int number = window.first_tile; number < window.end_tile; ++number) {
      const Tile<Offset> tile = tiles[number];
      for_each_member(tile, shape.rows(), [&](const MemberPart& part) {
        if (part.begin == part.end) return;
        visit(number, part.member * shape.cols(), columns + tile.first.index + part.begin,
              part.end - part.begin);
      });
    }
  }

  Tiles<Offset> tiles;
  const Ordinal* columns;
  Shape shape;
};

template <class Exec, class Ordinal, class Offset, class MemorySpace>
ColumnWindows find_column_windows(const Exec& exec,
                                  const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
                                  Workspace<MemorySpace>* workspace) {
  using Finder = WindowFinder<Ordinal, Offset>;
  constexpr const char* spans_label = "lacuna::column_windows::spans";
  constexpr const char* spills_label = "lacuna::column_windows::spills";
  const Finder finder{experimental::rows_of(pattern).tiles(), pattern.columns().data(),
                      pattern.shape()};
  RawArray<ColumnWindow, Finder::most_windows> found;
  const int finest = finder.finest_count();
  for_each_index(exec, spans_label, finest,
                 [&](std::int64_t number) { found[number] = finder.window(number, finest); });
  const int count = finder.coarsen(found.data(), finest);

  ColumnWindows all{allocate<ColumnWindow, Kokkos::HostSpace>(exec, spans_label, count), {}, 0};
  for (int i = 0; i < count; ++i) {
    found[i].start = all.sums;
    all.sums += found[i].width();
  }
  if (!pattern.is_canonical() || pattern.shape().rows() > terms_per_spill) {
    all.spills =
        allocate<Spill, Kokkos::HostSpace>(exec, spills_label, pattern.nnz() / terms_per_spill);
    Scratch scratch(exec, workspace);
    auto* counts = scratch.template take<std::uint16_t>(all.sums);
    for_each_index_dynamic(exec, spills_label, count, 1, [&](std::int64_t number) {
      finder.find_spills(found[number], counts + found[number].start, all.spills.data());
    });
  }
  std::copy_n(found.data(), count, all.windows.data());
  return all;
}

}  // namespace lacuna::detail
