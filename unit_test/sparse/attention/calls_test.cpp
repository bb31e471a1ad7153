// The forms of a call to attention, what it refuses, and what it shows to Kokkos Tools.

#include "sparse/attention/runner.hpp"
#include "support/tool_events.hpp"

#include <lacuna/blas/sddmm.hpp>
#include <lacuna/blas/spmm.hpp>
#include <lacuna/sparse/softmax.hpp>

#include <cmath>
#include <utility>

namespace lacuna::test {
namespace {

template <class Data>
using RowMajor = Kokkos::View<Data, Kokkos::LayoutRight, Memory>;
using FloatAttention = DeviceAttention<FloatMatrix>;

void expect_near(const Values& actual, const Values& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    ASSERT_NEAR(actual[i].real(), expected[i].real(), 1e-5) << i;
  }
}

TEST(AttentionCalls, GiveAResultWorkedOutByHand) {
  const auto pattern = device_csr({{2, 3}, {0, 2, 2}, {0, 2}, {0, 0}}).pattern();
  const auto q = device_values<float>({2, 0, 0, 0, 9, 9, 9, 9});
  const auto k = device_values<float>({0, 5, 5, 5, 7, 7, 7, 7, std::log(3.0), 0, 0, 0});
  const auto v = device_values<float>({4, 100, 8});
  const auto out = attention(Exec(), pattern, RowMajor<const float**>(q.data(), 2, 4),
                             RowMajor<float**>(k.data(), 3, 4), RowMajor<float**>(v.data(), 3, 1));
  EXPECT_EQ(out.extent(1), 1);
  expect_near(host_values(out), {0.25 * 4 + 0.75 * 8, 0});
}

TEST(AttentionCalls, TakeAThirdAxisForABatchOnlyIfThePatternHasOne) {
  for (const Shape& shape : {Shape(4, 4), Shape(4, 4, 4)}) {
    const FloatAttention call(
        attention_inputs(random_sparse(shape, 0.6, 1), {4, 4, 4 / shape.batch()}));
    call.forward(Exec());
    const auto cube = [](const auto& x) { return RowMajor<float***>(x.memory().data(), 4, 4, 4); };
    expect_same_bits(attention(Exec(), call.bias.pattern(), cube(call.q), cube(call.k),
                               cube(call.v), AttentionBias(call.bias)),
                     call.out.memory());
  }
}

TEST(AttentionCalls, ReadTheirAxesAsSpmmDoes) {
  const auto halves = device_csr({{2, 2}, {0, 2, 4}, {0, 1, 0, 1}, Values(4, 0.5)});
  const auto zeros = device_values<float>(Values(4));
  const auto values = device_values<float>({1, 2, 10, 20});
  const RowMajor<float***> q(zeros.data(), 2, 2, 1);
  const RowMajor<float***> v(values.data(), 2, 2, 1);
  expect_near(host_values(attention(Exec(), halves.pattern(), q, q, v)), {5.5, 11, 5.5, 11});
  expect_near(
      host_values(attention(Exec(), as_batch(halves.pattern()), q, q, v, AttentionBias(halves))),
      {1.5, 1.5, 15, 15});

  const RowMajor<float***> one(values.data(), 1, 2, 2);
  EXPECT_EQ(outcome_of([&] { (void)attention(Exec(), halves.pattern(), one, one, one); }),
            "ShapeError: lacuna::attention: q has 1 rows but must have 2: the pattern is [row 2]"
            "[column 2], q is [row 1][head 2][feature 2], k is [row 1][head 2][feature 2] and v is "
            "[row 1][head 2][feature 2]; if the first axis is a batch, pass the pattern through "
            "lacuna::as_batch");
}

TEST(AttentionCalls, MatchTheUnfusedChain) {
  AttentionInputs inputs = attention_inputs(random_sparse({2, 30, 50}, 0.3, 1, 3), {8, 12, 3});
  inputs.scale = 0.5;
  const FloatAttention fused(inputs);
  const FloatAttention chain(inputs);
  const Exec exec;
  fused.forward(exec);
  fused.backward(exec);

  const FloatMatrix& p = chain.bias;
  const FloatMatrix& dscores = chain.dbias;
  sddmm(exec, 0.5F, chain.q.matrices(), transposed(chain.k.matrices()), 1, p);
  softmax(exec, p, p);
  spmm(exec, 1, p, chain.v.matrices(), 0, chain.out.matrices());
  spmm(exec, 1, transposed(p), chain.dout.matrices(), 0, chain.dv.matrices());
  sddmm(exec, 1, chain.dout.matrices(), transposed(chain.v.matrices()), 0, dscores);
  softmax_grad(exec, p, dscores, dscores);
  spmm(exec, 0.5F, dscores, chain.k.matrices(), 0, chain.dq.matrices());
  spmm(exec, 0.5F, transposed(dscores), chain.q.matrices(), 0, chain.dk.matrices());

  const AttentionResults actual = fused.results();
  const AttentionResults expected = chain.results();
  expect_near(actual.out.values, expected.out.values);
  expect_near(actual.dq.values, expected.dq.values);
  expect_near(actual.dk.values, expected.dk.values);
  expect_near(actual.dv.values, expected.dv.values);
  expect_near(actual.dbias, expected.dbias);
}

TEST(AttentionCalls, AllocateNothingOnceWarmAndAreLabelled) {
  const FloatAttention call(attention_inputs(uneven_batch(), {6, 8, 2}), Layout::left);
  Workspace<> workspace;
  AttentionPlan<> plan;
  const auto run = [&] {
    call.forward(Exec(), workspace);
    call.backward(Exec(), plan, workspace);
  };
  const ToolEvents cold = events_of(run);
  for (const auto& labels : {cold.kernels, cold.allocations, cold.regions}) {
    EXPECT_FALSE(labels.empty());
    for (const std::string& label : labels) EXPECT_EQ(label.rfind("lacuna::", 0), 0) << label;
  }
  EXPECT_EQ(events_of(run).allocations, std::vector<std::string>());
}

TEST(AttentionCalls, NeedFarLessScratchThanANumberForEachEntry) {
  const FloatAttention call(attention_inputs(arrow(20000), {64, 64}));
  Workspace<> workspace;
  call.forward(Exec(), workspace);
  EXPECT_LT(workspace.capacity(), call.bias.nnz() * sizeof(float) / 4);
}

TEST(AttentionCalls, KeepANumberForEachEntryGoingBackOnlyIfTheResultsAreLarger) {
  const Csr pattern = random_sparse({1000, 1000}, 0.1, 1);
  const auto scratch_at = [&](int width) {
    const FloatAttention call(attention_inputs(pattern, {width, width}));
    AttentionPlan<> plan;
    call.forward(Exec());
    call.backward(Exec(), plan);
    Workspace<> workspace;
    call.backward(Exec(), plan, workspace);
    Exec().fence();
    return workspace.capacity();
  };
  const std::size_t for_entries = pattern.nnz() * sizeof(float);
  EXPECT_LT(scratch_at(32), for_entries / 4);
  EXPECT_GE(scratch_at(36), for_entries);
}

/// Column blocks of one array, as a fused projection gives them.
class AttentionArguments : public testing::Test {
 protected:
  auto block(int number, int rows = 5, int width = 4) const {
    return Kokkos::subview(all_, std::pair(0, rows), std::pair(4 * number, 4 * number + width));
  }
  template <class... Blocks>
  void forward(const Blocks&... arguments) const {
    attention(Exec(), bias_.pattern(), arguments...);
  }
  template <class Block>
  void backward(const Block& dq, const Block& dk, const Block& dv,
                const AttentionGradOptions<float>& options = {}) const {
    attention_grad(Exec(), bias_.pattern(), block(0), block(1), block(2), block(3), saved_,
                   block(4), dq, dk, dv, options);
  }
  void expect_refused(const std::string& message, const std::function<void()>& call) const {
    expect_refusal(message, call);
    expect_untouched(memory_);
    expect_untouched(saved_);
  }
  const FloatMatrix& bias() const { return bias_; }
  const Array<float>& saved() const { return saved_; }

