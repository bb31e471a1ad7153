#pragma once

#include <lacuna/blas/detail/add/entry.hpp>
#include <lacuna/blas/engine.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/workspace.hpp>

#include <type_traits>

namespace lacuna {

/// Keeps the pattern of a sum, and where each of its values comes from: under a byte an entry.
template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
class AddPlan : public detail::AddPlanBase<Ordinal, Offset, MemorySpace> {};

/// Any of an Engine, a RecordEngine, an AddPlan and a Workspace.
template <class Matrix, class Exec = Kokkos::DefaultExecutionSpace>
struct AddOptions : detail::Options<detail::EngineChoice<detail::SparseSum<Exec, Matrix>>,
                                    RecordEngine, detail::PlanFor<AddPlan, Matrix>&,
                                    Workspace<typename Matrix::memory_space>&> {
  using AddOptions::Options::Options;
};

/// An AddPlan, and perhaps a Workspace.
template <class Matrix>
struct AddValuesOptions
    : detail::Options<const detail::PlanFor<AddPlan, Matrix>&, detail::WorkspaceFor<Matrix>&> {
  using AddValuesOptions::Options::Options;
};

/// Redoes only the values of a sum. The options must have the plan that made the pattern of `c`.
///
/// `c` must not overlap `a` or `b`. Throws ShapeError, ArgumentError.
template <class Exec, class A, class B, class C>
void add(const Exec& exec, detail::ScalarOf<C> alpha, const A& a, detail::ScalarOf<C> beta,
         const B& b, const C& c, const AddValuesOptions<detail::CsrOf<C>>& options) {
  constexpr const char* op = "add";
  using Matrix = detail::CsrOf<A>;
  LACUNA_IMPL_REQUIRE_ACCESS("add", Exec, detail::MemoryOf<A>);
  static_assert(std::is_same_v<detail::WrappedCsr<C>, Matrix>,
                "lacuna::add: c must have the type of a and b, and be writable");
  static_assert(
      detail::is_csr<B>,
      "lacuna::add: b must be a sparse matrix; for a transpose, call lacuna::transpose first");
  static_assert(detail::is_blas_pair<A, B>,
                "lacuna::add: a and b must be sparse matrices with the same scalar, ordinal and "
                "offset types, and the scalar must be float, double or complex");
  const auto* plan = options.template get<const detail::PlanFor<AddPlan, Matrix>>();
  if constexpr (detail::is_csr<B> && detail::is_blas_pair<A, B> &&
                std::is_same_v<detail::WrappedCsr<C>, Matrix>) {
    detail::run_add_values(exec, alpha, detail::as_csr(op, a), beta, detail::as_csr(op, b),
                           detail::as_csr(op, c), detail::required_plan(op, "c", plan),
                           options.template get<detail::WorkspaceFor<Matrix>>());
  }
}

/// `alpha * a + beta * b` in each value set, canonical, on the union of the two patterns, whatever
/// cancels. A factor of 0 still multiplies, so it keeps a NaN.
///
/// Each is a CsrMatrix or a KokkosSparse::CrsMatrix, and the result is of the same kind as `a`. A
/// batch of one broadcasts. Waits for `exec`, unless a filled plan has the pattern. Throws
/// ShapeError, ArgumentError; OverflowError or MemoryError if the sum is too large.
template <class Exec, class A, class B>
[[nodiscard]] typename detail::ResultFor<A>::type add(
    const Exec& exec, detail::ScalarOf<A> alpha, const A& a, detail::ScalarOf<A> beta, const B& b,
    const AddOptions<detail::CsrOf<A>, detail::NonDeduced<Exec>>& options = {}) {
  using Matrix = detail::CsrOf<A>;
  LACUNA_IMPL_REQUIRE_ACCESS("add", Exec, detail::MemoryOf<A>);
  static_assert(
      detail::is_csr<B>,
      "lacuna::add: b must be a sparse matrix; for a transpose, call lacuna::transpose first");
  static_assert(detail::is_blas_pair<A, B>,
                "lacuna::add: a and b must be sparse matrices with the same scalar, ordinal and "
                "offset types, and the scalar must be float, double or complex");
  if constexpr (detail::is_csr<B> && detail::is_blas_pair<A, B>) {
    return detail::ResultFor<A>::of(
        "add", detail::run_add(
                   exec, alpha, detail::as_csr("add", a), beta, detail::as_csr("add", b),
                   options.template get<detail::EngineChoice<detail::SparseSum<Exec, Matrix>>>(),
                   options.template get<RecordEngine>(),
                   options.template get<detail::PlanFor<AddPlan, Matrix>>(),
                   options.template get<detail::WorkspaceFor<Matrix>>()));
  } else {
    return {};
  }
}

}  // namespace lacuna
