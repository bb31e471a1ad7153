#pragma once

// The partial sums of a bias gradient on CPU threads.

#include <lacuna/detail/host/loops.hpp>
#include <lacuna/experimental/reducers.hpp>
#include <lacuna/nn/detail/bias_pieces.hpp>
#include <lacuna/nn/detail/team_sums.hpp>

#include <cstdint>

namespace lacuna::detail::nn {

/// A task is one part of a column.
template <class T>
struct SumPieces {
  using Sum = Accumulator<T>;
  /// Distant pieces that are read side by side. The hardware fetches only a little ahead of each,
  /// and one would leave memory idle, even with prefetch instructions.
  static constexpr int streams = 4;

  void operator()(std::int64_t task) const {
    const std::int64_t part = task / plan.outputs;
    const std::int64_t column = task % plan.outputs;
    const std::int64_t begin = part * plan.per_part;
    const std::int64_t end = min(begin + plan.per_part, plan.items);
    const std::int64_t apart = items_in_stream(end - begin);
    Sum sums[host_pieces.length] = {};
    for (std::int64_t i = begin; i < begin + apart; ++i) add_side_by_side(column, i, apart, sums);
    for (std::int64_t i = begin + streams * apart; i < end; ++i) add(piece_of(column, i), 0, sums);
    store(column, sums, partial_sums + part * part_size);
  }

  /// Whole runs if there are several, so that their short last pieces come together.
  std::int64_t items_in_stream(std::int64_t items) const {
    if (pieces.strides[0] != 1) return 0;
    const std::int64_t per_run = divide_up(pieces.run_length, pieces.period);
    const std::int64_t most = items / streams;
    return most < per_run ? most : most - most % per_run;
  }

  struct Piece {
    const T* data;
    std::int64_t size;
  };

  Piece piece_of(std::int64_t column, std::int64_t number) const {
    const Offsets<2> item = pieces.items(number);
    return {dy + (column * pieces.column_step[0] + item[0]), pieces.size_of(column, item)};
  }

  void add_side_by_side(std::int64_t column, std::int64_t first, std::int64_t apart,
                        Sum* sums) const {
    Piece each[streams];
    std::int64_t shared = pieces.length;
    for (int s = 0; s < streams; ++s) {
      each[s] = piece_of(column, first + s * apart);
      shared = min(shared, max<std::int64_t>(each[s].size, 0));
    }
    for (std::int64_t k = 0; k < shared; ++k) {
      Sum sum = sums[k];
      for (const Piece& piece : each) sum += static_cast<Sum>(piece.data[k]);
      sums[k] = sum;
    }
    for (const Piece& piece : each) add(piece, shared, sums);
  }

  void add(const Piece& piece, std::int64_t first, Sum* sums) const {
    const auto add_with = [&](std::int64_t stride) {
      for (std::int64_t k = first; k < piece.size; ++k)
        sums[k] += static_cast<Sum>(piece.data[k * stride]);
    };
    pieces.strides[0] == 1 ? add_with(1) : add_with(pieces.strides[0]);
  }

  void store(std::int64_t column, Sum* sums, Sum* to) const {
    const std::int64_t first = column * pieces.column_step[1];
    if (pieces.crosses()) {
      // A piece may pass through the channels many times.
      for (std::int64_t passes = pieces.period / part_size; passes > 1; passes -= passes / 2) {
        const std::int64_t later = (passes - passes / 2) * part_size;
        for (std::int64_t k = 0; k < passes / 2 * part_size; ++k) sums[k] += sums[later + k];
      }
      for (std::int64_t k = 0; k < min(pieces.length, part_size - first); ++k)
        to[first + k] = sums[k];
    } else {
      const auto used = static_cast<int>(min(pieces.length, pieces.run_length));
      to[column] = reduce_padded(experimental::Sum<Sum>(), sums, used, Unchanged{});
    }
  }

  BiasPieces<1> pieces;
  SumPlan plan;
  const T* dy;
  Sum* partial_sums;
  std::int64_t part_size;
};

}  // namespace lacuna::detail::nn
