#pragma once

// The checks of a convolution and its gradients, and their choice of kernel.

#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/detail/team/team.hpp>
#include <lacuna/nn/channels.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/general.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/host.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/team.hpp>
#include <lacuna/nn/detail/sums.hpp>
#include <lacuna/nn/window.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

namespace lacuna::detail::nn {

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

/// Checks a convolution's shapes and settings, and works out its output and padding.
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

  /// Throws OverflowError.
  Axes output_shape() const {
    const std::int64_t batch = input_.axes[0].extent;
    const std::int64_t channels = filter_.axes[2].extent * filter_.axes[3].extent;
    const auto extents = channels_ == Channels::first
                             ? std::array{batch, channels, rows_.outputs, columns_.outputs}
                             : std::array{batch, rows_.outputs, columns_.outputs, channels};
    return axes_of_shape(op_, extents.data(), 4);
  }

  /// The convolution into `output`. Throws ShapeError unless that has the output's shape.
  Correlation correlation(const char* name, const Axes& output) const {
    require_extents(op_, name, output, output_shape(), "the convolution's output");
    const Axes& filter = filter_.axes;
    return {image_axes(input_.axes),
            {filter[0], filter[1], filter[2], filter[3]},
            image_axes(output),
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

/// `Adjoint` says that `given` is an input gradient. Kernels are labelled `label` and their name.
template <class Backend, bool Adjoint, class Exec, class T>
void correlate(const Exec& exec, const std::string& label, const Correlation& given,
               const CorrelationArrays<T>& arrays) {
  if (given.target.is_empty()) return;
  const Correlation shape = given.normalised();
  const bool has_long_sums =
      has_wide_sum<Accumulator<T>> && shape.filter.taps() * shape.terms > longest_plain_sum;
  if (shape.source.is_empty() || has_long_sums) {
    constexpr Summing how = Adjoint ? Summing::wide_without_padding : Summing::wide;
    return correlate_generally<std::int64_t, how>(exec, label, shape, arrays);
  }
  if constexpr (is_host<Backend>) {
    if (!correlate_tiles(exec, label, shape, arrays))
      correlate_generally<std::int64_t>(exec, label, shape, arrays);
  } else {
    // Strips see to their own taps.
    if (correlate_strips<Backend, Adjoint>(exec, label, shape, arrays)) return;
    shape.has_int_planes() ? correlate_generally<int>(exec, label, shape, arrays)
                           : correlate_generally<std::int64_t>(exec, label, shape, arrays);
  }
  if constexpr (Adjoint) redo_non_finite_channels(exec, label, shape, arrays);
}

template <class Backend = void, class Exec, class T>
void run_conv(const Exec& exec, const Tensor<const T>& x, const Tensor<const T>& filter,
              const Tensor<T>& y, const Window& window) {
  constexpr const char* op = "depthwise_conv2d";
  const Region region("lacuna::depthwise_conv2d");
  const Correlation shape =
      ConvShape(op, {"x", x.axes}, {"filter", filter.axes}, window).correlation("y", y.axes);
  require_apart(op, "y", y, "x", x);
  require_apart(op, "y", y, "filter", filter);
  correlate<BackendFor<Exec, Backend>, false>(exec, "lacuna::depthwise_conv2d::", shape,
                                              CorrelationArrays<T>{x.data, filter.data, y.data});
}

template <class Backend = void, class Exec, class T>
void run_input_grad(const Exec& exec, const Tensor<const T>& filter, const Tensor<const T>& dy,
                    const Tensor<T>& dx, const Window& window) {
  constexpr const char* op = "depthwise_conv2d_input_grad";
  const Region region("lacuna::depthwise_conv2d_input_grad");
  const Correlation shape =
      ConvShape(op, {"dx", dx.axes}, {"filter", filter.axes}, window).correlation("dy", dy.axes);
  require_apart(op, "dx", dx, "filter", filter);
  require_apart(op, "dx", dx, "dy", dy);
  correlate<BackendFor<Exec, Backend>, true>(
      exec, "lacuna::depthwise_conv2d_input_grad::", shape.adjoint(),
      CorrelationArrays<T>{dy.data, filter.data, dx.data});
}

/// Calls `use(parts, launch)`, where `launch(arrays)` fills that many parts of partial sums, unless
/// there are no terms. `shape` is normalised, and the choice depends on it alone.
template <class Backend, class T, class Exec, class Use>
void plan_filter_grad(const Exec& exec, const Correlation& shape, const Use& use) {
  if (shape.target.is_empty()) return;
  if (!shape.source.is_empty()) {
    if constexpr (is_host<Backend>) {
      if (plan_filter_tiles<T>(exec, shape, use)) return;
    } else {
      if (plan_filter_strips<Backend, T>(exec, shape, use)) return;
    }
  }
  using Team = std::conditional_t<is_host<Backend>, PortableTeam<Exec, 1>, Backend>;
  const GeneralFilterGradPlan plan(shape, Team::size);
  use(plan.sums.parts, [&](const FilterGradArrays<T>& arrays) {
    sum_filter_generally<Team>(exec, shape, plan, arrays);
  });
}

inline PartialShape filter_partials(const Correlation& shape, std::int64_t parts) {
  return {parts, shape.filter.taps() * shape.target.channel.extent, 1};
}

inline Correlation filter_grad_shape(const Axes& x, const Axes& dy, const Axes& dfilter,
                                     const Window& window) {
  return ConvShape("depthwise_conv2d_filter_grad", {"x", x}, {"dfilter", dfilter}, window)
      .correlation("dy", dy)
      .normalised();
}

template <class Exec, class T>
std::size_t filter_grad_bytes(const Exec& exec, const Axes& x, const Axes& dy, const Axes& dfilter,
                              const Window& window) {
  const Correlation shape = filter_grad_shape(x, dy, dfilter, window);
  std::size_t bytes = 0;
  plan_filter_grad<BackendFor<Exec>, T>(
      exec, shape, [&](std::int64_t parts, const auto& /*launch*/) {
        bytes = scratch_bytes<Accumulator<T>>(filter_partials(shape, parts).size());
      });
  return bytes;
}

template <class Backend = void, class Exec, class T, class MemorySpace>
void run_filter_grad(const Exec& exec, const Tensor<const T>& x, const Tensor<const T>& dy,
                     const Tensor<T>& dfilter, const Window& window,
                     Workspace<MemorySpace>* workspace) {
  using Chosen = BackendFor<Exec, Backend>;
  constexpr const char* op = "depthwise_conv2d_filter_grad";
  const Region region("lacuna::depthwise_conv2d_filter_grad");
  const Correlation shape = filter_grad_shape(x.axes, dy.axes, dfilter.axes, window);
  require_apart(op, "dfilter", dfilter, "x", x);
  require_apart(op, "dfilter", dfilter, "dy", dy);
  if (shape.target.channel.extent == 0) return;

  Scratch scratch(exec, workspace);
  Accumulator<T>* partial_sums = nullptr;
  PartialShape partials = filter_partials(shape, 0);
  plan_filter_grad<Chosen, T>(exec, shape, [&](std::int64_t parts, const auto& launch) {
    partials.rows = parts;
    partial_sums = scratch.template take<Accumulator<T>>(partials.size());
    launch(FilterGradArrays<T>{x.data, dy.data, partial_sums});
  });
  finish_sums<Chosen>(exec, "lacuna::depthwise_conv2d_filter_grad::finish", partial_sums, partials,
                      Tensor<T>{dfilter.data, shape.filter.all()});
}

}  // namespace lacuna::detail::nn

namespace lacuna::detail {

#define LACUNA_IMPL_DEPTHWISE_CONV2D(Scalar)                                            \
  LACUNA_IMPL_ENTRY(nn::run_conv<void, DefaultExec, Scalar>)                            \
  LACUNA_IMPL_ENTRY(nn::run_input_grad<void, DefaultExec, Scalar>)                      \
  LACUNA_IMPL_ENTRY(nn::run_filter_grad<void, DefaultExec, Scalar, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(nn::filter_grad_bytes<DefaultExec, Scalar>)
LACUNA_IMPL_FOR_REALS(LACUNA_IMPL_DEPTHWISE_CONV2D)

}  // namespace lacuna::detail
