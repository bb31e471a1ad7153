#pragma once

// spmm of a few real columns on CPU threads. Their sums stay in registers, and they are read where
// they lie, in any layout.

#include <lacuna/blas/detail/spmm/common.hpp>
#include <lacuna/blas/detail/spmm/row_sample.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/rows/cut_totals.hpp>
#include <lacuna/detail/rows/host_tile.hpp>

#include <cstdint>

namespace lacuna::detail {
inline namespace LACUNA_IMPL_HOST_ABI {

template <class Scalar, class Ordinal, class Offset>
struct HostNarrowSpmm {
  /// The columns of one pass over a tile. Those that lie apart each take a register for an address.
  template <bool Contiguous>
  static constexpr int widest_pass = Contiguous ? 8 : 4;

  void operator()(int number) const {
    const Tile<Offset> tile = tiles[number];
    for_each_member(tile, arrays.y.row.extent, [&](const MemberPart& part) {
      if (arrays.x.feature.is_contiguous()) return pass<true>(tile, number, part, 0);
      for (int first = 0; first < pieces.pitch; first += widest_pass<false>) {
        pass<false>(tile, number, part, first);
      }
    });
  }

  template <bool Contiguous, int Width = widest_pass<Contiguous>>
  void pass(const Tile<Offset>& tile, int number, const MemberPart& part, int first) const {
    if constexpr (Width > 1 + int{Contiguous}) {
      if (pieces.pitch - first < Width)
        return pass<Contiguous, Width - 1>(tile, number, part, first);
    }
    const std::int64_t step = Contiguous ? 1 : arrays.x.feature.stride;
    const auto inputs = arrays.inputs(tile.first.set, tile.first_row + part.first_row);
    const Scalar* const values = inputs.values + tile.first.index;
    const Ordinal* const columns = arrays.columns + tile.first.index;
    const Scalar* const x = inputs.x + first * step;
    Scalar* const y = arrays.target(tile.first.set, tile.first_row + part.first_row) +
                      first * arrays.y.feature.stride;
    std::int64_t k = part.begin;
    const auto add_term = [&](std::int64_t entry, Scalar* sums) {
      const Scalar value = values[entry];
      const Scalar* const vector =
          x + static_cast<std::int64_t>(columns[entry]) * arrays.x.row.stride;
      const auto add = [&](int j) { sums[j] = multiply_add(value, vector[j * step], sums[j]); };
      if constexpr (Contiguous && Width % 4 == 0) {
        LACUNA_IMPL_SIMD
        for (int j = 0; j < Width; ++j) add(j);
      } else {
        for (int j = 0; j < Width; ++j) add(j);
      }
    };
    const auto sum_up_to = [&](std::int64_t end, const auto& store) {
      // In a longer row, two sets of sums in turn hide the latency of an addition.
      constexpr int short_row = 16;
      Scalar sums[Width] = {};
      if (end - k > short_row) {
        Scalar others[Width] = {};
        for (; k + 1 < end; k += 2) {
          add_term(k, sums);
          add_term(k + 1, others);
        }
        for (int j = 0; j < Width; ++j) sums[j] += others[j];
      }
      for (; k < end; ++k) add_term(k, sums);
      for (int j = 0; j < Width; ++j) store(j, sums[j]);
    };
    const auto sum_piece = [&](int row) {
      Scalar* const piece = pieces.piece(tile, number, row) + first;
      sum_up_to(span_of(tile, row).end, [=](int j, Scalar sum) { piece[j] = sum; });
    };

    int row = part.first_row;
    if (row == 0 && tile.head > 0 && tile.rows > 0) sum_piece(row++);
    const Scaling<Scalar> scaling = arrays.scaling;
    const auto sum_whole_rows = [&](const auto& update) {
      for (const int end_row = min(part.end_row, tile.rows); row < end_row; ++row) {
        Scalar* const to = y + (row - part.first_row) * arrays.y.row.stride;
        sum_up_to(tile.row_begin(row + 1),
                  [&](int j, Scalar sum) { update(to[j * arrays.y.feature.stride], sum); });
      }
    };
    if (scaling.reads_old()) {
      sum_whole_rows([=](Scalar& to, Scalar sum) { to = scaling(sum, to); });
    } else {
      sum_whole_rows([=](Scalar& to, Scalar sum) { to = scaling(sum, Scalar{}); });
    }
    if (row < part.end_row) sum_piece(row);
  }

  Tiles<Offset> tiles;
  ProductArrays<Scalar, Ordinal> arrays;
  /// Its pitch is the number of columns.
  CutTotals<Scalar> pieces;
};

template <class Arrays>
struct StoreFeatureSum {
  template <class Scalar>
  KOKKOS_FUNCTION void operator()(int set, std::int64_t row, std::int64_t feature,
                                  Scalar sum) const {
    arrays.scaling.update(arrays.target(set, row)[feature * arrays.y.feature.stride], sum);
  }
  Arrays arrays;
};

/// Returns false, and does nothing, where whole vectors are the faster way.
template <class Product>
bool host_narrow_spmm(const Product& product) {
  using Scalar = typename Product::Scalar;
  using Kernel =
      HostNarrowSpmm<Scalar, typename Product::Matrix::ordinal_type, typename Product::Offset>;
  constexpr const char* label = "lacuna::spmm::narrow";
  const std::int64_t width = product.y.feature.extent;
  // Columns that lie apart would otherwise be copied first, which only long rows repay.
  constexpr int short_row = 12;
  const bool copy_is_dear =
      !product.x.feature.is_contiguous() &&
      product.pattern.nnz() <= short_row * product.pattern.shape().stacked_rows();
  if (width > (copy_is_dear ? 2 : 1) * Kernel::template widest_pass<true> ||
      !gathers_locally(product.pattern, width * sizeof(Scalar))) {
    return false;
  }
  const auto rows = product.rows();
  Scratch scratch(product.exec, product.workspace);
  const Kernel kernel{
      rows.tiles(),
      {product, product.x, product.y, product.beta},
      {scratch.template take<Scalar>(CutTotals<Scalar>::count(rows, width)), width}};
  for_each_host_tile(product.exec, label, kernel.tiles.count(), kernel);
  join_cut_totals(product.exec, label, rows, width, kernel.pieces, experimental::Sum<Scalar>{},
                  StoreFeatureSum<decltype(kernel.arrays)>{kernel.arrays});
  return true;
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
