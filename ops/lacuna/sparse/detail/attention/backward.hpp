#pragma once

#include <lacuna/detail/base/plan.hpp>
#include <lacuna/sparse/detail/attention/gradient_passes.hpp>
#include <lacuna/sparse/detail/attention/normalising_pass.hpp>
#include <lacuna/sparse/detail/attention/run_pass.hpp>
#include <lacuna/sparse/detail/attention/set_up.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::attend {

/// `dbias` has no data if it is not wanted.
template <class Scalar>
struct Gradients {
  Dense<const Scalar> out;
  Dense<const Accumulator<Scalar>> log_sum_exp;
  Dense<const Scalar> dout;
  Dense<Scalar> dq;
  Dense<Scalar> dk;
  Dense<Scalar> dv;
  Dense<Scalar> dbias;
};

template <class Scalar, class Pattern>
void check_gradients(const Problem<Scalar, Pattern>& problem, const Gradients<Scalar>& given) {
  const Shape& shape = problem.pattern.shape();
  const std::int64_t key_width = problem.k.feature.extent;
  const std::int64_t value_width = problem.v.feature.extent;
  problem.require_vectors("out", given.out, shape.rows(), value_width);
  problem.require_vectors("log_sum_exp", given.log_sum_exp, shape.rows(), 1);
  problem.require_vectors("dout", given.dout, shape.rows(), value_width);
  problem.require_vectors("dq", given.dq, shape.rows(), key_width);
  problem.require_vectors("dk", given.dk, shape.cols(), key_width);
  problem.require_vectors("dv", given.dv, shape.cols(), value_width);

  const auto require_own = [&](const auto& output, const auto&... earlier) {
    problem.require_own_elements(
        output, Named<const Scalar>{"out", given.out}, Named<const Scalar>{"dout", given.dout},
        Named<const Accumulator<Scalar>>{"log_sum_exp", given.log_sum_exp}, earlier...);
  };
  const Named<Scalar> dq{"dq", given.dq};
  const Named<Scalar> dk{"dk", given.dk};
  const Named<Scalar> dv{"dv", given.dv};
  require_own(dq);
  require_own(dk, dq);
  require_own(dv, dq, dk);
  if (given.dbias.data) require_own(Named<Scalar>{"the bias gradient", given.dbias}, dq, dk, dv);
}

/// The sum of the scores' gradients over the members and heads that share one bias.
template <class Real>
struct SharedBiasGradient {
  KOKKOS_FUNCTION Real operator()(std::int64_t i) const {
    // Millions of members may share it.
    double sum = 0;
    for (std::int64_t at = i; at < total; at += pitch) sum += dscores[at];
    return static_cast<Real>(sum);
  }
  const Real* dscores;
  std::int64_t pitch;
  std::int64_t total;
};

/// Whether to keep the scores' gradients, which spares each entry one gather of four and half its
/// arithmetic. They must take no more room than the results, so long rows need no more scratch.
template <class Scalar>
bool keeps_scores(std::int64_t scores, const Gradients<Scalar>& given) {
  const std::int64_t results = given.dq.size() + given.dk.size() + given.dv.size();
  return scores * sizeof(Accumulator<Scalar>) <= results * sizeof(Scalar);
}

template <class Schedule = void, class Exec, class Scalar, class Pattern, class Plan,
          class MemorySpace>
void backward(const Exec& exec, const Problem<Scalar, Pattern>& problem,
              const Gradients<Scalar>& given, Plan* given_plan, Workspace<MemorySpace>* workspace) {
  using Real = Accumulator<Scalar>;
  using Ordinal = typename Pattern::ordinal_type;
  using Offset = typename Pattern::offset_type;
  using Facts = Dense<QueryFacts<Real>>;
  const Region region("lacuna::attention_grad");
  const Pattern& pattern = problem.pattern;
  check_gradients(problem, given);
  const PlanForCall plan(exec, given_plan);
  const auto make = [&] { return GradientSetUp(exec, pattern, workspace); };
  const auto& transposed = PlanAccess::prepare(problem.op, *plan, pattern, make);

  Scratch scratch(exec, workspace);
  const Staging<Exec, Scalar, MemorySpace> staging(exec, "lacuna::attention_grad::layout", scratch);
  const auto q = staging.input(problem.q);
  const auto k = staging.input(problem.k);
  const auto v = staging.input(problem.v);
  const auto out = staging.input(given.out);
  const auto dout = staging.input(given.dout);
  const auto dq = staging.output(given.dq);
  const auto dk = staging.output(given.dk);
  const auto dv = staging.output(given.dv);
  const Facts facts =
      given.log_sum_exp.packed(scratch.template take<QueryFacts<Real>>(given.log_sum_exp.size()),
                               {&Facts::feature, &Facts::row, &Facts::head, &Facts::member});

  const std::int64_t scores = problem.sets() * pattern.nnz();
  Real* dscores = nullptr;
  if constexpr (std::is_same_v<Scalar, Real>) {
    if (given.dbias.size() == scores) dscores = given.dbias.data;
  }
  const bool sums_dscores = given.dbias.data && !dscores;
  if (sums_dscores) dscores = scratch.template take<Real>(scores);
  Real* const kept = keeps_scores(scores, given) ? scratch.template take<Real>(scores) : nullptr;

  const auto query_rows = experimental::rows_of(pattern).repeated(problem.sets());
  const PreparedPass normalising(
      NormalisingPass<Scalar, Ordinal>{
          {sweep_of(problem, pattern, {q, q}, {k, k}, {dq, dq})}, given.log_sum_exp, facts},
      query_rows, scratch);
  const PreparedPass by_key(
      KeyGradientPass<Scalar, Ordinal, Offset>{
          {{sweep_of(problem, transposed.pattern, {k, v}, {q, dout}, {dk, dv}), kept,
            pattern.nnz()},
           facts},
          transposed.order.data()},
      experimental::rows_of(transposed.pattern).repeated(problem.sets()), scratch);
  const auto run_with = [&](const auto& query_pass) {
    const PreparedPass by_query(query_pass, query_rows, scratch);
    find_query_facts(exec, FactFinding<Scalar>{out, dout, given.log_sum_exp, facts, packs_of(v),
                                               Divider(q.row.extent), Divider(q.head.extent)});
    normalising.template run<Schedule>(exec, "lacuna::attention_grad::normalise");
    by_key.template run<Schedule>(exec, "lacuna::attention_grad::keys");
    by_query.template run<Schedule>(exec, "lacuna::attention_grad::queries");
  };
  const GradientSweep<Scalar, Ordinal> queries{
      sweep_of(problem, pattern, {q, dout}, {k, v}, {dq, dq}), dscores, pattern.nnz()};
  if (kept) {
    run_with(KeptScoresPass<Scalar, Ordinal, Offset>{queries, kept, transposed.places.data()});
  } else {
    run_with(QueryGradientPass<Scalar, Ordinal>{{queries, facts}});
  }
  staging.deliver(dq, given.dq);
  staging.deliver(dk, given.dk);
  staging.deliver(dv, given.dv);
  if (sums_dscores) {
    generate(exec, "lacuna::attention_grad::bias", given.dbias.data, given.dbias.size(),
             SharedBiasGradient<Real>{dscores, given.dbias.size(), scores});
  }
}

}  // namespace lacuna::detail::attend
