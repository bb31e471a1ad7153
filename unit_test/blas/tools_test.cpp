// What holds across the sparse BLAS: what it shows to Kokkos Tools, and its long sums.

#include "blas/operands.hpp"
#include "support/tool_events.hpp"

#include <lacuna/lacuna.hpp>

#include <numeric>
#include <vector>

namespace lacuna::test {
namespace {

/// Every operator's outputs, plans and scratch, ready for a call that only computes.
class Prepared {
 public:
  explicit Prepared(const Csr& matrix)
      : a_(device_csr(matrix)),
        x_(random_operand(matrix.shape.batch(), matrix.shape.rows(), 1, 8, 1), Layout::left),
        y_(random_operand(matrix.shape.batch(), matrix.shape.rows(), 1, 8, 2), Layout::left),
        transpose_(transpose(Exec(), a_, transpose_plan_)),
        sum_(add(Exec(), 1, a_, 1, transpose_, add_plan_)),
        product_(spgemm(Exec(), transposed(a_), a_, spgemm_plan_)),
        sampled_(Exec(), a_.pattern()) {
    run();
  }

  void run() {
    const Exec exec;
    for (const Op op : {Op::none, Op::transpose}) {
      spmv(exec, 1, Operand(a_, op), x_.vectors(), 0, y_.vectors(), product_plan_);
      spmm(exec, 1, Operand(a_, op), x_.matrices(), 0, y_.matrices(), product_plan_);
    }
    sddmm(exec, 1, y_.matrices(), transposed(x_.matrices()), 0, sampled_, workspace_);
    transpose(exec, a_, transpose_, transpose_plan_);
    add(exec, 1, a_, 1, transpose_, sum_, add_plan_);
    spgemm(exec, transposed(a_), a_, product_, {spgemm_plan_, workspace_});
    restrict_to(exec, product_, sampled_, workspace_);
  }

