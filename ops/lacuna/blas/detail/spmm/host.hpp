#pragma once

// spmv on CPU threads. Rows whose lengths can be predicted have a plain loop. The products of other
// tiles go to a buffer, whose rows are then added in whole vectors.

#include <lacuna/blas/detail/spmm/common.hpp>
#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/host/simd.hpp>
#include <lacuna/detail/rows/cut_totals.hpp>
#include <lacuna/detail/rows/group_walk.hpp>
#include <lacuna/detail/rows/host_tile.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <algorithm>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail {
inline namespace LACUNA_IMPL_HOST_ABI {

template <class Scalar, class Ordinal, class Offset>
struct HostSpmv {
  static constexpr int longest_unrolled = 5;

  void operator()(int number) const {
    const Tile<Offset> tile = tiles[number];
    HostBuffer<Scalar> sums;
    arrays.x.row.is_contiguous() ? sum<true>(tile, sums.data()) : sum<false>(tile, sums.data());
    if (tile.head > 0 && tile.rows > 0) *pieces.head(number) = sums[0];
    if (tile.tail < tile.size) *pieces.tail(number) = sums[tile.rows];
    for_each_member(tile, arrays.y.row.extent, [&](const MemberPart& part) {
      const int begin = max(part.first_row, int{tile.head > 0});
      const int end = min(part.end_row, tile.rows);
      Scalar* const y = arrays.target(tile.first.set, tile.first_row + part.first_row);
      const auto store = [&](std::int64_t stride) {
        for (int row = begin; row < end; ++row) {
          arrays.scaling.update(y[(row - part.first_row) * stride], sums[row]);
        }
      };
      arrays.y.row.is_contiguous() ? store(1) : store(arrays.y.row.stride);
    });
  }

  /// The factors of a tile's entries in one member.
  template <bool Contiguous>
  struct Terms {
    Scalar value(int i) const { return conjugate_if(conjugate, values[i]); }
    const Scalar& element(int i) const {
      return x[static_cast<std::int64_t>(columns[i]) * (Contiguous ? 1 : stride)];
    }
    Scalar added_to(Scalar sum, int i) const { return multiply_add(value(i), element(i), sum); }

    const Scalar* values;
    const Ordinal* columns;
    const Scalar* x;
    std::int64_t stride;
    bool conjugate;
  };

  /// Calls `visit(terms, part)` for each member.
  template <bool Contiguous, class Visit>
  void for_each_terms(const Tile<Offset>& tile, const Visit& visit) const {
    for_each_member(tile, arrays.y.row.extent, [&](const MemberPart& part) {
      const auto inputs = arrays.inputs(tile.first.set, tile.first_row + part.first_row);
      visit(Terms<Contiguous>{inputs.values + tile.first.index, arrays.columns + tile.first.index,
                              inputs.x, arrays.x.row.stride, arrays.conjugate},
            part);
    });
  }

  template <bool Contiguous>
  void sum(const Tile<Offset>& tile, Scalar* sums) const {
    const int length = short_length(tile);
    if constexpr (std::is_arithmetic_v<Scalar>) {
      const bool far = arrays.x.row.extent * sizeof(Scalar) > second_level_cache;
      if (length == 0 && (far ? lengths_vary(tile) : is_ragged(tile))) {
        HostBuffer<Scalar> products;
        multiply<Contiguous>(tile, far, products.data());
        return sum_tile_rows(tile, products.data(), sums);
      }
    }
    for_each_terms<Contiguous>(tile, [&](const auto terms, const MemberPart& part) {
      int row = part.first_row;
      int k = part.begin;
      const auto sum_up_to = [&](int end_row) {
        for (; row < end_row; ++row) {
          const int stop = span_of(tile, row).end;
          sums[row] = sum_row(terms, k, stop);
          k = stop;
        }
      };
      if (length > 0) {
        sum_up_to(1);
        const int count = min(part.end_row, tile.rows) - row;
        sum_equal_rows(terms, k, length, count, sums + row);
        row += count;
        k += count * length;
      } else if (std::is_arithmetic_v<Scalar> && tile.size <= longest_unrolled * tile.rows) {
        for (const int end_row = min(part.end_row, tile.rows); row < end_row; ++row) {
          const int stop = tile.row_begin(row + 1);
          sums[row] = sum_short_row(terms, k, stop);
          k = stop;
        }
      }
      sum_up_to(part.end_row);
    });
  }

  /// The length of the rows that end in a tile, the first aside, if all have the same short one;
  /// else 0.
  static int short_length(const Tile<Offset>& tile) {
    if (tile.rows < 2) return 0;
    const Offset* offsets = tile.offsets;
    const Offset length = offsets[2] - offsets[1];
    if (length > longest_unrolled) return 0;
    if (offsets[tile.rows] - offsets[1] != length * (tile.rows - 1)) return 0;
    Offset differ = 0;
    for (int row = 2; row < tile.rows; ++row) differ |= (offsets[row + 1] - offsets[row]) ^ length;
    return differ == 0 ? static_cast<int>(length) : 0;
  }

  /// A loop over so few entries costs more than they do.
  template <int Length = longest_unrolled, class RowTerms>
  static void sum_equal_rows(const RowTerms& terms, int k, int length, int count, Scalar* sums) {
    if constexpr (Length > 1) {
      if (length < Length) return sum_equal_rows<Length - 1>(terms, k, length, count, sums);
    }
    for (int row = 0; row < count; ++row, k += Length) sums[row] = sum_row(terms, k, k + Length);
  }

  /// The same for a row that is likely to be short, among others of mostly the same length.
  template <int Length = longest_unrolled, class RowTerms>
  static Scalar sum_short_row(const RowTerms& terms, int k, int end) {
    if constexpr (Length > 0) {
      return end - k == Length ? sum_row(terms, k, k + Length)
                               : sum_short_row<Length - 1>(terms, k, end);
    } else {
      return sum_row(terms, k, end);
    }
  }

  template <class RowTerms>
  static Scalar sum_row(const RowTerms& terms, int k, int end) {
    // Enough sums in turn to hide the latency of an addition.
    constexpr int chains = 4;
    Scalar sum{};
    if (end - k >= 2 * chains) {
      Scalar sums[chains] = {};
      for (; k + chains <= end; k += chains) {
        for (int j = 0; j < chains; ++j) sums[j] = terms.added_to(sums[j], k + j);
      }
      sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
    for (; k < end; ++k) sum = terms.added_to(sum, k);
    return sum;
  }

  /// If `x` is `far`, asks for its elements, and for the matrix, whose own stream the hardware
  /// loses among so many misses.
  template <bool Contiguous>
  void multiply(const Tile<Offset>& tile, bool far, Scalar* products) const {
    constexpr int step = 16;
    constexpr int entries_ahead = 1024;
    const bool asks = far && tile.first.index + tile.size + entries_ahead <= tiles.entries;
    for_each_terms<Contiguous>(tile, [&](const auto terms, const MemberPart& part) {
      int i = part.begin;
      for (; asks && i + step <= part.end; i += step) {
        prefetch_gathered(terms.columns + i + entries_ahead, step);
        prefetch_gathered(terms.values + i + entries_ahead, step);
        for (int k = i; k < i + step; ++k) {
          prefetch_gathered(&terms.element(k + element_distance));
          products[k] = terms.value(k) * terms.element(k);
        }
      }
      // A compiler would use gather instructions, which are slower than single loads on many CPUs.
      for (; i + vector_lanes<Scalar> <= part.end; i += vector_lanes<Scalar>) {
        const auto elements = make_vector<Scalar>([&](int k) { return terms.element(i + k); });
        store_vector(products + i, load_vector(terms.values + i) * elements);
      }
      for (; i < part.end; ++i) products[i] = terms.value(i) * terms.element(i);
    });
    std::fill_n(products + tile.size, host_padding, Scalar{});
  }

  Tiles<Offset> tiles;
  ProductArrays<Scalar, Ordinal> arrays;
  CutTotals<Scalar> pieces;
};

template <class Product, class Scalar, class Ordinal>
void host_spmv(const Product& product, const ProductArrays<Scalar, Ordinal>& arrays) {
  using Store = StoreRowSum<ProductArrays<Scalar, Ordinal>>;
  constexpr const char* label = "lacuna::spmv::rows";
  const auto rows = product.rows();
  Scratch scratch(product.exec, product.workspace);
  const CutTotals<Scalar> pieces{scratch.template take<Scalar>(CutTotals<Scalar>::count(rows, 1)),
                                 1};
  const HostSpmv<Scalar, Ordinal, typename Product::Offset> kernel{rows.tiles(), arrays, pieces};
  for_each_host_tile(product.exec, label, kernel.tiles.count(), kernel);
  join_cut_totals(product.exec, label, rows, 1, pieces, experimental::Sum<Scalar>{},
                  FinishRow<Store>{{arrays}});
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
