#pragma once

#include <lacuna/blas/sddmm.hpp>
#include <lacuna/detail/base/long_sums.hpp>
#include <lacuna/graph/detail/call.hpp>

#include <cstdint>
#include <optional>

namespace lacuna::detail::graph {

/// What the messages are made of, as the caller gave it.
template <class Scalar, class Ordinal, class Offset, class MemorySpace>
struct MessageInputs {
  Reduction reduction;
  const CsrPattern<Ordinal, Offset, MemorySpace>& pattern;
  std::optional<CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>> weights;
  std::optional<Tensor<const Scalar>> vector_weights;
  Tensor<const Scalar> x;
  By x_by;
};

/// The same, checked. The first factor is the one that may be picked by entry.
template <class Scalar>
struct Factors {
  template <class AnyCall, class Inputs>
  Factors(const char* op, AnyCall& call, const Inputs& given)
      : reducing(op, given.reduction), has_second(given.vector_weights.has_value()) {
    if (has_second && (given.weights || given.x_by == By::entry)) {
      throw ArgumentError(message(op, "VectorWeights go with a pattern and Messages::per_column"));
    }
    first = second = call.take("x", given.x, given.x_by);
    if (has_second) first = call.take("VectorWeights", *given.vector_weights, By::entry);
    if (given.weights) weights = call.take("a", *given.weights);
  }

  template <class AnyCall>
  void stage(AnyCall& call) {
    first = call.staged(first);
    if (has_second) second = call.staged(second);
  }

  /// Where a vector is of no use, `y` is read again in its place.
  template <class AnyCall>
  auto general(const AnyCall& call, Kind kind, const Picked<Scalar>& output,
               const Picked<const Scalar>& y, const Picked<const Scalar>& share) const {
    using Op = GeneralMessages<Scalar, typename AnyCall::Ordinal, typename AnyCall::Offset>;
    return Op{{call.reader(output, {first, has_second ? second : y, y, share}, weights)},
              kind,
              reducing,
              has_second};
  }

  Reducing reducing;
  bool has_second;
  Picked<const Scalar> first{};
  Picked<const Scalar> second{};
  Dense<const Scalar> weights{};
};

template <class Backend = void, class Exec, class Scalar, class Ordinal, class Offset,
          class MemorySpace>
void run_aggregate(const Exec& exec,
                   const MessageInputs<Scalar, Ordinal, Offset, MemorySpace>& given,
                   const Tensor<Scalar>& output, Workspace<MemorySpace>* workspace) {
  constexpr const char* op = "aggregate";
  constexpr const char* label = "lacuna::aggregate::rows";
  const Region region("lacuna::aggregate");
  Call<Backend, Exec, Scalar, CsrPattern<Ordinal, Offset, MemorySpace>> call(
      exec, op, given.pattern, given.x, workspace);
  Factors<Scalar> factors(op, call, given);
  const auto y = call.take("y", output, By::row);
  factors.stage(call);
  const auto target = call.staged(y);
  call.prepare();

  const Reducing& reducing = factors.reducing;
  if (factors.has_second) {
    call.reduce(label, By::row,
                factors.general(call, Kind::message, target, factors.second, factors.second));
  } else if (reducing.is_extreme) {
    call.template reduce_plainly<true>(label, target, factors.first, factors.weights,
                                       reducing.sign);
  } else {
    call.template reduce_plainly<false>(label, target, factors.first, factors.weights, 1,
                                        reducing.is_mean);
  }
  call.deliver(target, y);
}

/// Copies `dy` to a packed array, for a mean over the length of its row. A vector has `parts`.
template <class Scalar, class Ordinal, class Offset>
struct StartShares {
  using Real = Accumulator<Scalar>;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const std::int64_t vector = parts.quotient(i);
    const std::int64_t stacked = heads.quotient(vector);
    const std::int64_t member = links.stacking.member(stacked);
    const Place place{member, stacked - member * dy.row.extent, vector - stacked * heads.divisor()};
    const std::int64_t length = is_mean ? links.length(is_batch ? stacked : place.row) : 1;
    const auto divisor = static_cast<Real>(max<std::int64_t>(length, 1));
    const Scalar* const from = dy.at(place);
    Scalar* const to = shares + vector * dy.feature.extent;
    for (std::int64_t f = i - vector * parts.divisor(); f < dy.feature.extent; f += parts.divisor())
      to[f] = static_cast<Scalar>(load_constant(from + f * dy.feature.stride) / divisor);
  }

