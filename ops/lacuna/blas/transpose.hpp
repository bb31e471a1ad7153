#pragma once

#include <lacuna/blas/detail/transpose.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/workspace.hpp>

#include <type_traits>

namespace lacuna {

/// Whether transpose also conjugates, which gives the adjoint.
enum class Conjugate { no, yes };

/// Keeps a transposed pattern, and the way from the input's values to its own.
template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
class TransposePlan : public detail::TransposePlanBase<Ordinal, Offset, MemorySpace> {};

template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
struct TransposeOptions : detail::Options<Conjugate, TransposePlan<Ordinal, Offset, MemorySpace>&,
                                          Workspace<MemorySpace>&> {
  using TransposeOptions::Options::Options;
};

template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
struct TransposeValuesOptions
    : detail::Options<Conjugate, const TransposePlan<Ordinal, Offset, MemorySpace>&,
                      Workspace<MemorySpace>&> {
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
  return detail::run_transpose_pattern(
      exec, a, options.template get<TransposePlan<Ordinal, Offset, MemorySpace>>(),
      options.template get<Workspace<MemorySpace>>());
}

/// Moves only the values. The options must have the plan that made the pattern of `result`. Throws
/// ShapeError, ArgumentError.
template <class Exec, class Input, class Scalar, class Ordinal, class Offset, class MemorySpace>
void transpose(
    const Exec& exec, const CsrMatrix<Input, Ordinal, Offset, MemorySpace>& a,
    const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& result,
    const detail::NonDeduced<TransposeValuesOptions<Ordinal, Offset, MemorySpace>>& options) {
  LACUNA_IMPL_REQUIRE_ACCESS("transpose", Exec, MemorySpace);
  static_assert(
      std::is_same_v<std::remove_const_t<Input>, Scalar>,
      "lacuna::transpose: a and result must have one scalar type, and result be writable");
  const auto* plan = options.template get<const TransposePlan<Ordinal, Offset, MemorySpace>>();
  detail::run_transpose_values(exec, a, result, detail::required_plan("transpose", "result", plan),
                               options.template get<Conjugate>() == Conjugate::yes);
}

/// Each member's transpose in every value set, with sorted rows: the CSC form of `a`.
template <class Exec, class Input, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Input, Ordinal, Offset, MemorySpace> transpose(
    const Exec& exec, const CsrMatrix<Input, Ordinal, Offset, MemorySpace>& a,
    const detail::NonDeduced<TransposeOptions<Ordinal, Offset, MemorySpace>>& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("transpose", Exec, MemorySpace);
  return detail::run_transpose<Exec, detail::OutputMatrix<Input, Ordinal, Offset, MemorySpace>>(
      exec, a, options.template get<Conjugate>() == Conjugate::yes,
      options.template get<TransposePlan<Ordinal, Offset, MemorySpace>>(),
      options.template get<Workspace<MemorySpace>>());
}

}  // namespace lacuna
