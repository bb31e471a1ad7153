#pragma once

// The product itself: the sums in each window, and then across the windows.

#include <lacuna/blas/detail/column_windows/column_windows.hpp>
#include <lacuna/blas/detail/dense_product.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/long_sums.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/rows/host_tile.hpp>

#include <algorithm>
#include <cstdint>
#include <utility>

namespace lacuna::detail {

template <class Scalar, class Ordinal, class Offset>
struct WindowSums {
  using Wide = WideSum<Scalar>;
  static constexpr std::int64_t columns_per_block = 2048;
  /// Rows of a steady length up to this take longer to spread over a buffer than to add.
  static constexpr int longest_direct = 3;

  void fill(int set, const ColumnWindow& window) const {
    Scalar* const own = sums + set * sums_per_set + window.start;
    Wide* const aside = spilled + set * spills_per_set;
    std::fill(aside + window.first_spill, aside + window.end_spill, Wide{});
    std::fill_n(own, window.width(), Scalar{});
    std::int64_t spill = window.first_spill;
    for (int number = window.first_tile; number < window.end_tile; ++number) {
      const Tile<Offset> tile = tiles[set * tiles.per_set + number];
      if (tile.size <= longest_direct * tile.rows && !lengths_vary(tile)) {
        add_tile<true>(tile, window, own);
      } else {
        add_tile<false>(tile, window, own);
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
  template <bool ByRows>
  LACUNA_IMPL_FLATTEN void add_tile(const Tile<Offset>& tile, const ColumnWindow& window,
                                    Scalar* own) const {
    const bool far = min(window.width(), arrays.y.row.extent) * sizeof(Scalar) > second_level_cache;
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
      const int asks_until = far ? max(part.end - element_distance, part.begin) : part.begin;
      if constexpr (ByRows) {
        std::int64_t i = part.begin;
        for (int row = part.first_row; row < part.end_row; ++row) {
          const Scalar factor = factor_of(row);
          for (const int end = span_of(tile, row).end; i < end; ++i) {
            add(i, factor, i < asks_until ? asking(i) : sum_of(i));
          }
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
  const Sums sums{experimental::rows_of(product.pattern).repeated(sets).tiles(),
                  {product, product.x, product.y, product.beta},
                  Stacking(shape.cols(), product.y.head.extent),
                  all.windows.data(),
                  count,
                  all.spills.data(),
                  all.sums,
                  extent_of(all.spills),
                  scratch.template take<Scalar>(sets * all.sums),
                  scratch.template take<WideSum<Scalar>>(sets * extent_of(all.spills))};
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

}  // namespace lacuna::detail
