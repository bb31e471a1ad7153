#pragma once

// transpose's checks and plan. Its kernels are in the core, where attention finds them too.

#include <lacuna/blas/detail/common.hpp>
#include <lacuna/blas/detail/move_values.hpp>
#include <lacuna/detail/rows/transposition.hpp>

namespace lacuna::detail {

template <class Ordinal, class Offset, class MemorySpace>
using TransposePlanBase =
    Plan<CsrPattern<Ordinal, Offset, MemorySpace>, Transposition<Ordinal, Offset, MemorySpace>>;

template <class Exec, class Pattern>
Pattern run_transpose_pattern(const Exec& exec, const Pattern& a,
                              PlanFor<TransposePlanBase, Pattern>* plan,
                              WorkspaceFor<Pattern>* workspace) {
  using Offset = typename Pattern::offset_type;
  const Region region("lacuna::transpose");
  if (!plan) return transpose_pattern(exec, a, static_cast<Offset*>(nullptr), workspace);
  const auto make = [&] { return make_transposition(exec, a, workspace); };
  return PatternAccess::with_shape(PlanAccess::prepare("transpose", *plan, a, make).pattern,
                                   transposed_shape(a.shape()));
}

template <class Exec, class Matrix>
void run_transpose_values(const Exec& exec, const ConstCsr<Matrix>& a, const Matrix& result,
                          const PlanFor<TransposePlanBase, Matrix>& plan, bool conjugate) {
  constexpr const char* op = "transpose";
  const Region region("lacuna::transpose");
  const auto& transposition = PlanAccess::reuse(op, plan, a.pattern());
  require_planned_output(op, "result", result, transposition.pattern, a.sets());
  require_apart(op, "result", result.values(), "a", a.values());
  require_off_patterns(op, "result", result.values(), a.pattern());
  move_values(exec, "lacuna::transpose::values",
              ValuesOf<Matrix>{a.values().data(), transposition.order.data(), conjugate}, a.nnz(),
              a.sets(), result.values().data(), a.sets());
}

template <class Exec, class Matrix>
Matrix run_transpose(const Exec& exec, const ConstCsr<Matrix>& a, bool conjugate,
                     PlanFor<TransposePlanBase, Matrix>* given, WorkspaceFor<Matrix>* workspace) {
  using Offset = typename Matrix::offset_type;
  const Region region("lacuna::transpose");
  if (!given && a.sets() == 1) {
    // The values travel with the entries, and no order is kept.
    const auto values =
        allocate<ScalarOf<Matrix>, MemoryOf<Matrix>>(exec, "lacuna::transpose::values", a.nnz());
    const ValuesOf<Matrix> source{a.values().data(), nullptr, conjugate};
    return {transpose_entries(exec, a.pattern(), static_cast<Offset*>(nullptr), source,
                              values.data(), workspace),
            values};
  }
  const PlanForCall plan(exec, given);
  Matrix result(exec, run_transpose_pattern(exec, a.pattern(), &*plan, workspace), a.sets());
  run_transpose_values(exec, a, result, *plan, conjugate);
  return result;
}

#define LACUNA_IMPL_TRANSPOSE_PATTERN(...) \
  LACUNA_IMPL_ENTRY(run_transpose_pattern<DefaultExec, CsrPattern<__VA_ARGS__>>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_TRANSPOSE_PATTERN)

#define LACUNA_IMPL_TRANSPOSE(...)                                             \
  LACUNA_IMPL_ENTRY(run_transpose_values<DefaultExec, CsrMatrix<__VA_ARGS__>>) \
  LACUNA_IMPL_ENTRY(run_transpose<DefaultExec, CsrMatrix<__VA_ARGS__>>)
LACUNA_IMPL_FOR_BLAS_MATRICES(LACUNA_IMPL_TRANSPOSE)

}  // namespace lacuna::detail