 private:
  FloatMatrix bias_ = device_csr(arrow(5));
  Array<float> memory_ = poisoned<float>(200);
  RowMajor<float**> all_{memory_.data(), 5, 40};
  Array<float> saved_ = poisoned<float>(5);
};

TEST_F(AttentionArguments, MustHaveExtentsThatAgree) {
  const std::string error = "ShapeError: lacuna::attention: ";
  expect_refused(error + "q has 4 rows but must have 5",
                 [&] { forward(block(0, 4), block(1), block(2), block(3)); });
  expect_refused(error + "k has 3 features but must have 4",
                 [&] { forward(block(0), block(1, 5, 3), block(2), block(3)); });
  expect_refused(error + "v has 2 rows but must have 5",
                 [&] { forward(block(0), block(1), block(2, 2), block(3)); });
  expect_refused(error + "out has 4 features but must have 1",
                 [&] { forward(block(0), block(1), block(2, 5, 1), block(3)); });
  expect_refused(error +
                     "log_sum_exp has 3 rows but must have 5: the pattern is [row 5][column 5], q "
                     "is [row 5][feature 4], v is [row 5][feature 4] and log_sum_exp is [row 3]",
                 [&] { forward(block(0), block(1), block(2), block(3), slice(saved(), 0, 3)); });
  expect_refused(error + "the bias has 2 value sets but must have 1", [&] {
    const FloatMatrix two_sets(Exec(), bias().pattern(), 2);
    forward(block(0), block(1), block(2), block(3), AttentionBias(two_sets));
  });
  expect_refused(error + "q has 1 members but must have 2", [&] {
    attention(Exec(), device_csr(random_sparse({2, 5, 5}, 0.5, 1)).pattern(), block(0), block(1),
              block(2), block(3));
  });
  expect_refused("ShapeError: lacuna::attention_grad: dk has 4 rows but must have 5",
                 [&] { backward(block(5), block(6, 4), block(7)); });
  expect_refused("ShapeError: lacuna::attention_grad: dq has 3 features but must have 4",
                 [&] { backward(block(5, 5, 3), block(6), block(7)); });
  expect_refused("ShapeError: lacuna::attention_grad: dv has 1 rows but must have 5",
                 [&] { backward(block(5), block(6), block(7, 1)); });
}

TEST_F(AttentionArguments, MustNotOverlap) {
  expect_refused("ArgumentError: lacuna::attention: out must not overlap q",
                 [&] { forward(block(0), block(1), block(2), block(0)); });
  expect_refused("ArgumentError: lacuna::attention: out must not overlap k",
                 [&] { forward(block(0), block(1), block(2), block(1)); });
  expect_refused("ArgumentError: lacuna::attention: out must not overlap v",
                 [&] { forward(block(0), block(1), block(2), block(2)); });
  expect_refused(
      "ArgumentError: lacuna::attention: log_sum_exp must not overlap the pattern's", [&] {
        forward(block(0), block(1), block(2), block(3), floats_over(bias().pattern().columns(), 5));
      });
  expect_refused("ArgumentError: lacuna::attention: log_sum_exp must not overlap out", [&] {
    forward(block(0), block(1), block(2), block(3), Kokkos::subview(block(3), Kokkos::ALL, 1));
  });
  const std::string error = "ArgumentError: lacuna::attention_grad: ";
  expect_refused(error + "dq must not overlap dout",
                 [&] { backward(block(4), block(6), block(7)); });
  expect_refused(error + "dk has stride 0", [&] {
    const auto rows = [&](int number, int stride) {
      return with_strides<float**>(block(number).data(), {5, stride, 4, 1});
    };
    backward(rows(5, 40), rows(6, 0), rows(7, 40));
  });
  expect_refused(error + "dv must not overlap dk", [&] { backward(block(5), block(6), block(6)); });
  expect_refused(error + "the bias gradient must not overlap the bias", [&] {
    backward(block(5), block(6), block(7), {AttentionBias(bias()), AttentionBiasGrad(bias())});
  });
}

TEST_F(AttentionArguments, MustBelongToThePattern) {
  const FloatMatrix other = device_csr(arrow(5));
  expect_refused("ArgumentError: lacuna::attention: the bias must share the pattern",
                 [&] { forward(block(0), block(1), block(2), block(3), AttentionBias(other)); });
  AttentionPlan<> plan;
  FloatAttention(attention_inputs(arrow(5), {4, 4})).backward(Exec(), plan);
  expect_refused("ArgumentError: lacuna::attention_grad: plan was made for other inputs",
                 [&] { backward(block(5), block(6), block(7), plan); });
}

TEST_F(AttentionArguments, MayBeBlocksOfOneArray) {
  forward(block(0), block(0), block(2), block(3), saved(), AttentionScale(0));
  // Equal scores, so a row's log-sum-exp is the logarithm of its length.
  expect_near(host_values(saved()),
              {std::log(5), std::log(2), std::log(2), std::log(2), std::log(2)});
  EXPECT_NO_THROW(backward(block(5), block(6), block(7), AttentionScale(0)));
}

}  // namespace
}  // namespace lacuna::test
