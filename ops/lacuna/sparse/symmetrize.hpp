#pragma once

#include <lacuna/csr_matrix.hpp>
#include <lacuna/reduction.hpp>
#include <lacuna/sparse/detail/symmetrize.hpp>
#include <lacuna/sparse/record_sources.hpp>

#include <type_traits>

namespace lacuna {

/// The pattern that has `(i, j)` wherever `a` has that or `(j, i)`, which is then its source.
///
/// `a` must be square and canonical. Waits for `exec`. Throws ShapeError, ArgumentError,
/// OverflowError.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] CsrPattern<Ordinal, Offset, MemorySpace> symmetrize(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& a,
    const detail::NonDeduced<SourcesOptions<Offset, MemorySpace>>& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("symmetrize", Exec, MemorySpace);
  const detail::Region region("lacuna::symmetrize");
  return detail::result_like(
      exec, a, detail::symmetric_pattern(exec, a, options.template get<Workspace<MemorySpace>>()),
      options);
}

/// The same with values: the sum, mean, max or min of those of `a(i, j)` and `a(j, i)` that are
/// stored. So the sum is `a + transpose(a)`, and the others leave a symmetric matrix as it is.
template <class Exec, class Input, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Input, Ordinal, Offset, MemorySpace> symmetrize(
    const Exec& exec, Reduction reduction, const CsrMatrix<Input, Ordinal, Offset, MemorySpace>& a,
    const detail::NonDeduced<SourcesOptions<Offset, MemorySpace>>& options = {}) {
  static_assert(!std::is_integral_v<Input>, "lacuna::symmetrize: a must not hold integers");
  const detail::Region region("lacuna::symmetrize");
  const detail::Reducing reducing("symmetrize", reduction,
                                  !detail::is_complex<std::remove_const_t<Input>>);
  return detail::symmetric_values(exec, reducing,
                                  CsrMatrix<const Input, Ordinal, Offset, MemorySpace>(a),
                                  symmetrize(exec, a.pattern(), options));
}

/// The gradient of a real `a`, given `db`, the gradient of symmetrize's result. `da` must share the
/// pattern of `a`. Throws ShapeError, ArgumentError.
template <class Exec, class Input, class Gradient, class Scalar, class... Types>
void symmetrize_grad(const Exec& exec, Reduction reduction, const CsrMatrix<Input, Types...>& a,
                     const CsrMatrix<Gradient, Types...>& db,
                     const CsrMatrix<Scalar, Types...>& da) {
  static_assert(
      detail::is_real_floating<Scalar> && std::is_same_v<const Input, const Scalar> &&
          std::is_same_v<const Gradient, const Scalar> &&
          detail::can_access_all<Exec, CsrMatrix<Scalar, Types...>>,
      "lacuna::symmetrize_grad: a, db and da must have one real type, in memory that exec "
      "can access, and da be writable");
  detail::run_symmetrize_grad(exec, reduction, a, db, da);
}

}  // namespace lacuna
