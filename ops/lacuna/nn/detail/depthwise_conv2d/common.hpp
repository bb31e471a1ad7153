#pragma once

// The one form that a convolution and its gradients take before a kernel sees them.

#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/tensor.hpp>

#include <array>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <utility>

namespace lacuna::detail::nn {

/// How far apart an axis' elements lie. One that has a single element comes after all others.
inline std::int64_t spacing(const Axis& axis) {
  return axis.extent > 1 ? axis.stride : max_value<std::int64_t>;
}

inline Axes as_axes(std::initializer_list<Axis> list) {
  Axes axes;
  for (const Axis& axis : list) axes.push_back(axis);
  return axes;
}

/// Axes by name, for kernels: an Axes would be four times the size, and is for the host alone.
struct ImageAxes {
  Axes all() const { return as_axes({batch, channel, row, column}); }
  bool is_empty() const { return all().size() == 0; }
  bool is_innermost(const Axis& axis) const {
    return axis.extent > 1 && axis.stride <= all().least_stride();
  }

  Axis batch;
  Axis channel;
  Axis row;
  Axis column;
};

struct FilterAxes {
  Axes all() const { return as_axes({row, column, channel, multiple}); }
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
            last_tap,
            true};
  }

  /// The same sums, with "columns" naming the image axis that is closer together in the source.
  Correlation normalised() const {
    Correlation result = *this;
    // There is then only padding to read, and no array to point into.
    if (source.is_empty()) result.source.batch.stride = result.source.channel.stride = 0;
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
  /// An input gradient has no terms beyond the edges of `dy`. Its kernels read zeros there all the
  /// same, which differs only if a tap is not finite, and then they do that channel again.
  bool omits_padding = false;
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

// Cuts images into patches, and numbers those so that neighbours in number are close in memory.

/// A patch's number along each axis.
template <class Index>
struct Patch {
  Index image;
  Index channel;
  Index row;
  Index column;
};

/// Cuts an axis into pieces of up to `length` positions, which lie `gap` apart. Pieces with a gap
/// interleave: piece 1 starts at position 1.
class AxisCut {
 public:
  AxisCut(std::int64_t extent, std::int64_t length, std::int64_t gap)
      : extent_(extent), length_(length), gap_(gap) {}

  std::int64_t length() const { return length_; }

  std::int64_t count() const {
    const std::int64_t band = length_ * gap_.divisor();
    return extent_ / band * gap_.divisor() + min(extent_ % band, gap_.divisor());
  }

  template <class Index>
  KOKKOS_FORCEINLINE_FUNCTION Index first_of(Index piece) const {
    return static_cast<Index>(piece + gap_.quotient(piece) * gap_.divisor() * (length_ - 1));
  }

  /// The positions of the piece that starts at `first`.
  template <class Index>
  KOKKOS_FORCEINLINE_FUNCTION Index length_from(Index first) const {
    const auto further = static_cast<Index>(gap_.quotient(static_cast<Index>(extent_) - first - 1));
    return min(static_cast<Index>(length_), further + 1);
  }

 private:
  std::int64_t extent_;
  std::int64_t length_;
  Divider gap_;
};

/// The shortest length that needs no more pieces than `longest` does.
inline std::int64_t even_length(std::int64_t extent, std::int64_t longest) {
  return divide_up(extent, divide_up(extent, longest));
}

class Patches {
 public:
  /// `counts` patches along each axis, in the order in which `memory` has those axes.
  Patches(const Patch<std::int64_t>& counts, const ImageAxes& memory) {
    const std::array<std::int64_t, 4> extents{counts.image, counts.channel, counts.row,
                                              counts.column};
    const std::array<std::int64_t, 4> spacings{spacing(memory.batch), spacing(memory.channel),
                                               spacing(memory.row), spacing(memory.column)};
    for (int axis = 0; axis < 4; ++axis) {
      std::int64_t unit = 1;
      for (int other = 0; other < 4; ++other) {
        const bool is_tied = spacings[other] == spacings[axis];
        if (is_tied ? other > axis : spacings[other] < spacings[axis]) unit *= extents[other];
      }
      digits_[axis] = {Divider(unit), Divider(extents[axis])};
      count_ *= extents[axis];
    }
  }

  KOKKOS_FUNCTION std::int64_t count() const { return count_; }

  /// An `int` spares the code for long division.
  template <class Index>
  KOKKOS_FORCEINLINE_FUNCTION Patch<Index> operator[](Index number) const {
    return {digits_[0].of(number), digits_[1].of(number), digits_[2].of(number),
            digits_[3].of(number)};
  }

 private:
  struct Digit {
    template <class Index>
    KOKKOS_FORCEINLINE_FUNCTION Index of(Index number) const {
      const auto units = static_cast<Index>(unit.quotient(number));
      return static_cast<Index>(units - base.quotient(units) * base.divisor());
    }
    Divider unit{1};
    Divider base{1};
  };

  Digit digits_[4];
  std::int64_t count_ = 1;
};

}  // namespace lacuna::detail::nn
