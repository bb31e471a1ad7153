// Dropout's random numbers, and the calls with additive scores or edge features that are refused.

#include "sparse/attention/runner.hpp"

#include <cmath>

namespace lacuna::test::variants {
namespace {

using Rows = Kokkos::View<float**, Kokkos::LayoutRight, Memory>;

/// From the test vectors of Random123.
TEST(Dropout, HasThePublishedGenerator) {
  for (const auto generator :
       {reference::philox, +[](std::uint32_t a, std::uint32_t b, std::uint32_t key) {
          return detail::attention_impl::philox(a, b, key);
        }}) {
    EXPECT_EQ(generator(0, 0, 0), 0xff1dae59);
    EXPECT_EQ(generator(0x243f6a88, 0x85a308d3, 0x13198a2e), 0xdd7ce038);
  }
}

TEST(Dropout, IsIndependentAcrossEntriesHeadsMembersAndSeeds) {
  constexpr int order = 128;
  constexpr double rate = 0.3;
  // With equal scores and an identity for the values, the result is the mask.
  AttentionInputs inputs = attention_inputs(random_sparse({order, order}, 1, 1), {0, order, 2, 2});
  inputs.has_bias = false;
  inputs.v.for_each([&](auto member, auto row, auto head, auto feature) {
    inputs.v.values[inputs.v.index(member, row, head, feature)] = row == feature ? 1 : 0;
  });
  const auto mask = [&](std::uint64_t seed) {
    const DeviceAttention<FloatMatrix> call(with_dropout(inputs, rate, seed));
    call.forward(Exec());
    return call.out.elements();
  };
  const Values first = mask(1);
  const std::int64_t count = size_of(first);
  const auto share_dropped = [&](const Values& other, std::int64_t shift) {
    double both = 0;
    for (std::int64_t i = 0; i < count; ++i)
      both += first[i] == 0.0 && other[(i + shift) % count] == 0.0 ? 1 : 0;
    return both / static_cast<double>(count);
  };
  // Over four standard deviations.
  const double spread = 2 / std::sqrt(count);
  EXPECT_NEAR(share_dropped(first, 0), rate, spread);
  EXPECT_NEAR(share_dropped(mask(2), 0), rate * rate, spread);
  for (const std::int64_t shift : Indices{1, order, 2 * order, count / 2})
    EXPECT_NEAR(share_dropped(first, shift), rate * rate, spread) << shift;
}

TEST(AttentionVariants, RefuseBadArgumentsAndLeaveTheOutputsAlone) {
  const auto pattern = device_csr(random_sparse({3, 3}, 1, 1)).pattern();
  const auto memory = poisoned<float>(60);
  const Rows x("x", 3, 4);
  const Rows a("a", 9, 2);
  const Rows w("w", 4, 2);
  const auto room = [&](int first, int rows, int columns) {
    return Rows(memory.data() + first, rows, columns);
  };
  const auto forward = [&](const AttentionOptions<float>& options) {
    attention(Exec(), pattern, x, x, x, room(0, 3, 4), options);
  };
  const auto backward = [&](const AttentionGradOptions<float>& options) {
    attention_grad(Exec(), pattern, x, x, x, x, Array<float>("sums", 3), x, room(0, 3, 4),
                   room(12, 3, 4), room(24, 3, 4), options);
  };
  const EdgeFeatures edges(a, w);
  expect_refusal("ArgumentError: lacuna::AttentionDropout: the rate is 1.5",
                 [] { AttentionDropout(1.5, 0); });
  expect_refusal("ArgumentError: lacuna::AttentionDropout: the rate is",
                 [] { AttentionDropout(not_a_number, 0); });
  expect_refusal("ArgumentError: lacuna::AdditiveScores: the slope is -1",
                 [] { AdditiveScores(-1); });
  expect_refusal(
      "ShapeError: lacuna::attention: q, with AdditiveScores, has 4 features but must have 1",
      [&] { forward(AdditiveScores(0.2)); });
  expect_refusal("ArgumentError: lacuna::attention: AdditiveScores take no EdgeFeatures", [&] {
    forward({AdditiveScores(0.2), edges});
  });
  expect_refusal("ShapeError: lacuna::attention: the edge features is [4, 2] but must be [9, 2]",
                 [&] { forward(EdgeFeatures(w, w)); });
  expect_refusal("ShapeError: lacuna::attention: the edge weights is [9, 2] but must be [4, 2]",
                 [&] { forward(EdgeFeatures(a, a)); });
  expect_refusal("ShapeError: lacuna::attention: the edge offset is [3] but must be [4]",
                 [&] { forward(EdgeFeatures(a, w, Array<float>("offset", 3))); });
  expect_refusal(
      "ShapeError: lacuna::attention: v, with EdgeFeatures, has 2 features but must have 4",
      [&] { attention(Exec(), pattern, x, x, Rows("v", 3, 2), room(0, 3, 2), edges); });
  expect_refusal("ArgumentError: lacuna::attention: out must not overlap the edge weights",
                 [&] { forward(EdgeFeatures(a, room(8, 4, 2))); });
  expect_refusal("ArgumentError: lacuna::attention_grad: EdgeFeaturesGrad needs EdgeFeatures",
                 [&] { backward(EdgeFeaturesGrad(std::nullopt, room(36, 4, 2))); });
  expect_refusal("ShapeError: lacuna::attention_grad: the edge weights' gradient is [4, 3]", [&] {
    backward({edges, EdgeFeaturesGrad(std::nullopt, room(36, 4, 3))});
  });
  expect_refusal(
      "ArgumentError: lacuna::attention_grad: the edge weights' gradient must not overlap", [&] {
        backward({edges, EdgeFeaturesGrad(room(36, 9, 2), room(50, 4, 2))});
      });
  expect_untouched(memory);
}

}  // namespace
}  // namespace lacuna::test::variants
