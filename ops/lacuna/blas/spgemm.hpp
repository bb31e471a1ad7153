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

/// Any of an Engine, a RecordEngine, a SumOrder, a SpgemmPlan and a Workspace.
template <class Matrix, class Exec = Kokkos::DefaultExecutionSpace>
struct SpgemmOptions : detail::Options<detail::EngineChoice<detail::SparseProduct<Exec, Matrix>>,
                                       RecordEngine, SumOrder, detail::PlanFor<SpgemmPlan, Matrix>&,
                                       Workspace<typename Matrix::memory_space>&> {
  using SpgemmOptions::Options::Options;
};

/// A SpgemmPlan, and perhaps a SumOrder and a Workspace.
template <class Matrix>
struct SpgemmValuesOptions : detail::Options<SumOrder, const detail::PlanFor<SpgemmPlan, Matrix>&,
                                             detail::WorkspaceFor<Matrix>&> {
  using SpgemmValuesOptions::Options::Options;
};

/// Redoes only the values of a product. The options must have the plan that made the pattern of
/// `c`.
///
/// `c` must not overlap `a` or `b`. Throws ShapeError, ArgumentError.
template <class Exec, class A, class B, class C>
void spgemm(const Exec& exec, const A& a, const B& b, const C& c,
            const SpgemmValuesOptions<detail::CsrOf<C>>& options) {
  constexpr const char* op = "spgemm";
  using Matrix = detail::CsrOf<A>;
  LACUNA_IMPL_REQUIRE_ACCESS("spgemm", Exec, detail::MemoryOf<A>);
  static_assert(std::is_same_v<detail::WrappedCsr<C>, Matrix>,
                "lacuna::spgemm: c must have the type of a and b, and be writable");
  static_assert(detail::is_blas_pair<A, B>,
                "lacuna::spgemm: a and b must be sparse matrices with the same scalar, ordinal and "
                "offset types, and the scalar must be float, double or complex");
  const auto* plan = options.template get<const detail::PlanFor<SpgemmPlan, Matrix>>();
  if constexpr (detail::is_blas_pair<A, B> && std::is_same_v<detail::WrappedCsr<C>, Matrix>) {
    detail::run_spgemm_values(exec, {detail::csr_operand(op, a), detail::csr_operand(op, b)},
                              detail::as_csr(op, c), detail::required_plan(op, "c", plan),
                              options.template get<SumOrder>(),
                              options.template get<detail::WorkspaceFor<Matrix>>());
  }
}

/// `op(a) * op(b)`, canonical, with an entry wherever a term falls, whatever cancels.
///
/// Each is a CsrMatrix, a KokkosSparse::CrsMatrix or an Operand of either, and the result is of the
/// same kind as `a`. A batch of one broadcasts. The bits may differ between runs unless the options
/// have SumOrder::fixed. Waits for `exec`, unless a filled plan has the pattern. Throws ShapeError,
/// ArgumentError; OverflowError or MemoryError if the product is too large.
template <class Exec, class A, class B>
[[nodiscard]] typename detail::ResultFor<detail::MatrixOf<A>>::type spgemm(
    const Exec& exec, const A& a, const B& b,
    const SpgemmOptions<detail::CsrOf<A>, detail::NonDeduced<Exec>>& options = {}) {
  using Matrix = detail::CsrOf<A>;
  LACUNA_IMPL_REQUIRE_ACCESS("spgemm", Exec, detail::MemoryOf<A>);
  static_assert(detail::is_blas_pair<A, B>,
                "lacuna::spgemm: a and b must be sparse matrices with the same scalar, ordinal and "
                "offset types, and the scalar must be float, double or complex");
  if constexpr (detail::is_blas_pair<A, B>) {
    return detail::ResultFor<detail::MatrixOf<A>>::of(
        "spgemm",
        detail::run_spgemm(
            exec, {detail::csr_operand("spgemm", a), detail::csr_operand("spgemm", b)},
            options.template get<detail::EngineChoice<detail::SparseProduct<Exec, Matrix>>>(),
            options.template get<RecordEngine>(), options.template get<SumOrder>(),
            options.template get<detail::PlanFor<SpgemmPlan, Matrix>>(),
            options.template get<detail::WorkspaceFor<Matrix>>()));
  } else {
    return {};
  }
}

}  // namespace lacuna
