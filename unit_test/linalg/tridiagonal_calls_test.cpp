// The forms of a call, its errors and what it shows to tools, all in double.

#include "linalg/tridiagonal_cases.hpp"
#include "support/tool_events.hpp"

#include <lacuna/linalg/tridiagonal_matmul.hpp>

#include <cstdint>
#include <vector>

namespace lacuna::test::tridiagonal {
namespace {

using Table = Kokkos::View<double**, Kokkos::LayoutRight, Memory>;
using Columns = Kokkos::View<double**, Kokkos::LayoutLeft, Memory>;
using Cube = Kokkos::View<double***, Kokkos::LayoutRight, Memory>;

Array<double> array(const std::vector<double>& values) { return to_device<double>(values); }

void expect_near(const std::vector<double>& actual, const std::vector<double>& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) ASSERT_NEAR(actual[i], expected[i], 1e-13) << i;
}

class TridiagonalCalls : public testing::Test {
 protected:
  const Exec exec{};
  const Array<double> lower = array({not_a_number, 1, 1});
  const Array<double> main = array({2, 2, 2});
  const Array<double> upper = array({1, 1, not_a_number});
};

TEST_F(TridiagonalCalls, TheAxisIsTheLastOfTheDiagonals) {
  const Kokkos::View<const double*, Memory> b = array({4, 8, 8});
  const auto x = tridiagonal_solve(exec, lower, main, upper, b);
  expect_near(to_host(x), {1, 2, 3});
  expect_near(to_host(tridiagonal_matmul(exec, lower, main, upper, x)), {4, 8, 8});

  const auto sides = array({4, 8, 8, 8, 16, 16});
  const auto columns = tridiagonal_solve(exec, lower, main, upper, Columns(sides.data(), 3, 2));
  static_assert(std::is_same_v<decltype(columns)::array_layout, Kokkos::LayoutLeft>);
  expect_near(to_host(columns), {1, 2, 3, 2, 4, 6});
  expect_near(
      to_host(tridiagonal_solve(exec, lower, main, upper, Table(sides.data(), 2, 3), Along(-1))),
      {1, 2, 3, 2, 4, 6});

  // Two matrices that share their off-diagonals, each with two right-hand sides.
  const auto mains = array({2, 2, 2, 3, 3, 3});
  const auto cube = array({4, 3, 8, 4, 8, 3, 5, 4, 10, 5, 11, 4});
  const Cube in_place(cube.data(), 2, 3, 2);
  tridiagonal_solve(exec, lower, Table(mains.data(), 2, 3), upper, in_place, in_place);
  expect_near(to_host(cube), {1, 1, 2, 1, 3, 1, 1, 1, 2, 1, 3, 1});
}

TEST_F(TridiagonalCalls, EveryAxisOfRankEightIsUndoneByTheProduct) {
  const Indices shape{3, 2, 3, 2, 3, 3, 2, 3};
  const Tensor tensor = real_parts(random_tensor(shape, 1));
  const DeviceTensor<double> b(tensor, Layout::left);
  const DeviceTensor<double> x(poisoned_tensor(shape), Layout::scattered);
  for (const int axis : {0, 4, 7}) {
    const auto statuses = to_device<Status>(Indices(size_of(tensor.elements) / 3 * 2, poison));
    tridiagonal_solve(exec, lower, main, upper, b.view<8>(), x.view<8>(),
                      {Along(axis), RecordStatus(strided(statuses, 2))});
    const auto host = to_host(statuses);
    for (std::size_t i = 0; i < host.size(); ++i) ASSERT_EQ(host[i] == Status::ok, i % 2 == 0);
    expect_near(to_host(tridiagonal_matmul(exec, lower, main, upper, x.view<8>(), Along(axis))),
                reference::converted<double>(tensor.elements));
  }
}

TEST_F(TridiagonalCalls, EmptyInputWorks) {
  const Array<double> none;
  const auto statuses = to_device<Status>(Indices(2, poison));
  const Table no_rows("test::b", 0, 2);
  EXPECT_EQ(tridiagonal_solve(exec, none, none, none, no_rows, RecordStatus(statuses)).extent(1),
            2);
  EXPECT_EQ(to_host(statuses), std::vector<Status>(2, Status::ok));
  EXPECT_EQ(tridiagonal_matmul(exec, none, none, none, no_rows).extent(1), 2);
  const Table no_sides("test::b", 3, 0);
  EXPECT_EQ(tridiagonal_solve(exec, lower, main, upper, no_sides).extent(0), 3);
  EXPECT_EQ(tridiagonal_matmul(exec, lower, main, upper, no_sides).extent(0), 3);
  EXPECT_EQ(tridiagonal_solve_workspace_bytes(exec, no_sides), 0);
}

TEST_F(TridiagonalCalls, TheDefaultWorkspaceServesEveryAxis) {
  const Table b("test::b", 2, 100000);
  const std::size_t for_long_systems = tridiagonal_solve_workspace_bytes(exec, b, Along(-1));
  const std::size_t for_short_systems = tridiagonal_solve_workspace_bytes(exec, b, Along(0));
  EXPECT_GT(for_long_systems, for_short_systems);
  EXPECT_EQ(tridiagonal_solve_workspace_bytes(exec, b), for_long_systems);
}

TEST_F(TridiagonalCalls, MisuseIsRefusedBeforeAnythingIsWritten) {
  const auto memory = poisoned<double>(18);
  const Table b(memory.data(), 3, 3);
  const Table x(memory.data() + 9, 3, 3);
  const auto solve = [&](const std::string& error, const auto& d, const auto& out,
                         const TridiagonalSolveOptions<>& options = {}) {
    expect_refusal(error, [&] { tridiagonal_solve(exec, lower, d, upper, b, out, options); });
  };
  const std::string shape = "ShapeError: lacuna::tridiagonal_solve: ";
  const std::string argument = "ArgumentError: lacuna::tridiagonal_solve: ";
  solve(shape + "main is [2] but b is [3, 3]; along axis 0", array({1, 1}), x);
  solve(shape + "main is [1] but", array({1}), x);
  solve(shape + "main is [2, 3] but", Table("test::main", 2, 3), x);
  solve(shape + "x is [3, 2] but must be [3, 3]", main, Table(x.data(), 3, 2));
  solve(argument + "axis is 2 but b has rank 2", main, x, Along(2));
  solve(argument + "axis is -3 but", main, x, Along(-3));
  solve(shape + "the View of RecordStatus has extent 1 but must have 3", main, x,
        RecordStatus(Array<Status>("test::statuses", 1)));
  solve(argument + "x must not overlap b", main, Table(b.data() + 1, 3, 3));
  solve(argument + "x must not overlap b", main, Columns(b.data(), 3, 3));
  solve(argument + "x must not overlap main", slice(memory, 15, 3), x);
  solve(argument + "the View of RecordStatus must not overlap x", main, x,
        RecordStatus(Array<Status>(reinterpret_cast<Status*>(x.data()), 3)));
  solve(argument + "the View of RecordStatus must not overlap b", main, x,
        RecordStatus(Array<Status>(reinterpret_cast<Status*>(b.data()), 3)));
  solve(argument + "the View of RecordStatus has stride 0", main, x,
        RecordStatus(with_strides<Status*>(reinterpret_cast<Status*>(b.data()), {3, 0})));
  solve(argument + "x has stride 0", main,
        Kokkos::View<double**, Kokkos::LayoutStride, Memory>(x.data(),
                                                             Kokkos::LayoutStride(3, 1, 3, 0)));
  expect_refusal(shape + "main is [3, 3] but b is [3, 3, 1]; along axis 2", [&] {
    (void)tridiagonal_solve(exec, array({1}), b, array({1}), Cube(b.data(), 3, 3, 1), Along(2));
  });
  expect_refusal("ArgumentError: lacuna::tridiagonal_matmul: y must not overlap x",
                 [&] { tridiagonal_matmul(exec, lower, main, upper, b, b); });
  expect_untouched(memory);
}

TEST_F(TridiagonalCalls, WorkIsLabelledAndAWarmCallAllocatesNothing) {
  for (const std::int64_t rows : {3, 100, 10000}) {
    const auto diagonal = poisoned<double>(rows);
    const Array<double> off("test::off", rows);
    const Table b("test::b", rows, 5);
    const Table y("test::y", rows, 5);
    Workspace<> workspace;
    expect_tidy("tridiagonal_solve",
                [&] { tridiagonal_solve(exec, off, diagonal, off, b, b, workspace); });
    expect_tidy("tridiagonal_matmul", [&] { tridiagonal_matmul(exec, off, diagonal, off, b, y); });
  }
}

TEST_F(TridiagonalCalls, ALargeBatchIsOneLaunch) {
  constexpr int count = 100000;
  const auto repeated = [](const std::vector<double>& member) {
    std::vector<double> all;
    for (int k = 0; k < count; ++k) all.insert(all.end(), member.begin(), member.end());
    return all;
  };
  const Array<double> arrays[] = {array(repeated({0, 1, 1})), array(repeated({2, 2, 2})),
                                  array(repeated({1, 1, 0})), array(repeated({4, 8, 8}))};
  const auto table = [&](int k) { return Table(arrays[k].data(), count, 3); };
  const ToolEvents events =
      events_of([&] { tridiagonal_solve(exec, table(0), table(1), table(2), table(3), table(3)); });
  EXPECT_EQ(events.kernels.size(), 1);
  expect_near(to_host(arrays[3]), repeated({1, 2, 3}));
}

}  // namespace
}  // namespace lacuna::test::tridiagonal