  Links<Scalar, Ordinal, Offset> links;
  Dense<const Scalar> dy;
  Scalar* shares;
  Divider parts;
  Divider heads;
  bool is_mean;
  bool is_batch;
};

/// A weight's gradient, over all the features, members and heads that it served.
template <class Scalar, class Ordinal, class Offset>
struct SumForWeight {
  using Real = Accumulator<Scalar>;

  KOKKOS_FUNCTION void operator()(std::int64_t row, Entry entry) const {
    const Axis& features = op.operands[0].dense.feature;
    WideSum<Real> sum = 0;
    for (int set = entry.set; set < sets; set += step) {
      const auto term = op.sources(set, row)(entry.index);
      for (std::int64_t f = 0; f < features.extent; ++f) {
        sum += op.add(0, term.weight, term.vector[f * features.stride], 0, term.others[1][f],
                      term.others[2][f]);
      }
    }
    values[entry.value] = static_cast<Scalar>(sum);
  }

  GeneralMessages<Scalar, Ordinal, Offset> op;
  Scalar* values;
  int sets;
  int step;
};

template <class MemorySpace, class Scalar>
auto view_of(const Dense<const Scalar>& dense) {
  Kokkos::LayoutStride layout;
  for (int axis = 0; axis < 4; ++axis) {
    layout.dimension[axis] = dense.axes()[axis].extent;
    layout.stride[axis] = dense.axes()[axis].stride;
  }
  return Kokkos::View<const Scalar****, Kokkos::LayoutStride, MemorySpace>(dense.data, layout);
}

template <class Scalar, class Ordinal, class Offset, class MemorySpace>
struct MessageGradients {
  Tensor<const Scalar> y;
  Tensor<const Scalar> dy;
  Tensor<Scalar> dx;
  std::optional<CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>> weights;
  std::optional<Tensor<Scalar>> vector_weights;
};

template <class Backend = void, class Exec, class Scalar, class Ordinal, class Offset,
          class MemorySpace>
