// The tensor-core kernels, on a CPU that emulates their instructions.

#include "sparse/attention/runner.hpp"
#include "support/emulated_tensor_team.hpp"

#include <lacuna/sparse/detail/attention/tensor_blocks.hpp>

namespace lacuna::test {
namespace {

template <class Scalar, bool IsHopper>
AttentionRunner emulated(const char* name,
                         AttentionPrecision precision = AttentionPrecision::full) {
  using detail::attention_impl::tensor_block_kernels;
  return block_runner<CsrMatrix<Scalar>,
                      tensor_block_kernels<EmulatedTensorTeam<IsHopper>, Exec, Scalar>>(name,
                                                                                        precision);
}

AttentionRunners emulated_runners() {
  // The threads of the host play no part, so once is enough.
  if (Exec().concurrency() > 1) return {};
  return {emulated<half, true>("half on Hopper"), emulated<bfloat16, false>("bfloat16"),
          emulated<float, true>("float")};
}

class EmulatedTensorCores : public testing::Test {
 protected:
  void SetUp() override {
    if (emulated_runners().empty()) GTEST_SKIP() << "runs with one thread";
  }
};

TEST_F(EmulatedTensorCores, AreRightAtEveryWidth) { check_block_widths(emulated_runners()); }
TEST_F(EmulatedTensorCores, AreRightForEveryKindOfPattern) {
  check_block_patterns(emulated_runners());
}
TEST_F(EmulatedTensorCores, KeepNaNToTheRowsThatReferToIt) {
  check_block_isolation(emulated_runners());
}
TEST_F(EmulatedTensorCores, AreRightForLargeScores) { check_block_scores(emulated_runners()); }
TEST_F(EmulatedTensorCores, AreRightWithDropout) { check_block_dropout(emulated_runners()); }
TEST_F(EmulatedTensorCores, UseTf32OnlyIfAllowed) {
  EXPECT_TRUE(check_tf32(emulated<float, true>("TF32", AttentionPrecision::tf32),
                         emulated<float, true>("float")));
}

}  // namespace
}  // namespace lacuna::test
