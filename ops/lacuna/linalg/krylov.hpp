#pragma once

#include <lacuna/detail/base/options.hpp>
#include <lacuna/linalg/detail/krylov/entry.hpp>
#include <lacuna/linalg/krylov_settings.hpp>
#include <lacuna/linalg/shifted.hpp>
#include <lacuna/status.hpp>
#include <lacuna/workspace.hpp>

#include <type_traits>

namespace lacuna {
namespace detail::solvers {

template <class A>
using KrylovOptionsOf = NonDeduced<KrylovOptions<RealOf<ScalarOf<A>>, MemoryOf<A>>>;

template <class Exec, class A, class B, class X>
void iterate_on(const Exec& exec, Method method, const A& a, const B& b, const X& x,
                const KrylovOptionsOf<A>& options) {
  LACUNA_IMPL_CHECK_MATRIX("cg or bicgstab", Exec, A);
  LACUNA_IMPL_CHECK_SIDES("cg or bicgstab", Exec, ScalarOf<A>, B, X);
  constexpr bool is_sparse = !is_view<std::decay_t<decltype(unshifted(a))>>;
  static_assert(is_sparse, "lacuna::cg or bicgstab: a must be a CsrMatrix, or a shifted one");
  if constexpr (is_sparse) {
    run_krylov(exec, method, unshifted(a).pattern(), matrix_argument(name_of(method), a),
               side_arguments<ScalarOf<A>>(b, x), options);
  }
}

}  // namespace detail::solvers

/// Solves `a x = b` for each member by conjugate gradients. The members must be Hermitian and
/// definite.
///
/// `a` is a square CsrMatrix or `shifted` of one, and `b` and `x` are as in `solve`. A member is
/// `ok` once the 2-norm of its true residual meets the Tolerance. Otherwise its `x` is all NaN,
/// unless the settings have Unconverged::keep. It does not wait. Throws ShapeError, ArgumentError.
template <class Exec, class A, class B, class... Properties>
detail::IfExec<Exec> cg(const Exec& exec, const A& a, const B& b,
                        const Kokkos::View<Properties...>& x,
                        const detail::solvers::KrylovOptionsOf<A>& options = {}) {
  detail::solvers::iterate_on(exec, detail::solvers::Method::cg, a, b, x, options);
}

/// The same for any regular members, by the stabilised biconjugate gradient method.
template <class Exec, class A, class B, class... Properties>
detail::IfExec<Exec> bicgstab(const Exec& exec, const A& a, const B& b,
                              const Kokkos::View<Properties...>& x,
                              const detail::solvers::KrylovOptionsOf<A>& options = {}) {
  detail::solvers::iterate_on(exec, detail::solvers::Method::bicgstab, a, b, x, options);
}

}  // namespace lacuna
