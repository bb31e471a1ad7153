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

/// Any of an Engine, an AddPlan and a Workspace.
template <class Matrix, class Exec = Kokkos::DefaultExecutionSpace>
struct AddOptions : detail::Options<detail::EngineChoice<detail::SparseSum<Exec, Matrix>>,
                                    detail::PlanFor<AddPlan, Matrix>&,
                                    Workspace<typename Matrix::memory_space>&> {
  using AddOptions::Options::Options;
};

template <class MemorySpace = detail::DefaultMemorySpace>
struct AddValuesOptions : detail::Options<Workspace<MemorySpace>&> {
  using AddValuesOptions::Options::Options;
};

/// Redoes only the values of a sum, in a `c` over the pattern that `plan` made.
///
/// `c` must not overlap `a` or `b`. Throws ShapeError, ArgumentError.
template <class Exec, class A, class B, class Scalar, class Ordinal, class Offset,
          class MemorySpace>
void add(const Exec& exec, detail::NonDeduced<Scalar> alpha, const A& a,
         detail::NonDeduced<Scalar> beta, const B& b,
         const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& c,
         const AddPlan<Ordinal, Offset, MemorySpace>& plan,
         const detail::NonDeduced<AddValuesOptions<MemorySpace>>& options = {}) {
  using Matrix = CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>;
  LACUNA_IMPL_REQUIRE_ACCESS("add", Exec, MemorySpace);
  static_assert(std::is_same_v<detail::CsrOf<A>, Matrix>,
                "lacuna::add: c must have the type of a and b, and be writable");
  static_assert(detail::is_blas_pair<A, B>,
                "lacuna::add: a and b must be one type of CsrMatrix, of float, double or complex");
  detail::run_add_values(exec, alpha, a, beta, b, c, plan,
                         options.template get<Workspace<MemorySpace>>());
}

/// `alpha * a + beta * b` in each value set, on the union of the two patterns, whatever cancels.
/// A factor of 0 still multiplies, so it keeps a NaN.
///
/// Both must be canonical, and a batch of one broadcasts. Waits for `exec`, unless a filled plan
/// has the pattern. Throws ShapeError, ArgumentError; OverflowError or MemoryError if the sum is
/// too large.
template <class Exec, class Input, class B, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Input, Ordinal, Offset, MemorySpace> add(
    const Exec& exec, detail::NonDeduced<std::remove_const_t<Input>> alpha,
    const CsrMatrix<Input, Ordinal, Offset, MemorySpace>& a,
    detail::NonDeduced<std::remove_const_t<Input>> beta, const B& b,
    const detail::NonDeduced<AddOptions<detail::OutputMatrix<Input, Ordinal, Offset, MemorySpace>,
                                        Exec>>& options = {}) {
  using Matrix = detail::OutputMatrix<Input, Ordinal, Offset, MemorySpace>;
  LACUNA_IMPL_REQUIRE_ACCESS("add", Exec, MemorySpace);
  static_assert(detail::is_blas_pair<Matrix, B>,
                "lacuna::add: a and b must be one type of CsrMatrix, of float, double or complex");
  return detail::run_add(
      exec, alpha, a, beta, b,
      options.template get<detail::EngineChoice<detail::SparseSum<Exec, Matrix>>>(),
      options.template get<AddPlan<Ordinal, Offset, MemorySpace>>(),
      options.template get<Workspace<MemorySpace>>());
}

}  // namespace lacuna
