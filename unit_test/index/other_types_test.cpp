// Index types that the library is not compiled for, and that so go through the headers.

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

}  // namespace
}  // namespace lacuna::test::other_types
