#pragma once

// Attention and its gradient: the operands' layout, the scratch, and the order of the passes.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/rows/cut_totals.hpp>
#include <lacuna/sparse/detail/attention/arguments.hpp>
#include <lacuna/sparse/detail/attention/block_kernels.hpp>
#include <lacuna/sparse/detail/attention/common.hpp>
#include <lacuna/sparse/detail/attention/edges.hpp>
#include <lacuna/sparse/detail/attention/host.hpp>
#include <lacuna/sparse/detail/attention/passes.hpp>
#include <lacuna/sparse/detail/attention/set_up.hpp>
#include <lacuna/sparse/detail/attention/staging.hpp>
#include <lacuna/sparse/detail/attention/statistics.hpp>
#include <lacuna/sparse/detail/attention/team.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <type_traits>

namespace lacuna::detail::attention_impl {

template <class Scalar, class Pattern>
Operands<Scalar> operands_of(const Problem<Scalar, Pattern>& problem,
                             const Dense<const Scalar> (&own)[sides],
                             const Dense<const Scalar> (&gathered)[sides],
                             const Dense<Scalar> (&target)[sides]) {
  const auto row_bytes = [&](int side) {
    return static_cast<std::uint32_t>(gathered[side].row.stride * sizeof(Scalar));
  };
  return {{own[key_side], own[value_side]},
          {gathered[key_side], gathered[value_side]},
          {target[key_side], target[value_side]},
          {packs_of(problem.k), packs_of(problem.v)},
          {row_bytes(key_side), row_bytes(value_side)},
          Divider(problem.group()),
          problem.scale,
          problem.bias.data,
          problem.bias.head.stride,
          problem.dropout};
}

/// How one call sweeps the rows of its pattern or of the transpose: which of them in windows.
template <class Scalar, class Ordinal, class Offset, class MemorySpace>
struct Division {
  using Pattern = CsrPattern<Ordinal, Offset, MemorySpace>;

  /// `plan` may be null. One without windows is always followed.
  Division(const Problem<Scalar, Pattern>& problem, const Pattern& swept,
           const BlockPlan<Ordinal, Offset, MemorySpace>* plan, bool uses_windows,
           const Offset* order)
      : rest(all_rows(swept)),
        entry_map(order),
        stacking(swept.shape().rows(), problem.q.head.extent),
        copies(static_cast<int>(problem.copies())),
        allows_tf32(problem.allows_tf32) {
    if (plan && (plan->windows.piece_count == 0 || uses_windows)) {
      windows = plan->windows;
      rest = plan->rest;
    }
    rest.rows = rest.rows.repeated(problem.sets());
  }

  Sweep<Scalar, Ordinal> by_entry(const Operands<Scalar>& operands,
                                  const Variation<Accumulator<Scalar>>& variation) const {
    return {operands, rest.columns.data(), rest.origins.data(), stacking, variation};
  }
  BlockSweep<Scalar> by_block(BlockPass pass, const Operands<Scalar>& operands) const {
    return {operands, {windows, entry_map, stacking.heads(), copies}, pass, allows_tf32};
  }

  Windows windows;
  RowSubset<Ordinal, Offset, MemorySpace> rest;
  EntryMap entry_map;
  Stacking stacking;
  int copies;
  bool allows_tf32;
};

template <class Exec, class Scalar, class Pattern>
SweepKernels<Exec, Scalar> kernels_for(const Exec& exec, const Problem<Scalar, Pattern>& problem,
                                       ChooseBlockKernels<Exec, Scalar> choose) {
  constexpr int features = pack_features<Scalar>;
  SweepKernels<Exec, Scalar> kernels =
      choose(exec, packs_of(problem.k) * features, packs_of(problem.v) * features);
  // A later call may have fewer heads, and should still have pieces enough.
  constexpr int most_sets = 16;
  kernels.rule.wanted_pieces /= std::clamp(problem.sets(), 1, most_sets);
  if (!problem.suits_windows()) kernels.launch = nullptr;
  return kernels;
}

/// The steps for edge features, if the problem has those.
template <class Exec, class Scalar, class Pattern, class MemorySpace>
std::optional<EdgeSteps<Exec, Scalar, Pattern>> edge_steps(const Exec& exec,
                                                           const Problem<Scalar, Pattern>& problem,
                                                           int dots,
                                                           Scratch<Exec, MemorySpace>& scratch) {
  if (!problem.edges) return std::nullopt;
  return std::make_optional<EdgeSteps<Exec, Scalar, Pattern>>(exec, problem, dots, scratch);
}

template <class Scalar, class Pattern, class Steps>
Variation<Accumulator<Scalar>> variation_of(const Problem<Scalar, Pattern>& problem,
                                            const Steps& edges) {
  if (edges) return edges->variation();
  return {static_cast<Accumulator<Scalar>>(problem.negative_slope.value_or(1))};
}

/// A head's rows are neighbours.
template <class Real, class T, class Scratch>
Dense<RowStatistics<Real>> take_statistics(Dense<T> like, Scratch& scratch) {
  using Statistics = Dense<RowStatistics<Real>>;
  like.feature = {};
  return like.packed(
      scratch.template take<RowStatistics<Real>>(like.size()),
      {&Statistics::feature, &Statistics::row, &Statistics::head, &Statistics::member});
}

/// A pass with its scratch, which is taken first so that a lack of it leaves the outputs untouched.
template <class Pass, class Offset, class MemorySpace>
class PreparedPass {
 public:
  template <class Exec>
  PreparedPass(const Pass& pass, const experimental::RowPartition<Offset, MemorySpace>& rows,
               Scratch<Exec, MemorySpace>& scratch)
      : pass_(pass),
        rows_(tiled_for_teams<Pass>(rows)),
        pieces_{scratch.template take<PartialSums<Pass>>(Pieces::count(rows_, output_packs(pass))),
                output_packs(pass)} {}

