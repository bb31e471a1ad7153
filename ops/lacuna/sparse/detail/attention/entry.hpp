#pragma once

// Attention and its gradient: the operands' layout, the scratch, and the order of the passes.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/algorithm/copy.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/rows/cut_totals.hpp>
#include <lacuna/sparse/detail/attention/arguments.hpp>
#include <lacuna/sparse/detail/attention/common.hpp>
#include <lacuna/sparse/detail/attention/host.hpp>
#include <lacuna/sparse/detail/attention/passes.hpp>
#include <lacuna/sparse/detail/attention/team.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::attention_impl {

// The kernels gather whole, aligned packs. Vectors of any other kind go through copies, padded with
// zeros: a streaming pass costs far less than a narrow gather for every entry.

template <class T>
int packs_of(const Dense<T>& dense) {
  return static_cast<int>(
      divide_up<std::int64_t>(dense.feature.extent, pack_features<std::remove_const_t<T>>));
}

/// Whether the kernels can take it as it is.
template <class T>
bool is_direct(const Dense<T>& dense) {
  constexpr int features = pack_features<std::remove_const_t<T>>;
  const auto is_whole = [](std::int64_t elements) { return elements % features == 0; };
  return dense.has_contiguous_vectors() && is_whole(dense.feature.extent) &&
         is_whole(dense.member.stride) && is_whole(dense.row.stride) &&
         is_whole(dense.head.stride) && dense.row.stride * sizeof(T) <= max_value<std::uint32_t> &&
         reinterpret_cast<std::uintptr_t>(dense.data) % (features * sizeof(T)) == 0;
}

template <class Exec, class Scalar, class MemorySpace>
class Staging {
 public:
  Staging(const Exec& exec, const char* label, Scratch<Exec, MemorySpace>& scratch)
      : exec_(exec), label_(label), scratch_(scratch) {}

  Dense<const Scalar> input(const Dense<const Scalar>& dense) const {
    if (dense.size() == 0 || is_direct(dense)) return dense;
    const Dense<Scalar> copy = room_for(dense);
    const std::int64_t padded = padded_size(dense);
    if (padded > dense.size()) fill(exec_, label_, copy.data, padded, Scalar{});
    copy_dense(exec_, label_, dense, copy);
    return copy.read_only();
  }

  /// Where a kernel should write `dense`.
  Dense<Scalar> output(const Dense<Scalar>& dense) const {
    return dense.size() == 0 || is_direct(dense) ? dense : room_for(dense);
  }

  void deliver(const Dense<Scalar>& written, const Dense<Scalar>& dense) const {
    if (written.data != dense.data) copy_dense(exec_, label_, written.read_only(), dense);
  }

 private:
  template <class T>
  static std::int64_t padded_width(const Dense<T>& dense) {
    return std::int64_t{packs_of(dense)} * pack_features<Scalar>;
  }
  template <class T>
  static std::int64_t padded_size(const Dense<T>& dense) {
    return dense.size() / dense.feature.extent * padded_width(dense);
  }

  template <class T>
  Dense<Scalar> room_for(const Dense<T>& dense) const {
    Dense<T> padded = dense;
    padded.feature.extent = padded_width(dense);
    // Rows next to each other, so that their stride is small whatever the number of heads.
    using D = Dense<Scalar>;
    D room = padded.packed(scratch_.template take<Scalar>(padded.size()),
                           {&D::feature, &D::row, &D::head, &D::member});
    room.feature.extent = dense.feature.extent;
    return room;
  }

  const Exec& exec_;
  const char* label_;
  Scratch<Exec, MemorySpace>& scratch_;
};

