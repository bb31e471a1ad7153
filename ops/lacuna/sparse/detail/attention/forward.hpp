#pragma once

#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/sparse/detail/attention/forward_pass.hpp>
#include <lacuna/sparse/detail/attention/problem.hpp>
#include <lacuna/sparse/detail/attention/run_pass.hpp>
#include <lacuna/sparse/detail/attention/staging.hpp>

namespace lacuna::detail::attend {

/// `log_sum_exp` is null if it is not wanted.
template <class Schedule = void, class Exec, class Scalar, class Pattern, class MemorySpace>
void forward(const Exec& exec, const Problem<Scalar, Pattern>& problem, const Dense<Scalar>& out,
             const Dense<Accumulator<Scalar>>* log_sum_exp, Workspace<MemorySpace>* workspace) {
  using Real = Accumulator<Scalar>;
  const Region region("lacuna::attention");
  const std::int64_t rows = problem.pattern.shape().rows();
  const Named<Scalar> result{"out", out};
  problem.require_vectors("out", out, rows, problem.v.feature.extent);
  problem.require_own_elements(result);
  if (log_sum_exp) {
    problem.require_vectors("log_sum_exp", *log_sum_exp, rows, 1);
    problem.require_own_elements(Named<Real>{"log_sum_exp", *log_sum_exp}, result);
  }

  Scratch scratch(exec, workspace);
  const Staging<Exec, Scalar, MemorySpace> staging(exec, "lacuna::attention::layout", scratch);
  const auto q = staging.input(problem.q);
  const auto k = staging.input(problem.k);
  const auto v = staging.input(problem.v);
  const auto target = staging.output(out);
  const ForwardPass<Scalar, typename Pattern::ordinal_type> pass{
      {sweep_of(problem, problem.pattern, {q, q}, {k, v}, {target, target})},
      log_sum_exp ? *log_sum_exp : Dense<Real>{}};
  PreparedPass(pass, experimental::rows_of(problem.pattern).repeated(problem.sets()), scratch)
      .template run<Schedule>(exec, "lacuna::attention::rows");
  staging.deliver(target, out);
}

}  // namespace lacuna::detail::attend
