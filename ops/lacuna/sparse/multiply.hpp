#pragma once

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/sparse/detail/multiply.hpp>
#include <lacuna/workspace.hpp>

#include <type_traits>

namespace lacuna {

template <class MemorySpace = detail::DefaultMemorySpace>
struct MultiplyOptions : detail::Options<Workspace<MemorySpace>&> {
  using MultiplyOptions::Options::Options;
};

/// `c(i, j) = a(i, j) * b(i, j)` at the entries of `a`, and 0 where `b` has none.
///
/// `c` must share the pattern of `a`, and may be `a`. If `b` has another pattern, that must be
/// canonical. A single member or value set of `b` serves all. Throws ShapeError, ArgumentError.
template <class Exec, class A, class B, class Scalar, class Ordinal, class Offset,
          class MemorySpace>
void multiply(const Exec& exec, const CsrMatrix<A, Ordinal, Offset, MemorySpace>& a,
              const CsrMatrix<B, Ordinal, Offset, MemorySpace>& b,
              const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& c,
              const detail::NonDeduced<MultiplyOptions<MemorySpace>>& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("multiply", Exec, MemorySpace);
  static_assert(std::is_same_v<std::remove_const_t<A>, Scalar> &&
                    std::is_same_v<std::remove_const_t<B>, Scalar>,
                "lacuna::multiply: a, b and c must have one scalar type, and c be writable");
  detail::run_multiply(exec, a, b, c, options.template get<Workspace<MemorySpace>>());
}

/// The same, into new values over the pattern of `a`.
template <class Exec, class A, class B, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<A, Ordinal, Offset, MemorySpace> multiply(
    const Exec& exec, const CsrMatrix<A, Ordinal, Offset, MemorySpace>& a,
    const CsrMatrix<B, Ordinal, Offset, MemorySpace>& b,
    const detail::NonDeduced<MultiplyOptions<MemorySpace>>& options = {}) {
  detail::OutputMatrix<A, Ordinal, Offset, MemorySpace> c(exec, a.pattern(), a.sets());
  multiply(exec, a, b, c, options);
  return c;
}

}  // namespace lacuna
