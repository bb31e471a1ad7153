// Images of more than 2^31 elements, made where they are. They take 11 GB.

#include <lacuna/nn/bias.hpp>
#include <lacuna/nn/depthwise_conv2d.hpp>

#include "nn/conv_samples.hpp"
#include "support/tensors.hpp"

#include <cstdint>
#include <vector>

namespace lacuna::test::huge_images {

using Images = Kokkos::View<float****, Kokkos::LayoutRight, Memory>;

/// Has a period that no power of two is a multiple of.
struct Sawtooth {
  KOKKOS_FUNCTION float operator()(std::int64_t i) const { return static_cast<float>(i % 101); }
};

/// A few ones, far apart, of which the last element is one.
struct Spikes {
  static constexpr std::int64_t period = 50000017;
  KOKKOS_FUNCTION float operator()(std::int64_t i) const {
    return (last - i) % period == 0 ? 1 : 0;
  }
  std::int64_t last;
};

template <class ValueAt>
Images images(const Indices& shape, const ValueAt& value_at) {
  auto view =
      detail::allocate_view<Images>(Exec(), "test::images", shape[0], shape[1], shape[2], shape[3]);
  detail::generate(Exec(), "test::fill", view.data(), reference::product(shape), value_at);
  return view;
}

float element(const Images& view, std::int64_t place) {
  return detail::read_back<Memory>(Exec(), view.data() + place);
}

struct Term {
  std::int64_t channel;
  std::int64_t in_x;
  std::int64_t in_filter;
};

/// The terms of one output of a 3 x 3 convolution at stride 2, without padding.
std::vector<Term> terms_of(const Conv& conv, std::int64_t in_y) {
  const std::int64_t side = conv.rows.extent;
  const std::int64_t outputs = side / 2;
  const std::int64_t pixels = outputs * outputs;
  const std::int64_t c = (conv.channels_first ? in_y / pixels : in_y) % conv.channels;
  const std::int64_t pixel = (conv.channels_first ? in_y : in_y / conv.channels) % pixels;
  const std::int64_t corner = 2 * (pixel / outputs * side + pixel % outputs);
  const std::int64_t n = in_y / pixels / conv.channels;
  std::vector<Term> terms(9);
  for (int tap = 0; tap < 9; ++tap) {
    terms[tap] = {c,
                  conv.place(n, c, conv.channels, corner + tap / 3 * side + tap % 3, side * side),
                  tap * conv.channels + c};
  }
  return terms;
}

void check_layer(std::int64_t batch, std::int64_t channels, std::int64_t side, Channels order) {
  const reference::ConvAxis axis{side, 3, 2};
  const Conv conv{batch, channels, 1, axis, axis, order == Channels::first};
  ASSERT_GT(reference::product(conv.x_shape()), std::int64_t{1} << 31);
  const Spikes spikes{reference::product(conv.y_shape()) - 1};
  const Images x = images(conv.x_shape(), Sawtooth{});
  const Images filter = images(conv.filter_shape(), Sawtooth{});
  const Images dy = images(conv.y_shape(), spikes);
  const DepthwiseConv2dOptions<> options{order, Stride(2)};
  const auto for_each_spike = [&](const auto& visit) {
    for (std::int64_t at = spikes.last; at >= 0; at -= Spikes::period)
      visit(at, terms_of(conv, at));
  };

  std::vector<float> dfilter(9 * channels);
  std::vector<float> dx_sums(channels);
  for_each_spike([&](std::int64_t /*in_y*/, const std::vector<Term>& terms) {
    for (const Term& term : terms) {
      dfilter[term.in_filter] += Sawtooth{}(term.in_x);
      dx_sums[term.channel] += Sawtooth{}(term.in_filter);
    }
  });
  EXPECT_EQ(to_host(depthwise_conv2d_filter_grad(Exec(), x, dy, {3, 3, channels, 1}, options)),
            dfilter);

  const Images& y = dy;
  depthwise_conv2d(Exec(), x, filter, y, options);
  for_each_spike([&](std::int64_t in_y, const std::vector<Term>& terms) {
    float sum = 0;
    for (const Term& term : terms) sum += Sawtooth{}(term.in_x) * Sawtooth{}(term.in_filter);
    EXPECT_EQ(element(y, in_y), sum);
  });

  // The sums show that all the rest of `dx` has become zero.
  const Images& dx = x;
  detail::generate(Exec(), "test::fill", dy.data(), spikes.last + 1, spikes);
  depthwise_conv2d_input_grad(Exec(), filter, dy, dx, options);
  const auto sums = bias_grad(Exec(), dx, order);
  EXPECT_EQ(to_host(sums), dx_sums);
  bias_add(Exec(), dx, sums, dx, order);
  for_each_spike([&](std::int64_t /*in_y*/, const std::vector<Term>& terms) {
    for (const Term& term : terms) {
      EXPECT_EQ(element(dx, term.in_x), Sawtooth{}(term.in_filter) + dx_sums[term.channel]);
    }
  });
}

TEST(HugeImages, ComeInABatchWithChannelsLast) { check_layer(20700, 32, 57, Channels::last); }
TEST(HugeImages, ComeInABatchWithChannelsFirst) { check_layer(20700, 32, 57, Channels::first); }
TEST(HugeImages, ComeInManySmallPlanes) { check_layer(100000, 96, 15, Channels::first); }
TEST(HugeImages, ComeInOnePlane) { check_layer(1, 1, 46345, Channels::first); }

}  // namespace lacuna::test::huge_images
