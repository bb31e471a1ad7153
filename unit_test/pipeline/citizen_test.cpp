// How every family behaves towards the rest of a Kokkos program.

#include "pipeline/planned_calls.hpp"

#include <support/busy_cuda_instance.hpp>
#include <support/cuda_or_default_instance.hpp>
#include <support/fence_events.hpp>
#include <support/tool_events.hpp>

#include <lacuna/error.hpp>

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

namespace lacuna::test {
namespace {

using Labels = std::vector<std::string>;

/// Calls `check(calls)` for each family, once its plans and workspaces are warm.
void with_warm_calls(const Exec& exec, const std::function<void(const PlannedCalls&)>& check) {
  ASSERT_FALSE(families().empty());
  for (const auto& [name, prepare] : families()) {
    SCOPED_TRACE(name);
    const PlannedCalls calls = prepare(exec);
    calls.run();
    exec.fence();
    check(calls);
    exec.fence();
  }
}

ToolEvents events_from_start_to_end() {
  return events_of([] { with_warm_calls(Exec(), [](const PlannedCalls& /*calls*/) {}); });
}

TEST(Citizen, LabelsEveryKernelRegionAndAllocation) {
  const ToolEvents events = events_from_start_to_end();
  for (const Labels& labels : {events.kernels, events.allocations, events.regions}) {
    EXPECT_FALSE(labels.empty());
    for (const std::string& label : labels) {
      EXPECT_TRUE(label.rfind("lacuna::", 0) == 0 || label.rfind("test::", 0) == 0) << label;
    }
  }
  EXPECT_EQ(events.open_regions, 0);
}

/// So nothing is left for Kokkos::finalize to find.
TEST(Citizen, KeepsNoMemoryBeyondTheCallersObjects) {
  const ToolEvents events = events_from_start_to_end();
  EXPECT_FALSE(events.allocations.empty());
  EXPECT_EQ(events.deallocations.size(), events.allocations.size());
}

TEST(Citizen, AllocatesNothingInAPlannedCall) {
  with_warm_calls(Exec(), [](const PlannedCalls& calls) {
    const ToolEvents events = events_of(calls.run);
    EXPECT_FALSE(events.kernels.empty());
    EXPECT_EQ(events.allocations, Labels());
  });
}

int launches_until_refusal = 0;

/// Kokkos calls this from within a launch, where it would throw its own refusals.
void refuse_one_launch(const char* /*label*/, std::uint32_t /*device*/, std::uint64_t* /*id*/) {
  if (launches_until_refusal-- == 0) throw std::runtime_error("requested too large team size");
}

TEST(Citizen, LetsNoExceptionOfKokkosEscape) {
  namespace tools = Kokkos::Tools::Experimental;
  with_warm_calls(Exec(), [](const PlannedCalls& calls) {
    const auto launches = static_cast<int>(events_of(calls.run).kernels.size());
    const tools::EventSet earlier = tools::get_callbacks();
    tools::set_begin_parallel_for_callback(refuse_one_launch);
    tools::set_begin_parallel_scan_callback(refuse_one_launch);
    for (int number = 0; number < launches; ++number) {
      launches_until_refusal = number;
      EXPECT_THROW(calls.run(), Error) << "launch " << number;
    }
    tools::set_callbacks(earlier);
  });
}

TEST(Citizen, FencesNothingInAPlannedCall) {
  if (!tools_hear_fences) GTEST_SKIP() << "this Kokkos does not report fences";
  ASSERT_FALSE(fences_of([] { Kokkos::fence(); }).empty());
  const OwnInstance instance;
  with_warm_calls(instance.get(),
                  [](const PlannedCalls& calls) { EXPECT_EQ(fences_of(calls.run), Labels()); });
}

TEST(Citizen, LaunchesOnTheCallersInstance) {
  const OwnInstance instance;
  const auto own = Kokkos::Tools::Experimental::device_id(instance.get());
  if (own == Kokkos::Tools::Experimental::device_id(Exec())) {
    GTEST_SKIP() << "Kokkos Tools cannot tell this back end's instances apart";
  }
  with_warm_calls(instance.get(), [&](const PlannedCalls& calls) {
    EXPECT_EQ(events_of(calls.run).instances, std::set{own});
  });
}

TEST(Citizen, ReturnsWhileItsOwnInstanceIsBusy) {
  if (!BusyInstance::is_possible) GTEST_SKIP() << "work on a CPU is done before a call returns";
  const OwnInstance instance;
  with_warm_calls(instance.get(), [&](const PlannedCalls& calls) {
    const BusyInstance busy(instance.get());
    calls.run();
    EXPECT_TRUE(busy.is_still_busy());
  });
}

TEST(Citizen, FinishesWhileTheDefaultInstanceIsBusy) {
  if (!BusyInstance::is_possible) GTEST_SKIP() << "work on a CPU is done before a call returns";
  const OwnInstance instance;
  with_warm_calls(instance.get(), [&](const PlannedCalls& calls) {
    const BusyInstance busy{Exec()};
    calls.run();
    instance.get().fence();
    EXPECT_TRUE(busy.is_still_busy());
  });
}

#ifdef KOKKOS_ENABLE_CUDA
TEST(Citizen, CanBeCapturedInACudaGraph) {
  const OwnInstance instance;
  cudaStream_t stream = instance.get().cuda_stream();
  with_warm_calls(instance.get(), [&](const PlannedCalls& calls) {
    const std::string expected = calls.results();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    EXPECT_NO_THROW(calls.run());
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    std::size_t nodes = 0;
    cudaGraphGetNodes(graph, nullptr, &nodes);
    EXPECT_GE(nodes, events_of(calls.run).kernels.size());
    ASSERT_EQ(cudaGraphInstantiateWithFlags(&replay, graph, 0), cudaSuccess);
    EXPECT_EQ(cudaGraphLaunch(replay, stream), cudaSuccess);
    instance.get().fence();
    EXPECT_TRUE(calls.results() == expected);
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
  });
}
#endif

TEST(Citizen, GivesTheSameResultsOnTwoInstancesAtOnce) {
  const OwnInstance first;
  const OwnInstance second;
  for (const auto& [name, prepare] : families()) {
    const PlannedCalls alone = prepare(Exec());
    const PlannedCalls a = prepare(first.get());
    const PlannedCalls b = prepare(second.get());
    const std::string untouched = alone.results();
    alone.run();
    for (int turn = 0; turn < 5; ++turn) {
      a.run();
      b.run();
    }
    Kokkos::fence();
    EXPECT_FALSE(alone.results() == untouched) << name;
    EXPECT_TRUE(a.results() == alone.results()) << name;
    EXPECT_TRUE(b.results() == alone.results()) << name;
  }
}

}  // namespace
}  // namespace lacuna::test
