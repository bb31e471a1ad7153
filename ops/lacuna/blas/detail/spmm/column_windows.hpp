#pragma once

// The product of a transpose with a vector on CPU threads, without atomics.
//
// The tiles are dealt into ranges, by the pattern alone. Each range adds its terms to a window of
// its own, which spans its columns. The windows are then added up in order.

#include <lacuna/blas/detail/spmm/common.hpp>
#include <lacuna/blas/detail/spmm/row_sample.hpp>
#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/long_sums.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/rows/host_tile.hpp>

#include <algorithm>
#include <cstdint>
#include <utility>

namespace lacuna::detail {
inline namespace LACUNA_IMPL_HOST_ABI {

// The set-up: as many windows as are worth their memory, and the spills of each.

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
                                  bool with_spills, Workspace<MemorySpace>* workspace) {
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

  ColumnWindows all{
      allocate<ColumnWindow, Kokkos::HostSpace>(exec, spans_label, count), {}, 0, with_spills};
  for (int i = 0; i < count; ++i) {
    found[i].start = all.sums;
    all.sums += found[i].width();
  }
  if (with_spills && (!pattern.is_canonical() || pattern.shape().rows() > terms_per_spill)) {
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

// The product itself: the sums in each window, and then across the windows.

template <class Scalar, class Ordinal, class Offset>
struct WindowSums {
  using Wide = WideSum<Scalar>;
  static constexpr std::int64_t columns_per_block = 2048;
  /// Only rows up to these mean lengths go without a buffer. The second is for sums that miss the
  /// cache.
  static constexpr int longest_direct = 32;
  static constexpr int longest_far_direct = 3;

  void fill(int set, ColumnWindow window) const {
    if (!has_wide_sum<Scalar>) window.end_spill = window.first_spill;
    Scalar* const own = sums + set * sums_per_set + window.start;
    Wide* const aside = spilled + set * spills_per_set;
    std::fill(aside + window.first_spill, aside + window.end_spill, Wide{});
    std::fill_n(own, window.width(), Scalar{});
    std::int64_t spill = window.first_spill;
    for (int number = window.first_tile; number < window.end_tile; ++number) {
      const Tile<Offset> tile = tiles[set * tiles.per_set + number];
      const bool far = !is_local && min(window.width(), arrays.y.row.extent) * sizeof(Scalar) >
                                        second_level_cache;
      if (!is_ragged(tile) &&
          tile.size <= (far ? longest_far_direct : longest_direct) * tile.rows) {
        far ? add_tile<true, true>(tile, window, own) : add_tile<true, false>(tile, window, own);
      } else {
        far ? add_tile<false, true>(tile, window, own) : add_tile<false, false>(tile, window, own);
      }
      for (; spill < window.end_spill && spills[spill].tile == number; ++spill) {
        aside[spills[spill].total] +=
            static_cast<Wide>(std::exchange(own[spills[spill].place], Scalar{}));
      }
    }
    for (spill = window.first_spill; spill < window.end_spill; ++spill) {
      own[spills[spill].place] +=
          static_cast<Scalar>(std::exchange(aside[spills[spill].total], Wide{}));
    }
  }

  /// Unless it goes `ByRows`, each row's element of `x` is first repeated for each of its entries.
  template <bool ByRows, bool Far>
  LACUNA_IMPL_FLATTEN void add_tile(const Tile<Offset>& tile, const ColumnWindow& window,
                                    Scalar* own) const {
    const Ordinal* const columns = arrays.columns + tile.first.index;
    const bool conjugate = arrays.conjugate;
    for_each_member(tile, arrays.x.row.extent, [&](const MemberPart& part) {
      const Place first = arrays.stacking(tile.first.set, tile.first_row + part.first_row);
      const Scalar* const x = arrays.x.at(first);
      const auto factor_of = [&, stride = arrays.x.row.stride](int row) {
        return x[(row - part.first_row) * stride];
      };
      const Scalar* const values =
          arrays.values + first.head * arrays.set_stride + tile.first.index;
      const std::int64_t shift = part.member * arrays.y.row.extent - window.first_column;
      const auto sum_of = [=](std::int64_t i) {
        return own + (shift + static_cast<std::int64_t>(columns[i]));
      };
      const auto add = [=](std::int64_t i, Scalar factor, Scalar* sum) {
        *sum = multiply_add(conjugate_if(conjugate, values[i]), factor, *sum);
      };
      const auto asking = [=](std::int64_t i) {
        prefetch(sum_of(i + element_distance));
        return sum_of(i);
      };
      const int asks_until = Far ? max(part.end - element_distance, part.begin) : part.begin;
      if constexpr (ByRows) {
        std::int64_t i = part.begin;
        for (int row = part.first_row; row < part.end_row; ++row) {
          const Scalar factor = factor_of(row);
          const int end = span_of(tile, row).end;
          for (; Far && i < min(end, asks_until); ++i) add(i, factor, asking(i));
          for (; i < end; ++i) add(i, factor, sum_of(i));
        }
      } else {
        HostBuffer<Scalar> factors;
        const bool is_narrow =
            has_narrow_rows(part.end - part.begin, part.end_row - part.first_row);
        for (int row = part.first_row, begin = part.begin; row < part.end_row; ++row) {
          const int end = span_of(tile, row).end;
          if (is_narrow && end - begin <= narrow_lanes<Scalar>) {
            std::fill_n(&factors[begin], narrow_lanes<Scalar>, factor_of(row));
          } else {
            fill_padded(&factors[begin], end - begin, factor_of(row));
          }
          begin = end;
        }
        const auto add_spread = [=, factor = factors.data()](std::int64_t i, Scalar* sum) {
          add(i, factor[i], sum);
        };
        scatter_loop(part.begin, asks_until, asking, add_spread);
        scatter_loop(asks_until, part.end, sum_of, add_spread);
      }
    });
  }

  /// Stores a block of stacked columns.
  void finish(int set, std::int64_t begin, std::int64_t end) const {
    RawArray<Scalar, columns_per_block> totals;
    std::fill_n(totals.data(), end - begin, Scalar{});
    for (const ColumnWindow* window = windows; window < windows + count; ++window) {
      const std::int64_t first = max(begin, window->first_column);
      const std::int64_t size = min(end, window->end_column) - first;
      if (size <= 0) continue;
      const Scalar* const own =
          sums + set * sums_per_set + window->start + (first - window->first_column);
      // The array's own index is narrower than `i`, which would keep the loop from vectorising.
      Scalar* const to = totals.data() + (first - begin);
      for (std::int64_t i = 0; i < size; ++i) to[i] += own[i];
    }
    const Scaling<Scalar> scaling = arrays.scaling;
    for (std::int64_t first = begin, size = 0; first < end; first += size) {
      const Place place = by_column(set, first);
      size = min(end - first, arrays.y.row.extent - place.row);
      Scalar* const y = arrays.y.at(place);
      const Scalar* const from = totals.data() + (first - begin);
      for (std::int64_t i = 0; i < size; ++i) scaling.update(y[i * arrays.y.row.stride], from[i]);
    }
  }

  Tiles<Offset> tiles;
  ProductArrays<Scalar, Ordinal> arrays;
  Stacking by_column;
  const ColumnWindow* windows;
  std::int64_t count;
  const Spill* spills;
  std::int64_t sums_per_set;
  std::int64_t spills_per_set;
  Scalar* sums;
  Wide* spilled;
  bool is_local;
};

/// The product with the transpose of `product.pattern`, whose windows these are.
template <class Product>
void spmv_by_column_windows(const Product& product, const ColumnWindows& all) {
  using Scalar = typename Product::Scalar;
  using Sums = WindowSums<Scalar, typename Product::Matrix::ordinal_type, typename Product::Offset>;
  const auto& exec = product.exec;
  const Shape& shape = product.pattern.shape();
  const int sets = product.copies();
  const std::int64_t count = extent_of(all.windows);
  Scratch scratch(exec, product.workspace);
  const Sums sums{product.rows().tiles(),
                  {product, product.x, product.y, product.beta},
                  Stacking(shape.cols(), product.y.head.extent),
                  all.windows.data(),
                  count,
                  all.spills.data(),
                  all.sums,
                  extent_of(all.spills),
                  scratch.template take<Scalar>(sets * all.sums),
                  scratch.template take<WideSum<Scalar>>(sets * extent_of(all.spills)),
                  gathers_locally(product.pattern, sizeof(Scalar))};
  for_each_index_dynamic(exec, "lacuna::spmv::windows", sets * count, 1, [sums](std::int64_t task) {
    sums.fill(static_cast<int>(task / sums.count), sums.windows[task % sums.count]);
  });

  const std::int64_t columns = shape.batch() * shape.cols();
  const std::int64_t blocks = divide_up(columns, Sums::columns_per_block);
  const auto finish = [=](std::int64_t task) {
    const std::int64_t begin = task % blocks * Sums::columns_per_block;
    sums.finish(static_cast<int>(task / blocks), begin,
                min(begin + Sums::columns_per_block, columns));
  };
  for_each_index(exec, "lacuna::spmv::columns", sets * blocks, finish,
                 short_loop / Sums::columns_per_block);
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
