// The index family in one chain, on an instance of its own, with no fence between the calls.

#include <lacuna/index/band_pattern.hpp>
#include <lacuna/index/gather_nd.hpp>
#include <lacuna/index/reduce_slice.hpp>
#include <lacuna/index/scatter_nd.hpp>
#include <lacuna/index/triangle_indices.hpp>

#include <pipeline/planned_calls.hpp>
#include <support/cuda_or_default_instance.hpp>
#include <support/failing_allocation.hpp>
#include <support/matrices.hpp>
#include <support/views.hpp>

#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

namespace lacuna::test {
namespace {

template <class T>
using Table = Kokkos::View<T**, Kokkos::LayoutRight, Memory>;

constexpr int tril_rows = 2100;

struct ValueOfRow {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const { return i / width; }
  int width;
};

/// A row for each `r`, filled with `value(r)`.
template <class Value>
std::vector<float> rows_with(int width, const Value& value) {
  std::vector<float> result;
  for (int r = 0; r < tril_rows; ++r)
    result.insert(result.end(), width, static_cast<float>(value(r)));
  return result;
}

/// Gives each cell of a triangle its column's number, and reduces those by row and by column.
void run_chain(const Exec& exec, int width) {
  const auto numbers = detail::allocate_view<Table<float>>(exec, "test::numbers", tril_rows, width);
  detail::generate(exec, "test::numbers", numbers.data(), tril_rows * width, ValueOfRow{width});
  Workspace<> workspace;
  ScatterPlan<> scatter_plan;
  SlicePlan<> slice_plan;
  const auto cells = tril_indices<int>(exec, tril_rows);
  const auto offsets = tril_pattern(exec, Shape(tril_rows, tril_rows)).offsets();
  const Table<const int> columns(cells.data() + cells.extent(1), cells.extent(1), 1);

  const auto x = gather_nd<2>(exec, numbers, columns, {BadIndex::ignore, workspace});
  const auto sums = reduce_slice<Reduction::sum>(exec, x, offsets, 0, {slice_plan, workspace});
  const auto peaks = reduce_slice<Reduction::max>(exec, x, offsets, 0, {slice_plan, workspace});
  reduce_slice_grad<Reduction::max>(exec, x, offsets, 0, sums, x, {slice_plan, workspace});
  const auto diagonal = scatter_nd(exec, columns, x, {tril_rows, width}, {scatter_plan, workspace});
  const auto atomic = scatter_nd(exec, columns, x, {tril_rows, width}, {SumOrder::any, workspace});

  gather_nd(exec, numbers, columns, x, workspace);
  const auto highest = scatter_nd(exec, columns, x, {tril_rows, width}, workspace);
  scatter_nd(exec, columns, x, highest, Combine::update, {scatter_plan, workspace});
  scatter_nd(exec, columns, x, highest, Combine::max, {BadIndex::ignore, workspace});
  exec.fence();

  const auto own_number = rows_with(width, [](int r) { return r; });
  const auto triangular = rows_with(width, [](int r) { return r * (r + 1) / 2; });
  EXPECT_TRUE(to_host(sums) == triangular);
  EXPECT_TRUE(to_host(peaks) == own_number);
  EXPECT_TRUE(to_host(diagonal) == triangular);
  EXPECT_TRUE(to_host(atomic) == triangular);
  EXPECT_TRUE(to_host(highest) == own_number);
}

TEST(IndexOperators, KeepTheirOrderOnAnInstanceOfTheirOwn) {
  const OwnInstance instance;
  for (const int width : {1, 4}) run_chain(instance.get(), width);
}

/// A CPU takes over 4,096 elements of a slice in two passes, and the long slice is cut.
TEST(IndexOperators, WriteNothingBeforeTheirLastAllocation) {
  for (const int width : {1, 4, 4096 + 100}) {
    SCOPED_TRACE(width);
    const int length = width > 4 ? 400 : 9000;
    const auto table = [&](const Array<float>& array) {
      return Table<float>(array.data(), array.size() / width, width);
    };
    const auto long_input = device_values<float>(random_integers(length * width, 1));
    const auto short_input = device_values<float>(random_integers(2 * width, 2));
    const auto long_output = poisoned<float>(length * width);
    const auto short_output = poisoned<float>(2 * width);
    const auto ones = to_device<int>(Indices(length, 1));
    const auto boundaries = to_device<int>(Indices{1, 3, length});
    Indices repeated;
    for (int i = 0; i < length; ++i) repeated.insert(repeated.end(), {0, 2});
    const auto overlapping = to_device<int>(repeated);

    const auto check = [](const Array<float>& output, const auto& call) {
      expect_no_write_before_an_allocation(output, [&] { call(nullptr, nullptr, nullptr); });
      expect_no_write_before_an_allocation(output, [&] {
        Workspace<> workspace;
        ScatterPlan<> scatter_plan;
        SlicePlan<> slice_plan;
        call(&workspace, &scatter_plan, &slice_plan);
        Kokkos::fence();
      });
    };
    check(short_output, [&](Workspace<>* workspace, ScatterPlan<>* plan, SlicePlan<>* /*plan*/) {
      scatter_nd(Exec(), Table<const int>(ones.data(), length, 1), table(long_input),
                 table(short_output), Combine::add, {plan, workspace});
    });
    check(short_output, [&](Workspace<>* workspace, ScatterPlan<>* /*plan*/, SlicePlan<>* plan) {
      reduce_slice<Reduction::sum>(Exec(), table(long_input), boundaries, 0, table(short_output),
                                   {plan, workspace});
    });
    check(long_output, [&](Workspace<>* workspace, ScatterPlan<>* /*plan*/, SlicePlan<>* plan) {
      reduce_slice_grad<Reduction::max>(Exec(), table(long_input), boundaries, 0,
                                        table(short_input), table(long_output), {plan, workspace});
    });
    check(short_output, [&](Workspace<>* workspace, ScatterPlan<>* /*plan*/, SlicePlan<>* plan) {
      reduce_slice_grad<Reduction::max>(Exec(), table(short_input),
                                        Table<const int>(overlapping.data(), length, 2), 0,
                                        table(long_input), table(short_output), {plan, workspace});
    });
  }
}

struct PlannedIndex {
  static constexpr int width = 4;

  void run(const Exec& exec) {
    const Table<const int> columns(pattern.columns().data(), pattern.nnz(), 1);
    const auto table = [](const Array<float>& array) {
      return Table<float>(array.data(), array.size() / width, width);
    };
    gather_nd(exec, table(numbers), columns, table(cells), {BadIndex::ignore, workspace});
    reduce_slice<Reduction::sum>(exec, table(cells), pattern.offsets(), 0, table(sums),
                                 {slice_plan, workspace});
    scatter_nd(exec, columns, table(cells), table(sums), Combine::add, {scatter_plan, workspace});
  }
  std::string results() const { return bytes_of(sums); }

  Workspace<> workspace;
  ScatterPlan<> scatter_plan;
  SlicePlan<> slice_plan;
  CsrPattern<> pattern = tril_pattern(Exec(), Shape(300, 300));
  Array<float> numbers = device_values<float>(random_reals(300 * width, 1, 1));
  Array<float> cells = poisoned<float>(pattern.nnz() * width);
  Array<float> sums = poisoned<float>(300 * width);
};
const RegisterFamily<PlannedIndex> index_family("index");

}  // namespace
}  // namespace lacuna::test
