// A layer and its backward pass, on images of 2 x 2 pixels in 2 channels.

#include <lacuna/nn/bias.hpp>
#include <lacuna/nn/depthwise_conv2d.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>

namespace {

template <class View, class... Extents>
View nn_filled(float value, Extents... extents) {
  View view("filled", extents...);
  const auto mirror = Kokkos::create_mirror_view(view);
  for (std::size_t i = 0; i < mirror.span(); ++i) mirror.data()[i] = value;
  Kokkos::deep_copy(view, mirror);
  return view;
}

template <class View>
bool nn_is_all(const View& view, float value) {
  const auto mirror = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  bool all = mirror.span() > 0;
  for (std::size_t i = 0; i < mirror.span(); ++i) all = all && mirror.data()[i] == value;
  return all;
}

template <class Layout>
bool check_layer(lacuna::Channels channels) {
  using Images = Kokkos::View<float****, Layout>;
  const Kokkos::DefaultExecutionSpace exec;
  const auto x = nn_filled<Images>(2, 1, 2, 2, 2);
  const auto filter = nn_filled<Images>(3, 1, 1, 2, 1);
  const auto bias = nn_filled<Kokkos::View<float*>>(1, 2);
  lacuna::Workspace<> workspace;
  const lacuna::DepthwiseConv2dOptions<> options{channels, lacuna::Padding::same(), workspace};

  const auto y = lacuna::depthwise_conv2d(exec, x, filter, options);
  lacuna::bias_add(exec, y, bias, y, channels);
  const auto dy = lacuna::bias_add(exec, y, bias, channels);
  const auto dbias = lacuna::bias_grad(exec, dy, {channels, workspace});
  const auto dx = lacuna::depthwise_conv2d_input_grad(exec, filter, dy, {1, 2, 2, 2}, options);
  const auto dfilter = lacuna::depthwise_conv2d_filter_grad(exec, x, dy, {1, 1, 2, 1}, options);
  const std::size_t bias_bytes = lacuna::bias_grad_workspace_bytes(exec, dy, channels);
  const std::size_t filter_bytes =
      lacuna::depthwise_conv2d_filter_grad_workspace_bytes(exec, x, dy, {1, 1, 2, 1}, options);
  exec.fence();

  return nn_is_all(y, 7) && nn_is_all(dy, 8) && nn_is_all(dbias, 32) && nn_is_all(dx, 24) &&
         nn_is_all(dfilter, 64) && bias_bytes > 0 && filter_bytes > 0 &&
         lacuna::depthwise_conv2d_shape({1, 2, 2, 2}, {1, 1, 2, 3})[3] == 6;
}

}  // namespace

bool check_nn() {
  return check_layer<Kokkos::LayoutRight>(lacuna::Channels::last) &&
         check_layer<Kokkos::LayoutLeft>(lacuna::Channels::first);
}
