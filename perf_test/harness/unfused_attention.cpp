#include <harness/attention_problem.hpp>

#include <lacuna/blas/sddmm.hpp>
#include <lacuna/blas/spmm.hpp>
#include <lacuna/sparse/softmax.hpp>

#include <cmath>
#include <memory>

namespace lacuna::bench {
namespace {

struct Kept {
  Matrix probabilities;
  Matrix dscores;
  Workspace<> workspace;
  ProductPlan<> plan;
};

}  // namespace

AttentionPasses<> unfused_attention(const AttentionProblem<>& problem) {
  const AttentionOutputs to(problem);
  const float scale = 1 / std::sqrt(static_cast<float>(problem.q.extent(3)));
  const auto kept = std::make_shared<Kept>();
  // At the first run, so that they count as extra memory.
  const auto provide = [=](Matrix& matrix) {
    if (matrix.pattern().is_same_as(problem.pattern)) return;
    matrix = Matrix(Exec(), problem.pattern, problem.q.extent_int(2));
  };
  const auto forward = [=] {
    auto& [p, dscores, workspace, plan] = *kept;
    provide(p);
    sddmm(Exec(), scale, problem.q, transposed(problem.k), 0, p, workspace);
    softmax(Exec(), p, p, workspace);
    spmm(Exec(), 1, p, problem.v, 0, to.out, workspace);
  };
  const auto backward = [=] {
    auto& [p, dscores, workspace, plan] = *kept;
    provide(dscores);
    spmm(Exec(), 1, transposed(p), problem.dout, 0, to.dv, {plan, workspace});
    sddmm(Exec(), 1, problem.dout, transposed(problem.v), 0, dscores, workspace);
    softmax_grad(Exec(), p, dscores, dscores, workspace);
    spmm(Exec(), scale, dscores, problem.k, 0, to.dq, workspace);
    spmm(Exec(), scale, transposed(dscores), problem.q, 0, to.dk, {plan, workspace});
  };
  return {forward, backward, to};
}

}  // namespace lacuna::bench
