#pragma once

// Checks a convolution's shapes and settings, and works out its output and padding.

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/nn/channels.hpp>
#include <lacuna/nn/detail/correlation.hpp>
#include <lacuna/nn/window.hpp>

#include <array>
#include <cstdint>

namespace lacuna::detail::nn {

using Extents = std::array<std::int64_t, 4>;

struct Window {
  Channels channels;
  Stride stride;
  Dilation dilation;
  Padding padding;
};

/// An argument's name, for errors, and its axes.
struct Named {
  const char* name;
  Axes axes;
};

class ConvShape {
 public:
  /// Throws ShapeError, ArgumentError, OverflowError.
  ConvShape(const char* op, const Named& input, const Named& filter, const Window& window)
      : op_(op), input_(input), filter_(filter), channels_(window.channels) {
    const Padding& padding = window.padding;
    require_at_least(1, "Stride", min(window.stride.rows(), window.stride.cols()));
    require_at_least(1, "Dilation", min(window.dilation.rows(), window.dilation.cols()));
    require_at_least(
        0, "Padding",
        min(min(padding.top(), padding.bottom()), min(padding.left(), padding.right())));
    const ImageAxes image = image_axes(input.axes);
    if (filter.axes[2].extent != image.channel.extent) {
      throw ShapeError(message(op, filter.name, " is ", filter.axes.to_string(), ", for ",
                               filter.axes[2].extent, " channels, but ", input.name, " is ",
                               input.axes.to_string(), ", with ", image.channel.extent));
    }
    rows_ = fit("rows", image.row.extent, filter.axes[0].extent, window.stride.rows(),
                window.dilation.rows(), {padding.is_same(), padding.top(), padding.bottom()});
    columns_ = fit("columns", image.column.extent, filter.axes[1].extent, window.stride.cols(),
                   window.dilation.cols(), {padding.is_same(), padding.left(), padding.right()});
  }

  Extents output_extents() const {
    const std::int64_t batch = input_.axes[0].extent;
    const std::int64_t channels = filter_.axes[2].extent * filter_.axes[3].extent;
    if (channels_ == Channels::first) return {batch, channels, rows_.outputs, columns_.outputs};
    return {batch, rows_.outputs, columns_.outputs, channels};
  }

  /// Throws OverflowError.
  Axes output_shape() const { return axes_of_shape(op_, output_extents().data(), 4); }

  /// The convolution into `output`. Throws ShapeError unless that has the output's shape.
  Correlation correlation(const Named& output) const {
    require_extents(op_, output.name, output.axes, output_shape(), "the convolution's output");
    const Axes& filter = filter_.axes;
    return {image_axes(input_.axes),
            {filter[0], filter[1], filter[2], filter[3]},
            image_axes(output.axes),
            rows_.sweep,
            columns_.sweep,
            Divider(filter[3].extent),
            1,
            0};
  }

 private:
  struct Margins {
    bool is_same;
    std::int64_t before;
    std::int64_t after;
  };
  struct Fit {
    std::int64_t outputs;
    Sweep sweep;
  };

  /// Leaves room for every sum of a few positions along an axis.
  static constexpr std::int64_t longest_axis = std::int64_t{1} << 60;

  void require_at_least(int least, const char* setting, int value) const {
    if (value < least) {
      throw ArgumentError(message(op_, setting, " has ", value, " but must be at least ", least));
    }
  }

  ImageAxes image_axes(const Axes& axes) const {
    // The stride of a single element may be anything, and must not rule a kernel out.
    const auto tidy = [&](int axis) { return axes[axis].extent == 1 ? Axis{1, 1} : axes[axis]; };
    if (channels_ == Channels::first) return {tidy(0), tidy(1), tidy(2), tidy(3)};
    return {tidy(0), tidy(3), tidy(1), tidy(2)};
  }

  Fit fit(const char* what, std::int64_t extent, std::int64_t taps, std::int64_t stride,
          std::int64_t dilation, Margins margins) const {
    if (taps == 0) {
      throw ShapeError(message(op_, filter_.name, " is ", filter_.axes.to_string(),
                               " but must have 1 or more ", what));
    }
    if (extent > longest_axis || taps > longest_axis / dilation) {
      throw OverflowError(
          message(op_, input_.name, " or ", filter_.name, " spans over 2^60 ", what));
    }
    const std::int64_t span = (taps - 1) * dilation + 1;
    if (margins.is_same) {
      const std::int64_t outputs = divide_up(extent, stride);
      const auto total = max<std::int64_t>((outputs - 1) * stride + span - extent, 0);
      return {outputs, {stride, 1, dilation, total / 2}};
    }
    const std::int64_t padded = margins.before + extent + margins.after;
    const std::int64_t outputs = (padded - span + stride) / stride;
    if (outputs < 0) {
      throw ShapeError(message(op_, filter_.name, " spans ", span, " ", what, " but ", input_.name,
                               " has ", padded, " with its padding"));
    }
    return {outputs, {stride, 1, dilation, margins.before}};
  }

  const char* op_;
  Named input_;
  Named filter_;
  Channels channels_;
  Fit rows_{};
  Fit columns_{};
};

}  // namespace lacuna::detail::nn
