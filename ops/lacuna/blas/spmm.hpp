#pragma once

#include <lacuna/blas/detail/spmm/entry.hpp>
#include <lacuna/blas/engine.hpp>
#include <lacuna/blas/operand.hpp>
#include <lacuna/blas/product_plan.hpp>

#include <type_traits>

namespace lacuna {

/// Any of an Engine, a RecordEngine, a SumOrder, a ProductPlan and a Workspace.
template <class Matrix, class Exec = Kokkos::DefaultExecutionSpace>
struct SpmmOptions : detail::ProductOptions<Exec, Matrix, 2> {
  using SpmmOptions::Options::Options;
};

namespace detail {

/// Whichever of two operands is the sparse one.
template <class A, class B>
using SparseOf = CsrOf<std::conditional_t<is_csr<MatrixOf<A>>, A, B>>;

template <class Exec, class Sparse, class X, class Y>
void sparse_times_dense(const Exec& exec, const ProductNames& names, SumOf<Sparse> alpha,
                        const Operand<Sparse>& a, const char* x_name, const Operand<X>& x,
                        SumOf<Sparse> beta, const Operand<Y>& y,
                        const SpmmOptions<CsrOf<Sparse>, Exec>& options) {
  using Scalar = ScalarOf<Sparse>;
  constexpr bool fits = is_product_scalar<Scalar> && is_dense_of<X, Scalar, 2, 4>() &&
                        is_dense_of<Y, Scalar, 2, 4>() &&
                        std::is_same_v<typename Y::value_type, Scalar>;
  static_assert(fits,
                "lacuna::spmm: a, b and c must have the same scalar type, which is half, bfloat16, "
                "float, double or complex; one of a and b must be sparse, the other and c Views of "
                "rank 2 to 4, and c writable");
  LACUNA_IMPL_REQUIRE_ACCESS("spmm", Exec, MemoryOf<Sparse>);
  LACUNA_IMPL_REQUIRE_ACCESS("spmm", Exec, MemoryOf<X>);
  LACUNA_IMPL_REQUIRE_ACCESS("spmm", Exec, MemoryOf<Y>);
  if constexpr (fits) {
    multiply_dense(exec, names, alpha, as_csr("spmm", a.matrix()), a.op(), dense_input(x_name, x),
                   beta, {"c", write_tensor(y.matrix()), y.op()},
                   ProductSettings<Exec, CsrOf<Sparse>>(options));
  }
}

}  // namespace detail

/// `c = alpha * op(a) * op(b) + beta * c`, where one of `a` and `b` is a CsrMatrix or a
/// KokkosSparse::CrsMatrix.
///
/// Either may be an Operand. The dense ones are Views of any layout: `[row][feature]`,
/// `[row][head][feature]` or `[batch][row][head][feature]`, but rank 3 is `[batch][row][feature]`
/// if the sparse one's shape has a batch axis. A batch or a head axis of one broadcasts. `c` is not
/// read if `beta` is 0, nor `a` and `b` if `alpha` is.
///
/// A transposed sparse `a`, or a sparse `b` that is not transposed, needs a set-up phase, which
/// waits; a ProductPlan keeps it. With a plan, rows that share columns are multiplied in blocks,
/// which may change the last bits. 16-bit numbers are summed in `float`. Throws ShapeError,
/// ArgumentError.
template <class Exec, class A, class B, class C>
void spmm(const Exec& exec, detail::SumOf<A> alpha, const A& a, const B& b, detail::SumOf<A> beta,
          const C& c,
          const SpmmOptions<detail::SparseOf<A, B>, detail::NonDeduced<Exec>>& options = {}) {
  if constexpr (detail::is_csr<detail::MatrixOf<A>>) {
    detail::sparse_times_dense(exec, {"a", "op(a)", "op(b)", "c"}, alpha, detail::as_operand(a),
                               "b", detail::as_operand(b), beta, Operand(c, Op::none), options);
  } else {
    detail::sparse_times_dense(exec, {"b", "op(b)", "op(a)", "c", "columns", "rows"}, alpha,
                               transposed(b), "a", transposed(a), beta, Operand(c, Op::transpose),
                               options);
  }
}

}  // namespace lacuna
