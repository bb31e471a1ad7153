#include <harness/attention_problem.hpp>
#include <harness/cases.hpp>

namespace lacuna::bench {
namespace {

using MakeAttentionPasses = AttentionPasses (*)(const AttentionProblem&);

/// Each of the two implementations is checked against the other.
template <bool Backward, bool Fused, int Width, int Heads = 1>
Job attention_job(const Matrix& matrix) {
  const AttentionProblem problem(matrix.pattern(), Width, Heads);
  const MakeAttentionPasses timed = Fused ? fused_attention : unfused_attention;
  const MakeAttentionPasses other = Fused ? unfused_attention : fused_attention;
  const AttentionPasses passes = timed(problem);
  if (Backward) passes.forward();
  const auto is_right = [=] {
    const AttentionPasses control = other(problem);
    const AttentionOutputs& a = passes.outputs;
    const AttentionOutputs& b = control.outputs;
    control.forward();
    if (!Backward) return agree(a.out, b.out);
    control.backward();
    return agree(a.dq, b.dq) && agree(a.dk, b.dk) && agree(a.dv, b.dv);
  };
  return {Backward ? problem.backward_bytes() : problem.forward_bytes(),
          static_cast<double>(matrix.nnz()), Backward ? passes.backward : passes.forward, is_right};
}

template <int Width, int Heads = 1>
void add_attention_width(Rows& rows, const Cases& cases, const std::string& suffix) {
  for (const Case& matrix : cases) {
    const std::string forward = "attention" + suffix;
    const std::string backward = "attention_grad" + suffix;
    add_row(rows, forward, matrix, "lacuna", attention_job<false, true, Width, Heads>);
    add_row(rows, forward, matrix, "lacuna_unfused", attention_job<false, false, Width, Heads>);
    add_row(rows, backward, matrix, "lacuna", attention_job<true, true, Width, Heads>);
    add_row(rows, backward, matrix, "lacuna_unfused", attention_job<true, false, Width, Heads>);
  }
}

}  // namespace

void add_attention_rows(Rows& rows, const Cases& cases) {
  add_attention_width<64>(rows, cases, "");
  add_attention_width<16>(rows, cases, "_16");
  add_attention_width<128>(rows, cases, "_128");
  add_attention_width<32, 4>(rows, cases, "_4x32");
}

}  // namespace lacuna::bench
