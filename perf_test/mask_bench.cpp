// Attention on the masks of weather and language models, in 16 bits too.

#include <harness/cases.hpp>
#include <harness/fused_attention.hpp>
#include <harness/matrices.hpp>

#include <lacuna/detail/blocks/locality.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace lacuna::bench {
namespace {

struct Mask {
  std::string name;
  std::function<CsrPattern<>()> pattern;
  int heads;
  int width;

  std::string title() const { return detail::concat(name, "_", heads, "x", width); }
};

Mask generated_mask(const std::string& name, int heads, int width) {
  const auto kept = std::make_shared<std::optional<CsrPattern<>>>();
  return {name, [=] { return *kept ? **kept : kept->emplace(generate_mask(name)); }, heads, width};
}

std::vector<Mask> usual_masks() {
  if (!on_gpu) return {generated_mask("mini", 4, 128), generated_mask("window", 4, 64)};
  std::vector<Mask> all{generated_mask("gencast", 4, 128), generated_mask("weathernext", 6, 128)};
  for (const char* name : {"window", "causal", "blocks"})
    all.push_back(generated_mask(name, 16, 64));
  for (const char* name : {"stencil", "shuffled_stencil", "rmat", "uniform"})
    all.push_back(generated_mask(name, 1, 64));
  return all;
}

/// For the peers that run in Python: the pattern, and the order that a plan finds for its rows.
void export_mask(const Mask& mask, const std::string& folder) {
  const std::string stem = folder + "/" + mask.title();
  const CsrPattern<> pattern = mask.pattern();
  Workspace<> workspace;
  const auto points = detail::find_locality_points(
      Exec(), pattern, detail::make_transposition(Exec(), pattern, &workspace).pattern);
  export_pattern(stem, pattern);
  // FlexAttention's smaller blocks; its larger ones are pairs of them.
  const auto order =
      to_host(detail::order_by_bisection(Exec(), points.of_rows, pattern.shape(), 64));
  export_numbers(stem + ".order", {order.begin(), order.end()});
}

/// With a plan and without, each is checked against the other.
template <class Scalar, AttentionPrecision Precision = AttentionPrecision::full>
Job mask_job(const Mask& mask, bool with_gradient, bool planned) {
  const AttentionProblem<Scalar> problem(mask.pattern(), mask.width, mask.heads);
  const auto run = [=](const AttentionPasses<Scalar>& passes) {
    passes.forward();
    if (with_gradient) passes.backward();
  };
  const AttentionPasses<Scalar> passes = fused_attention(problem, planned, Precision);
  const auto is_right = [=] {
    const AttentionPasses<Scalar> control = fused_attention(problem, !planned);
    run(control);
    const float tolerance =
        Precision == AttentionPrecision::tf32 ? tolerance_of<half> : tolerance_of<Scalar>;
    return agree(passes.outputs.out, control.outputs.out, tolerance) &&
           (!with_gradient || gradients_agree(passes.outputs, control.outputs, tolerance));
  };
  return {problem.forward_bytes() + (with_gradient ? problem.backward_bytes() : 0),
          static_cast<double>(problem.pattern.nnz()), [=] { run(passes); }, is_right};
}

/// The call that fills a plan.
template <class Scalar>
Job filling_job(const Mask& mask) {
  const AttentionProblem<Scalar> problem(mask.pattern(), mask.width, mask.heads);
  const auto out = AttentionOutputs<Scalar>::like(problem.dout);
  const auto run = [=] {
    AttentionPlan<> plan;
    attention(Exec(), problem.pattern, problem.q, problem.k, problem.v, out, plan);
    Exec().fence();
  };
  const auto is_right = [=] {
    return agree(out, attention(Exec(), problem.pattern, problem.q, problem.k, problem.v));
  };
  return {problem.forward_bytes(), static_cast<double>(problem.pattern.nnz()), run, is_right};
}

}  // namespace

void add_mask_rows(Rows& rows, const Cases& graphs,
                   const std::optional<std::string>& export_folder) {
  std::vector<Mask> masks = graphs.empty() ? usual_masks() : std::vector<Mask>();
  for (const Case& graph : graphs) {
    masks.push_back({graph.name, [=] { return graph.matrix().pattern(); }, on_gpu ? 16 : 1, 64});
  }
  for (const Mask& mask : masks) {
    if (export_folder) export_mask(mask, *export_folder);
    for (const bool with_gradient : {false, true}) {
      const auto add = [&](const char* implementation, auto job, bool planned) {
        rows.push_back({detail::concat(with_gradient ? "mask_both/" : "mask_forward/", mask.title(),
                                       "/", implementation),
                        [=] { return job(mask, with_gradient, planned); }});
      };
      add("lacuna_half", mask_job<half>, true);
      add("lacuna_bfloat16", mask_job<bfloat16>, true);
      add("lacuna_unplanned_half", mask_job<half>, false);
      add("lacuna", mask_job<float>, true);
      if (on_gpu) add("lacuna_tf32", mask_job<float, AttentionPrecision::tf32>, true);
      add("lacuna_unplanned", mask_job<float>, false);
    }
    rows.push_back(
        {"mask_plan/" + mask.title() + "/lacuna", [=] { return filling_job<half>(mask); }});
  }
}

}  // namespace lacuna::bench
