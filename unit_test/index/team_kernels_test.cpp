// The kernels that only a GPU would choose. On a CPU a small team stands in for a GPU's.

#include <lacuna/index/gather_nd.hpp>
#include <lacuna/index/scatter_nd.hpp>
#include <lacuna/index/triangle_indices.hpp>

#include "support/tensors.hpp"

#include <cstdint>
#include <utility>

namespace lacuna::test::teams {
namespace {

constexpr int threads = detail::runs_on_host<Exec> ? 3 : detail::streaming_team_size;
using Team = detail::PortableTeam<Exec, threads>;

struct IndexTeams : testing::Test {
  void SetUp() override {
    if (Exec().concurrency() < threads) GTEST_SKIP() << "needs more threads";
  }

  /// Calls `check(shape, indices, listed layout, indexed layout)`. Few rows make neighbours share
  /// one; single elements, and over a thousand tuples of column-major tensors, go without teams.
  template <class Check>
  static void for_each_problem(const Check& check) {
    for (const auto& [count, width] : {std::pair(1100, 1), {1100, 2}, {50, 8}, {3, 67}}) {
      SCOPED_TRACE(detail::concat(count, " slices of ", width));
      const Indices shape{5, width};
      const IndexTensor indices = with_bad_tuples(random_tuples({count}, {5}, 1), {5}, 1, 9);
      for_layouts([&](Layout listed, Layout indexed, Layout /*third*/) {
        check(shape, indices, listed, indexed);
      });
    }
  }
};

TEST_F(IndexTeams, Gather) {
  for_each_problem([](const Indices& shape, const IndexTensor& indices, Layout to, Layout from) {
    const Tensor params = real_parts(random_tensor(shape, 2));
    const Tensor expected = reference::gather_nd(params, indices, 0);
    const DeviceTensor<float> source(params, from);
    const DeviceTensor<int> tuples(indices);
    const DeviceTensor<float> output(poisoned_tensor(expected.shape), to);
    const BadIndexRecord record;
    detail::run_gather_nd<Team>(Exec(), detail::read_tensor(source.view<2>()),
                                detail::read_tensor(tuples.view<2>()),
                                detail::write_tensor(output.view<2>()), detail::OutputKind::given,
                                {}, detail::IndexOptions<Memory>(record.setting()));
    expect_values(output.elements(), expected.elements);
    EXPECT_EQ(record.position(), 1);
  });
}

TEST_F(IndexTeams, Scatter) {
  for_each_problem([](const Indices& shape, const IndexTensor& indices, Layout from, Layout to) {
    const Tensor before = real_parts(random_tensor(shape, 2));
    const Tensor updates = real_parts(random_tensor({indices.shape[0], shape[1]}, 3));
    const DeviceTensor<float> source(updates, from);
    const DeviceTensor<int> tuples(indices);
    const auto check = [&](Combine combine, reference::Join join) {
      SCOPED_TRACE(static_cast<int>(combine));
      const DeviceTensor<float> target(before, to);
      detail::run_scatter_nd<Team>(Exec(), {}, detail::read_tensor(tuples.view<2>()),
                                   detail::read_tensor(source.view<2>()),
                                   detail::write_tensor(target.view<2>()), {},
                                   {combine, Duplicates::possible, SumOrder::any}, nullptr,
                                   detail::IndexOptions<Memory>(BadIndex::ignore));
      expect_values(target.elements(),
                    reference::scatter_nd(indices, updates, before, join, 0).elements);
    };
    check(Combine::update, reference::second);
    check(Combine::add, reference::plus);
    check(Combine::max, reference::maximum);
  });
}

TEST(IndexStripes, VisitEachCellOfABand) {
  for (const std::int64_t last : {-3, 0, 600}) {
    const Coo cells = reference::band({300, 700}, -100, last);
    const auto indices = detail::allocate_view<detail::IndexPairs<int, Exec>>(
        Exec(), "test::indices", 2, cells.nnz());
    detail::run_write_cells<Team>(Exec(), "test", detail::Band("test", 300, 700, -100, last),
                                  detail::write_tensor(indices));
    Indices expected = cells.rows;
    expected.insert(expected.end(), cells.columns.begin(), cells.columns.end());
    expect_indices(host_indices(indices), expected);
  }
}

}  // namespace
}  // namespace lacuna::test::teams
