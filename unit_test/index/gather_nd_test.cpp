#include <lacuna/index/gather_nd.hpp>

#include "support/dice.hpp"
#include "support/tensors.hpp"
#include "support/tool_events.hpp"

#include <cstddef>
#include <cstdint>

namespace lacuna::test::gather {
namespace {

template <class TypeParam>
class GatherNd : public testing::Test {
 protected:
  using Scalar = typename TypeParam::Scalar;
  using Index = typename TypeParam::Index;

  /// With good tuples, and then with some bad ones.
  template <int ParamsRank, int IndicesRank, int Rank>
  static void check(const Indices& shape, const Indices& tuples, int depth, int batch_dims = 0) {
    SCOPED_TRACE(testing::PrintToString(shape) + " by " + testing::PrintToString(tuples));
    const Indices extents(shape.begin() + batch_dims, shape.begin() + batch_dims + depth);
    const Tensor params = rounded<Scalar>(random_tensor(shape, 1));
    const IndexTensor good = random_tuples(tuples, extents, 2);
    const std::int64_t first_bad = good.elements.empty() ? -1 : reference::product(tuples) / 3;
    const IndexTensor bad = first_bad < 0 ? good : with_bad_tuples(good, extents, first_bad, 5);
    for_layouts([&](Layout params_layout, Layout output_layout, Layout indices_layout) {
      const DeviceTensor<Scalar> source(params, params_layout);
      const auto run = [&](const IndexTensor& indices, const RecordBadIndex<>& record) {
        const Tensor expected = reference::gather_nd(params, indices, batch_dims);
        const DeviceTensor<Scalar> output(poisoned_tensor(expected.shape), output_layout);
        const DeviceTensor<Index> on_device(indices, indices_layout);
        gather_nd(Exec(), source.template view<ParamsRank>(),
                  on_device.template view<IndicesRank>(), output.template view<Rank>(),
                  {BatchDims(batch_dims), record});
        expect_values(output.elements(), expected.elements);
      };
      run(good, {});
      const BadIndexRecord record;
      run(bad, record.setting());
      EXPECT_EQ(record.position(), first_bad);
    });
  }
};

using Covering = testing::Types<
    Types<float, int>, Types<Kokkos::complex<double>, std::int64_t>, Types<std::int8_t, int>
#ifdef LACUNA_FULL_TESTS
    ,
    Types<Half, std::int64_t>, Types<double, unsigned>, Types<Kokkos::complex<float>, int>,
    Types<int, std::size_t>, Types<std::int64_t, std::int64_t>, Types<std::int16_t, int>
#endif
    >;
TYPED_TEST_SUITE(GatherNd, Covering);

TYPED_TEST(GatherNd, CopiesSlicesOfEveryWidth) {
  this->template check<2, 2, 1>({40, 50}, {5000}, 2);
  for (const std::int64_t width : {1, 2, 3, 6, 16, 17, 64}) {
    this->template check<2, 2, 2>({90, width}, {700}, 1);
  }
  this->template check<2, 2, 2>({3, 20001}, {4}, 1);
  this->template check<2, 2, 2>({500, 3}, {2100}, 1);
}

TYPED_TEST(GatherNd, TakesRandomShapes) {
  for_each_seed([&](Dice& dice) {
    const Indices shape{dice.size(40), dice.size(70)};
    this->template check<2, 2, 2>(shape, {dice.size(300)}, 1);
  });
}

// Ranks are erased before types matter.
using GatherNdRanks = GatherNd<Types<float, int>>;

TEST_F(GatherNdRanks, TakesAnyRankAndDepth) {
  check<2, 1, 0>({4, 5}, {}, 2);
  check<2, 1, 1>({4, 5}, {}, 1);
  check<2, 2, 3>({4, 5}, {3}, 0);
  check<2, 2, 2>({4, 5}, {0}, 1);
  check<4, 3, 4>({5, 3, 6, 4}, {17, 21}, 2);
  check<8, 2, 2>({2, 3, 1, 2, 3, 2, 2, 4}, {300}, 7);
  check<8, 1, 8>({2, 3, 2, 2, 3, 2, 2, 3}, {}, 0);
  check<2, 8, 8>({9, 2}, {2, 3, 2, 2, 1, 2, 3}, 1);
}

TEST_F(GatherNdRanks, PairsBatchDimensions) {
  check<3, 3, 3>({7, 11, 4}, {7, 200}, 1, 1);
  check<4, 3, 3>({3, 5, 6, 2}, {3, 5}, 1, 2);
  check<2, 2, 2>({6, 8}, {6}, 0, 1);
}

struct GatherNdCalls : testing::Test {
  DeviceTensor<float> params{Tensor{{2, 2}, {1, 2, 3, 4}}};
  DeviceTensor<int> bad{IndexTensor{{3, 2}, {0, 2, -1, 0, 1, 1}}};
  DeviceTensor<int> good{IndexTensor{{3, 2}, {0, 1, 1, 0, 1, 1}}};
  DeviceTensor<float> output{poisoned_tensor({3})};
};

TEST_F(GatherNdCalls, ChecksEachCoordinateAgainstItsOwnAxis) {
  const char* error =
      "IndexError at 0: lacuna::gather_nd: indices[0] is (0, 2), outside extents [2, 2]";
  expect_refusal(error, [&] { (void)gather_nd<1>(Exec(), params.view<2>(), bad.view<2>()); });
  expect_refusal(error,
                 [&] { gather_nd(Exec(), params.view<2>(), bad.view<2>(), output.view<1>()); });
  expect_values(output.elements(), poisoned_tensor({3}).elements);
  gather_nd(Exec(), params.view<2>(), bad.view<2>(), output.view<1>(), BadIndex::ignore);
  expect_values(output.elements(), {0, 0, 4});
  gather_nd(Exec(), params.view<2>(), good.view<2>(), output.view<1>());
  expect_values(output.elements(), {2, 3, 4});
}

TEST_F(GatherNdCalls, NamesTheFirstBadTupleAtFullWidth) {
  IndexTensor indices = with_bad_tuples(random_tuples({300, 200}, {2, 2}, 3), {2, 2}, 40007, 1);
  indices.elements[2 * 40006] = std::int64_t{1} << 32;
  indices.elements[2 * 40006 + 1] = 1;
  for (const Layout layout : every_layout) {
    const DeviceTensor<std::int64_t> on_device(indices, layout);
    expect_refusal("IndexError at 40006: lacuna::gather_nd: indices[200][6] is (4294967296, 1)",
                   [&] { (void)gather_nd<2>(Exec(), params.view<2>(), on_device.view<3>()); });
  }
}

TEST_F(GatherNdCalls, AllocatesInTheLayoutOfParams) {
  const DeviceTensor<int> rows(IndexTensor{{3, 1}, {1, 0, 1}});
  const float* data = params.view<2>().data();
  const Kokkos::View<float**, Kokkos::LayoutRight, Memory> right = gather_nd<2>(
      Exec(), Kokkos::View<const float[2][2], Kokkos::LayoutRight, Memory>(data), rows.view<2>());
  expect_values(host_values(right), {3, 4, 1, 2, 3, 4});
  const Kokkos::View<float**, Kokkos::LayoutLeft, Memory> left = gather_nd<2>(
      Exec(), Kokkos::View<const float**, Kokkos::LayoutLeft, Memory>(data, 2, 2), rows.view<2>());
  expect_values(host_values(left), {2, 1, 2, 4, 3, 4});
}

TEST_F(GatherNdCalls, RefusesWrongShapesAndOverlap) {
  const auto p = params.view<2>();
  const auto i = good.view<2>();
  const auto out = output.view<1>();
  const DeviceTensor<int> deep(IndexTensor{{3, 3}, Indices(9)});
  const DeviceTensor<float> empty(poisoned_tensor({2, 0}));
  const DeviceTensor<float> three(poisoned_tensor({3, 1}));
  expect_refusal("ShapeError: lacuna::gather_nd: output is [3, 1] but must be [3]",
                 [&] { gather_nd(Exec(), p, i, three.view<2>()); });
  expect_refusal("ShapeError: lacuna::gather_nd: Rank is 2 but the result is [3]",
                 [&] { (void)gather_nd<2>(Exec(), p, i); });
  expect_refusal("ShapeError: lacuna::gather_nd: indices has tuples of depth 3 but params has 2",
                 [&] { gather_nd(Exec(), p, deep.view<2>(), out); });
  expect_refusal("ShapeError: lacuna::gather_nd: params is [2, 0], which is empty",
                 [&] { gather_nd(Exec(), empty.view<2>(), i, out); });
  expect_refusal("ShapeError: lacuna::gather_nd: the batch of indices is [3] but must be [2]",
                 [&] { gather_nd(Exec(), p, i, out, BatchDims(1)); });
  for (const int count : {-1, 2}) {
    expect_refusal("ArgumentError: lacuna::gather_nd: BatchDims is",
                   [&] { gather_nd(Exec(), p, i, out, BatchDims(count)); });
  }
  expect_refusal("ArgumentError: lacuna::gather_nd: output must not overlap params",
                 [&] { gather_nd(Exec(), p, i, Array<float>(p.data() + 1, 3)); });
  const std::string error = "ArgumentError: lacuna::gather_nd: ";
  expect_refusal(error + "output must not overlap indices",
                 [&] { gather_nd(Exec(), p, i, floats_over(i, 3)); });
  expect_refusal(error + "output has stride 0", [&] {
    gather_nd(Exec(), p, i, with_strides<float*>(out.data(), {3, 0}));
  });
  expect_refusal(error + "output is not allocated",
                 [&] { gather_nd(Exec(), p, i, Kokkos::View<float[3], Memory>()); });
  expect_refusal(error + "the View of RecordBadIndex must not overlap indices",
                 [&] { gather_nd(Exec(), p, i, out, record_over(i)); });
  expect_refusal(error + "the View of RecordBadIndex must not overlap output",
                 [&] { gather_nd(Exec(), p, i, out, record_over(out)); });
  expect_values(output.elements(), poisoned_tensor({3}).elements);
}

TEST_F(GatherNdCalls, AllocatesNothingWithItsWorkspace) {
  Workspace<> workspace(Exec(), gather_nd_workspace_bytes(Exec()));
  const auto call = [&] {
    gather_nd(Exec(), params.view<2>(), good.view<2>(), output.view<1>(), workspace);
  };
  EXPECT_TRUE(events_of(call).allocations.empty());
  expect_tidy("gather_nd", call);
}

// Only the page that is written is ever touched.
TEST(GatherNdOffsets, DoNotWrapAt31Bits) {
  using Bytes = Kokkos::View<std::int8_t**, Kokkos::LayoutRight, Memory>;
  const auto params = detail::allocate_view<Bytes>(Exec(), "test::params", 65537, 32768);
  std::int8_t* const last_row = params.data() + (std::int64_t{1} << 31);
  detail::fill(Exec(), "test::fill", last_row, 3, std::int8_t{0});
  detail::fill(Exec(), "test::fill", last_row + 1, 1, std::int8_t{7});
  const DeviceTensor<int> indices(IndexTensor{{2, 2}, {65536, 1, 65536, 2}});
  expect_indices(host_indices(gather_nd<1>(Exec(), params, indices.view<2>())), {7, 0});
}

}  // namespace
}  // namespace lacuna::test::gather