  template <class Backend, class Exec>
  void run(const Exec& exec, const char* label) const {
    if (rows_.tiles().count() == 0) return;
    if constexpr (is_host<Backend>) {
      sweep_on_host(exec, label, rows_.tiles(), pass_, pieces_);
    } else {
      sweep_in_teams<Backend>(exec, label, rows_, pass_, pieces_);
    }
    join_cut_totals(exec, label, rows_, pieces_.pitch, pieces_, JoinPartialSums<Pass>{},
                    FinishPack<Pass>{pass_});
  }

 private:
  using Pieces = CutTotals<PartialSums<Pass>>;

  Pass pass_;
  experimental::RowPartition<Offset, MemorySpace> rows_;
  Pieces pieces_;
};

/// `saved` is the log-sum-exp, or null if that is not wanted. Tests have their own `choose`.
template <class Backend = void, class Exec, class Scalar, class Ordinal, class Offset,
          class MemorySpace>
void forward(const Exec& exec, const Inputs<Scalar, Ordinal, Offset, MemorySpace>& inputs,
             const Tensor<Scalar>& output, const Tensor<Accumulator<Scalar>>* saved,
             SetUpPlan<Ordinal, Offset, MemorySpace>* plan, Workspace<MemorySpace>* workspace,
             ChooseBlockKernels<Exec, Scalar> choose = block_kernels<Exec, Scalar>) {
  using Real = Accumulator<Scalar>;
  const Region region("lacuna::attention");
  const Problem<Scalar, CsrPattern<Ordinal, Offset, MemorySpace>> problem("attention", inputs);
  const Dense<Scalar> out = problem.operand(output);
  const auto log_sum_exp = saved ? problem.operand(*saved, false) : Dense<Real>{};
  const Named<Scalar> result{"out", out};
  problem.require_vectors("out", out, problem.q, problem.v.feature.extent);
  problem.require_own_elements(result);
  if (saved) {
    problem.require_vectors("log_sum_exp", log_sum_exp, problem.q, 1);
    problem.require_own_elements(Named<Real>{"log_sum_exp", log_sum_exp}, result);
  }

  const auto kernels = kernels_for(exec, problem, choose);
  const auto make = [&] { return make_set_up(exec, problem.pattern, &kernels.rule, workspace); };
  const auto* const set_up =
      plan ? &PlanAccess::prepare(problem.op, *plan, problem.pattern, make) : nullptr;
  const Division rows(problem, problem.pattern, set_up ? &set_up->by_query : nullptr,
                      set_up && kernels.cost_of(set_up->by_query.windows, problem.sets()) < 1,
                      set_up ? set_up->sorted_order.data() : nullptr);

  Scratch scratch(exec, workspace);
  const GroupStaging<Exec, Scalar, MemorySpace> staging(exec, "lacuna::attention::layout", scratch);
  const bool is_additive = problem.negative_slope.has_value();
  const auto q = staging.scored(problem.q, is_additive, true);
  const auto k = staging.scored(problem.k, is_additive, false);
  const auto v = staging.input(problem.v);
  const auto target = staging.output(out);
  const Operands<Scalar> operands = operands_of(problem, {q, q}, {k, v}, {target, target});
  BlockSweep<Scalar> blocks = rows.by_block(BlockPass::forward, operands);
  blocks.log_sum_exp = log_sum_exp;
  take_block_scratch(kernels, scratch, {&blocks});
  auto edges = edge_steps(exec, problem, 1, scratch);
  const auto statistics = edges ? take_statistics<Real>(q, scratch) : Dense<RowStatistics<Real>>{};
  const PreparedPass entries(
      ForwardPass<Scalar, Ordinal>{
          {rows.by_entry(operands, variation_of(problem, edges))}, log_sum_exp, statistics},
      rows.rest.rows, scratch);
  if (edges) edges->find_terms({q, q});
  kernels.run(exec, "lacuna::attention::blocks", blocks);
  entries.template run<BackendFor<Exec, Backend>>(exec, "lacuna::attention::rows");
  if (edges) edges->add_to_output(statistics, target);
  staging.deliver(target, out);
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
bool keeps_scores(std::int64_t scores, const Gradients<Dense, Scalar>& given) {
  const std::int64_t results = given.dq.size() + given.dk.size() + given.dv.size();
  return scores * sizeof(Accumulator<Scalar>) <= results * sizeof(Scalar);
}

template <class Backend = void, class Exec, class Scalar, class Ordinal, class Offset,
          class MemorySpace>
void backward(const Exec& exec, const Inputs<Scalar, Ordinal, Offset, MemorySpace>& inputs,
              const Gradients<Tensor, Scalar>& tensors,
              const std::optional<CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>>& bias_gradient,
              SetUpPlan<Ordinal, Offset, MemorySpace>* given_plan,
              Workspace<MemorySpace>* workspace,
              ChooseBlockKernels<Exec, Scalar> choose = block_kernels<Exec, Scalar>) {
  using Kernels = BackendFor<Exec, Backend>;
  using Real = Accumulator<Scalar>;
  const Region region("lacuna::attention_grad");
  const auto& pattern = inputs.pattern;
  const Problem<Scalar, CsrPattern<Ordinal, Offset, MemorySpace>> problem("attention_grad", inputs);
  const Gradients<Dense, Scalar> given{problem.operand(tensors.out),
                                       problem.operand(tensors.log_sum_exp, false),
                                       problem.operand(tensors.dout),
                                       problem.operand(tensors.dq),
                                       problem.operand(tensors.dk),
                                       problem.operand(tensors.dv),
                                       tensors.edges};
  const auto dbias =
      bias_gradient ? problem.values_of("the bias gradient", *bias_gradient) : Dense<Scalar>{};
  check_gradients(problem, given, dbias);
  const PlanForCall plan(exec, given_plan);
  const auto kernels = kernels_for(exec, problem, choose);
  // Windows do not repay their making in one call.
  const auto make = [&] {
    return make_set_up(exec, pattern, given_plan ? &kernels.rule : nullptr, workspace);
  };
  const auto& set_up = PlanAccess::prepare(problem.op, *plan, pattern, make);
  const Offset* const order = set_up.transposed.order.data();
  const std::int64_t scores = problem.sets() * pattern.nnz();
  const bool may_keep = keeps_scores(scores, given) && set_up.places.data();
  // Beside windows, no scores are kept.
  const double elsewhere = may_keep ? cost_beside_windows : 1;
  const bool uses_windows = kernels.cost_of(set_up.by_query.windows, problem.sets(), elsewhere) +
                                kernels.cost_of(set_up.by_key.windows, problem.sets(), elsewhere) <
                            2;
  const Division queries(problem, pattern, &set_up.by_query, uses_windows,
                         set_up.sorted_order.data());
  const Division keys(problem, set_up.transposed.pattern, &set_up.by_key, uses_windows, order);

  Scratch scratch(exec, workspace);
  const GroupStaging<Exec, Scalar, MemorySpace> staging(exec, "lacuna::attention_grad::layout",
                                                        scratch);
  const bool is_additive = problem.negative_slope.has_value();
  const auto q = staging.scored(problem.q, is_additive, true);
  const auto k = staging.scored(problem.k, is_additive, false);
  const auto v = staging.input(problem.v);
  const auto out = staging.input(given.out);
  const auto dout = staging.input(given.dout);
  const auto dq = staging.output(given.dq);
  const auto dk = staging.parts_of(given.dk, problem.group());
  const auto dv = staging.parts_of(given.dv, problem.group());
  const auto statistics = take_statistics<Real>(q, scratch);
  auto edges = edge_steps(exec, problem, sides, scratch);
  const Variation<Real> of_key_pass = variation_of(problem, edges);
  Variation<Real> variation = of_key_pass;
  variation.recorded = nullptr;

  Real* dscores = nullptr;
  if constexpr (std::is_same_v<Scalar, Real>) {
    if (dbias.size() == scores) dscores = dbias.data;
  }
  const bool sums_dscores = dbias.data && !dscores;
  if (!dscores && (sums_dscores || edges)) dscores = scratch.template take<Real>(scores);
  Real* const kept = may_keep && !uses_windows ? scratch.template take<Real>(scores) : nullptr;

  const Operands<Scalar> of_queries = operands_of(problem, {q, dout}, {k, v}, {dq, dq});
  const Operands<Scalar> of_keys = operands_of(problem, {k, v}, {q, dout}, {dk, dv});
  BlockSweep<Scalar> normalising_blocks = queries.by_block(BlockPass::normalising, of_queries);
  BlockSweep<Scalar> key_blocks = keys.by_block(BlockPass::keys, of_keys);
  BlockSweep<Scalar> query_blocks = queries.by_block(BlockPass::queries, of_queries);
  normalising_blocks.statistics = key_blocks.statistics = query_blocks.statistics = statistics;
  query_blocks.dscores = dscores;
  query_blocks.entries = pattern.nnz();
  take_block_scratch(kernels, scratch, {&normalising_blocks, &key_blocks, &query_blocks});

  const bool in_pass = !is_host<Kernels> && queries.windows.piece_count == 0;
  const Divider rows(q.row.extent);
  const Divider heads(q.head.extent);
  const StatisticsArguments<Scalar> all_queries{
      out, dout, given.log_sum_exp, statistics, packs_of(v), rows, heads, in_pass};
  const PreparedPass normalising(
      NormalisingPass<Scalar, Ordinal>{{queries.by_entry(of_queries, variation)}, all_queries},
      queries.rest.rows, scratch);
  const PreparedPass by_key(
      KeyGradientPass<Scalar, Ordinal, Offset>{
          {{keys.by_entry(of_keys, of_key_pass), kept, pattern.nnz()}, statistics}, order},
      keys.rest.rows, scratch);
  const auto run_with = [&](const auto& query_pass) {
    const PreparedPass by_query(query_pass, queries.rest.rows, scratch);
    if (edges) edges->find_terms({q, dout});
    if (in_pass || find_row_statistics<Kernels>(exec, all_queries)) {
      kernels.run(exec, "lacuna::attention_grad::normalise_blocks", normalising_blocks);
      normalising.template run<Kernels>(exec, "lacuna::attention_grad::normalise");
    }
    kernels.run(exec, "lacuna::attention_grad::key_blocks", key_blocks);
    by_key.template run<Kernels>(exec, "lacuna::attention_grad::keys");
    kernels.run(exec, "lacuna::attention_grad::query_blocks", query_blocks);
    by_query.template run<Kernels>(exec, "lacuna::attention_grad::queries");
  };
  const GradientSweep<Scalar, Ordinal> query_sweep{queries.by_entry(of_queries, variation), dscores,
                                                   pattern.nnz()};
  if (kept) {
    run_with(KeptScoresPass<Scalar, Ordinal, Offset>{query_sweep, kept, set_up.places.data()});
  } else {
    run_with(QueryGradientPass<Scalar, Ordinal>{{query_sweep, statistics}});
  }
  if (edges) edges->add_gradients({q, dout}, dscores, dq, given.edges);
  Dense<Scalar> own_dq = dq;
  if (is_additive && dq.size() > 0) ++own_dq.data;
  staging.deliver(own_dq, given.dq);
  staging.deliver_sum(dk, given.dk);
  staging.deliver_sum(dv, given.dv);
  if (sums_dscores) {
    generate(exec, "lacuna::attention_grad::bias", dbias.data, dbias.size(),
             SharedBiasGradient<Real>{dscores, dbias.size(), scores});
  }
}

}  // namespace lacuna::detail::attention_impl

namespace lacuna::detail {

#define LACUNA_IMPL_ATTENTION(Scalar, Ordinal, Offset)                                         \
  LACUNA_IMPL_ENTRY(                                                                           \
      attention_impl::forward<void, DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(                                                                           \
      attention_impl::backward<void, DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_REAL_MATRICES(LACUNA_IMPL_ATTENTION)
LACUNA_IMPL_FOR_HALF_MATRICES(LACUNA_IMPL_ATTENTION)

}  // namespace lacuna::detail
