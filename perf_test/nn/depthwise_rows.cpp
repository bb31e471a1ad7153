#include <harness/cases.hpp>
#include <nn/tensors.hpp>

#include <lacuna/nn/depthwise_conv2d.hpp>

#include <memory>

namespace lacuna::bench {
namespace nn {
namespace {

/// Square, and padded by half the filter's span on every side.
struct Layer {
  std::int64_t channels;
  std::int64_t side;
  int taps = 3;
  int stride = 1;
  int dilation = 1;
  int multiplier = 1;

  int padding() const { return dilation * (taps - 1) / 2; }
  std::int64_t reach(std::int64_t output, std::int64_t tap) const {
    return output * stride + tap * dilation - padding();
  }
  Extents x() const { return {batch, side, side, channels}; }
  Extents filter() const { return {taps, taps, channels, multiplier}; }
  DepthwiseConv2dOptions<> options(Channels order, Workspace<>* workspace = nullptr) const {
    return {order, Stride(stride), Dilation(dilation), Padding(padding()), workspace};
  }
};

template <class T>
struct Problem {
  Problem(const Layer& given, Format format)
      : layer(given),
        x(layer.x(), format, 1),
        filter(layer.filter(), Format::nhwc, 2),
        y(depthwise_conv2d_shape(layer.x(), layer.filter(), layer.options(Channels::last)), format,
          3),
        options(layer.options(channels_of(format), &workspace)) {}

  void forward() const { depthwise_conv2d(Exec(), x.view(), filter.view(), y.view(), options); }
  void input_grad() const {
    depthwise_conv2d_input_grad(Exec(), filter.view(), y.view(), x.view(), options);
  }
  void filter_grad() const {
    depthwise_conv2d_filter_grad(Exec(), x.view(), y.view(), filter.view(), options);
  }

  bool is_forward_right() const {
    return y.is_right(short_sums_checked, [&](const Extents& at) {
      const std::int64_t c = at[3] / layer.multiplier;
      Expected expected;
      for (int a = 0; a < layer.taps; ++a) {
        for (int b = 0; b < layer.taps; ++b) {
          expected.add(x.initial({at[0], layer.reach(at[1], a), layer.reach(at[2], b), c}) *
                       filter.initial({a, b, c, at[3] % layer.multiplier}));
        }
      }
      return expected;
    });
  }

  bool is_input_grad_right() const {
    return x.is_right(short_sums_checked, [&](const Extents& at) {
      Expected expected;
      for (int tap = 0; tap < layer.taps * layer.taps; ++tap) {
        const std::int64_t i = at[1] - layer.reach(0, tap / layer.taps);
        const std::int64_t j = at[2] - layer.reach(0, tap % layer.taps);
        if (i % layer.stride != 0 || j % layer.stride != 0) continue;
        for (int m = 0; m < layer.multiplier; ++m) {
          expected.add(
              y.initial({at[0], i / layer.stride, j / layer.stride, at[3] * layer.multiplier + m}) *
              filter.initial({tap / layer.taps, tap % layer.taps, at[3], m}));
        }
      }
      return expected;
    });
  }

  bool is_filter_grad_right() const {
    return filter.is_right(long_sums_checked, [&](const Extents& at) {
      Expected expected;
      y.for_each_pixel([&](auto n, auto i, auto j) {
        expected.add(x.initial({n, layer.reach(i, at[0]), layer.reach(j, at[1]), at[2]}) *
                     y.initial({n, i, j, at[2] * layer.multiplier + at[3]}));
      });
      return expected;
    });
  }

  Layer layer;
  Images<T> x;
  Images<T> filter;
  Images<T> y;
  Workspace<> workspace;
  DepthwiseConv2dOptions<> options;
};

template <class T>
void add_layer(Rows& rows, const Layer& layer,
               std::initializer_list<Format> formats = {Format::nchw, Format::nhwc}) {
  for (const Format format : formats) {
    const std::string name =
        detail::concat("/", batch, "x", layer.channels, "x", layer.side, "_k", layer.taps, "s",
                       layer.stride, "d", layer.dilation, "m", layer.multiplier, "_",
                       name_of(format), "_", type_name<T>(), "/lacuna");
    const auto add = [&](const std::string& op, auto run, auto is_right) {
      rows.push_back(
          {op + name, [=] {
             const auto problem = std::make_shared<Problem<T>>(layer, format);
             return Job{bytes_of(problem->x.array(), problem->filter.array(), problem->y.array()),
                        static_cast<double>(problem->x.array().size()), [=] { (*problem.*run)(); },
                        [=] { return (*problem.*is_right)(); }};
           }});
    };
    add("depthwise", &Problem<T>::forward, &Problem<T>::is_forward_right);
    add("depthwise_input_grad", &Problem<T>::input_grad, &Problem<T>::is_input_grad_right);
    add("depthwise_filter_grad", &Problem<T>::filter_grad, &Problem<T>::is_filter_grad_right);
  }
}

/// Its ten different depthwise layers, for images of 224 x 224.
constexpr Layer mobile_net_v2[] = {{32, 112},       {96, 112, 3, 2}, {144, 56}, {144, 56, 3, 2},
                                   {192, 28},       {192, 28, 3, 2}, {384, 14}, {576, 14},
                                   {576, 14, 3, 2}, {960, 7}};

/// Larger filters, an odd width, dilation, a multiplier, and a size that has no kernel of its own.
constexpr Layer other_layers[] = {{144, 56, 5},         {144, 56, 5, 2}, {144, 56, 7},
                                  {384, 14, 7},         {144, 55},       {144, 56, 3, 1, 2},
                                  {72, 56, 3, 1, 1, 2}, {192, 28, 9}};

void add_depthwise_layers(Rows& rows) {
  for (const Layer& layer : mobile_net_v2) add_layer<float>(rows, layer);
  for (const Layer& layer : other_layers) add_layer<float>(rows, layer);
  add_layer<float>(rows, {144, 56}, {Format::left});
  add_layer<double>(rows, {144, 56});
  if (sizeof(detail::Half) == 2) {
    for (const int taps : {3, 7}) add_layer<detail::Half>(rows, {144, 56, taps});
  }
}

}  // namespace
}  // namespace nn

void add_depthwise_rows(Rows& rows) { nn::add_depthwise_layers(rows); }

}  // namespace lacuna::bench
