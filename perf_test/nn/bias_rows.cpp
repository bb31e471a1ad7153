#include <harness/cases.hpp>
#include <nn/tensors.hpp>

#include <lacuna/nn/bias.hpp>

#include <memory>

namespace lacuna::bench {
namespace nn {
namespace {

template <class T>
Job bias_add_job(const Extents& extents, Format format) {
  const Images<T> x(extents, format, 1);
  const Images<T> y(extents, format, 2);
  const Images<T> bias({1, 1, 1, extents[3]}, Format::nhwc, 3);
  const auto expected_at = [=](const Extents& at) {
    Expected expected;
    expected.add(x.initial(at));
    expected.add(bias.initial({0, 0, 0, at[3]}));
    return expected;
  };
  return {bytes_of(x.array(), bias.array(), y.array()), static_cast<double>(x.array().size()),
          [=] { bias_add(Exec(), x.view(), bias.array(), y.view(), channels_of(format)); },
          [=] { return y.is_right(short_sums_checked, expected_at); }};
}

template <class T>
Job bias_grad_job(const Extents& extents, Format format) {
  const Images<T> dy(extents, format, 1);
  const Images<T> dbias({1, 1, 1, extents[3]}, Format::nhwc, 2);
  const auto workspace = std::make_shared<Workspace<>>();
  const auto expected_at = [=](const Extents& at) {
    Expected expected;
    dy.for_each_pixel([&](auto n, auto i, auto j) { expected.add(dy.initial({n, i, j, at[3]})); });
    return expected;
  };
  return {bytes_of(dy.array(), dbias.array()), static_cast<double>(dy.array().size()),
          [=] {
            bias_grad(Exec(), dy.view(), dbias.array(), {channels_of(format), *workspace});
          },
          [=] { return dbias.is_right(long_sums_checked, expected_at); }};
}

template <class T>
void add_shape(Rows& rows, std::int64_t images, std::int64_t channels, std::int64_t side,
               std::initializer_list<Format> formats = {Format::nchw, Format::nhwc}) {
  const Extents extents{images, side, side, channels};
  for (const Format format : formats) {
    const std::string name = detail::concat("/", images, "x", channels, "x", side, "_",
                                            name_of(format), "_", type_name<T>(), "/lacuna");
    rows.push_back({"bias_add" + name, [=] { return bias_add_job<T>(extents, format); }});
    rows.push_back({"bias_grad" + name, [=] { return bias_grad_job<T>(extents, format); }});
  }
}

void add_bias_shapes(Rows& rows) {
  add_shape<float>(rows, batch, 144, 56, {Format::nchw, Format::nhwc, Format::left});
  add_shape<float>(rows, batch, 3, 224);
  add_shape<float>(rows, batch, 144, 55, {Format::nchw});
  add_shape<float>(rows, batch, 2048, 7);
  add_shape<float>(rows, batch, 65536, 1, {Format::nhwc});
  if (sizeof(detail::Half) == 2) add_shape<detail::Half>(rows, batch, 144, 56);
}

}  // namespace
}  // namespace nn

void add_bias_rows(Rows& rows) { nn::add_bias_shapes(rows); }

}  // namespace lacuna::bench