/// `swept` is the problem's pattern or its transpose. A pass ignores the sides that it has no use
/// for.
template <class Scalar, class Pattern>
Sweep<Scalar, typename Pattern::ordinal_type> sweep_of(const Problem<Scalar, Pattern>& problem,
                                                       const Pattern& swept,
                                                       const Dense<const Scalar> (&own)[sides],
                                                       const Dense<const Scalar> (&gathered)[sides],
                                                       const Dense<Scalar> (&target)[sides]) {
  const auto row_bytes = [&](int side) {
    return static_cast<std::uint32_t>(gathered[side].row.stride * sizeof(Scalar));
  };
  return {swept.columns().data(),
          Stacking(swept.shape().rows(), problem.q.head.extent),
          {own[key_side], own[value_side]},
          {gathered[key_side], gathered[value_side]},
          {target[key_side], target[value_side]},
          {packs_of(problem.k), packs_of(problem.v)},
          {row_bytes(key_side), row_bytes(value_side)},
          problem.scale,
          problem.bias.data,
          problem.bias.head.stride};
}

/// A pass with its scratch, which is taken first so that a lack of it leaves the outputs untouched.
template <class Pass, class Offset, class MemorySpace>
class PreparedPass {
 public:
  template <class Exec>
  PreparedPass(const Pass& pass, const experimental::RowPartition<Offset, MemorySpace>& rows,
               Scratch<Exec, MemorySpace>& scratch)
      : pass_(pass),
        rows_(rows),
        pieces_{scratch.template take<PartialSums<Pass>>(Pieces::count(rows, output_packs(pass))),
                output_packs(pass)} {}

