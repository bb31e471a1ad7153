#pragma once

#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/nn/channels.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/entry.hpp>
#include <lacuna/nn/detail/types.hpp>
#include <lacuna/nn/window.hpp>
#include <lacuna/workspace.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lacuna {

/// The extents of an image or a filter, from integers of any types, such as a View's `extent`.
struct Extents4 : std::array<std::int64_t, 4> {
  Extents4(const std::array<std::int64_t, 4>& extents) : std::array<std::int64_t, 4>(extents) {}

  template <
      class... Integers,
      std::enable_if_t<sizeof...(Integers) == 4 && (std::is_integral_v<Integers> && ...), int> = 0>
  Extents4(Integers... extents)
      : std::array<std::int64_t, 4>{static_cast<std::int64_t>(extents)...} {}
};

/// One object serves a convolution and both its gradients. Only the filter's takes scratch.
template <class MemorySpace = detail::DefaultMemorySpace>
struct DepthwiseConv2dOptions
    : detail::Options<Channels, Stride, Dilation, Padding, Workspace<MemorySpace>&> {
  using DepthwiseConv2dOptions::Options::Options;
};

namespace detail::nn {

template <class MemorySpace>
Window window_of(const DepthwiseConv2dOptions<MemorySpace>& options) {
  return {options.template get<Channels>(), options.template get<Stride>(),
          options.template get<Dilation>(), options.template get<Padding>()};
}

template <class... Views>
inline constexpr bool have_rank_4 = ((rank_of<Views> == 4) && ...);

}  // namespace detail::nn

/// The extents of `depthwise_conv2d`'s output, in the order of `x_shape`.
/// Throws ShapeError, ArgumentError, OverflowError.
template <class MemorySpace>
std::array<std::int64_t, 4> depthwise_conv2d_shape(
    const Extents4& x_shape, const Extents4& filter_shape,
    const DepthwiseConv2dOptions<MemorySpace>& options) {
  constexpr const char* op = "depthwise_conv2d_shape";
  const detail::Axes y =
      detail::nn::ConvShape(op, {"x", detail::axes_of_shape(op, x_shape.data(), 4)},
                            {"filter", detail::axes_of_shape(op, filter_shape.data(), 4)},
                            detail::nn::window_of(options))
          .output_shape();
  return {y[0].extent, y[1].extent, y[2].extent, y[3].extent};
}

inline std::array<std::int64_t, 4> depthwise_conv2d_shape(
    const Extents4& x_shape, const Extents4& filter_shape,
    const DepthwiseConv2dOptions<>& options = {}) {
  return depthwise_conv2d_shape<detail::DefaultMemorySpace>(x_shape, filter_shape, options);
}

/// `y[n, i, j, c * M + m]` is the sum over `a` and `b` of
/// `x[n, i * stride + a * dilation - top, j * stride + b * dilation - left, c] * filter[a, b, c,
/// m]`, where `x` is zero outside the image.
///
/// `x` is `[N][H][W][C]`, or with `Channels::first` `[N][C][H][W]`, and `y` likewise. The filter is
/// always `[KH][KW][C][M]`. Throws ShapeError, ArgumentError, OverflowError.
template <class Exec, class X, class Filter, class... Properties>
void depthwise_conv2d(const Exec& exec, const X& x, const Filter& filter,
                      const Kokkos::View<Properties...>& y,
                      const DepthwiseConv2dOptions<typename X::memory_space>& options = {}) {
  namespace nn = detail::nn;
  using Y = Kokkos::View<Properties...>;
  LACUNA_IMPL_REQUIRE_NN_TYPES("depthwise_conv2d", Exec, Y, X, Filter);
  static_assert(nn::have_rank_4<X, Filter, Y>,
                "lacuna::depthwise_conv2d: the Views must have rank 4");
  nn::run_conv(exec, detail::read_tensor(x), detail::read_tensor(filter), detail::write_tensor(y),
               nn::window_of(options));
}

/// The same, into a new View: column-major if `x` is, and otherwise row-major.
template <class Exec, class X, class Filter>
[[nodiscard]] detail::ResultLike<X, 4> depthwise_conv2d(
    const Exec& exec, const X& x, const Filter& filter,
    const DepthwiseConv2dOptions<typename X::memory_space>& options = {}) {
  const detail::nn::ConvShape shape("depthwise_conv2d", {"x", detail::axes_of(x)},
                                    {"filter", detail::axes_of(filter)},
                                    detail::nn::window_of(options));
  auto y = detail::allocate_tensor<detail::ResultLike<X, 4>>(exec, "lacuna::depthwise_conv2d::y",
                                                             shape.output_shape());
  depthwise_conv2d(exec, x, filter, y, options);
  return y;
}

