#pragma once

#include <lacuna/detail/base/options.hpp>
#include <lacuna/linalg/along.hpp>
#include <lacuna/linalg/boundary.hpp>
#include <lacuna/linalg/detail/tridiagonal/multiply.hpp>
#include <lacuna/op.hpp>

namespace lacuna {

struct TridiagonalMatmulOptions : detail::Options<Along, Boundary, Op> {
  using Options::Options;
};

/// `y = op(A) x` for each vector of `x` along one axis: without an Op,
/// `y[i] = lower[i] x[i - 1] + main[i] x[i] + upper[i] x[i + 1]`, less the terms beyond the ends.
///
/// The diagonals, the axis and the Boundary are as in tridiagonal_solve. `y` has the shape of `x`,
/// and must not overlap an input. Throws ShapeError, ArgumentError.
template <class Exec, class Lower, class Main, class Upper, class X, class... Properties>
void tridiagonal_matmul(const Exec& exec, const Lower& lower, const Main& main, const Upper& upper,
                        const X& x, const Kokkos::View<Properties...>& y,
                        const TridiagonalMatmulOptions& options = {}) {
  namespace impl = detail::tridiagonal;
  LACUNA_IMPL_CHECK_TRIDIAGONAL("tridiagonal_matmul", Exec, Lower, Main, Upper, X, decltype(y));
  impl::multiply(exec, impl::operands_of(lower, main, upper, x, y, options));
}

/// The same, into a new View: column-major if `x` is, and otherwise row-major.
template <class Exec, class Lower, class Main, class Upper, class X>
[[nodiscard]] detail::ResultLike<X> tridiagonal_matmul(
    const Exec& exec, const Lower& lower, const Main& main, const Upper& upper, const X& x,
    const TridiagonalMatmulOptions& options = {}) {
  auto y = detail::allocate_tensor<detail::ResultLike<X>>(exec, "lacuna::tridiagonal_matmul::y",
                                                          detail::axes_of(x));
  tridiagonal_matmul(exec, lower, main, upper, x, y, options);
  return y;
}

}  // namespace lacuna
