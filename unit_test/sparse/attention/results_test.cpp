// Attention and its gradients against the reference, for each type and back end.

#include "sparse/attention/runner.hpp"

#include <numeric>
#include <type_traits>

namespace lacuna::test {
namespace {

AttentionRunners runners() {
  AttentionRunners all{
      attention_runner<FloatMatrix>("float"), attention_runner<DoubleMatrix>("double"),
      attention_runner<CsrMatrix<half>>("half"), block_runner<FloatMatrix>("float with a plan"),
      block_runner<CsrMatrix<half>>("half with a plan")};
  // A CPU can run all of the GPU's kernels but the sums across lanes, with a thread for each
  // group. One alone would add up eight times as many entries in turn as any group on a GPU.
  using Team = std::conditional_t<detail::runs_on_host<Exec>, detail::PortableTeam<Exec, 3>, void>;
  if (!std::is_void_v<Team> && Exec().concurrency() > 1) {
    all.push_back(attention_runner<FloatMatrix, Team>("teams"));
  }
#ifdef LACUNA_FULL_TESTS
  all.push_back(attention_runner<CsrMatrix<float, int, std::size_t>>("size_t offsets"));
  all.push_back(attention_runner<CsrMatrix<double, unsigned>>("unsigned indices"));
#endif
  return all;
}

AttentionRunners block_runners() {
  return {block_runner<FloatMatrix>("float"), block_runner<DoubleMatrix>("double"),
          block_runner<CsrMatrix<half>>("half"), block_runner<CsrMatrix<bfloat16>>("bfloat16")};
}

TEST(AttentionBlocks, AreRightAtEveryWidth) { check_block_widths(block_runners()); }
TEST(AttentionBlocks, AreRightForEveryKindOfPattern) { check_block_patterns(block_runners()); }
TEST(AttentionBlocks, KeepNaNToTheRowsThatReferToIt) { check_block_isolation(block_runners()); }
TEST(AttentionBlocks, AreRightForLargeScores) { check_block_scores(block_runners()); }

TEST(AttentionBlocks, UseTf32OnlyIfAllowed) {
  const bool has_tensor_cores =
      !detail::runs_on_host<Exec> &&
      detail::attention_impl::block_kernels<Exec, float>(Exec(), 40, 72).launch;
  EXPECT_EQ(check_tf32(block_runner<FloatMatrix>("TF32", AttentionPrecision::tf32),
                       block_runner<FloatMatrix>("float")),
            has_tensor_cores);
}

TEST(Attention, IsRightInBfloat16AndInTheHalfOfKokkos) {
  const AttentionRunners others{attention_runner<CsrMatrix<bfloat16>>("bfloat16"),
                                attention_runner<HalfMatrix>("half_t")};
  check_heads_and_members(others);
  check_masked_vectors(others);
}

TEST(Attention, IsRightForEveryShapeOfRows) { check_row_shapes(runners()); }
TEST(Attention, IsRightAtEveryWidth) { check_widths(runners()); }
TEST(Attention, IsRightForHeadsMembersAndLayouts) { check_heads_and_members(runners()); }
TEST(Attention, IsRightForMaskedHugeAndUndefinedScores) { check_extreme_scores(runners()); }
TEST(Attention, TakesNothingFromMaskedEntries) { check_masked_vectors(runners()); }
TEST(Attention, IsAsAccurateWhateverIsAddedToARow) { check_shifted_scores(runners()); }
TEST(Attention, GivesTheSameBitsInEveryLayout) { check_same_bits(runners()); }

/// The reference shares the library's formulas; differences of the forward pass do not.
TEST(AttentionGrad, MatchesFiniteDifferences) {
  AttentionInputs inputs = attention_inputs(random_sparse({2, 5, 6}, 0.5, 1), {3, 2, 2});
  const AttentionResults gradients =
      attention_runner<DoubleMatrix>("double").run(inputs, Layout::right);
  const auto loss = [&] {
    const DeviceAttention<DoubleMatrix> call(inputs);
    call.forward(Exec());
    const Values out = host_values(call.out.memory());
    return std::inner_product(out.begin(), out.end(), inputs.dout.values.begin(), Value{}).real();
  };
  const auto check = [&](Values& argument, const Values& gradient) {
    constexpr double step = 0x1p-17;
    for (std::size_t i = 0; i < argument.size(); ++i) {
      argument[i] += step;
      const double above = loss();
      argument[i] -= 2 * step;
      const double below = loss();
      argument[i] += step;
      ASSERT_NEAR(gradient[i].real(), (above - below) / (2 * step), 1e-8) << i;
    }
  };
  check(inputs.q.values, gradients.dq.values);
  check(inputs.k.values, gradients.dk.values);
  check(inputs.v.values, gradients.dv.values);
  check(inputs.pattern.values, gradients.dbias);
}

}  // namespace
}  // namespace lacuna::test
