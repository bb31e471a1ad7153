#pragma once

// The one form that a convolution and its gradients take before a kernel sees them.

#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/tensor.hpp>

#include <cmath>
#include <cstdint>
#include <utility>

namespace lacuna::detail::nn {

/// How far apart an axis' elements lie. One that has a single element comes after all others.
inline std::int64_t spacing(const Axis& axis) {
  return axis.extent > 1 ? axis.stride : max_value<std::int64_t>;
}

struct ImageAxes {
  std::int64_t size() const { return batch.extent * channel.extent * row.extent * column.extent; }

  bool is_innermost(const Axis& axis) const {
    return axis.extent > 1 && axis.stride <= min(min(spacing(batch), spacing(channel)),
                                                 min(spacing(row), spacing(column)));
  }

  Axis batch;
  Axis channel;
  Axis row;
  Axis column;
};

struct FilterAxes {
  KOKKOS_FUNCTION std::int64_t taps() const { return row.extent * column.extent; }

  Axis row;
  Axis column;
  Axis channel;
  Axis multiple;
};

/// Along one axis, tap `a` of target `i` reads source `(i * down + a * dilation - before) / up`.
/// It is left out if that is no whole number, and reads zero if it is outside the source.
struct Sweep {
  template <class Index>
  KOKKOS_FUNCTION Index reach(Index target, Index tap) const {
    return target * static_cast<Index>(down) + tap * static_cast<Index>(dilation) -
           static_cast<Index>(before);
  }

  /// The sweep that, with the taps reversed, sends each target back to its sources.
  Sweep adjoint(std::int64_t taps) const {
    return {up, down, dilation, (taps - 1) * dilation - before};
  }

  std::int64_t down;
  std::int64_t up;
  std::int64_t dilation;
  std::int64_t before;
};

/// Where a target channel's first term starts in the source and in the filter.
struct ChannelStart {
  std::int64_t source;
  std::int64_t filter;
};

/// Each target pixel is a sum over the taps, and over `terms` consecutive source channels.
///
/// A convolution has one term, and `fan_out` target channels for each source channel. Its input
/// gradient is the adjoint. Its filter gradient has the convolution's own form, with `dy` as
/// target.
struct Correlation {
  KOKKOS_FUNCTION ChannelStart start_of(std::int64_t channel) const {
    const std::int64_t group = fan_out.quotient(channel);
    return {group * terms * source.channel.stride,
            first_tap + group * filter.channel.stride +
                (channel - group * fan_out.divisor()) * filter.multiple.stride};
  }

  /// Whether the positions and offsets within an image plane, and a little beyond, fit an `int`.
  bool has_int_planes() const {
    const auto length = [](const Axis& from, const Axis& to, const Axis& taps, const Sweep& sweep) {
      constexpr double overhang = 8;
      return static_cast<double>(from.extent) * sweep.up +
             (to.extent + overhang) * sweep.down * sweep.up +
             (taps.extent + overhang) * sweep.dilation + std::fabs(sweep.before);
    };
    const double height = length(source.row, target.row, filter.row, rows);
    const double width = length(source.column, target.column, filter.column, columns);
    const auto span = [&](const ImageAxes& axes) {
      return height * static_cast<double>(max<std::int64_t>(axes.row.stride, 1)) +
             width * static_cast<double>(max<std::int64_t>(axes.column.stride, 1));
    };
    return max(span(source), span(target)) < max_value<int>;
  }

  Correlation adjoint() const {
    FilterAxes reversed = filter;
    reversed.row.stride = -filter.row.stride;
    reversed.column.stride = -filter.column.stride;
    const std::int64_t last_tap = first_tap + (filter.row.extent - 1) * filter.row.stride +
                                  (filter.column.extent - 1) * filter.column.stride;
    return {target,
            reversed,
            source,
            rows.adjoint(filter.row.extent),
            columns.adjoint(filter.column.extent),
            Divider(terms),
            fan_out.divisor(),
            last_tap};
  }

  /// The same sums, with "columns" naming the image axis that is closer together in the source.
  Correlation in_memory_order() const {
    Correlation result = *this;
    if (spacing(source.row) < spacing(source.column)) {
      std::swap(result.source.row, result.source.column);
      std::swap(result.filter.row, result.filter.column);
      std::swap(result.target.row, result.target.column);
      std::swap(result.rows, result.columns);
    }
    return result;
  }

  ImageAxes source;
  FilterAxes filter;
  ImageAxes target;
  Sweep rows;
  Sweep columns;
  Divider fan_out;
  std::int64_t terms;
  std::int64_t first_tap;
};

template <class T>
struct CorrelationArrays {
  const T* source;
  const T* filter;
  T* target;
};

template <class T>
struct FilterGradArrays {
  KOKKOS_FUNCTION Accumulator<T>& partial_sum(const Correlation& shape, std::int64_t part,
                                              std::int64_t tap, std::int64_t channel) const {
    return partial_sums[(part * shape.filter.taps() + tap) * shape.target.channel.extent + channel];
  }

  const T* x;
  const T* dy;
  Accumulator<T>* partial_sums;
};

}  // namespace lacuna::detail::nn
