// The forms of svd, its refusals, and what it shows to Kokkos Tools.

#include <lacuna/linalg/svd.hpp>

#include <support/matrices.hpp>
#include <support/tool_events.hpp>
#include <support/views.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

namespace lacuna::test {
namespace {

template <class Data, class Layout = Kokkos::LayoutRight>
using Dense = Kokkos::View<Data, Layout, Memory>;
using Extents = std::vector<std::size_t>;

template <class View>
Extents extents_of(const View& view) {
  Extents extents;
  for (int axis = 0; axis < detail::rank_of<View>; ++axis) extents.push_back(view.extent(axis));
  return extents;
}

Array<float> random_floats(std::size_t count) {
  std::mt19937 random(1);
  std::vector<int> values(count);
  for (int& value : values) value = static_cast<int>(random() % 201) - 100;
  return to_device<float>(values);
}

TEST(SvdCalls, ReturnNewViewsInTheLayoutOfASingleMatrix) {
  const auto data = to_device<float>(std::vector<int>{0, 2, 0, 0, -5, 0});
  const Dense<const float**, Kokkos::LayoutLeft> a(data.data(), 2, 3);
  const auto thin = svd(Exec(), a);
  static_assert(std::is_same_v<decltype(thin.u)::array_layout, Kokkos::LayoutLeft>);
  EXPECT_EQ(extents_of(thin.u), (Extents{2, 2}));
  EXPECT_EQ(extents_of(thin.v), (Extents{3, 2}));
  EXPECT_EQ(to_host(thin.s), (std::vector<float>{5, 2}));
  EXPECT_EQ(to_host(thin.u)[0] * to_host(thin.v)[2], -1);
  EXPECT_EQ(to_host(thin.u)[3] * to_host(thin.v)[3], 1);

  const auto [u, s, v] = svd(Exec(), a, SvdFactors::full);
  EXPECT_EQ(extents_of(u), (Extents{2, 2}));
  EXPECT_EQ(extents_of(v), (Extents{3, 3}));
  EXPECT_EQ(to_host(singular_values(Exec(), a)), to_host(s));
}

TEST(SvdCalls, AcceptAnEmptyBatch) {
  const Dense<float***> a("a", 0, 5, 3);
  const auto result = svd(Exec(), a, SvdFactors::full, RecordStatus(Array<Status>()));
  EXPECT_EQ(extents_of(result.u), (Extents{0, 5, 5}));
  EXPECT_EQ(extents_of(result.s), (Extents{0, 3}));
  EXPECT_EQ(svd_workspace_bytes(Exec(), a), 0U);
}

TEST(SvdCalls, RefuseBadArgumentsBeforeWriting) {
  const auto data = random_floats(200);
  const auto before = to_host(data);
  const auto at = [&](int offset, int batch, int rows, int cols) {
    return Dense<float***>(data.data() + offset, batch, rows, cols);
  };
  const auto values_at = [&](int offset, int count) {
    return Dense<float**>(data.data() + offset, 2, count);
  };
  const auto statuses_at = [&](int offset, int count) {
    return RecordStatus(Array<Status>(reinterpret_cast<Status*>(data.data() + offset), count));
  };
  const auto a = at(0, 2, 4, 3);
  const auto u = at(40, 2, 4, 3);
  const auto s = values_at(80, 3);
  const auto v = at(120, 2, 3, 3);
  const Exec exec;

  expect_refusal("ShapeError: lacuna::svd: s is [2, 4] but must be [2, 3]",
                 [&] { svd(exec, a, u, values_at(80, 4), v); });
  expect_refusal("ShapeError: lacuna::singular_values: s is [2, 2] but must be [2, 3]",
                 [&] { singular_values(exec, a, values_at(80, 2)); });
  expect_refusal("ShapeError: lacuna::svd: u is [2, 4, 2] but must be [2, 4, 3]",
                 [&] { svd(exec, a, at(40, 2, 4, 2), s, v); });
  expect_refusal("ShapeError: lacuna::svd: u is [2, 4, 5] but must be [2, 4, 4]",
                 [&] { svd(exec, a, at(40, 2, 4, 5), s, v); });
  expect_refusal("ShapeError: lacuna::svd: v is [1, 3, 3] but must be [2, 3, 3]",
                 [&] { svd(exec, a, u, s, at(120, 1, 3, 3)); });
  expect_refusal("ShapeError: lacuna::svd: the View of RecordStatus has extent 3",
                 [&] { svd(exec, a, u, s, v, statuses_at(160, 3)); });

  expect_refusal("ArgumentError: lacuna::svd: u must not overlap a",
                 [&] { svd(exec, a, a, s, v); });
  expect_refusal("ArgumentError: lacuna::svd: s must not overlap a",
                 [&] { svd(exec, a, u, values_at(23, 3), v); });
  expect_refusal("ArgumentError: lacuna::svd: v must not overlap u",
                 [&] { svd(exec, a, u, s, at(60, 2, 3, 3)); });
  expect_refusal("ArgumentError: lacuna::svd: v must not overlap s",
                 [&] { svd(exec, a, u, s, at(85, 2, 3, 3)); });
  expect_refusal("ArgumentError: lacuna::svd: the View of RecordStatus must not overlap a",
                 [&] { svd(exec, a, u, s, v, statuses_at(0, 2)); });
  expect_refusal("ArgumentError: lacuna::svd: v must not overlap the View of RecordStatus",
                 [&] { svd(exec, a, u, s, v, statuses_at(119, 2)); });
  expect_refusal("OverflowError: lacuna::svd: a matrix or factor of 40000 x 40000",
                 [&] { svd_workspace_bytes(exec, at(0, 1, 2, 40000), SvdFactors::full); });
  expect_refusal("OverflowError: lacuna::svd: a matrix or factor of 4000000 x 4000000",
                 [&] { (void)svd(exec, at(0, 1, 2, 4000000), SvdFactors::full); });
  const Kokkos::View<float**, Kokkos::LayoutStride, Memory> folded(
      s.data(), Kokkos::LayoutStride(2, 0, 3, 1));
  expect_refusal("ArgumentError: lacuna::svd: s has stride 0", [&] { svd(exec, a, u, folded, v); });
  expect_refusal("ArgumentError: lacuna::svd: u may overlap itself", [&] {
    svd(exec, a, with_strides<float***>(u.data(), {2, 11, 4, 3, 3, 1}), s, v);
  });
  expect_refusal("ArgumentError: lacuna::svd: the View of RecordStatus must not overlap s",
                 [&] { svd(exec, a, u, s, v, statuses_at(80, 2)); });
  EXPECT_EQ(to_host(data), before);
}

TEST(SvdCalls, AllocateNothingWithAWorkspaceOfTheStatedSize) {
  const Exec exec;
  for (const Extents& size : {Extents{50, 3, 3}, Extents{50, 9, 20}, Extents{3, 130, 120},
                              Extents{2, 1, 600}, Extents{4, 7, 1}}) {
    const auto data = random_floats(size[0] * size[1] * size[2]);
    const Dense<const float***> a(data.data(), size[0], size[1], size[2]);
    for (const SvdFactors factors : {SvdFactors::thin, SvdFactors::full}) {
      const auto result = svd(exec, a, factors);
      const auto first = to_host(result.u);
      Workspace<> workspace(exec, svd_workspace_bytes(exec, a, factors));
      Workspace<> for_values(exec, singular_values_workspace_bytes(exec, a));
      const ToolEvents events = events_of([&] {
        svd(exec, a, result.u, result.s, result.v, workspace);
        singular_values(exec, a, result.s, for_values);
      });
      EXPECT_EQ(to_host(result.u), first);
      EXPECT_TRUE(events.allocations.empty());
      EXPECT_EQ(events.regions,
                (std::vector<std::string>{"lacuna::svd", "lacuna::singular_values"}));
      EXPECT_EQ(events.open_regions, 0);
      EXPECT_GE(events.kernels.size(), 2U);
      for (const auto& label : events.kernels) EXPECT_EQ(label.rfind("lacuna::svd::", 0), 0U);
    }
  }
}

/// Threads, and a GPU's teams, take several members in turn.
TEST(SvdCalls, GiveEqualMembersOfALongBatchEqualResults) {
  constexpr int period = 7;
  const int batch = detail::runs_on_host<Exec> ? 100 : 3000;
  for (const std::size_t rows : {12, 1400}) {
    const auto few = to_host(random_floats(period * rows * 10));
    std::vector<float> many;
    while (many.size() < batch * rows * 10) many.insert(many.end(), few.begin(), few.end());
    const auto data = to_device<float>(many);
    const auto u = to_host(svd(Exec(), Dense<float***>(data.data(), batch, rows, 10)).u);
    EXPECT_NE(u.back(), 0);
    EXPECT_TRUE(std::equal(u.begin() + few.size(), u.end(), u.begin()));
  }
}

}  // namespace
}  // namespace lacuna::test