void run_aggregate_grad(const Exec& exec,
                        const MessageInputs<Scalar, Ordinal, Offset, MemorySpace>& given,
                        const MessageGradients<Scalar, Ordinal, Offset, MemorySpace>& wanted,
                        ColumnPlan<Ordinal, Offset, MemorySpace>* given_plan,
                        Workspace<MemorySpace>* workspace) {
  constexpr const char* op = "aggregate_grad";
  constexpr const char* label = "lacuna::aggregate_grad::messages";
  const Region region("lacuna::aggregate_grad");
  const auto& pattern = given.pattern;
  const PlanForCall plan(exec, given_plan);
  Call<Backend, Exec, Scalar, CsrPattern<Ordinal, Offset, MemorySpace>> call(exec, op, pattern,
                                                                             given.x, workspace);
  Factors<Scalar> factors(op, call, given);
  const Reducing& reducing = factors.reducing;
  if (factors.has_second ? wanted.weights.has_value() : wanted.vector_weights.has_value()) {
    throw ArgumentError(
        message(op, "VectorWeightsGrad goes with VectorWeights, and WeightsGrad without"));
  }
  auto y = call.take("y", wanted.y, By::row);
  const auto dy = call.take("dy", wanted.dy, By::row);
  const auto dx = call.take("dx", wanted.dx, given.x_by);
  Picked<Scalar> dvectors{};
  if (wanted.vector_weights)
    dvectors = call.take("VectorWeightsGrad", *wanted.vector_weights, By::entry);
  if (wanted.weights) call.take("WeightsGrad", *wanted.weights);

  const bool is_linear = !reducing.is_extreme && given.x_by == By::column;
  if (!is_linear || factors.has_second) factors.stage(call);
  const bool divides = reducing.is_extreme || reducing.is_mean;
  const Picked<Scalar> shares{divides ? call.room_for(dy.dense) : Dense<Scalar>{}, By::row};
  const auto share = divides ? shares.read_only() : call.staged(dy);
  y = reducing.is_extreme ? call.staged(y) : share;
  const auto target = call.staged(dx);
  call.prepare(dx.by == By::column ? &*plan : nullptr);

  const auto general = [&](Kind kind, const Picked<Scalar>& output) {
    return factors.general(call, kind, output, y, share);
  };
  if (divides && dy.dense.size() > 0) {
    const std::int64_t parts = runs_on_host<Exec> ? 1 : divide_up<std::int64_t>(call.width(), 4);
    for_each_index(exec, "lacuna::aggregate_grad::shares", dy.dense.size() / call.width() * parts,
                   StartShares<Scalar, Ordinal, Offset>{general(Kind::tie, shares).links, dy.dense,
                                                        shares.dense.data, Divider(parts),
                                                        Divider(call.heads()), reducing.is_mean,
                                                        pattern.shape().batch() > 1},
                   short_loop / call.width());
  }
  const bool is_plain_extreme =
      reducing.is_extreme && dx.by == By::column && !factors.has_second && !given.weights;
  constexpr const char* ties = "lacuna::aggregate_grad::ties";
  if (is_plain_extreme) {
    call.reduce(
        ties, By::row,
        TiedMessages<true, Scalar, Ordinal, Offset>{call.reader(shares, {factors.first, y})});
  } else if (reducing.is_extreme) {
    call.reduce(ties, By::row, general(Kind::tie, shares));
  }

  // This output comes first, since it may still lack scratch.
  if (wanted.weights && is_linear && !factors.has_second && call.heads() > 0) {
    sddmm(exec, 1, view_of<MemorySpace>(share.dense),
          transposed(view_of<MemorySpace>(factors.first.dense)), 0, *wanted.weights, workspace);
  } else if (wanted.weights) {
    experimental::for_each_entry(
        exec, "lacuna::aggregate_grad::weights", experimental::rows_of(*wanted.weights),
        SumForWeight<Scalar, Ordinal, Offset>{
            general(Kind::to_weight, shares), wanted.weights->values().data(),
            static_cast<int>(call.copies() * call.heads()), wanted.weights->sets()});
  }
  if (wanted.vector_weights) call.map(label, general(Kind::to_first, dvectors));
  if (dx.by == By::entry) {
    call.map(label, general(Kind::to_first, target));
  } else if (is_plain_extreme) {
    call.reduce(label, By::column,
                TiedMessages<false, Scalar, Ordinal, Offset>{
                    call.reader(target, {y, share, factors.first})});
  } else if (is_linear && !factors.has_second) {
    call.template reduce_plainly<false>(label, target, share, factors.weights, 1);
  } else {
    call.reduce(label, By::column,
                general(factors.has_second ? Kind::to_second : Kind::to_first, target));
  }
  call.deliver(target, dx);
}

}  // namespace lacuna::detail::graph

namespace lacuna::detail {

#define LACUNA_IMPL_AGGREGATE(...)                                                            \
  LACUNA_IMPL_ENTRY(graph::run_aggregate<void, DefaultExec, __VA_ARGS__, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(graph::run_aggregate_grad<void, DefaultExec, __VA_ARGS__, DefaultMemorySpace>)
LACUNA_IMPL_FOR_REAL_MATRICES(LACUNA_IMPL_AGGREGATE)
LACUNA_IMPL_FOR_HALF_MATRICES(LACUNA_IMPL_AGGREGATE)

}  // namespace lacuna::detail
