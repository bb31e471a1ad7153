// Known answers, the forms of a call, and misuse.

#include <lacuna/nn/depthwise_conv2d.hpp>

#include "support/tensors.hpp"
#include "support/tool_events.hpp"

#include <array>
#include <cstdint>
#include <type_traits>

namespace lacuna::test {
namespace {

using Extents = std::array<std::int64_t, 4>;
template <class Order = Kokkos::LayoutRight>
using Images = Kokkos::View<float****, Order, Memory>;

/// Owns the elements of an unmanaged View, which start `shift` elements into their array.
template <class Order = Kokkos::LayoutRight>
struct Owned {
  Owned(const Extents& shape, Values values, int shift = 0) {
    values.insert(values.begin(), shift, 0);
    array = device_values<float>(values);
    view = Images<Order>(array.data() + shift, shape[0], shape[1], shape[2], shape[3]);
  }
  explicit Owned(const Extents& shape, int shift = 0)
      : Owned(shape, random_reals(shape[0] * shape[1] * shape[2] * shape[3], 1, 5), shift) {}

  Array<float> array;
  Images<Order> view;
};

Values convolve_row(const Values& x, const Values& filter,
                    const DepthwiseConv2dOptions<>& options) {
  const Owned image({1, 1, size_of(x), 1}, x);
  const Owned taps({1, size_of(filter), 1, 1}, filter);
  return host_values(depthwise_conv2d(Exec(), image.view, taps.view, options));
}

TEST(DepthwiseConvAnswers, PutTheOddCellOfSamePaddingLast) {
  expect_values(convolve_row({1, 2, 3, 4}, {1, 1, 1}, {Stride(2), Padding::same()}), {6, 7});
  expect_values(convolve_row({1, 2, 3, 4}, {1, 1, 1}, {Stride(2), Padding(0, 0, 1, 1)}), {3, 9});
}

TEST(DepthwiseConvAnswers, CombineStrideAndDilation) {
  expect_values(convolve_row({1, 2, 3, 4, 5, 6, 7}, {1, 1}, {Stride(2), Dilation(3)}), {5, 9});
  EXPECT_EQ(depthwise_conv2d_shape({1, 136, 136, 1}, {3, 3, 1, 1}, {Stride(2), Dilation(3)}),
            (Extents{1, 65, 65, 1}));
}

TEST(DepthwiseConvAnswers, DoNotFlipTheFilter) {
  expect_values(convolve_row({1, 2, 3}, {1, 10}, Padding::valid()), {21, 32});
}

TEST(DepthwiseConvAnswers, KeepAChannelsMultiplesTogether) {
  const Owned x({1, 1, 1, 2}, {1, 10});
  const Owned filter({1, 1, 2, 3}, {1, 2, 3, 4, 5, 6});
  expect_values(host_values(depthwise_conv2d(Exec(), x.view, filter.view)), {1, 2, 3, 40, 50, 60});
}

TEST(DepthwiseConvShape, FollowsEachSetting) {
  EXPECT_EQ(depthwise_conv2d_shape({2, 9, 8, 3}, {3, 2, 3, 2}), (Extents{2, 7, 7, 6}));
  EXPECT_EQ(depthwise_conv2d_shape({2, 3, 9, 8}, {3, 2, 3, 2}, Channels::first),
            (Extents{2, 6, 7, 7}));
  const DepthwiseConv2dOptions<Kokkos::HostSpace> same{Padding::same(), Stride(2, 3)};
  EXPECT_EQ(depthwise_conv2d_shape({2, 9, 0, 3}, {30, 2, 3, 1}, same), (Extents{2, 5, 0, 3}));
  EXPECT_EQ(depthwise_conv2d_shape({1, 4, 4, 1}, {3, 3, 1, 1}, Padding(1, 2, 0, 7)),
            (Extents{1, 5, 9, 1}));
  // The division truncates towards zero.
  EXPECT_EQ(depthwise_conv2d_shape({1, 2, 4, 1}, {5, 5, 1, 1}, Stride(2, 1)),
            (Extents{1, 0, 0, 1}));
}

TEST(DepthwiseConvShape, RefusesWhatHasNone) {
  const auto refuses = [](const std::string& error, const std::string& text, const Extents& x,
                          const Extents& filter, const DepthwiseConv2dOptions<>& options) {
    expect_refusal(error + ": lacuna::depthwise_conv2d_shape: " + text,
                   [&] { depthwise_conv2d_shape(x, filter, options); });
  };
  const Extents x{1, 4, 4, 2};
  const Extents filter{3, 3, 2, 1};
  constexpr std::int64_t huge = std::int64_t{1} << 40;
  refuses("ArgumentError", "Stride has 0 but must be at least 1", x, filter, Stride(1, 0));
  refuses("ArgumentError", "Dilation has -1", x, filter, Dilation(-1, 1));
  refuses("ArgumentError", "Padding has -2", x, filter, Padding(0, 0, 0, -2));
  refuses("ShapeError", "filter spans 7 columns but x has 4 with its padding", x, filter,
          Dilation(1, 3));
  refuses("ShapeError", "filter is [0, 3, 2, 1] but must have 1 or more rows", x, {0, 3, 2, 1}, {});
  refuses("ShapeError", "filter is [3, 3, 2, 1], for 2 channels, but x is [1, 4, 4, 2], with 4", x,
          filter, Channels::first);
  refuses("ShapeError", "shape [1, -4, 4, 2] has a negative", {1, -4, 4, 2}, filter, {});
  refuses("OverflowError", "x or filter spans over 2^60 rows", x, {huge, 1, 2, 1},
          Dilation(1 << 30));
  refuses("OverflowError", "shape", {huge, 4, 4, 2}, {3, 3, 2, huge}, {});
}

TEST(DepthwiseConvCalls, RefuseWrongShapesAndOverlapBeforeWriting) {
  const Owned x({1, 4, 4, 2});
  const Owned filter({3, 3, 2, 1});
  const Owned y({1, 2, 2, 2});
  const Owned wrong({1, 2, 3, 2});
  const Images<> in_x(x.view.data() + 1, 1, 2, 2, 2);
  const Images<> in_filter(filter.view.data(), 1, 2, 2, 2);
  const auto contents = [&] {
    return std::array{to_host(x.view), to_host(filter.view), to_host(wrong.view)};
  };
  const auto before = contents();

  const std::string mismatch = "y is [1, 2, 3, 2] but must be [1, 2, 2, 2]";
  const std::string conv = "Error: lacuna::depthwise_conv2d";
  expect_refusal("Shape" + conv + ": " + mismatch,
                 [&] { depthwise_conv2d(Exec(), x.view, filter.view, wrong.view); });
  expect_refusal("Shape" + conv + "_input_grad: d" + mismatch,
                 [&] { depthwise_conv2d_input_grad(Exec(), filter.view, wrong.view, x.view); });
  expect_refusal("Shape" + conv + "_filter_grad: d" + mismatch,
                 [&] { depthwise_conv2d_filter_grad(Exec(), x.view, wrong.view, filter.view); });
  expect_refusal("Argument" + conv + ": y must not overlap x",
                 [&] { depthwise_conv2d(Exec(), x.view, filter.view, in_x); });
  expect_refusal("Argument" + conv + ": y must not overlap filter",
                 [&] { depthwise_conv2d(Exec(), x.view, filter.view, in_filter); });
  expect_refusal("Argument" + conv + "_input_grad: dx must not overlap dy",
                 [&] { depthwise_conv2d_input_grad(Exec(), filter.view, in_x, x.view); });
  expect_refusal("Argument" + conv + "_filter_grad: dfilter must not overlap dy",
                 [&] { depthwise_conv2d_filter_grad(Exec(), x.view, in_filter, filter.view); });
  const Images<> dx_in_filter(filter.view.data(), 1, 4, 4, 2);
  const Images<> dfilter_in_x(x.view.data(), 3, 3, 2, 1);
  expect_refusal("Argument" + conv + "_input_grad: dx must not overlap filter",
                 [&] { depthwise_conv2d_input_grad(Exec(), filter.view, y.view, dx_in_filter); });
  expect_refusal("Argument" + conv + "_filter_grad: dfilter must not overlap x",
                 [&] { depthwise_conv2d_filter_grad(Exec(), x.view, y.view, dfilter_in_x); });
  expect_refusal("Argument" + conv + ": y has stride 0", [&] {
    depthwise_conv2d(Exec(), x.view, filter.view,
                     with_strides<float****>(wrong.view.data(), {1, 8, 2, 0, 2, 2, 2, 1}));
  });
  EXPECT_EQ(contents(), before);
}

TEST(DepthwiseConvCalls, ReturnNewViewsInTheLayoutOfTheirInput) {
  const Owned<Kokkos::LayoutLeft> x({2, 3, 1, 1}, {1, 2, 3, 4, 5, 6});
  const Owned filter({2, 1, 1, 1}, {1, 10});
  const Kokkos::View<const float****, Kokkos::LayoutLeft, Memory> read_only = x.view;
  const auto y = depthwise_conv2d(Exec(), read_only, filter.view);
  const auto dx = depthwise_conv2d_input_grad(Exec(), filter.view, y, {x.view.extent(0), 3, 1, 1});
  const auto dfilter = depthwise_conv2d_filter_grad(Exec(), read_only, y, {2, 1, 1, 1});
  static_assert(std::is_same_v<decltype(y), const Images<Kokkos::LayoutLeft>>);
  expect_values(host_values(y), {31, 42, 53, 64});
  expect_values(host_values(dx), {31, 42, 363, 484, 530, 640});
  expect_values(host_values(dfilter), {530, 910});
}

TEST(DepthwiseConvCalls, LabelTheirWorkAndNeedOnlyTheWorkspaceTheyAskFor) {
  for (const std::int64_t taps : {3, 4}) {
    for (const Channels channels : {Channels::last, Channels::first}) {
      const Owned x({40, 12, 12, 12});
      const Owned y({40, 12, 12, 12});
      const Owned filter({taps, taps, 12, 1});
      const std::size_t bytes = depthwise_conv2d_filter_grad_workspace_bytes(
          Exec(), x.view, y.view, {taps, taps, 12, 1}, {channels, Padding::same()});
      Workspace<> workspace(Exec(), bytes);
      const DepthwiseConv2dOptions<> options{channels, Padding::same(), workspace};
      expect_tidy("depthwise_conv2d",
                  [&] { depthwise_conv2d(Exec(), x.view, filter.view, y.view, options); });
      expect_tidy("depthwise_conv2d_input_grad", [&] {
        depthwise_conv2d_input_grad(Exec(), filter.view, y.view, x.view, options);
      });
      expect_tidy("depthwise_conv2d_filter_grad", [&] {
        depthwise_conv2d_filter_grad(Exec(), x.view, y.view, filter.view, options);
      });
      EXPECT_EQ(workspace.capacity(), bytes);
    }
  }
}

TEST(DepthwiseConvCalls, GiveTheSameBitsAtAnyAlignment) {
  const auto results = [](const Extents& shape, Channels channels, int shift) {
    const Owned x(shape, shift);
    const Owned y(shape, shift);
    const Owned filter({3, 3, 32, 1}, shift);
    const DepthwiseConv2dOptions<> options{channels, Padding(1)};
    depthwise_conv2d(Exec(), x.view, filter.view, y.view, options);
    depthwise_conv2d_input_grad(Exec(), filter.view, y.view, x.view, options);
    depthwise_conv2d_filter_grad(Exec(), x.view, y.view, filter.view, options);
    return std::array{to_host(y.view), to_host(x.view), to_host(filter.view)};
  };
  for (const Channels channels : {Channels::last, Channels::first}) {
    EXPECT_TRUE(results({3, 32, 32, 32}, channels, 0) == results({3, 32, 32, 32}, channels, 1));
  }
}

}  // namespace
}  // namespace lacuna::test
