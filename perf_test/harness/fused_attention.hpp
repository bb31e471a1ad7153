#pragma once

#include <harness/attention_problem.hpp>

#include <lacuna/sparse/attention.hpp>

#include <memory>

namespace lacuna::bench {

/// Unless it is `planned`, it goes entry by entry, and keeps only the transposed pattern.
template <class Scalar>
AttentionPasses<Scalar> fused_attention(const AttentionProblem<Scalar>& problem,
                                        bool planned = true,
                                        AttentionPrecision precision = AttentionPrecision::full) {
  const AttentionOutputs to(problem);
  const auto log_sum_exp =
      detail::allocate_view<Kokkos::View<float***, Kokkos::LayoutRight, Memory>>(
          Exec(), "bench::log_sum_exp", to.out.extent(0), to.out.extent(1), to.out.extent(2));
  const auto workspace = std::make_shared<Workspace<>>();
  const auto plan = std::make_shared<AttentionPlan<>>();
  const auto forward = [=] {
    attention(Exec(), problem.pattern, problem.q, problem.k, problem.v, to.out, log_sum_exp,
              {planned ? plan.get() : nullptr, precision, *workspace});
  };
  const auto backward = [=] {
    detail::PlanAccess::prepare("bench", *plan, problem.pattern, [&] {
      return detail::attention_impl::make_set_up(Exec(), problem.pattern, nullptr, workspace.get());
    });
    attention_grad(Exec(), problem.pattern, problem.q, problem.k, problem.v, to.out, log_sum_exp,
                   problem.dout, to.dq, to.dk, to.dv, {*plan, precision, *workspace});
  };
  return {forward, backward, to};
}

}  // namespace lacuna::bench
