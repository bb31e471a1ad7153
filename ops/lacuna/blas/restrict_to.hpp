#pragma once

#include <lacuna/blas/detail/restrict_to.hpp>
#include <lacuna/csr_matrix.hpp>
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
                "lacuna::restrict_to: a and result must have the same scalar type, which is float, "
                "double or complex, and result must be writable");
  detail::run_restrict_to(exec, a, result, options.template get<Workspace<MemorySpace>>());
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
