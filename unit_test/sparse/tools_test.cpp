// Launches, allocations and labels, as Kokkos Tools sees them.

#include "support/matrices.hpp"
#include "support/tool_events.hpp"

#include <lacuna/sparse/batch.hpp>
#include <lacuna/sparse/coo.hpp>
#include <lacuna/sparse/dense.hpp>
#include <lacuna/sparse/entries_per_member.hpp>
#include <lacuna/sparse/row_indices.hpp>
#include <lacuna/sparse/scale.hpp>
#include <lacuna/sparse/softmax.hpp>
#include <lacuna/sparse/sort_rows.hpp>
#include <lacuna/sparse/tensor.hpp>
#include <lacuna/sparse/tensorflow_layout.hpp>

namespace lacuna::test {
namespace {

using Labels = std::vector<std::string>;

struct Call {
  const char* op;
  std::function<void()> run;
};

/// Arguments for every operator. Rows, entries and columns are the same for any `batch`, which must
/// divide `rows`.
struct Arguments {
  static constexpr std::int64_t rows = 8192;

  Arguments(std::int64_t batch, std::int64_t longest_row)
      : shape(batch, rows / batch, longest_row),
        messy(matrix(Order::repeated_and_shuffled)),
        a(matrix(Order::canonical)),
        twin(matrix(Order::canonical)),
        members(batch, batch_member(Exec(), a, batch - 1)) {}

  FloatMatrix matrix(Order order) const {
    Indices lengths(rows, 3);
    lengths[1] = shape.cols();
    return device_csr(random_matrix(shape, lengths, order));
  }

  /// Those that are given all their outputs, and a plan or workspace if they take one.
  std::vector<Call> calls_into_outputs() {
    return {
        {"softmax", [&] { softmax(Exec(), a, b, workspace); }},
        {"softmax_grad", [&] { softmax_grad(Exec(), a, a, b, workspace); }},
        {"softmax_grad", [&] { softmax_grad(Exec(), a, twin, b, workspace); }},
        {"scale", [&] { scale(Exec(), 2.0F, a, b); }},
        {"scale", [&] { scale(Exec(), factors, a, b); }},
        {"conjugate", [&] { conjugate(Exec(), a, b); }},
        {"entries_per_member",
         [&] { entries_per_member(Exec(), tensor.indices(), counts, workspace); }},
        {"entries_per_member", [&] { entries_per_member(Exec(), a.pattern(), counts); }},
        {"expand_rows", [&] { expand_rows(Exec(), a.pattern(), indices); }},
        {"compress_rows", [&] { compress_rows(Exec(), coo.rows(), offsets, workspace); }},
        {"to_csr",
         [&] {
           to_csr(Exec(), coo, assembled, {plan, workspace});
         }},
    };
  }

  std::vector<Call> sparse_calls() {
    std::vector<Call> calls{
        {"softmax", [&] { (void)softmax(Exec(), a); }},
        {"to_csr", [&] { (void)to_csr(Exec(), coo); }},
        {"to_csr", [&] { (void)to_csr(Exec(), tensor); }},
        {"to_coo", [&] { (void)to_coo(Exec(), a); }},
        {"to_coo", [&] { (void)to_coo(Exec(), tensor); }},
        {"to_sparse_tensor", [&] { (void)to_sparse_tensor(Exec(), a); }},
        {"to_sparse_tensor", [&] { (void)to_sparse_tensor(Exec(), coo); }},
        {"sort_rows", [&] { (void)sort_rows(Exec(), messy); }},
        {"sort_rows", [&] { sort_in_place(); }},
        {"sum_duplicates", [&] { (void)sum_duplicates(Exec(), messy); }},
        {"stack", [&] { (void)stack(Exec(), members); }},
        {"block_diagonal", [&] { (void)block_diagonal(Exec(), members); }},
        {"batch_member", [&] { (void)batch_member(Exec(), a, 0); }},
        {"empty_csr", [&] { (void)empty_csr<float>(Exec(), shape); }},
        {"to_tensorflow_layout", [&] { (void)to_tensorflow_layout(Exec(), a.pattern()); }},
        {"from_tensorflow_layout",
         [&] {
           (void)from_tensorflow_layout(Exec(), shape, layout.batch_offsets, layout.row_offsets,
                                        a.pattern().columns());
         }},
    };
    for (const Call& call : calls_into_outputs()) calls.push_back(call);
    return calls;
  }

