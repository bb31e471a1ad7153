// A GPU's kernels on the portable schedule, so that they are also tested where there is no GPU.
// There each thread is a team: the barriers of larger ones would take minutes on a busy machine.

#include <lacuna/nn/detail/depthwise_conv2d/entry.hpp>

#include "nn/conv_checks.hpp"

namespace lacuna::test {
namespace {

struct TeamPasses {
  using Team =
      detail::PortableTeam<Exec, detail::runs_on_host<Exec> ? 1 : detail::device_team_size>;

  template <class View>
  static void run(const ConvCall& call, const View& x, const View& filter, const View& y) {
    namespace nn = detail::nn;
    using detail::read_tensor;
    using detail::write_tensor;
    const nn::Window window{call.channels(), call.stride(), call.dilation(), call.padding()};
    if (call.pass == Pass::forward) {
      nn::run_conv<Team>(Exec(), read_tensor(x), read_tensor(filter), write_tensor(y), window);
    } else if (call.pass == Pass::input_grad) {
      nn::run_input_grad<Team>(Exec(), read_tensor(filter), read_tensor(y), write_tensor(x),
                               window);
    } else {
      Workspace<Memory> workspace;
      nn::run_filter_grad<Team>(Exec(), read_tensor(x), read_tensor(y), write_tensor(filter),
                                window, &workspace);
    }
  }
};

class DepthwiseConvOnTeams : public testing::Test {
 protected:
  const ConvSubject subject = conv_subject<float, TeamPasses>(true);
};

TEST_F(DepthwiseConvOnTeams, MatchesTheReferenceOnEveryTunedPath) { check_tuned_samples(subject); }
TEST_F(DepthwiseConvOnTeams, TakesAnyWindow) { check_general_samples(subject); }
TEST_F(DepthwiseConvOnTeams, TakesEmptyAndExtremeShapes) { check_extreme_samples(subject); }
TEST_F(DepthwiseConvOnTeams, TakesALayoutForEachView) { check_mixed_layouts(subject); }
TEST_F(DepthwiseConvOnTeams, SpreadsNanOnlyToWhatReadsIt) { check_special_values(subject); }
TEST_F(DepthwiseConvOnTeams, KeepsItsAccuracyInLongSums) { check_long_sums(subject); }

}  // namespace
}  // namespace lacuna::test
