#pragma once

// spmv on CPU threads. Unlike reduce_rows it buffers nothing: a product is too little work to
// vectorise across short rows.

#include <lacuna/blas/detail/dense_product.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/multiply_add.hpp>
#include <lacuna/detail/rows/cut_totals.hpp>
#include <lacuna/detail/scratch.hpp>
#include <lacuna/detail/vectors/group_walk.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>

namespace lacuna::detail {

template <bool Plain, class Scalar, class Ordinal, class Offset>
void sum_tile_on_host(const ProductArrays<Scalar, Ordinal> arrays, const Tile<Offset> tile,
                      int number, const CutTotals<Scalar> pieces) {
  // Enough sums in turn to hide the latency of an addition.
  constexpr int chains = 4;
  const Ordinal* columns = arrays.columns + tile.first.index;
  const std::int64_t stride = Plain ? 1 : arrays.x.row.stride;
  const int count = span_count(tile);
  int k = 0;
  for (int row = 0; row < count; ++row) {
    const std::int64_t stacked = tile.first_row + row;
    const auto inputs =
        Plain ? arrays.plain_inputs(stacked) : arrays.inputs(tile.first.set, stacked);
    const Scalar* values = inputs.values + tile.first.index;
    const auto add = [&](int i, Scalar sum) {
      return multiply_add(conjugate_if(arrays.conjugate, values[i]), inputs.x[columns[i] * stride],
                          sum);
    };
    const int end = span_of(tile, row).end;
    Scalar sum{};
    if (end - k >= 2 * chains) {
      Scalar sums[chains] = {};
      for (; k + chains <= end; k += chains) {
        for (int j = 0; j < chains; ++j) sums[j] = add(k + j, sums[j]);
      }
      sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
    for (; k < end; ++k) sum = add(k, sum);
    if (Scalar* piece = pieces.piece(tile, number, row)) {
      *piece = sum;
    } else {
      arrays.scaling.update(Plain ? arrays.y.data[stacked * arrays.y.row.stride]
                                  : *arrays.target(tile.first.set, stacked),
                            sum);
    }
  }
}

template <class Product, class Scalar, class Ordinal, class Store>
void host_spmv(const Product& product, const ProductArrays<Scalar, Ordinal>& arrays,
               const Store& store) {
  constexpr const char* label = "lacuna::spmv::rows";
  const auto rows = experimental::rows_of(product.pattern).repeated(product.copies());
  const auto tiles = rows.tiles();
  const bool plain = arrays.is_plain && arrays.x.row.is_contiguous();
  Scratch scratch(product.exec, product.workspace);
  const CutTotals<Scalar> pieces{scratch.template take<Scalar>(CutTotals<Scalar>::count(rows, 1)),
                                 1};
  for_each_index(product.exec, label, tiles.count(), [&](std::int64_t i) {
    const auto number = static_cast<int>(i);
    plain ? sum_tile_on_host<true>(arrays, tiles[number], number, pieces)
          : sum_tile_on_host<false>(arrays, tiles[number], number, pieces);
  });
  join_cut_totals(product.exec, label, rows, 1, pieces, experimental::Sum<Scalar>{},
                  FinishRow<Store>{store});
}

}  // namespace lacuna::detail
