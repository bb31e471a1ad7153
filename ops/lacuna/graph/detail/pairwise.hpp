#pragma once

#include <lacuna/graph/detail/call.hpp>

namespace lacuna {

/// What pairwise makes of an entry's two vectors.
enum class Pairwise { sum, difference, product };

namespace detail::graph {

template <class Scalar, class Ordinal, class Offset>
struct PairUp : Reader<Scalar, Ordinal, Offset, 2> {
  using Real = Accumulator<Scalar>;

  KOKKOS_FUNCTION static Real identity() { return 0; }
  KOKKOS_FORCEINLINE_FUNCTION Real add(Real /*total*/, Real /*weight*/, Real x, Real y) const {
    return select(multiplies, x * y, multiply_add(sign, y, x));
  }

  Real sign;
  bool multiplies;
};

inline int sign_of(Pairwise kind) { return kind == Pairwise::difference ? -1 : 1; }

template <class Backend = void, class Exec, class Scalar, class Ordinal, class Offset,
          class MemorySpace>
void run_pairwise(const Exec& exec, Pairwise kind,
                  const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
                  const Tensor<const Scalar>& given_x, const Tensor<const Scalar>& given_y,
                  const Tensor<Scalar>& given_z, Workspace<MemorySpace>* workspace) {
  const Region region("lacuna::pairwise");
  Call<Backend, Exec, Scalar, CsrPattern<Ordinal, Offset, MemorySpace>> call(
      exec, "pairwise", pattern, given_x, workspace);
  const auto x = call.take("x", given_x, By::row);
  const auto y = call.take("y", given_y, By::column);
  const auto z = call.take("z", given_z, By::entry);
  call.map("lacuna::pairwise::entries",
           PairUp<Scalar, Ordinal, Offset>{call.reader(z, {call.staged(x), call.staged(y)}),
                                           static_cast<Accumulator<Scalar>>(sign_of(kind)),
                                           kind == Pairwise::product});
}

template <class Scalar>
struct PairwiseGradients {
  Tensor<const Scalar> x;
  Tensor<const Scalar> y;
  Tensor<const Scalar> dz;
  Tensor<Scalar> dx;
  Tensor<Scalar> dy;
};

template <class Backend = void, class Exec, class Scalar, class Ordinal, class Offset,
          class MemorySpace>
void run_pairwise_grad(const Exec& exec, Pairwise kind,
                       const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
                       const PairwiseGradients<Scalar>& given,
                       ColumnPlan<Ordinal, Offset, MemorySpace>* given_plan,
                       Workspace<MemorySpace>* workspace) {
  constexpr const char* op = "pairwise_grad";
  constexpr const char* label = "lacuna::pairwise_grad::sums";
  const Region region("lacuna::pairwise_grad");
  const PlanForCall plan(exec, given_plan);
  Call<Backend, Exec, Scalar, CsrPattern<Ordinal, Offset, MemorySpace>> call(exec, op, pattern,
                                                                             given.x, workspace);
  Picked<const Scalar> ends[] = {call.take("x", given.x, By::row),
                                 call.take("y", given.y, By::column)};
  const auto dz = call.take("dz", given.dz, By::entry);
  const Picked<Scalar> outputs[] = {call.take("dx", given.dx, By::row),
                                    call.take("dy", given.dy, By::column)};
  const Picked<Scalar> targets[] = {call.staged(outputs[0]), call.staged(outputs[1])};
  if (kind == Pairwise::product) {
    for (auto& end : ends) end = call.staged(end);
  }
  call.prepare(&*plan);

  for (int end = 0; end < 2; ++end) {
    const auto& target = targets[end];
    const auto& other = ends[1 - end];
    if (kind == Pairwise::product) {
      call.reduce(label, target.by,
                  GeneralMessages<Scalar, Ordinal, Offset>{
                      call.reader(target, {dz, other, other, other}), Kind::message,
                      Reducing(op, Reduction::sum), true});
    } else {
      call.template reduce_plainly<false>(label, target, dz, {}, end == 0 ? 1 : sign_of(kind));
    }
    call.deliver(target, outputs[end]);
  }
}

}  // namespace detail::graph

namespace detail {

#define LACUNA_IMPL_PAIRWISE(...)                                                            \
  LACUNA_IMPL_ENTRY(graph::run_pairwise<void, DefaultExec, __VA_ARGS__, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(graph::run_pairwise_grad<void, DefaultExec, __VA_ARGS__, DefaultMemorySpace>)
LACUNA_IMPL_FOR_REAL_MATRICES(LACUNA_IMPL_PAIRWISE)
LACUNA_IMPL_FOR_HALF_MATRICES(LACUNA_IMPL_PAIRWISE)

}  // namespace detail
}  // namespace lacuna
