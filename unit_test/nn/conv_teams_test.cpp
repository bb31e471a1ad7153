// A GPU's kernels on the portable schedule, so that they are also tested where there is no GPU.
// There each thread is a team: the barriers of larger ones would take minutes on a busy machine.

#include <lacuna/nn/detail/conv_shape.hpp>
#include <lacuna/nn/detail/correlate.hpp>
#include <lacuna/nn/detail/filter_grad.hpp>

#include "nn/conv_checks.hpp"

namespace lacuna::test {
namespace {

namespace nn = detail::nn;
using Team = detail::PortableTeam<Exec, detail::runs_on_host<Exec> ? 1 : detail::device_team_size>;

struct TeamPasses {
  template <class View>
  static void run(const ConvCall& call, const View& x, const View& filter, const View& y) {
    using Arrays = nn::CorrelationArrays<float>;
    const nn::Correlation shape =
        nn::ConvShape("test", {"x", detail::axes_of(x)}, {"filter", detail::axes_of(filter)},
                      {call.channels(), call.stride(), call.dilation(), call.padding()})
            .correlation({"y", detail::axes_of(y)});
    if (call.pass == Pass::forward) {
      nn::correlate<Team, false>(Exec(), "test::", shape,
                                 Arrays{x.data(), filter.data(), y.data()});
    } else if (call.pass == Pass::input_grad) {
      nn::correlate<Team, true>(Exec(), "test::", shape.adjoint(),
                                Arrays{y.data(), filter.data(), x.data()});
    } else {
      Workspace<Memory> workspace;
      nn::filter_grad<Team>(Exec(), shape, x.data(), y.data(), filter.data(), &workspace);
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
