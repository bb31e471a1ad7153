#pragma once

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/nn/channels.hpp>
#include <lacuna/nn/detail/bias_add.hpp>
#include <lacuna/nn/detail/bias_grad.hpp>
#include <lacuna/nn/detail/types.hpp>
#include <lacuna/workspace.hpp>

#include <cstddef>

namespace lacuna {

struct BiasAddOptions : detail::Options<Channels> {
  using Options::Options;
};

template <class MemorySpace = detail::DefaultMemorySpace>
struct BiasGradOptions : detail::Options<Channels, Workspace<MemorySpace>&> {
  using BiasGradOptions::Options::Options;
};

namespace detail::nn {

template <class View, class Settings>
int channel_axis_of(const Settings& options) {
  return options.template get<Channels>() == Channels::first ? 1 : rank_of<View> - 1;
}

inline void require_channels(const char* op, const char* name, const Axes& bias,
                             const char* tensor_name, const Axes& tensor, int axis) {
  if (bias[0].extent != tensor[axis].extent) {
    throw ShapeError(message(op, name, " has extent ", bias[0].extent, " but ", tensor_name, " is ",
                             tensor.to_string(), ", with ", tensor[axis].extent, " channels"));
  }
}

}  // namespace detail::nn

/// `y[..., c, ...] = x[..., c, ...] + bias[c]`, at any rank from 2. The channel axis is the last,
/// or with `Channels::first` axis 1. `y` may be `x`. Throws ShapeError, ArgumentError.
template <class Exec, class X, class Bias, class... Properties>
void bias_add(const Exec& exec, const X& x, const Bias& bias, const Kokkos::View<Properties...>& y,
              const BiasAddOptions& options = {}) {
  using Y = Kokkos::View<Properties...>;
  LACUNA_IMPL_REQUIRE_NN_TYPES("bias_add", Exec, Y, X, Bias);
  static_assert(detail::rank_of<X> >= 2 && detail::rank_of<Y> == detail::rank_of<X> &&
                    detail::rank_of<Bias> == 1,
                "lacuna::bias_add: x and y must have one rank, of 2 or more, and bias rank 1");
  constexpr const char* op = "bias_add";
  const detail::Region region("lacuna::bias_add");
  const auto from = detail::read_tensor(x);
  const auto to = detail::write_tensor(y);
  const int axis = detail::nn::channel_axis_of<X>(options);
  detail::nn::require_channels(op, "bias", detail::axes_of(bias), "x", from.axes, axis);
  detail::require_extents(op, "y", to.axes, from.axes, "the shape of x");
  detail::require_apart(op, "y", to, "bias", detail::read_tensor(bias));
  if (to.data != from.data || !detail::nn::have_same_places(to.axes, from.axes)) {
    detail::require_apart(op, "y", to, "x, unless it is x", from);
  }
  detail::nn::add_bias<detail::BackendFor<Exec>>(exec, from, detail::read_strided(bias), to, axis);
}

/// The same, into a new View: column-major if `x` is, and otherwise row-major.
template <class Exec, class X, class Bias>
[[nodiscard]] detail::ResultLike<X> bias_add(const Exec& exec, const X& x, const Bias& bias,
                                             const BiasAddOptions& options = {}) {
  auto y = detail::allocate_tensor<detail::ResultLike<X>>(exec, "lacuna::bias_add::y",
                                                          detail::axes_of(x));
  bias_add(exec, x, bias, y, options);
  return y;
}

/// `dbias[c]` is the sum of `dy[..., c, ...]` over all other axes, or 0 if that is empty.
/// Throws ShapeError, ArgumentError.
template <class Exec, class Dy, class... Properties>
void bias_grad(const Exec& exec, const Dy& dy, const Kokkos::View<Properties...>& dbias,
               const BiasGradOptions<typename Dy::memory_space>& options = {}) {
  using Dbias = Kokkos::View<Properties...>;
  LACUNA_IMPL_REQUIRE_NN_TYPES("bias_grad", Exec, Dbias, Dy);
  static_assert(detail::rank_of<Dy> >= 2 && detail::rank_of<Dbias> == 1,
                "lacuna::bias_grad: dy must have rank 2 or more, and dbias rank 1");
  constexpr const char* op = "bias_grad";
  const detail::Region region("lacuna::bias_grad");
  const auto from = detail::read_tensor(dy);
  const auto to = detail::write_tensor(dbias);
  const int axis = detail::nn::channel_axis_of<Dy>(options);
  detail::nn::require_channels(op, "dbias", to.axes, "dy", from.axes, axis);
  detail::require_apart(op, "dbias", to, "dy", from);
  detail::nn::sum_channels<detail::BackendFor<Exec>>(
      exec, from, axis, to, options.template get<Workspace<typename Dy::memory_space>>());
}

/// The same, into a new View.
template <class Exec, class Dy>
[[nodiscard]] detail::ResultLike<Dy, 1> bias_grad(
    const Exec& exec, const Dy& dy,
    const BiasGradOptions<typename Dy::memory_space>& options = {}) {
  auto dbias = detail::allocate_view<detail::ResultLike<Dy, 1>>(
      exec, "lacuna::bias_grad::dbias", dy.extent(detail::nn::channel_axis_of<Dy>(options)));
  bias_grad(exec, dy, dbias, options);
  return dbias;
}

/// The workspace that bias_grad needs for a View with the extents and strides of `dy`.
template <class Exec, class Dy>
std::size_t bias_grad_workspace_bytes(
    const Exec& /*exec*/, const Dy& dy,
    const BiasGradOptions<typename Dy::memory_space>& options = {}) {
  static_assert(detail::rank_of<Dy> >= 2, "lacuna::bias_grad: dy must have rank 2 or more");
  return detail::nn::bias_grad_bytes<detail::BackendFor<Exec>, typename Dy::non_const_value_type>(
      detail::axes_of(dy), detail::nn::channel_axis_of<Dy>(options));
}

}  // namespace lacuna