  template <class Backend, class Exec>
  void run(const Exec& exec, const char* label) const {
    if (rows_.tiles().count() == 0) return;
    if constexpr (is_host<Backend>) {
      sweep_on_host(exec, label, rows_.tiles(), pass_, pieces_);
    } else {
      sweep_in_teams<Backend>(exec, label, rows_.tiles(), rows_.longest_row(), pass_, pieces_);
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

/// `saved` is the log-sum-exp, or null if that is not wanted.
template <class Backend = void, class Exec, class Scalar, class Ordinal, class Offset,
          class MemorySpace>
void forward(const Exec& exec, const Inputs<Scalar, Ordinal, Offset, MemorySpace>& inputs,
             const Tensor<Scalar>& output, const Tensor<Accumulator<Scalar>>* saved,
             Workspace<MemorySpace>* workspace) {
  using Real = Accumulator<Scalar>;
  const Region region("lacuna::attention");
  const Problem<Scalar, CsrPattern<Ordinal, Offset, MemorySpace>> problem("attention", inputs);
  const Dense<Scalar> out = problem.operand(output);
  const auto log_sum_exp = saved ? problem.operand(*saved, false) : Dense<Real>{};
  const std::int64_t rows = problem.pattern.shape().rows();
  const Named<Scalar> result{"out", out};
  problem.require_vectors("out", out, rows, problem.v.feature.extent);
  problem.require_own_elements(result);
  if (saved) {
    problem.require_vectors("log_sum_exp", log_sum_exp, rows, 1);
    problem.require_own_elements(Named<Real>{"log_sum_exp", log_sum_exp}, result);
  }

  Scratch scratch(exec, workspace);
  const Staging<Exec, Scalar, MemorySpace> staging(exec, "lacuna::attention::layout", scratch);
  const auto q = staging.input(problem.q);
  const auto k = staging.input(problem.k);
  const auto v = staging.input(problem.v);
  const auto target = staging.output(out);
  const ForwardPass<Scalar, Ordinal> pass{
      {sweep_of(problem, problem.pattern, {q, q}, {k, v}, {target, target})}, log_sum_exp};
  PreparedPass(pass, experimental::rows_of(problem.pattern).repeated(problem.sets()), scratch)
      .template run<BackendFor<Exec, Backend>>(exec, "lacuna::attention::rows");
  staging.deliver(target, out);
}

template <class Backend, class Exec, class Scalar>
void find_row_statistics(const Exec& exec, const StatisticsArguments<Scalar>& given) {
  constexpr const char* label = "lacuna::attention_grad::facts";
  if (given.statistics.size() == 0) return;
  if constexpr (is_host<Backend>) {
    find_statistics_on_host(exec, label, given);
  } else {
    find_statistics_in_teams<Backend>(exec, label, given);
  }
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
              GradientPlan<Ordinal, Offset, MemorySpace>* given_plan,
              Workspace<MemorySpace>* workspace) {
  using Kernels = BackendFor<Exec, Backend>;
  using Real = Accumulator<Scalar>;
  using Statistics = Dense<RowStatistics<Real>>;
  const Region region("lacuna::attention_grad");
  const auto& pattern = inputs.pattern;
  const Problem<Scalar, CsrPattern<Ordinal, Offset, MemorySpace>> problem("attention_grad", inputs);
  const Gradients<Dense, Scalar> given{
      problem.operand(tensors.out),  problem.operand(tensors.log_sum_exp, false),
      problem.operand(tensors.dout), problem.operand(tensors.dq),
      problem.operand(tensors.dk),   problem.operand(tensors.dv)};
  const auto dbias =
      bias_gradient ? problem.values_of("the bias gradient", *bias_gradient) : Dense<Scalar>{};
  check_gradients(problem, given, dbias);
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
  const Statistics statistics = given.log_sum_exp.packed(
      scratch.template take<RowStatistics<Real>>(given.log_sum_exp.size()),
      {&Statistics::feature, &Statistics::row, &Statistics::head, &Statistics::member});

  const std::int64_t scores = problem.sets() * pattern.nnz();
  Real* dscores = nullptr;
  if constexpr (std::is_same_v<Scalar, Real>) {
    if (dbias.size() == scores) dscores = dbias.data;
  }
  const bool sums_dscores = dbias.data && !dscores;
  if (sums_dscores) dscores = scratch.template take<Real>(scores);
  Real* const kept = keeps_scores(scores, given) ? scratch.template take<Real>(scores) : nullptr;

  const auto query_rows = experimental::rows_of(pattern).repeated(problem.sets());
  const PreparedPass normalising(
      NormalisingPass<Scalar, Ordinal>{
          {sweep_of(problem, pattern, {q, q}, {k, k}, {dq, dq})}, given.log_sum_exp, statistics},
      query_rows, scratch);
  const PreparedPass by_key(
      KeyGradientPass<Scalar, Ordinal, Offset>{
          {{sweep_of(problem, transposed.pattern, {k, v}, {q, dout}, {dk, dv}), kept,
            pattern.nnz()},
           statistics},
          transposed.order.data()},
      experimental::rows_of(transposed.pattern).repeated(problem.sets()), scratch);
  const auto run_with = [&](const auto& query_pass) {
    const PreparedPass by_query(query_pass, query_rows, scratch);
    find_row_statistics<Kernels>(
        exec, StatisticsArguments<Scalar>{out, dout, given.log_sum_exp, statistics, packs_of(v),
                                          Divider(q.row.extent), Divider(q.head.extent)});
    normalising.template run<Kernels>(exec, "lacuna::attention_grad::normalise");
    by_key.template run<Kernels>(exec, "lacuna::attention_grad::keys");
    by_query.template run<Kernels>(exec, "lacuna::attention_grad::queries");
  };
  const GradientSweep<Scalar, Ordinal> queries{
      sweep_of(problem, pattern, {q, dout}, {k, v}, {dq, dq}), dscores, pattern.nnz()};
  if (kept) {
    run_with(KeptScoresPass<Scalar, Ordinal, Offset>{queries, kept, transposed.places.data()});
  } else {
    run_with(QueryGradientPass<Scalar, Ordinal>{{queries, statistics}});
  }
  staging.deliver(dq, given.dq);
  staging.deliver(dk, given.dk);
  staging.deliver(dv, given.dv);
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

}  // namespace lacuna::detail
