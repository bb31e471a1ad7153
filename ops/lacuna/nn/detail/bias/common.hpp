#pragma once

// Cuts tensors of any rank and layout into pieces that are close together in memory, and in which
// the channels follow one pattern.

#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/detail/base/walk.hpp>

#include <cstddef>
#include <cstdint>
#include <numeric>

namespace lacuna::detail::nn {

struct PieceRule {
  std::int64_t length;
  /// Runs cross the channels if they can, and a channel's own would be shorter than this.
  std::int64_t shortest_run;
  /// Whether `length` is only a limit, and pieces may be a little shorter to suit the channels.
  bool is_flexible;
};

/// A GPU thread's piece is one load, and its team's should be a few cache lines together.
template <class T>
inline constexpr PieceRule device_pieces{pack_size<T>, 64, false};

/// A CPU's piece pays for finding it, and stays in the first-level cache.
inline constexpr PieceRule host_pieces{1024, 256, true};

/// Items in evenly spaced rows. There is no such order if `row.extent` is 0.
struct ItemGrid {
  std::int64_t row_stride = 0;
  Axis row{0, 0};
};

/// The tensors are made of **runs** of evenly spaced elements, which lie either within one channel
/// or across them all. A **piece** is up to `length` elements of a run. Piece `(column, item)`
/// starts at `column * column_step + items(item)`, and its channels depend on `column` alone.
/// After the tensors' offsets, those two have the position along the run.
template <std::size_t Count>
class BiasPieces {
 public:
  BiasPieces(const SharedAxes<Count>& tensors, int channel_axis, const PieceRule& rule)
      : channels(tensors[0][channel_axis].extent), length(rule.length) {
    SharedAxes<Count> rest;
    for (std::size_t t = 0; t < Count; ++t) rest[t] = tensors[t].without(channel_axis);
    rest = merged(in_memory_order(rest, 0));
    const Line channel = line_of(tensors, channel_axis);
    Line run = take_last(rest);
    if (channels > 1 && (run.extent == 1 || channel.strides[0] < run.strides[0])) {
      append(rest, run);
      run = channel;
      inner = 1;
    } else if (run.extent < rule.shortest_run && channel.continues(run)) {
      inner = run.extent;
      run.extent *= channels;
    }

    SharedAxes<Count + 1> item_axes;
    period = crosses() ? run.extent : length;
    if (crosses() && rest[0].rank() > 0 && line_of(rest, rest[0].rank() - 1).continues(run)) {
      // The runs follow each other, so a piece need not end with one.
      const std::int64_t repeats =
          rule.is_flexible ? length / period : length / std::gcd(period, length);
      if (repeats > 1 && period <= longest_repeated) {
        run.extent *= take_last(rest).extent;
        period *= repeats;
        if (rule.is_flexible) length = period;
      }
    }
    for (std::size_t t = 0; t < Count; ++t) {
      const std::int64_t stride = strides[t] = run.strides[t];
      column_step.in[t] = crosses() ? length * stride : channel.strides[t];
      item_axes[t] = rest[t];
      item_axes[t].push_back({divide_up(run.extent, period), period * stride});
    }
    column_step.in[Count] = crosses() ? length : 0;
    item_axes[Count] = rest[0].scaled(0);
    item_axes[Count].push_back({divide_up(run.extent, period), period});
    run_length = run.extent;
    column_count = crosses() ? divide_up(period, length) : channels;
    items = Walk<Count + 1>(item_axes);
    const Axes steps = merged(SharedAxes<1>{item_axes[0]})[0];
    if (steps.rank() <= 2 && run_length % period == 0 && period % length == 0) {
      grid = {steps[0].stride, steps[steps.rank() - 1]};
    }
  }

  KOKKOS_FUNCTION bool crosses() const { return inner > 0; }

  /// The elements that exist of a piece, or a number that is not positive.
  KOKKOS_FUNCTION std::int64_t size_of(std::int64_t column, const Offsets<Count + 1>& item) const {
    return min(length, run_length - column * column_step[Count] - item[Count]);
  }

  std::int64_t channels;
  std::int64_t length;
  /// In a run across the channels, the consecutive elements of each. Otherwise 0.
  std::int64_t inner = 0;
  /// Along a run, from one item to the next.
  std::int64_t period;
  std::int64_t run_length;
  std::int64_t strides[Count];
  std::int64_t column_count;
  Offsets<Count + 1> column_step;
  Walk<Count + 1> items{SharedAxes<Count + 1>{}};

  /// The first tensor's items, if every piece is whole.
  ItemGrid grid;

 private:
  /// A longer run wastes little by ending in a short piece.
  static constexpr std::int64_t longest_repeated = 4096;

  struct Line {
    bool continues(const Line& shorter) const {
      bool all = true;
      for (std::size_t t = 0; t < Count; ++t)
        all = all && strides[t] == shorter.extent * shorter.strides[t];
      return all;
    }
    std::int64_t extent;
    std::int64_t strides[Count];
  };

  static Line line_of(const SharedAxes<Count>& tensors, int axis) {
    Line line{tensors[0][axis].extent, {}};
    for (std::size_t t = 0; t < Count; ++t) line.strides[t] = tensors[t][axis].stride;
    return line;
  }

  static Line take_last(SharedAxes<Count>& tensors) {
    const int last = tensors[0].rank() - 1;
    const Line line = line_of(tensors, last);
    for (Axes& axes : tensors) axes = axes.first(last);
    return line;
  }

  static void append(SharedAxes<Count>& tensors, const Line& line) {
    for (std::size_t t = 0; t < Count; ++t) tensors[t].push_back({line.extent, line.strides[t]});
  }
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T plus(const T& a, const T& b) {
  return static_cast<T>(static_cast<Accumulator<T>>(a) + static_cast<Accumulator<T>>(b));
}

}  // namespace lacuna::detail::nn
