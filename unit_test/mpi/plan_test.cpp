// What a plan keeps between steps, and what it does not.

#include "mpi/problem.hpp"
#include "support/tool_events.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace lacuna::test {
namespace {

class TpetraPlan : public testing::Test {
 protected:
  /// Every operator, at two widths.
  void step() {
    data.forward({data.heads, tpetra::AttentionBias(*problem.a), plan});
    data.backward({data.heads, tpetra::AttentionBiasGrad(*y), plan});
    tpetra::softmax(Exec(), *problem.a, *y, plan);
    tpetra::softmax_grad(Exec(), *y, *problem.a, *y, plan);
    tpetra::spmm(Exec(), 1, *problem.a, data.v, 0, data.out, plan);
    tpetra::spmm(Exec(), 1, *problem.a, data.q, 0, data.dk, {Op::transpose, plan});
  }

  const Problem problem;
  const Teuchos::RCP<Matrix> y = problem.spread_values(problem.whole);
  AttentionData data{problem, 2, 3, 4};
  tpetra::Plan<Matrix> plan;
};

TEST_F(TpetraPlan, AWarmStepAllocatesNothing) {
  EXPECT_FALSE(events_of([&] { step(); }).allocations.empty());
  EXPECT_TRUE(plan.is_ready());
  const ToolEvents events = events_of([&] { step(); });
  EXPECT_EQ(events.allocations, std::vector<std::string>{});
  EXPECT_EQ(std::count(events.regions.begin(), events.regions.end(), "lacuna::tpetra::spmm"), 2);
  EXPECT_EQ(events.open_regions, 0);
}

TEST_F(TpetraPlan, LeavesNoStaleFrobeniusNorm) {
  const auto expect_new_norm = [&](const std::function<void()>& write) {
    const double before = y->getFrobeniusNorm();
    write();
    const double after = y->getFrobeniusNorm();
    EXPECT_NE(after, before);
    // Tpetra's own way to compute it afresh.
    y->resumeFill();
    y->fillComplete(problem.domain_map, problem.row_map);
    EXPECT_EQ(after, y->getFrobeniusNorm());
  };
  expect_new_norm([&] { tpetra::softmax(Exec(), *problem.a, *y, plan); });
  expect_new_norm([&] { tpetra::softmax_grad(Exec(), *y, *problem.a, *y, plan); });
  data.forward({data.heads, plan});
  expect_new_norm([&] { data.backward({data.heads, tpetra::AttentionBiasGrad(*y), plan}); });
}

TEST_F(TpetraPlan, HoldsNoViewOfTpetras) {
  const auto use_counts = [&] {
    const auto local = problem.a->getLocalMatrixDevice();
    std::vector<int> counts{local.values.use_count(), local.graph.entries.use_count(),
                            local.graph.row_map.use_count(),
                            y->getLocalMatrixDevice().values.use_count()};
    for (const Vectors* x : {&data.q, &data.k, &data.v, &data.out, &data.dq, &data.dk, &data.dv}) {
      counts.push_back(x->getLocalViewDevice(Tpetra::Access::ReadOnly).use_count());
    }
    return counts;
  };
  const auto before = use_counts();
  step();
  EXPECT_EQ(use_counts(), before);
  const auto held = tpetra::local_matrix(Exec(), *problem.a);
  EXPECT_NE(use_counts(), before);
}

TEST_F(TpetraPlan, ServesNewValuesAfterResumeFillAndAMove) {
  step();
  problem.a->resumeFill();
  problem.a->scale(2);
  problem.a->fillComplete(problem.domain_map, problem.row_map);
  data.v.scale(-3);
  tpetra::Plan<Matrix> moved = std::move(plan);
  tpetra::spmm(Exec(), 1, *problem.a, data.v, 0, data.out, moved);
  const Whole expected("expected", problem.layout.rows, data.whole_v.extent(1));
  spmm(HostExec(), -6, problem.whole, data.whole_v, 0, expected);
  expect_matches("c", data.out, expected);
}

TEST_F(TpetraPlan, MayBeEmptyOnSomeRanksOnly) {
  step();
  if (my_rank() == 0) plan.reset();
  step();
  const Whole expected("expected", problem.layout.cols, data.whole_q.extent(1));
  spmm(HostExec(), 1, transposed(problem.whole), data.whole_q, 0, expected);
  expect_matches("c", data.dk, expected);
}

TEST_F(TpetraPlan, ScratchComesFromTheCallersWorkspace) {
  Workspace<Exec::memory_space> workspace;
  data.forward({data.heads, plan, workspace});
  EXPECT_GT(workspace.capacity(), 0U);
}

}  // namespace
}  // namespace lacuna::test
