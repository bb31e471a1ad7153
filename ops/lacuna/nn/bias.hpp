#pragma once

#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/nn/channels.hpp>
#include <lacuna/nn/detail/bias/entry.hpp>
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
  detail::nn::run_bias_add(exec, detail::read_tensor(x), detail::read_tensor(bias),
                           detail::write_tensor(y), options.get<Channels>());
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
  detail::nn::run_bias_grad(exec, detail::read_tensor(dy), detail::write_tensor(dbias),
                            options.template get<Channels>(),
                            options.template get<Workspace<typename Dy::memory_space>>());
}

/// The same, into a new View.
template <class Exec, class Dy>
[[nodiscard]] detail::ResultLike<Dy, 1> bias_grad(
    const Exec& exec, const Dy& dy,
    const BiasGradOptions<typename Dy::memory_space>& options = {}) {
  const int axis = detail::nn::channel_axis(options.template get<Channels>(), detail::rank_of<Dy>);
  auto dbias = detail::allocate_view<detail::ResultLike<Dy, 1>>(exec, "lacuna::bias_grad::dbias",
                                                                dy.extent(axis));
  bias_grad(exec, dy, dbias, options);
  return dbias;
}

/// The workspace that bias_grad needs for a View with the extents and strides of `dy`.
template <class Exec, class Dy>
std::size_t bias_grad_workspace_bytes(
    const Exec& /*exec*/, const Dy& dy,
    const BiasGradOptions<typename Dy::memory_space>& options = {}) {
  static_assert(detail::rank_of<Dy> >= 2, "lacuna::bias_grad: dy must have rank 2 or more");
  return detail::nn::bias_grad_bytes<Exec, typename Dy::non_const_value_type>(
      detail::axes_of(dy), options.template get<Channels>());
}

}  // namespace lacuna
