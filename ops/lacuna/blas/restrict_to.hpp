#pragma once

#include <lacuna/blas/detail/restriction.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/workspace.hpp>

#include <type_traits>

namespace lacuna {

template <class MemorySpace = detail::DefaultMemorySpace>
struct RestrictOptions : detail::Options<Workspace<MemorySpace>&> {
  using RestrictOptions::Options::Options;
};

/// Gives each entry of `result` the value that `a` has at its position, or 0, in each value set.
///
/// `a` must be canonical. A single `a` serves every member of `result`; the members of a batch are
/// summed for a single `result`. Throws ShapeError, ArgumentError.
template <class Exec, class Input, class Scalar, class Ordinal, class Offset, class MemorySpace>
void restrict_to(const Exec& exec, const CsrMatrix<Input, Ordinal, Offset, MemorySpace>& a,
                 const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& result,
                 const detail::NonDeduced<RestrictOptions<MemorySpace>>& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("restrict_to", Exec, MemorySpace);
  static_assert(detail::is_blas_scalar<Scalar> && std::is_same_v<const Input, const Scalar>,
                "lacuna::restrict_to: a and result must both be float, double or complex, and "
                "result writable");
  constexpr const char* op = "restrict_to";
  const detail::Region region("lacuna::restrict_to");
  const Shape& from = a.shape();
  const Shape& to = result.shape();
  if (from.rows() != to.rows() || from.cols() != to.cols()) {
    detail::require_shape(op, "result", to, "a", from);
  }
  detail::broadcast(op, "members", "a", from.batch(), "result", to.batch());
  detail::require_axis(op, "result", "value sets", result.sets(), a.sets());
  auto* workspace = options.template get<Workspace<MemorySpace>>();
  detail::require_canonical(exec, op, "a", a.pattern(), workspace);
  detail::require_apart(op, "result", result.values(), "a", a.values());
  detail::require_off_patterns(op, "result", result.values(), a.pattern(), result.pattern());

  const detail::ValueAt<Scalar, Ordinal, Offset> value_at{
      a.pattern().offsets().data(), a.pattern().columns().data(), a.values().data(), a.nnz()};
  if (to.batch() == 1 && from.batch() != 1) {
    detail::sum_members_on_pattern(exec, value_at, from.batch(), result, workspace);
  } else {
    detail::look_up_on_pattern(exec, value_at, from.stacked_rows(), result);
  }
}

/// The same, into new values over `pattern`.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> restrict_to(
    const Exec& exec, const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& a,
    const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
    const detail::NonDeduced<RestrictOptions<MemorySpace>>& options = {}) {
  detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> result(exec, pattern, a.sets());
  restrict_to(exec, a, result, options);
  return result;
}

}  // namespace lacuna
