#pragma once

#include <lacuna/blas/detail/spmm/entry.hpp>
#include <lacuna/blas/engine.hpp>
#include <lacuna/blas/operand.hpp>
#include <lacuna/blas/product_plan.hpp>

#include <type_traits>

namespace lacuna {

/// Any of an Engine, a RecordEngine, a SumOrder, a ProductPlan and a Workspace.
template <class Matrix, class Exec = Kokkos::DefaultExecutionSpace>
struct SpmvOptions : detail::ProductOptions<Exec, Matrix, 1> {
  using SpmvOptions::Options::Options;
};

/// `y = alpha * op(a) * op(x) + beta * y`.
///
/// `a` is a CsrMatrix, a KokkosSparse::CrsMatrix or an Operand of either; `x` may be conjugated.
/// `x` and `y` are Views of any layout:
/// `[row]`, `[row][head]` or `[batch][row][head]`, but rank 2 is `[batch][row]` if the shape of `a`
/// has a batch axis. A batch or a head axis of one broadcasts, so one value set multiplies several
/// vectors. `y` is not read if `beta` is 0, nor `a` and `x` if `alpha` is.
///
/// A transposed `a` needs a set-up phase, which waits; a ProductPlan keeps it. Throws ShapeError,
/// ArgumentError.
template <class Exec, class A, class X, class Y>
void spmv(const Exec& exec, detail::SumOf<A> alpha, const A& a, const X& x, detail::SumOf<A> beta,
          const Y& y, const SpmvOptions<detail::CsrOf<A>, detail::NonDeduced<Exec>>& options = {}) {
  using Scalar = detail::ScalarOf<A>;
  constexpr bool fits =
      detail::is_product_scalar<Scalar> && detail::is_dense_of<X, Scalar, 1, 3>() &&
      detail::is_dense_of<Y, Scalar, 1, 3>() && std::is_same_v<typename Y::value_type, Scalar>;
  static_assert(fits,
                "lacuna::spmv: a, x and y must have the same scalar type, which is half, bfloat16, "
                "float, double or complex; x and y must be Views of rank 1 to 3, and y writable");
  LACUNA_IMPL_REQUIRE_ACCESS("spmv", Exec, detail::MemoryOf<A>);
  LACUNA_IMPL_REQUIRE_ACCESS("spmv", Exec, detail::MemoryOf<X>);
  LACUNA_IMPL_REQUIRE_ACCESS("spmv", Exec, detail::MemoryOf<Y>);
  const auto sparse = detail::csr_operand("spmv", a);
  const auto dense = detail::as_operand(x);
  if (detail::transposes(dense.op()) && detail::rank_of<detail::MatrixOf<X>> != 1) {
    throw ArgumentError(
        detail::message("spmv", "x cannot be transposed; spmm multiplies by a matrix"));
  }
  // The transpose of a vector is that vector.
  const Operand vectors(dense.matrix(), detail::conjugates(dense.op()) ? Op::conjugate : Op::none);
  if constexpr (fits) {
    detail::multiply_dense(exec, {"a", "a", "x", "y"}, alpha, sparse.matrix(), sparse.op(),
                           detail::dense_input("x", vectors), beta, {"y", detail::write_tensor(y)},
                           detail::ProductSettings<Exec, detail::CsrOf<A>>(options));
  }
}

}  // namespace lacuna
