// Attention and its gradients against the reference, for each type and back end.

#include "sparse/attention/runner.hpp"
#include "support/gradients.hpp"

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

TEST(AttentionBlocks, AreRightWithDropout) { check_block_dropout(block_runners()); }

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
  expect_like_reference(others,
                        with_edges(attention_inputs(random_sparse({9, 7}, 0.5, 1), {8, 8}), 3));
}

TEST(Attention, IsRightForEveryShapeOfRows) { check_row_shapes(runners()); }
TEST(Attention, IsRightAtEveryWidth) { check_widths(runners()); }
TEST(Attention, IsRightForHeadsMembersAndLayouts) { check_heads_and_members(runners()); }
TEST(Attention, IsRightForMaskedHugeAndUndefinedScores) { check_extreme_scores(runners()); }
TEST(Attention, TakesNothingFromMaskedEntries) { check_masked_vectors(runners()); }
TEST(Attention, IsAsAccurateWhateverIsAddedToARow) { check_shifted_scores(runners()); }
TEST(Attention, GivesTheSameBitsInEveryLayout) { check_same_bits(runners()); }
TEST(Attention, IsRightWithAdditiveScores) { check_additive_scores(runners()); }
TEST(Attention, IsRightWithDropout) { check_dropout(runners()); }
TEST(Attention, IsRightWithEdgeFeatures) { check_edge_features(runners()); }

/// The reference shares the library's formulas; differences of the forward pass do not.
TEST(AttentionGrad, MatchesFiniteDifferences) {
  const Csr pattern = random_sparse({2, 5, 6}, 0.5, 1);
  AttentionInputs additive = with_dropout(attention_inputs(pattern, {1, 2, 2}), 0.25);
  additive.negative_slope = 0.2;
  // Away from the kink.
  for (Value& number : additive.q.values) number += 0x1p-8;
  for (AttentionInputs inputs :
       {attention_inputs(pattern, {3, 2, 2}), additive,
        with_dropout(with_edges(attention_inputs(pattern, {2, 2, 2, 1, 2}), 3), 0.25)}) {
    const AttentionResults gradients =
        attention_runner<DoubleMatrix>("double").run(inputs, Layout::right);
    const auto check = [&](Values& argument, const Values& gradient) {
      const auto out = [&] {
        const DeviceAttention<DoubleMatrix> call(inputs);
        call.forward(Exec());
        return host_values(call.out.memory());
      };
      expect_gradient(argument, gradient, out, inputs.dout.values);
    };
    check(inputs.q.values, gradients.dq.values);
    check(inputs.k.values, gradients.dk.values);
    check(inputs.v.values, gradients.dv.values);
    check(inputs.pattern.values, gradients.dbias);
    if (!inputs.edges) continue;
    check(inputs.edges->features, gradients.dedges.features);
    check(inputs.edges->weights, gradients.dedges.weights);
    check(inputs.edges->offset, gradients.dedges.offset);
  }
}

}  // namespace
}  // namespace lacuna::test