  void sort_in_place() {
    detail::copy(Exec(), "lacuna::test::unsort", indices.data(), messy.nnz(),
                 messy.pattern().columns().data());
    sort_rows(Exec(), shape, messy.pattern().offsets(), indices, b.values(), workspace);
  }

  Shape shape;
  FloatMatrix messy;
  FloatMatrix a;
  FloatMatrix twin;
  FloatMatrix b = poisoned_like(a);
  std::vector<FloatMatrix> members;
  CooMatrix<float> coo = to_coo(Exec(), messy);
  SparseTensor<float> tensor = to_sparse_tensor(Exec(), messy);
  TensorFlowOffsets<int, Memory> layout = to_tensorflow_layout(Exec(), a.pattern());
  AssemblyPlan<> plan;
  FloatMatrix assembled = to_csr(Exec(), coo, plan);
  Array<float> factors = poisoned<float>(shape.batch());
  Array<int> counts = poisoned<int>(shape.batch());
  Array<int> indices = poisoned<int>(a.nnz());
  Array<int> offsets = poisoned<int>(rows + 1);
  Workspace<> workspace;
};

// Rows of the first length stay in one tile and are sorted by counting; those of the second do not.
constexpr std::int64_t short_row = 40;
constexpr std::int64_t long_row = 20000;

/// The first run lets Kokkos grow its own buffers, which old releases label without its name.
ToolEvents events_of_second_run(const Call& call) {
  call.run();
  return events_of(call.run);
}

/// Calls `check` with the events of every operator, in one order.
void for_each_operator(std::int64_t batch, std::int64_t longest_row,
                       const std::function<void(const char*, const ToolEvents&)>& check) {
  Arguments given(batch, longest_row);
  std::vector<Call> calls = given.sparse_calls();
  decltype(to_dense<3>(Exec(), given.a)) dense;
  if (longest_row == short_row) {
    calls.push_back({"to_dense", [&] { dense = to_dense<3>(Exec(), given.messy); }});
    calls.push_back({"to_csr", [&] { (void)to_csr(Exec(), dense); }});
    calls.push_back({"sample_dense", [&] { sample_dense(Exec(), dense, given.b); }});
  }
  for (const Call& call : calls) {
    SCOPED_TRACE(detail::concat(call.op, ", ", batch, " members, longest row ", longest_row));
    check(call.op, events_of_second_run(call));
  }
}

TEST(Launches, DoNotGrowWithTheBatch) {
  for (const std::int64_t longest_row : {short_row, long_row}) {
    std::vector<Labels> launched;
    for_each_operator(2, longest_row, [&](const char* /*op*/, const ToolEvents& events) {
      launched.push_back(events.kernels);
    });
    for (const std::int64_t batch : {512, 8192}) {
      auto expected = launched.begin();
      for_each_operator(batch, longest_row, [&](const char* op, const ToolEvents& events) {
        // A small batch may be counted by CUB, in fewer steps than the four that atomics take.
        const bool may_switch = op == std::string("entries_per_member");
        EXPECT_LE(events.kernels.size(), may_switch ? 4 : expected->size());
        ++expected;
      });
    }
  }
}

TEST(Labels, NameTheLibraryAndRegionsNameTheOperator) {
  for (const std::int64_t longest_row : {short_row, long_row}) {
    for_each_operator(2, longest_row, [](const char* op, const ToolEvents& events) {
      EXPECT_FALSE(events.kernels.empty());
      for (const Labels& labels : {events.kernels, events.allocations, events.regions}) {
        for (const std::string& label : labels) EXPECT_EQ(label.rfind("lacuna::", 0), 0U) << label;
      }
      ASSERT_FALSE(events.regions.empty());
      EXPECT_EQ(events.regions.front(), detail::concat("lacuna::", op));
      EXPECT_EQ(events.open_regions, 0);
    });
  }
}

TEST(Allocations, AreNoneGivenOutputsAndAWarmPlanAndWorkspace) {
  Arguments given(2, long_row);
  for (const Call& call : given.calls_into_outputs()) {
    EXPECT_EQ(events_of_second_run(call).allocations, Labels()) << call.op;
  }

  Arguments narrow(2, short_row);
  const auto dense = to_dense<3>(Exec(), narrow.a);
  EXPECT_EQ(events_of([&] { to_dense(Exec(), narrow.a, dense); }).allocations, Labels());
  EXPECT_EQ(events_of([&] { sample_dense(Exec(), dense, narrow.b); }).allocations, Labels());
}

TEST(Allocations, LeaveOutScratchOnceTheWorkspaceIsWarm) {
  Arguments given(2, long_row);
  const Call calls[] = {
      {"to_csr", [&] { (void)to_csr(Exec(), given.coo, given.workspace); }},
      {"to_csr", [&] { (void)to_csr(Exec(), given.tensor, given.workspace); }},
      {"sort_rows", [&] { (void)sort_rows(Exec(), given.messy, given.workspace); }},
      {"sort_rows", [&] { given.sort_in_place(); }},
      {"sum_duplicates", [&] { (void)sum_duplicates(Exec(), given.messy, given.workspace); }},
  };
  const auto scratch_blocks = [](const Call& call) {
    const Labels labels = events_of(call.run).allocations;
    return std::count(labels.begin(), labels.end(), "lacuna::scratch::block") +
           std::count(labels.begin(), labels.end(), "lacuna::workspace::block");
  };
  for (const Call& call : calls) {
    given.workspace = {};
    EXPECT_GT(scratch_blocks(call), 0) << call.op;
    EXPECT_EQ(scratch_blocks(call), 0) << call.op;
  }
}

/// The empty workspace is the control: it shows that an allocation would be seen.
void expect_enough(std::size_t bytes, const std::function<void(Workspace<>&)>& call) {
  Workspace<> empty;
  EXPECT_NE(events_of([&] { call(empty); }).allocations, Labels());
  Workspace<> sized(Exec(), bytes);
  EXPECT_EQ(events_of([&] { call(sized); }).allocations, Labels());
}

TEST(Allocations, AreNoneWithAWorkspaceOfTheAdvertisedSize) {
  const auto x = device_csr(uneven_batch(Order::canonical, 40));
  const auto twin = device_csr(uneven_batch(Order::canonical, 40));
  const auto y = poisoned_like(x);
  const std::size_t bytes = softmax_workspace_bytes(Exec(), x);
  expect_enough(bytes, [&](Workspace<>& workspace) { softmax(Exec(), x, y, workspace); });
  expect_enough(bytes, [&](Workspace<>& workspace) { softmax_grad(Exec(), y, x, y, workspace); });
  expect_enough(bytes,
                [&](Workspace<>& workspace) { softmax_grad(Exec(), y, twin, y, workspace); });

  const auto tuples = to_sparse_tensor(Exec(), x.value_set(0)).indices();
  for (const std::int64_t batch : {3, 256, 257, 1000000}) {
    SCOPED_TRACE(batch);
    const auto counts = poisoned<int>(batch);
    const std::size_t needed = entries_per_member_workspace_bytes(Exec(), tuples, batch);
    expect_enough(needed, [&](Workspace<>& workspace) {
      entries_per_member(Exec(), tuples, counts, workspace);
    });
    if (batch > 256) {
      EXPECT_LE(needed, 8 * static_cast<std::size_t>(batch) + 1024);
    }
  }
}

TEST(Allocations, AreNoneForSoftmaxOfShortRowsEvenWithoutAWorkspace) {
  const Arguments given(2, short_row);
  EXPECT_EQ(softmax_workspace_bytes(Exec(), given.a), 0U);
  EXPECT_EQ(events_of([&] { softmax(Exec(), given.a, given.b); }).allocations, Labels());
}

}  // namespace
}  // namespace lacuna::test
