#include <harness/cases.hpp>
#include <harness/fused_attention.hpp>

#include <string>
#include <utility>

namespace lacuna::bench {
namespace {

enum class AttentionWay { planned, unplanned, unfused };

AttentionPasses<> passes_of(const AttentionProblem<>& problem, AttentionWay way) {
  return way == AttentionWay::unfused ? unfused_attention(problem)
                                      : fused_attention(problem, way == AttentionWay::planned);
}

/// The fused operator and the chain are each checked against the other.
Job attention_job(const AttentionProblem<>& problem, bool backward, AttentionWay way) {
  const AttentionPasses<> passes = passes_of(problem, way);
  if (backward) passes.forward();
  const auto is_right = [=] {
    const AttentionPasses<> control = passes_of(
        problem, way == AttentionWay::unfused ? AttentionWay::unplanned : AttentionWay::unfused);
    control.forward();
    if (!backward) return agree(passes.outputs.out, control.outputs.out);
    control.backward();
    return gradients_agree(passes.outputs, control.outputs);
  };
  return {backward ? problem.backward_bytes() : problem.forward_bytes(),
          static_cast<double>(problem.pattern.nnz()), backward ? passes.backward : passes.forward,
          is_right};
}

void add_attention_width(Rows& rows, const Cases& cases, const std::string& suffix, int width,
                         int heads = 1) {
  constexpr std::pair<const char*, AttentionWay> ways[] = {
      {"lacuna", AttentionWay::planned},
      {"lacuna_unplanned", AttentionWay::unplanned},
      {"lacuna_unfused", AttentionWay::unfused}};
  for (const Case& matrix : cases) {
    for (const bool backward : {false, true}) {
      for (const auto& way : ways) {
        rows.push_back({detail::concat(backward ? "attention_grad" : "attention", suffix, "/",
                                       matrix.name, "/", way.first),
                        [=] {
                          return attention_job({matrix.matrix().pattern(), width, heads}, backward,
                                               way.second);
                        }});
      }
    }
  }
}

}  // namespace

void add_attention_rows(Rows& rows, const Cases& cases) {
  add_attention_width(rows, cases, "", 64);
  add_attention_width(rows, cases, "_16", 16);
  add_attention_width(rows, cases, "_128", 128);
  add_attention_width(rows, cases, "_4x32", 32, 4);
}

}  // namespace lacuna::bench
