#pragma once

#include <lacuna/blas/detail/sddmm/entry.hpp>
#include <lacuna/blas/operand.hpp>
#include <lacuna/blas/product_plan.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/workspace.hpp>

namespace lacuna {

template <class MemorySpace = detail::DefaultMemorySpace, class Ordinal = int,
          class Offset = Ordinal>
struct SddmmOptions
    : detail::Options<ProductPlan<Ordinal, Offset, MemorySpace>&, Workspace<MemorySpace>&> {
  using SddmmOptions::Options::Options;
};

/// `c = alpha * op(a) * op(b) + beta * c`, at the entries of the sparse `c` alone.
///
/// `a` and `b` are Views with the axes that spmm takes, or Operands; `c` has a value set for each
/// head. A batch or a head axis of one in `a` or `b` broadcasts, and one that `c` lacks is summed
/// over. `c` is not read if `beta` is 0, nor `a` and `b` if `alpha` is.
///
/// With a ProductPlan, rows that share columns are multiplied in blocks, which may change the last
/// bits. 16-bit numbers are summed in `float`. Throws ShapeError, ArgumentError.
template <class Exec, class A, class B, class Scalar, class Ordinal, class Offset,
          class MemorySpace>
void sddmm(const Exec& exec, detail::Accumulator<Scalar> alpha, const A& a, const B& b,
           detail::Accumulator<Scalar> beta,
           const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& c,
           const detail::NonDeduced<SddmmOptions<MemorySpace, Ordinal, Offset>>& options = {}) {
  constexpr bool fits = detail::is_product_scalar<Scalar> &&
                        detail::is_dense_of<A, Scalar, 2, 4>() &&
                        detail::is_dense_of<B, Scalar, 2, 4>();
  static_assert(
      fits,
      "lacuna::sddmm: a, b and c must have the same scalar type, which is half, bfloat16, float, "
      "double or complex; a and b must be Views of rank 2 to 4, and c writable");
  LACUNA_IMPL_REQUIRE_ACCESS("sddmm", Exec, MemorySpace);
  LACUNA_IMPL_REQUIRE_ACCESS("sddmm", Exec, detail::MemoryOf<A>);
  LACUNA_IMPL_REQUIRE_ACCESS("sddmm", Exec, detail::MemoryOf<B>);
  if constexpr (fits) {
    detail::run_sddmm(exec, alpha, detail::dense_input("a", detail::as_operand(a)),
                      detail::dense_input("b", transposed(b)), beta, c,
                      options.template get<ProductPlan<Ordinal, Offset, MemorySpace>>(),
                      options.template get<Workspace<MemorySpace>>());
  }
}

/// `op(a) * op(b)` on `pattern`, as a new matrix with its shape and a value set for each head.
template <class Exec, class A, class B, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] CsrMatrix<detail::ScalarOf<A>, Ordinal, Offset, MemorySpace> sddmm(
    const Exec& exec, const A& a, const B& b,
    const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
    const detail::NonDeduced<SddmmOptions<MemorySpace, Ordinal, Offset>>& options = {}) {
  using Matrix = CsrMatrix<detail::ScalarOf<A>, Ordinal, Offset, MemorySpace>;
  auto c = detail::allocate_sddmm_result<Exec, Matrix>(
      exec, detail::dense_input("a", detail::as_operand(a)),
      detail::dense_input("b", transposed(b)), pattern);
  sddmm(exec, 1, a, b, 0, c, options);
  return c;
}

}  // namespace lacuna
