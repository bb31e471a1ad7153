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
#include <lacuna/sparse/detail/attention/passes.hpp>

#include <algorithm>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail::attention_impl {
inline namespace LACUNA_IMPL_HOST_ABI {

// What a CPU thread takes at a time: some rows of one member and head, and a number or two for
// each of their entries.

inline constexpr int most_block_rows = 1024;

/// Its rows and positions are counted from its own start.
struct RowBlock {
  Span span(int row) const { return {row, bounds[row], bounds[row + 1]}; }
  int size() const { return bounds[rows]; }
  Place place(int row) const {
    return {first_place.member, first_place.row + row, first_place.head};
  }

  int rows;
  /// Where each row begins, and the last ends.
  const int* bounds;
  int set;
  /// In the pattern, and among the swept columns.
  std::int64_t first_entry;
  std::int64_t first_column;
  Place first_place;
};

template <class Pass>
struct BlockNumbers {
  using Real = typename Pass::Real;

  /// Each side's dot products, and then its weights.
  HostBuffer<Real> weights[sides];
  /// Those of each entry's query.
  HostBuffer<Real> pivots;
  HostBuffer<Real> factors;
  HostBuffer<Real> deltas;
  RawArray<typename Pass::Carry, most_block_rows> carries;
};

// Each pass's way from a block's dot products to its weights. The exponentials run over all the
// entries at once, so they vectorise however short the rows are.

/// Turns the dot products into scores. Entry `i` has its head's `bias[position(i)]`.
template <class Pass, class Real, class Position>
void find_scores(const Pass& pass, const RowBlock& block, Real* dots, const Position& position) {
  const Real scale = pass.scale;
  const int size = block.size();
  if (pass.bias) {
    const auto* const bias = pass.sources(block.first_place, Pass::owns_keys).bias;
    for (int i = 0; i < size; ++i) {
      const auto own = static_cast<Real>(bias[position(i)]);
      dots[i] = select(own == -infinity<Real>, own, multiply_add(scale, dots[i], own));
    }
  } else {
    for (int i = 0; i < size; ++i) dots[i] = multiply_add(scale, dots[i], Real{0});
  }
}

template <class Real>
Real unless_masked(Real score, Real weight) {
  return select(score == -infinity<Real>, masked_weight<Real>, weight);
}

/// Each row is reduced in steps of `Lanes`.
template <int Lanes, class Real, class Numbers>
void weigh_rows(const RowBlock& block, Real* scores, Real* weights, Numbers& numbers) {
  const int size = block.size();
  std::fill_n(scores + size, Lanes, Real{0});
  for (int row = 0; row < block.rows; ++row) {
    const Span span = block.span(row);
    const Real pivot = reduce_padded<Lanes>(typename SoftmaxOp<Real>::PivotReducer{},
                                            scores + span.begin, span.size(), Unchanged{});
    numbers.carries[row].pivot = pivot;
    for (int i = span.begin; i == span.begin || i < span.end; i += Lanes)
      std::fill_n(&numbers.pivots[i], Lanes, pivot);
  }
  for (int i = 0; i < size; ++i) {
    weights[i] = unless_masked(scores[i], exp_of_difference(scores[i] - numbers.pivots[i]));
  }
  std::fill_n(weights + size, Lanes, Real{0});
  for (int row = 0; row < block.rows; ++row) {
    const Span span = block.span(row);
    numbers.carries[row].sum = reduce_padded<Lanes>(experimental::Sum<Real>{}, weights + span.begin,
                                                    span.size(), Unchanged{});
  }
}

template <class Scalar, class Ordinal, class Numbers>
void weigh_block(const SoftmaxSweep<Scalar, Ordinal>& pass, const RowBlock& block,
                 Numbers& numbers) {
  using Real = Accumulator<Scalar>;
  Real* const scores = numbers.weights[key_side].data();
  Real* const weights = numbers.weights[value_side].data();
  find_scores(pass, block, scores, [&](int i) { return block.first_entry + i; });
  if (block.size() <= 3 * block.rows) {
    weigh_rows<4>(block, scores, weights, numbers);
  } else if (has_narrow_rows(block.size(), block.rows)) {
    weigh_rows<narrow_lanes<Real>>(block, scores, weights, numbers);
  } else {
    weigh_rows<host_lanes<Real>>(block, scores, weights, numbers);
  }
}

template <class Pass>
void record_block(const Pass& pass, const RowBlock& block, BlockNumbers<Pass>& numbers) {
  if (!pass.dscores) return;
  std::copy_n(numbers.weights[key_side].data(), block.size(),
              pass.dscores + block.set * pass.entries + block.first_entry);
}

template <class Pass>
void differentiate_block(const Pass& pass, const RowBlock& block, BlockNumbers<Pass>& numbers) {
  for (int i = 0, size = block.size(); i < size; ++i) {
    const auto score = numbers.weights[key_side][i];
    const auto found =
        Pass::gradient_of(score, numbers.weights[value_side][i],
                          {numbers.pivots[i], numbers.factors[i], numbers.deltas[i], 0});
    numbers.weights[key_side][i] = unless_masked(score, found.dscore);
    numbers.weights[value_side][i] = unless_masked(score, found.p);
  }
  record_block(pass, block, numbers);
}

template <class Scalar, class Ordinal, class Numbers>
void weigh_block(const QueryGradientPass<Scalar, Ordinal>& pass, const RowBlock& block,
                 Numbers& numbers) {
  for (int row = 0; row < block.rows; ++row) {
    const RowStatistics<Accumulator<Scalar>> statistics = *pass.statistics.at(block.place(row));
    const Span span = block.span(row);
    fill_padded(&numbers.pivots[span.begin], span.size(), statistics.pivot);
    fill_padded(&numbers.factors[span.begin], span.size(), statistics.factor);
    fill_padded(&numbers.deltas[span.begin], span.size(), statistics.delta);
  }
  find_scores(pass, block, numbers.weights[key_side].data(),
              [&](int i) { return block.first_entry + i; });
  differentiate_block(pass, block, numbers);
}

template <class Scalar, class Ordinal, class Offset, class Numbers>
void weigh_block(const KeyGradientPass<Scalar, Ordinal, Offset>& pass, const RowBlock& block,
                 Numbers& numbers) {
  const auto* const statistics =
      pass.statistics.at({block.first_place.member, 0, block.first_place.head});
  const Ordinal* const queries = pass.columns + block.first_column;
  for (int i = 0, size = block.size(); i < size; ++i) {
    numbers.pivots[i] = statistics[queries[i]].pivot;
    numbers.factors[i] = statistics[queries[i]].factor;
    numbers.deltas[i] = statistics[queries[i]].delta;
  }
  find_scores(pass, block, numbers.weights[key_side].data(),
              [&](int i) { return pass.order[block.first_entry + i]; });
  differentiate_block(pass, block, numbers);
}

template <class Scalar, class Ordinal, class Offset, class Numbers>
void weigh_block(const KeptScoresPass<Scalar, Ordinal, Offset>& pass, const RowBlock& block,
                 Numbers& numbers) {
  const auto* const of_set = pass.kept + block.set * pass.entries;
  const Offset* const places = pass.places + block.first_entry;
  for (int i = 0, size = block.size(); i < size; ++i) {
    numbers.weights[key_side][i] = of_set[places[i]];
  }
  record_block(pass, block, numbers);
}

template <class Offset, class Pass>
struct HostKernel {
  using Scalar = typename Pass::Scalar;
  using Real = typename Pass::Real;
  using Ordinal = std::remove_const_t<std::remove_pointer_t<decltype(Pass::columns)>>;
  using Vectors = EntryVectors<Scalar, Ordinal>;
  using Sums = WeightedSums<Scalar, Ordinal>;
  static constexpr int features = Pass::features;
  /// The entries after which a block takes no further row. The memory system takes a while to get
  /// going in each step, and loses more by that than the caches gain from shorter blocks.
  static constexpr int usual_entries = 2048;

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
    weigh_block(pass, block, numbers);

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
