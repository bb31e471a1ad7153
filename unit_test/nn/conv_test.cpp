#include "nn/public_passes.hpp"

#include <type_traits>

namespace lacuna::test {
namespace {

template <class T>
class DepthwiseConv : public testing::Test {
 protected:
  const ConvSubject subject = conv_subject<T, PublicPasses<Exec>>(!detail::runs_on_host<Exec>);
};

using ConvScalars = std::conditional_t<std::is_same_v<Half, float>, testing::Types<float, double>,
                                       testing::Types<float, double, Half>>;
TYPED_TEST_SUITE(DepthwiseConv, ConvScalars, );

TYPED_TEST(DepthwiseConv, MatchesTheReferenceOnEveryTunedPath) {
  check_tuned_samples(this->subject);
}
TYPED_TEST(DepthwiseConv, TakesAnyWindow) { check_general_samples(this->subject); }
TYPED_TEST(DepthwiseConv, TakesEmptyAndExtremeShapes) { check_extreme_samples(this->subject); }
TYPED_TEST(DepthwiseConv, TakesALayoutForEachView) { check_mixed_layouts(this->subject); }
TYPED_TEST(DepthwiseConv, TakesLargeTensors) { check_large_tensors(this->subject); }
TYPED_TEST(DepthwiseConv, HasAdjointsForGradients) { check_adjoint_identities(this->subject); }
TYPED_TEST(DepthwiseConv, SpreadsNanOnlyToWhatReadsIt) { check_special_values(this->subject); }
TYPED_TEST(DepthwiseConv, GivesTheSameBitsEveryRun) { check_same_bits(this->subject); }

TEST(DepthwiseConvInFloat, KeepsItsAccuracyInLongSums) {
  check_long_sums(conv_subject<float, PublicPasses<Exec>>(!detail::runs_on_host<Exec>));
}

/// Each image is one pixel, so a CPU has the fewest terms in each step of its sums.
TEST(DepthwiseConvInFloat, KeepsItsAccuracyOverALongBatch) {
  constexpr std::int64_t images = 5000000;
  const auto tensor = [](const Array<float>& array) {
    return with_strides<float****>(array.data(),
                                   {detail::extent_of(array) / 4, 4, 1, 4, 1, 4, 4, 1});
  };
  const auto x = filled(4 * images, 0.1F);
  const auto dy = filled(4 * images, 1.0F);
  const auto dfilter = poisoned<float>(4);
  depthwise_conv2d_filter_grad(Exec(), tensor(x), tensor(dy),
                               with_strides<float****>(dfilter.data(), {1, 4, 1, 4, 4, 1, 1, 1}));
  expect_long_sums(host_values(dfilter), Values(4, 0.1 * images));
}

}  // namespace
}  // namespace lacuna::test
