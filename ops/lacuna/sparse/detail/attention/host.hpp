#pragma once

// A pass on CPU threads. A block of rows is taken in three steps: all its dot products, its
// weights, and then the weighted sums.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/host/dots.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/host/simd.hpp>
#include <lacuna/detail/rows/cut_totals.hpp>
#include <lacuna/detail/rows/host_tile.hpp>
#include <lacuna/sparse/detail/attention/common.hpp>
#include <lacuna/sparse/detail/attention/host_sums.hpp>
#include <lacuna/sparse/detail/attention/host_weights.hpp>
#include <lacuna/sparse/detail/attention/passes.hpp>

#include <algorithm>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail::attention_impl {
inline namespace LACUNA_IMPL_HOST_ABI {

template <class Offset, class Pass>
struct HostKernel {
  using Scalar = typename Pass::Scalar;
  using Real = typename Pass::Real;
  using Ordinal = std::remove_const_t<std::remove_pointer_t<decltype(Pass::columns)>>;
  using Vectors = EntryVectors<Scalar, Ordinal>;
  using Sums = WeightedSums<Scalar, Ordinal>;
  static constexpr int features = Pass::features;
  /// The entries after which a block takes no further row. The memory system takes a while to get
  /// going in each step, and loses more by that than the caches gain from shorter blocks, unless a
  /// pass uses the gathered vectors of both sides a second time.
  static constexpr int usual_entries = Pass::dots == sides ? 512 : 2048;

  /// Takes a tile of `heads` consecutive sets block by block, so that the heads share what they
  /// fetch.
  void run(int first_number, int heads) const {
    const Tile<Offset> tile = tiles[first_number];
    if constexpr (Pass::is_selective) {
      if (!is_wanted(first_number, heads)) return;
    }
    HostBuffer<std::uint16_t> rows;
    number_rows(tile, rows);
    int bounds[most_block_rows + 1] = {};
    for (int first_row = 0, count = 0; first_row < span_count(tile); first_row += count) {
      const std::int64_t swept_row = tile.first_row + first_row;
      const int begin = tile.row_begin(first_row);
      const std::int64_t left_in_member =
          pass.own[key_side].row.extent - pass.place_of(0, swept_row).row;
      const auto most =
          min<std::int64_t>(min(span_count(tile) - first_row, most_block_rows), left_in_member);
      // A block's rows are neighbours in the pattern.
      const auto follows = [&] {
        return !pass.origins ||
               pass.origins[swept_row + count].row == pass.origins[swept_row].row + count;
      };
      for (count = 0; count < most && bounds[count] < usual_entries && follows(); ++count) {
        bounds[count + 1] = span_of(tile, first_row + count).end - begin;
      }
      const std::int64_t index = tile.first.index + begin;
      const Vectors entries{
          bounds[count],
          static_cast<int>(min<std::int64_t>(tiles.entries - index, max_value<int>)),
          first_row,
          &rows[begin],
          pass.columns + index,
          nullptr,
          nullptr,
          0,
          0};
      for (int head = 0; head < heads; ++head) {
        const int set = tile.first.set + head;
        const int number = first_number + head * tiles.per_set;
        run_block({count, bounds, set, index + pass.shift_of(swept_row), index,
                   pass.place_of(set, swept_row)},
                  entries, pieces.piece(tile, number, first_row),
                  count > 1 ? pieces.piece(tile, number, first_row + count - 1) : nullptr);
      }
    }
  }

  /// Does all that is needed for tiles that are not.
  bool is_wanted(int first_number, int heads) const {
    for (int head = 0; head < heads; ++head) {
      const int number = first_number + head * tiles.per_set;
      if (wants_rows(pass, tiles[number], 0, 1)) return true;
      clear_pieces(pieces, tiles[number], number);
    }
    return false;
  }

  /// The first and the last row go to their pieces, unless those are null.
  void run_block(const RowBlock& block, const Vectors& entries, PartialSums<Pass>* first_piece,
                 PartialSums<Pass>* last_piece) const {
    BlockNumbers<Pass> numbers;
    for (int side = 0; side < Pass::dots; ++side) {
      find_dots(vectors_on(side, block, entries), width_of(side), false,
                numbers.weights[side].data());
    }
    if constexpr (Pass::dots > 0) {
      vary_dots(pass, block, entries, numbers);
      find_scores(pass, block, numbers);
    }
    weigh_block(pass, block, numbers);
    if constexpr (Pass::dots > 0) vary_weights(pass, block, numbers);
    if constexpr (Pass::outputs > 0 && Pass::first_output == key_side) {
      if (pass.dscores) {
        std::copy_n(numbers.weights[key_side].data(), block.size(),
                    pass.dscores + block.set * pass.entries + block.first_entry);
      }
    }

    const int first_row = first_piece ? 1 : 0;
    const int end_row = block.rows - (last_piece ? 1 : 0);
    for (int row = first_row; row < end_row; ++row)
      pass.close(block.place(row), numbers.carries[row]);
    if (first_piece) std::fill_n(first_piece, packs, PartialSums<Pass>{numbers.carries[0], {}});
    if (last_piece) std::fill_n(last_piece, packs, PartialSums<Pass>{numbers.carries[end_row], {}});
    const bool fits_cache =
        block.size() * (width_of(key_side) + width_of(value_side)) * sizeof(Scalar) <=
        second_level_cache / 2;
    for (int output = 0; output < Pass::outputs; ++output) {
      const int side = Pass::first_output + output;
      const Sums sums{vectors_on(side, block, entries), side < Pass::dots && fits_cache,
                      block.bounds, numbers.weights[side].data()};
      if (first_piece) keep(sums, 0, output, first_piece);
      if (first_row < end_row) {
        Real factors[most_block_rows];
        for (int row = first_row; row < end_row; ++row) {
          factors[row - first_row] = pass.final_factor(numbers.carries[row], side);
        }
        sums.write(SumTarget<Scalar>{first_row, end_row, 0, width_of(side), factors,
                                     pass.target[side].at(block.place(first_row)),
                                     pass.target[side].row.stride});
      }
      if (last_piece) keep(sums, end_row, output, last_piece);
    }
  }

  void keep(const Sums& sums, int row, int output, PartialSums<Pass>* piece) const {
    constexpr int step = widest_sum<Real>;
    const Real one = 1;
    const std::int64_t width = width_of(Pass::first_output + output);
    for (std::int64_t first = 0; first < width; first += step) {
      const std::int64_t end = min(first + step, width);
      Real found[step];
      sums.write(SumTarget<Real>{row, row + 1, first, end, &one, found, 0});
      for (std::int64_t f = first; f < end; f += features) {
        std::copy_n(found + (f - first), features, piece[f / features].sums[output]);
      }
    }
  }

  std::int64_t width_of(int side) const { return std::int64_t{pass.packs[side]} * features; }

  Vectors vectors_on(int side, const RowBlock& block, Vectors entries) const {
    const auto sources = pass.sources(block.first_place, Pass::owns_keys);
    entries.first_left = sources.own[side];
    entries.first_right = sources.first_gathered[side];
    entries.left_stride = pass.own[side].row.stride;
    entries.right_stride = pass.gathered[side].row.stride;
    return entries;
  }

  Tiles<Offset> tiles;
  Pass pass;
  CutTotals<PartialSums<Pass>> pieces;
  int packs;
};

template <class Exec, class Offset, class Pass>
void sweep_on_host(const Exec& exec, const char* label, const Tiles<Offset>& tiles,
                   const Pass& pass, const CutTotals<PartialSums<Pass>>& pieces) {
  // A tile is many times the work of a row primitive's.
  constexpr int tiles_per_turn = 1;
  constexpr int least_tasks_each = 2;
  const auto& keys = pass.gathered[key_side];
  const auto all = static_cast<int>(pass.stacking.heads());
  const bool together = keys.head.stride < keys.row.stride &&
                        tiles.count() / all >= least_tasks_each * exec.concurrency();
  const int heads = together ? all : 1;
  const HostKernel<Offset, Pass> kernel{tiles, pass, pieces, output_packs(pass)};
  const auto run = [&](std::int64_t task) {
    const auto own = static_cast<int>(task % tiles.per_set);
    kernel.run((static_cast<int>(task) - own) * heads + own, heads);
  };
  for_each_index_dynamic(exec, label, tiles.count() / heads, tiles_per_turn, run);
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail::attention_impl
