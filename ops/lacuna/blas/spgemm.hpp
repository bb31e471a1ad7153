#pragma once

#include <lacuna/blas/detail/spgemm/entry.hpp>
#include <lacuna/blas/engine.hpp>
#include <lacuna/blas/operand.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/workspace.hpp>

#include <type_traits>

namespace lacuna {

/// Keeps the pattern of a product, and those of its transposed operands.
template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
class SpgemmPlan : public detail::SpgemmPlanBase<Ordinal, Offset, MemorySpace> {};

/// Any of an Engine, a SumOrder, a SpgemmPlan and a Workspace.
template <class Matrix, class Exec = Kokkos::DefaultExecutionSpace>
struct SpgemmOptions : detail::Options<detail::EngineChoice<detail::SparseProduct<Exec, Matrix>>,
                                       SumOrder, detail::PlanFor<SpgemmPlan, Matrix>&,
                                       Workspace<typename Matrix::memory_space>&> {
  using SpgemmOptions::Options::Options;
};

template <class MemorySpace = detail::DefaultMemorySpace>
struct SpgemmValuesOptions : detail::Options<SumOrder, Workspace<MemorySpace>&> {
  using SpgemmValuesOptions::Options::Options;
};

/// Redoes only the values of a product, in a `c` over the pattern that `plan` made.
///
/// `c` must not overlap `a` or `b`. Throws ShapeError, ArgumentError.
template <class Exec, class A, class B, class Scalar, class Ordinal, class Offset,
          class MemorySpace>
void spgemm(const Exec& exec, const A& a, const B& b,
            const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& c,
            const SpgemmPlan<Ordinal, Offset, MemorySpace>& plan,
            const detail::NonDeduced<SpgemmValuesOptions<MemorySpace>>& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("spgemm", Exec, MemorySpace);
  static_assert(std::is_same_v<detail::CsrOf<A>, CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>>,
                "lacuna::spgemm: c must have the type of a and b, and be writable");
  static_assert(
      detail::is_blas_pair<A, B>,
      "lacuna::spgemm: a and b must be one type of CsrMatrix, of float, double or complex");
  detail::run_spgemm_values(exec, {detail::as_operand(a), detail::as_operand(b)}, c, plan,
                            options.template get<SumOrder>(),
                            options.template get<Workspace<MemorySpace>>());
}

/// `op(a) * op(b)`, canonical, with an entry wherever a term falls, whatever cancels.
///
/// `a` and `b` are canonical matrices or Operands, and a batch of one broadcasts. The bits may
/// differ between runs unless the options have SumOrder::fixed. Waits for `exec`, unless a filled
/// plan has the pattern. Throws ShapeError, ArgumentError; OverflowError or MemoryError if the
/// product is too large.
template <class Exec, class A, class B>
[[nodiscard]] detail::CsrOf<A> spgemm(
    const Exec& exec, const A& a, const B& b,
    const SpgemmOptions<detail::CsrOf<A>, detail::NonDeduced<Exec>>& options = {}) {
  using Matrix = detail::CsrOf<A>;
  LACUNA_IMPL_REQUIRE_ACCESS("spgemm", Exec, detail::MemoryOf<A>);
  static_assert(
      detail::is_blas_pair<A, B>,
      "lacuna::spgemm: a and b must be one type of CsrMatrix, of float, double or complex");
  return detail::run_spgemm(
      exec, {detail::as_operand(a), detail::as_operand(b)},
      options.template get<detail::EngineChoice<detail::SparseProduct<Exec, Matrix>>>(),
      options.template get<SumOrder>(), options.template get<detail::PlanFor<SpgemmPlan, Matrix>>(),
      options.template get<detail::WorkspaceFor<Matrix>>());
}

}  // namespace lacuna
