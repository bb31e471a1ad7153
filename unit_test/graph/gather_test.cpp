#include "support/tensors.hpp"

#include <lacuna/index/gather.hpp>

namespace lacuna::test::listed {
namespace {

/// Calls `visit(place among the listed, place in the indexed tensor)`.
void for_each_listed(const Indices& shape, int axis, const Indices& indices,
                     const std::function<void(std::int64_t, std::int64_t)>& visit) {
  std::int64_t outer = 1;
  std::int64_t inner = 1;
  for (int k = 0; k < 3; ++k) (k < axis ? outer : inner) *= k == axis ? 1 : shape[k];
  for (std::int64_t i = 0; i < outer * size_of(indices) * inner; ++i) {
    const std::int64_t index = indices[i / inner % size_of(indices)];
    visit(i, (i / inner / size_of(indices) * shape[axis] + index) * inner + i % inner);
  }
}

TEST(GatherAndScatter, MoveSlicesAlongEveryAxisInEveryLayout) {
  const Indices shape{4, 6, 5};
  for (const int axis : {0, 1, 2}) {
    const Indices list = random_between(9, 0, shape[axis] - 1, 1);
    const auto indices = to_device<int>(list);
    Indices listed = shape;
    listed[axis] = size_of(list);
    const Tensor x{shape, random_integers(120, 2)};
    Tensor gathered = poisoned_tensor(listed);
    Values sums(120);
    Tensor last = real_parts(x);
    for_each_listed(shape, axis, list, [&](std::int64_t i, std::int64_t at) {
      gathered.elements[i] = x.elements[at].real();
      sums[at] += gathered.elements[i];
    });
    const Tensor updates = real_parts({listed, random_integers(size_of(gathered.elements), 3)});
    for_each_listed(shape, axis, list, [&](std::int64_t i, std::int64_t at) {
      last.elements[at] = updates.elements[i];
    });

    for (const Layout layout : every_layout) {
      const DeviceTensor<float> from(x, layout);
      const DeviceTensor<float> to(poisoned_tensor(listed), layout);
      gather(Exec(), from.view<3>(), indices, axis - 3, to.view<3>());
      expect_values(to.elements(), gathered.elements);
      expect_values(host_values(gather(Exec(), from.view<3>(), indices, axis)), gathered.elements);
      expect_values(host_values(scatter(Exec(), indices, to.view<3>(), axis, shape[axis])), sums);
      ScatterPlan<> plan;
      scatter(Exec(), indices, DeviceTensor<float>(updates).view<3>(), axis, from.view<3>(),
              Combine::update, plan);
      expect_values(from.elements(), last.elements);
    }
  }
}

TEST(GatherAndScatter, ReportBadIndicesOrSkipThem) {
  const auto x = device_values<float>({10, 20, 30});
  const auto indices = to_device<int>(Indices{2, -1, 0, 3});
  const auto y = poisoned<float>(4);
  expect_refusal("IndexError at 1: lacuna::gather: indices[1] is (-1)",
                 [&] { gather(Exec(), x, indices, 0, y); });
  expect_refusal("IndexError at 1: lacuna::scatter: indices[1] is (-1)",
                 [&] { scatter(Exec(), indices, y, 0, x, Combine::add); });
  expect_refusal("ShapeError: lacuna::gather: y is [3] but must be [4]",
                 [&] { gather(Exec(), x, indices, 0, slice(y, 0, 3)); });
  expect_refusal("ShapeError: lacuna::scatter: updates is [3] but must be [4]",
                 [&] { scatter(Exec(), indices, x, 0, y, Combine::add); });
  expect_refusal("ArgumentError: lacuna::gather: axis is 1 but x has rank 1",
                 [&] { gather(Exec(), x, indices, 1, y); });
  expect_refusal("ShapeError: lacuna::scatter: shape [-2] has a negative extent",
                 [&] { (void)scatter(Exec(), indices, y, 0, -2); });
  expect_untouched(y);
  gather(Exec(), x, indices, 0, y, BadIndex::ignore);
  expect_values(host_values(y), {30, 0, 10, 0});
  expect_values(host_values(scatter(Exec(), indices, y, 0, 3, BadIndex::ignore)), {10, 0, 30});
  expect_values(host_values(scatter(Exec(), slice(indices, 0, 0), slice(y, 0, 0), 0, 2)), {0, 0});
}

}  // namespace
}  // namespace lacuna::test::listed
