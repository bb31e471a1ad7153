// A plan brings the block kernels to each rank's rows, and a call without one makes no windows.

#include "mpi/problem.hpp"
#include "support/tool_events.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <string>
#include <utility>
#include <vector>

namespace lacuna::test {
namespace {

/// On four ranks, each still has enough multiplications and reuse for windows, on any CPU.
std::vector<Layout> bands() {
  return {{"blocks", 801, 801, in_blocks, in_blocks, Entries::band},
          {"rows_in_turns", 801, 801, in_turns, in_blocks, Entries::band},
          // Local columns are then far from the order of the global ones.
          {"columns_in_turns", 801, 830, in_blocks, in_turns, Entries::band}};
}

bool has_kernel(const ToolEvents& events, const std::string& prefix) {
  return std::any_of(events.kernels.begin(), events.kernels.end(),
                     [&](const std::string& label) { return label.rfind(prefix, 0) == 0; });
}

class TpetraWindows : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (!detail::runs_on_host<Exec>) GTEST_SKIP() << "a GPU has other rules for windows";
  }

  /// `call` gets no plan, then an empty one, then that one filled. `check` follows each.
  template <class Call, class Check>
  void expect_blocks_with_a_plan(const std::vector<std::string>& labels, const Call& call,
                                 const Check& check) {
    tpetra::Plan<Matrix> plan;
    for (auto* given : {decltype(&plan){}, &plan, &plan}) {
      const bool is_warm = plan.is_ready();
      SCOPED_TRACE(!given ? "no plan" : is_warm ? "a filled plan" : "an empty plan");
      const ToolEvents events = call(given);
      for (const std::string& label : labels) {
        EXPECT_EQ(has_kernel(events, label), given != nullptr) << label;
      }
      EXPECT_EQ(has_kernel(events, "lacuna::windows::"), given && !is_warm);
      if (is_warm) {
        EXPECT_EQ(events.allocations, std::vector<std::string>{});
      }
      check();
    }
  }

  const Problem problem{bands()[GetParam()]};
};

INSTANTIATE_TEST_SUITE_P(Tpetra, TpetraWindows, testing::Range(0, static_cast<int>(bands().size())),
                         [](const auto& tested) { return bands()[tested.param].name; });

TEST_P(TpetraWindows, Spmm) {
  // The odd width is padded.
  for (const auto& [width, op] : {std::pair(128, Op::none), std::pair(129, Op::none),
                                  std::pair(128, Op::transpose), std::pair(129, Op::transpose)}) {
    const bool is_plain = op == Op::none;
    const Map from = is_plain ? problem.domain_map : problem.row_map;
    const Map to = is_plain ? problem.row_map : problem.domain_map;
    const Whole whole_b = random_whole(static_cast<int>(from->getGlobalNumElements()), width, 9);
    const Whole old = random_whole(static_cast<int>(to->getGlobalNumElements()), width, 10);
    const Vectors b = spread(whole_b, from);
    for (const double beta : {0.0, -0.5}) {
      SCOPED_TRACE(testing::Message()
                   << "op " << static_cast<int>(op) << ", width " << width << ", beta " << beta);
      const Whole expected("expected", old.extent(0), width);
      Kokkos::deep_copy(expected, old);
      spmm(HostExec(), 1.5, Operand(problem.whole, op), whole_b, beta, expected);
      // The same one each time, since Tpetra keeps an export's buffers in its target.
      Vectors c(to, width);
      const auto call = [&, op = op](tpetra::Plan<Matrix>* plan) {
        c.assign(beta == 0 ? poisoned(to, old.extent_int(1)) : spread(old, to));
        return events_of([&] { tpetra::spmm(Exec(), 1.5, *problem.a, b, beta, c, {op, plan}); });
      };
      expect_blocks_with_a_plan({"lacuna::spmm::blocks"}, call,
                                [&] { expect_matches("c", c, expected); });
    }
  }
}

TEST_P(TpetraWindows, AttentionAndItsGradient) {
  for (const bool biased : {false, true}) {
    SCOPED_TRACE(biased ? "with a bias" : "without a bias");
    AttentionData data(problem, biased ? 2 : 1, biased ? 5 : 16, 8);
    const AttentionScale scale(0.7);
    const auto bias = biased ? tpetra::AttentionBias(*problem.a) : tpetra::AttentionBias<Matrix>();
    Teuchos::RCP<Matrix> dbias;
    const auto call = [&](tpetra::Plan<Matrix>* plan) {
      dbias = problem.spread_values(problem.random_values(7));
      for (Vectors* output : {&data.out, &data.log_sum_exp, &data.dq, &data.dk, &data.dv}) {
        output->putScalar(std::numeric_limits<double>::quiet_NaN());
      }
      return events_of([&] {
        data.forward({data.heads, scale, bias, plan});
        data.backward({data.heads, scale, bias, tpetra::AttentionBiasGrad(*dbias), plan});
      });
    };
    expect_blocks_with_a_plan(
        {"lacuna::attention::blocks", "lacuna::attention_grad::key_blocks",
         "lacuna::attention_grad::query_blocks"},
        call, [&] { expect_attention_matches(problem, data, *dbias, scale, biased); });
  }
}

}  // namespace
}  // namespace lacuna::test
