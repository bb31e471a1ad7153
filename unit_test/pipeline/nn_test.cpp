// A layer and its backward pass in one chain, on an instance of its own, with no fence between the
// calls; and the same calls for citizen_test.cpp.

#include <lacuna/nn/bias.hpp>
#include <lacuna/nn/depthwise_conv2d.hpp>

#include <pipeline/planned_calls.hpp>
#include <support/cuda_or_default_instance.hpp>
#include <support/matrices.hpp>

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

namespace lacuna::test {
namespace {

using LayerImages = Kokkos::View<float****, Kokkos::LayoutRight, Memory>;

template <class View, class... Extents>
View tensor_of_ones(const Exec& exec, Extents... extents) {
  auto view = detail::allocate_view<View>(exec, "test::ones", extents...);
  detail::fill(exec, "test::ones", view.data(), static_cast<std::int64_t>(view.size()), 1.0F);
  return view;
}

/// There are as many channels as rows and columns, so the shapes serve either order.
void run_layer(const Exec& exec, int side, int taps, Channels channels) {
  constexpr int batch = 3;
  const auto x = tensor_of_ones<LayerImages>(exec, batch, side, side, side);
  const auto filter = tensor_of_ones<LayerImages>(exec, taps, taps, side, 1);
  const auto bias = tensor_of_ones<Array<float>>(exec, side);
  Workspace<> workspace;
  const DepthwiseConv2dOptions<> options{channels, workspace};

  const auto y = depthwise_conv2d(exec, x, filter, options);
  bias_add(exec, y, bias, y, channels);
  const auto dbias = bias_grad(exec, y, {channels, workspace});
  const auto dfilter = depthwise_conv2d_filter_grad(exec, x, y, {taps, taps, side, 1}, options);
  const auto dx = depthwise_conv2d_input_grad(exec, filter, y, {batch, side, side, side}, options);
  const auto dx_sums = bias_grad(exec, dx, {channels, workspace});
  exec.fence();

  const auto each = static_cast<float>(taps * taps + 1);
  const auto sum = each * static_cast<float>(batch * (side - taps + 1) * (side - taps + 1));
  EXPECT_TRUE(to_host(y) == std::vector<float>(y.size(), each));
  EXPECT_TRUE(to_host(dbias) == std::vector<float>(side, sum));
  EXPECT_TRUE(to_host(dfilter) == std::vector<float>(filter.size(), sum));
  EXPECT_TRUE(to_host(dx_sums) == std::vector<float>(side, sum * (each - 1)));
}

TEST(NnOperators, KeepTheirOrderOnAnInstanceOfTheirOwn) {
  const OwnInstance instance;
  for (const Channels channels : {Channels::last, Channels::first}) {
    for (const int side : {14, 42}) {
      for (const int taps : {3, 4, 7}) run_layer(instance.get(), side, taps, channels);
    }
  }
}

struct PlannedLayers {
  static constexpr std::int64_t side = 12;
  static constexpr std::int64_t size = 4 * side * side * side;

  void run(const Exec& exec) {
    const LayerImages x(inputs.data(), 4, side, side, side);
    const Array<float> bias(inputs.data(), side);
    float* next = outputs.data();
    for (const Channels channels : {Channels::last, Channels::first}) {
      for (const int taps : {3, 4}) {
        const LayerImages filter(inputs.data(), taps, taps, side, 1);
        const LayerImages y(next, x.layout());
        const LayerImages dx(next + size, x.layout());
        const LayerImages dfilter(next + 2 * size, filter.layout());
        const Array<float> dbias(dfilter.data() + dfilter.size(), side);
        next += 3 * size;
        const DepthwiseConv2dOptions<> options{channels, Padding::same(), workspace};
        depthwise_conv2d(exec, x, filter, y, options);
        bias_add(exec, y, bias, y, channels);
        bias_grad(exec, y, dbias, {channels, workspace});
        depthwise_conv2d_input_grad(exec, filter, y, dx, options);
        depthwise_conv2d_filter_grad(exec, x, y, dfilter, options);
      }
    }
  }
  std::string results() const { return bytes_of(outputs); }

  Workspace<> workspace;
  Array<float> inputs = device_values<float>(random_reals(size, 1, 1));
  Array<float> outputs = poisoned<float>(12 * size);
};

const RegisterFamily<PlannedLayers> nn_family("nn");

}  // namespace
}  // namespace lacuna::test