/// Each element of `dx` is the sum of `dy * filter` over the terms of the convolution that read it,
/// or 0. `dx` has the shape of `x`, and `dy` must have that of `y`.
/// Throws ShapeError, ArgumentError, OverflowError.
template <class Exec, class Filter, class Dy, class... Properties>
void depthwise_conv2d_input_grad(
    const Exec& exec, const Filter& filter, const Dy& dy, const Kokkos::View<Properties...>& dx,
    const DepthwiseConv2dOptions<typename Dy::memory_space>& options = {}) {
  namespace nn = detail::nn;
  using Dx = Kokkos::View<Properties...>;
  LACUNA_IMPL_REQUIRE_NN_TYPES("depthwise_conv2d_input_grad", Exec, Dx, Filter, Dy);
  static_assert(nn::have_rank_4<Filter, Dy, Dx>,
                "lacuna::depthwise_conv2d_input_grad: the Views must have rank 4");
  nn::run_input_grad(exec, detail::read_tensor(filter), detail::read_tensor(dy),
                     detail::write_tensor(dx), nn::window_of(options));
}

/// The same, into a new View of `x_shape`: column-major if `dy` is, and otherwise row-major.
template <class Exec, class Filter, class Dy>
[[nodiscard]] detail::ResultLike<Dy, 4> depthwise_conv2d_input_grad(
    const Exec& exec, const Filter& filter, const Dy& dy, const Extents4& x_shape,
    const DepthwiseConv2dOptions<typename Dy::memory_space>& options = {}) {
  auto dx = detail::allocate_tensor<detail::ResultLike<Dy, 4>>(
      exec, "lacuna::depthwise_conv2d_input_grad::dx",
      detail::axes_of_shape("depthwise_conv2d_input_grad", x_shape.data(), 4));
  depthwise_conv2d_input_grad(exec, filter, dy, dx, options);
  return dx;
}

/// `dfilter[a, b, c, m]` is the sum of `x * dy` over the terms of the convolution with that tap, or
/// 0. `dy` must have the shape of `y`. Throws ShapeError, ArgumentError, OverflowError.
template <class Exec, class X, class Dy, class... Properties>
void depthwise_conv2d_filter_grad(
    const Exec& exec, const X& x, const Dy& dy, const Kokkos::View<Properties...>& dfilter,
    const DepthwiseConv2dOptions<typename X::memory_space>& options = {}) {
  namespace nn = detail::nn;
  using Dfilter = Kokkos::View<Properties...>;
  LACUNA_IMPL_REQUIRE_NN_TYPES("depthwise_conv2d_filter_grad", Exec, Dfilter, X, Dy);
  static_assert(nn::have_rank_4<X, Dy, Dfilter>,
                "lacuna::depthwise_conv2d_filter_grad: the Views must have rank 4");
  nn::run_filter_grad(exec, detail::read_tensor(x), detail::read_tensor(dy),
                      detail::write_tensor(dfilter), nn::window_of(options),
                      options.template get<Workspace<typename X::memory_space>>());
}

/// The same, into a new View of `filter_shape`: column-major if `x` is, and otherwise row-major.
template <class Exec, class X, class Dy>
[[nodiscard]] detail::ResultLike<X, 4> depthwise_conv2d_filter_grad(
    const Exec& exec, const X& x, const Dy& dy, const Extents4& filter_shape,
    const DepthwiseConv2dOptions<typename X::memory_space>& options = {}) {
  auto dfilter = detail::allocate_tensor<detail::ResultLike<X, 4>>(
      exec, "lacuna::depthwise_conv2d_filter_grad::dfilter",
      detail::axes_of_shape("depthwise_conv2d_filter_grad", filter_shape.data(), 4));
  depthwise_conv2d_filter_grad(exec, x, dy, dfilter, options);
  return dfilter;
}

/// The workspace that the filter gradient needs for Views with the extents and strides of `x` and
/// `dy`. Throws as that does.
template <class Exec, class X, class Dy>
std::size_t depthwise_conv2d_filter_grad_workspace_bytes(
    const Exec& exec, const X& x, const Dy& dy, const Extents4& filter_shape,
    const DepthwiseConv2dOptions<typename X::memory_space>& options = {}) {
  namespace nn = detail::nn;
  static_assert(nn::have_rank_4<X, Dy>,
                "lacuna::depthwise_conv2d_filter_grad: the Views must have rank 4");
  return nn::filter_grad_bytes<Exec, typename X::non_const_value_type>(
      exec, detail::axes_of(x), detail::axes_of(dy),
      detail::axes_of_shape("depthwise_conv2d_filter_grad", filter_shape.data(), 4),
      nn::window_of(options));
}

}  // namespace lacuna
