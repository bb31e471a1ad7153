// What docs/guarantees.md promises of every family.

#include "pipeline/planned_calls.hpp"

#include <support/failing_allocation.hpp>
#include <support/matrices.hpp>

#include <lacuna/error.hpp>
#include <lacuna/sparse/dense.hpp>

#include <gtest/gtest.h>

#include <optional>
#include <string>

namespace lacuna::test {
namespace {

std::string results_of(const PlannedCalls& calls) {
  calls.run();
  Kokkos::fence();
  return calls.results();
}

TEST(Guarantees, FiftyRunsGiveTheSameBits) {
  ASSERT_FALSE(families().empty());
  for (const auto& [name, prepare] : families()) {
    PlannedCalls calls = prepare(Exec());
    const std::string first = results_of(calls);
    for (int run = 1; run < 50; ++run) {
      // Now and then with new plans, in other memory.
      if (run % 10 == 0) calls = prepare(Exec());
      ASSERT_TRUE(results_of(calls) == first) << name << ", run " << run;
    }
  }
}

TEST(Guarantees, AnyAllocationMayFailAndTheCallBeRepeated) {
  int errors = 0;
  for (const auto& [name, prepare] : families()) {
    const std::string expected = results_of(prepare(Exec()));
    bool has_failed = true;
    for (int number = 0; has_failed; ++number) {
      std::optional<PlannedCalls> calls;
      {
        const FailingAllocation failure(number);
        try {
          calls = prepare(Exec());
          calls->run();
        } catch (const MemoryError&) {
          ++errors;
        }
        has_failed = failure.has_happened();
      }
      // With the inputs, plans and workspaces that the failure left behind.
      if (calls) {
        ASSERT_TRUE(results_of(*calls) == expected) << name << ", allocation " << number;
      }
    }
  }
  EXPECT_GT(errors, static_cast<int>(families().size()));
}

/// The allocator itself refuses this one, of 800 TB.
TEST(Guarantees, RunningOutOfMemoryLeavesTheInputAndTheLibraryIntact) {
  constexpr std::int64_t rows = 100000;
  const auto a = device_csr(random_matrix({rows, 2000000000}, Indices(rows, 1), Order::canonical));
  const Csr before = host_csr(a);
  const auto& [name, prepare] = *families().begin();
  const PlannedCalls calls = prepare(Exec());
  expect_refusal("MemoryError: lacuna::to_dense::result: cannot allocate",
                 [&] { (void)to_dense(Exec(), a); });
  expect_equal(host_csr(a), before);
  EXPECT_TRUE(results_of(calls) == results_of(prepare(Exec()))) << name;
}

}  // namespace
}  // namespace lacuna::test
