#pragma once

#include <lacuna/blas/detail/move_values.hpp>
#include <lacuna/blas/detail/types.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/detail/rows/transposition.hpp>
#include <lacuna/workspace.hpp>

#include <type_traits>

namespace lacuna {

/// Whether transpose also conjugates, which gives the adjoint.
enum class Conjugate { no, yes };

/// Keeps a transposed pattern, and the way from the input's values to its own.
template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
class TransposePlan : public detail::Plan<CsrPattern<Ordinal, Offset, MemorySpace>,
                                          detail::Transposition<Ordinal, Offset, MemorySpace>> {};

template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
struct TransposeOptions : detail::Options<Conjugate, TransposePlan<Ordinal, Offset, MemorySpace>&,
                                          Workspace<MemorySpace>&> {
  using TransposeOptions::Options::Options;
};

struct TransposeValuesOptions : detail::Options<Conjugate> {
  using TransposeValuesOptions::Options::Options;
};

/// The pattern of each member's transpose, with sorted rows. Duplicates stay, in their order.
///
/// Waits for `exec`, unless a filled plan has the result. Throws MemoryError, or ArgumentError for
/// a plan of another pattern.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] CsrPattern<Ordinal, Offset, MemorySpace> transpose(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& a,
    const detail::NonDeduced<TransposeOptions<Ordinal, Offset, MemorySpace>>& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("transpose", Exec, MemorySpace);
  const detail::Region region("lacuna::transpose");
  auto* workspace = options.template get<Workspace<MemorySpace>>();
  auto* plan = options.template get<TransposePlan<Ordinal, Offset, MemorySpace>>();
  if (!plan) return detail::transpose_pattern(exec, a, static_cast<Offset*>(nullptr), workspace);
  const auto make = [&] { return detail::make_transposition(exec, a, workspace); };
  return detail::PatternAccess::with_shape(
      detail::PlanAccess::prepare("transpose", *plan, a, make).pattern,
      detail::transposed_shape(a.shape()));
}

/// Moves only the values, into a `result` over the pattern that `plan` made. Throws ShapeError,
/// ArgumentError.
template <class Exec, class Input, class Scalar, class Ordinal, class Offset, class MemorySpace>
void transpose(const Exec& exec, const CsrMatrix<Input, Ordinal, Offset, MemorySpace>& a,
               const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& result,
               const TransposePlan<Ordinal, Offset, MemorySpace>& plan,
               const TransposeValuesOptions& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("transpose", Exec, MemorySpace);
  static_assert(
      std::is_same_v<std::remove_const_t<Input>, Scalar>,
      "lacuna::transpose: a and result must have one scalar type, and result be writable");
  constexpr const char* op = "transpose";
  const detail::Region region("lacuna::transpose");
  const auto& transposition = detail::PlanAccess::reuse(op, plan, a.pattern());
  detail::require_planned_output(op, "result", result, transposition.pattern, a.sets());
  detail::require_apart(op, "result", result.values(), "a", a.values());
  detail::require_off_patterns(op, "result", result.values(), a.pattern());
  const detail::ValueSource<Scalar, Offset> source{a.values().data(), transposition.order.data(),
                                                   options.get<Conjugate>() == Conjugate::yes};
  detail::move_values(exec, "lacuna::transpose::values", source, a.nnz(), a.sets(),
                      result.values().data(), a.sets());
}

/// Each member's transpose in every value set, with sorted rows: the CSC form of `a`.
template <class Exec, class Input, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Input, Ordinal, Offset, MemorySpace> transpose(
    const Exec& exec, const CsrMatrix<Input, Ordinal, Offset, MemorySpace>& a,
    const detail::NonDeduced<TransposeOptions<Ordinal, Offset, MemorySpace>>& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("transpose", Exec, MemorySpace);
  using Scalar = std::remove_const_t<Input>;
  const detail::Region region("lacuna::transpose");
  const auto conjugate = options.template get<Conjugate>();
  auto* workspace = options.template get<Workspace<MemorySpace>>();
  auto* plan = options.template get<TransposePlan<Ordinal, Offset, MemorySpace>>();
  if (!plan && a.sets() == 1) {
    // The values travel with the entries, and no order is kept.
    const auto values =
        detail::allocate<Scalar, MemorySpace>(exec, "lacuna::transpose::values", a.nnz());
    const detail::ValueSource<Scalar, Offset> source{a.values().data(), nullptr,
                                                     conjugate == Conjugate::yes};
    return {detail::transpose_entries(exec, a.pattern(), static_cast<Offset*>(nullptr), source,
                                      values.data(), workspace),
            values};
  }
  detail::PlanForCall used(exec, plan);
  detail::OutputMatrix<Input, Ordinal, Offset, MemorySpace> result(
      exec, transpose(exec, a.pattern(), {*used, workspace}), a.sets());
  transpose(exec, a, result, *used, conjugate);
  return result;
}

}  // namespace lacuna
