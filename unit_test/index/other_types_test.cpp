// Types that the library is not compiled for, and that so go through the headers.

#include <lacuna/index/gather_nd.hpp>
#include <lacuna/index/reduce_slice.hpp>
#include <lacuna/index/scatter_nd.hpp>
#include <lacuna/index/triangle_indices.hpp>

#include "support/tensors.hpp"

namespace lacuna::test::other_types {
namespace {

TEST(UnsignedIndices, ServeEveryOperator) {
  const DeviceTensor<float> table(Tensor{{3}, {1, 2, 4}});
  const DeviceTensor<unsigned> tuples(IndexTensor{{3, 1}, {2, 0, 2}});
  const DeviceTensor<unsigned> boundaries(IndexTensor{{3}, {0, 2, 3}});
  const auto x = table.view<1>();
  expect_values(host_values(gather_nd<1>(Exec(), x, tuples.view<2>())), {4, 1, 4});
  expect_values(host_values(scatter_nd(Exec(), tuples.view<2>(), x, {3})), {2, 0, 5});
  expect_values(host_values(reduce_slice<Reduction::sum>(Exec(), x, boundaries.view<1>(), 0)),
                {3, 4});
  expect_indices(host_indices(tril_indices<unsigned>(Exec(), 2)), {0, 1, 1, 0, 0, 1});
}

TEST(SixteenBits, AreMovedExactlyAndSummedInFloat) {
  // A sum in 16 bits would stop at 2,048 or sooner.
  constexpr std::int64_t count = 4096;
  const DeviceTensor<int> tuples(IndexTensor{{count, 1}, Indices(count, 1)});
  const DeviceTensor<int> boundaries(IndexTensor{{2}, {0, count}});
  for (const std::int64_t width : {1, 12, 64}) {
    SCOPED_TRACE(width);
    Tensor table{{2, width}, Values(2 * width, 0)};
    std::fill_n(table.elements.begin() + width, width, 1);
    const DeviceTensor<half> params(table);
    const auto ones = gather_nd<2>(Exec(), params.view<2>(), tuples.view<2>());
    expect_values(host_values(ones), Values(count * width, 1));
    const DeviceTensor<half> target(Tensor{{2, width}, Values(2 * width, 0)});
    scatter_nd(Exec(), tuples.view<2>(), ones, target.view<2>(), Combine::add);
    for (Value& element : table.elements) element *= count;
    expect_values(target.elements(), table.elements);

    const DeviceTensor<bfloat16> x(Tensor{{count, width}, Values(count * width, 1)});
    expect_values(
        host_values(reduce_slice<Reduction::sum>(Exec(), x.view<2>(), boundaries.view<1>(), 0)),
        Values(width, count));
  }
}

}  // namespace
}  // namespace lacuna::test::other_types