 private:
  Workspace<> workspace_;
  ProductPlan<> product_plan_;
  TransposePlan<> transpose_plan_;
  AddPlan<> add_plan_;
  SpgemmPlan<> spgemm_plan_;
  FloatMatrix a_;
  DeviceOperand<float> x_;
  DeviceOperand<float> y_;
  FloatMatrix transpose_;
  FloatMatrix sum_;
  FloatMatrix product_;
  FloatMatrix sampled_;
};

/// One row is long enough to be cut.
Csr skewed() {
  constexpr std::int64_t order = 2100;
  Indices lengths(order, 2);
  lengths[order / 2] = order;
  return random_matrix({order, order}, lengths, Order::canonical);
}

TEST(PlannedCalls, AllocateNothing) {
  Prepared calls(skewed());
  const ToolEvents events = events_of([&] { calls.run(); });
  EXPECT_FALSE(events.kernels.empty());
  EXPECT_EQ(events.allocations, std::vector<std::string>());
}

TEST(PlannedCalls, AllocateNothingToBroadcastOrToSumMembers) {
  const auto one = device_csr(random_sparse({9, 9}, 0.3, 1));
  const auto many = device_csr(random_sparse({5, 9, 9}, 0.3, 2));
  Workspace<> workspace;
  AddPlan<> add_plan;
  SpgemmPlan<> spgemm_plan;
  const auto sum = add(Exec(), 1, one, 1, many, add_plan);
  const auto product = spgemm(Exec(), one, many, spgemm_plan);
  const auto run = [&] {
    add(Exec(), 1, one, 1, many, sum, {add_plan, workspace});
    spgemm(Exec(), one, many, product, {spgemm_plan, workspace});
    restrict_to(Exec(), many, one, workspace);
  };
  run();
  EXPECT_EQ(events_of(run).allocations, std::vector<std::string>());
}

TEST(BlasLabels, AllBeginWithTheLibrarysName) {
  const ToolEvents events = events_of([] { Prepared(random_sparse({3, 20, 20}, 0.2, 1)); });
  for (const auto& labels : {events.kernels, events.allocations, events.regions}) {
    EXPECT_FALSE(labels.empty());
    for (const std::string& label : labels) {
      EXPECT_TRUE(label.rfind("lacuna::", 0) == 0 || label.rfind("test::", 0) == 0) << label;
    }
  }
  EXPECT_EQ(events.open_regions, 0);
}

/// Only the passes of a sort may differ, and they grow with the logarithm of the size.
TEST(BlasLaunches, DoNotFollowTheBatch) {
  const auto launches = [](std::int64_t members) {
    return events_of([&] { Prepared(random_sparse({members, 4, 4}, 0.5, 1)); }).kernels.size();
  };
  EXPECT_LT(launches(20000), 2 * launches(200));
}

TEST(LongSums, OfSddmmKeepTheirAccuracy) {
  constexpr std::int64_t length = 20000000;
  const auto ones = filled(length, 1.0F);
  const auto tenths = filled(length, 0.1F);
  const auto c = device_csr({{1, 1}, {0, 1}, {0}, {500000}});
  sddmm(Exec(), 2, with_strides<float**>(tenths.data(), {1, 1, length, 1}),
        with_strides<float**>(ones.data(), {length, 1, 1, 1}), 3, c);
  expect_long_sums(host_values(c.values()), {0.2 * length + 1500000});

  // Over the members of a batch.
  sddmm(Exec(), 1, with_strides<float***>(tenths.data(), {length / 20, 4, 1, 4, 4, 1}),
        with_strides<float***>(ones.data(), {length / 20, 4, 4, 1, 1, 1}), 0, as_batch(c));
  expect_long_sums(host_values(c.values()), {0.02 * length});
}

/// Exact, so that every piece of every vector counts.
TEST(LongSums, OfSddmmTakeEachFeatureOnce) {
  const Csr old = kept<float>(random_sparse({2, 3, 4}, 0.7, 1));
  for (const std::int64_t width : {16385, 32768, 40003}) {
    const DenseOperand left = kept<float>(random_operand(2, 3, 1, width, 1));
    const DenseOperand right = kept<float>(random_operand(2, width, 1, 4, 2));
    const DeviceOperand<float> a(left, Layout::right);
    const DeviceOperand<float> b(right, Layout::right);
    const auto c = device_csr(old);
    Workspace<> workspace;
    const auto run = [&] { sddmm(Exec(), 2, a.matrices(), b.matrices(), -1, c, workspace); };
    run();
    expect_equal(host_csr(c), reference::sample(2, left, right, -1, old));
    EXPECT_EQ(events_of(run).allocations, std::vector<std::string>());
  }
}

/// Two dense columns, so far apart that a CPU has one window for all the rows.
TEST(LongSums, OfATransposeKeepTheirAccuracy) {
  constexpr int rows = 4000000;
  constexpr int cols = rows + 2;
  std::vector<int> offsets(rows + 1);
  std::vector<int> columns(rows);
  std::iota(offsets.begin(), offsets.end(), 0);
  for (int row = 0; row < rows; row += 1000) columns[row] = cols - 1;
  // Beside this one, a running sum loses even the totals of a thousand terms.
  const auto values = filled(rows, 0.1F);
  detail::fill(Exec(), "test::array", values.data() + 1, 1, 0x1p31F);
  const FloatMatrix a({Exec(), Shape(rows, cols), to_device<int>(offsets), to_device<int>(columns)},
                      values);
  const auto y = filled(cols, 0.0F);
  spmv(Exec(), 1, transposed(a), filled(rows, 1.0F), 0, y);
  expect_long_sums(host_values(slice(y, 0, 1)), {0x1p31 + 0.0999 * rows});
  expect_long_sums(host_values(slice(y, cols - 1, 1)), {0.0001 * rows});
}

}  // namespace
}  // namespace lacuna::test
