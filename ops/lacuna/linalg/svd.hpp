#pragma once

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/linalg/detail/svd/entry.hpp>
#include <lacuna/status.hpp>
#include <lacuna/workspace.hpp>

#include <cstddef>
#include <type_traits>

namespace lacuna {

/// For matrices of `m x n`, with `k = min(m, n)`.
enum class SvdFactors {
  thin,  ///< U is `m x k` and V is `n x k`.
  full,  ///< U is `m x m` and V is `n x n`.
};

/// The settings of svd and singular_values.
template <class MemorySpace = detail::DefaultMemorySpace>
struct SvdOptions : detail::Options<RecordStatus<MemorySpace>, Workspace<MemorySpace>&> {
  using SvdOptions::Options::Options;
};

/// `a = u diag(s) v^H`.
template <class Factor, class Values>
struct SvdResult {
  Factor u;
  Values s;
  Factor v;
};

namespace detail::svd_impl {

template <class A>
using ScalarOf = typename A::non_const_value_type;

template <class A>
using ValuesFor = Kokkos::View<typename WithRank<RealOf<ScalarOf<A>>, rank_of<A> - 1>::type,
                               typename ResultLike<A>::array_layout, typename A::memory_space>;

template <class Exec, class A>
constexpr void check_input_type() {
  LACUNA_IMPL_REQUIRE_ACCESS("svd", Exec, typename A::memory_space);
  static_assert(rank_of<A> == 2 || rank_of<A> == 3, "lacuna::svd: a must be a View of rank 2 or 3");
  using Real = RealOf<ScalarOf<A>>;
  static_assert(std::is_same_v<Real, float> || std::is_same_v<Real, double>,
                "lacuna::svd: a must hold float, double, or Kokkos::complex of either");
}

template <class Exec, class A, class S, class... Factors>
constexpr void check_types() {
  check_input_type<Exec, A>();
  LACUNA_IMPL_REQUIRE_ACCESS("svd", Exec, typename S::memory_space);
  static_assert(
      rank_of<S> == rank_of<A> - 1 && std::is_same_v<typename S::value_type, RealOf<ScalarOf<A>>>,
      "lacuna::svd: s must be writable, real, of a's precision, and have one axis fewer than a");
  static_assert((can_access<Exec, typename Factors::memory_space> && ...),
                "lacuna::svd: the execution space cannot access an argument's memory");
  static_assert(((rank_of<Factors> == rank_of<A> &&
                  std::is_same_v<typename Factors::value_type, ScalarOf<A>>)&&...),
                "lacuna::svd: u and v must be writable, and of the same type and rank as a");
}

}  // namespace detail::svd_impl

/// `a = u diag(s) v^H` for a matrix `a[m][n]` or each member of a batch `a[batch][m][n]`. The
/// `k = min(m, n)` values in `s` descend. `u` is `m x k` and `v` is `n x k`, or both are square;
/// their columns are orthonormal whatever the rank. If `k` is 1, the factor of one entry is 1.
///
/// A member that fails gets NaN in all three, and its Status in RecordStatus. Throws ShapeError,
/// ArgumentError, OverflowError.
template <class Exec, class A, class U, class S, class V>
void svd(const Exec& exec, const A& a, const U& u, const S& s, const V& v,
         const SvdOptions<typename A::memory_space>& options = {}) {
  using namespace detail;
  using Memory = typename A::memory_space;
  svd_impl::check_types<Exec, A, S, U, V>();
  svd_impl::run_svd(exec, read_tensor(a), write_tensor(u), write_tensor(s), write_tensor(v),
                    options.template get<RecordStatus<Memory>>(),
                    options.template get<Workspace<Memory>>());
}

/// The same, into new Views: column-major if `a` is, and otherwise row-major.
template <class Exec, class A>
[[nodiscard]] SvdResult<detail::ResultLike<A>, detail::svd_impl::ValuesFor<A>> svd(
    const Exec& exec, const A& a, SvdFactors factors = SvdFactors::thin,
    const SvdOptions<typename A::memory_space>& options = {}) {
  using namespace detail;
  svd_impl::check_input_type<Exec, A>();
  const svd_impl::InputShape shape(axes_of(a));
  const bool full = factors == SvdFactors::full;
  // This refuses a size that is too large before a factor is allocated for it.
  svd_impl::workspace_bytes<svd_impl::ScalarOf<A>>("svd", exec, shape.with_vectors(full));
  const auto u = allocate_tensor<ResultLike<A>>(exec, "lacuna::svd::u", shape.u(full));
  const auto s = allocate_tensor<svd_impl::ValuesFor<A>>(exec, "lacuna::svd::s", shape.s());
  const auto v = allocate_tensor<ResultLike<A>>(exec, "lacuna::svd::v", shape.v(full));
  lacuna::svd(exec, a, u, s, v, options);
  return {u, s, v};
}

/// The same, with thin factors.
template <class Exec, class A>
[[nodiscard]] SvdResult<detail::ResultLike<A>, detail::svd_impl::ValuesFor<A>> svd(
    const Exec& exec, const A& a, const SvdOptions<typename A::memory_space>& options) {
  return lacuna::svd(exec, a, SvdFactors::thin, options);
}

/// The `s` of svd alone. Throws ShapeError, ArgumentError, OverflowError.
template <class Exec, class A, class... Properties>
void singular_values(const Exec& exec, const A& a, const Kokkos::View<Properties...>& s,
                     const SvdOptions<typename A::memory_space>& options = {}) {
  using namespace detail;
  using Memory = typename A::memory_space;
  svd_impl::check_types<Exec, A, Kokkos::View<Properties...>>();
  svd_impl::run_singular_values(exec, read_tensor(a), write_tensor(s),
                                options.template get<RecordStatus<Memory>>(),
                                options.template get<Workspace<Memory>>());
}

/// The same, into a new View.
template <class Exec, class A>
[[nodiscard]] detail::svd_impl::ValuesFor<A> singular_values(
    const Exec& exec, const A& a, const SvdOptions<typename A::memory_space>& options = {}) {
  using namespace detail;
  svd_impl::check_input_type<Exec, A>();
  auto s = allocate_tensor<svd_impl::ValuesFor<A>>(exec, "lacuna::singular_values::s",
                                                   svd_impl::InputShape(axes_of(a)).s());
  lacuna::singular_values(exec, a, s, options);
  return s;
}

/// The workspace that svd needs for an input of this type and these extents. Throws OverflowError.
template <class Exec, class A>
std::size_t svd_workspace_bytes(const Exec& exec, const A& a,
                                SvdFactors factors = SvdFactors::thin) {
  using namespace detail::svd_impl;
  check_input_type<Exec, A>();
  return workspace_bytes<ScalarOf<A>>(
      "svd", exec, InputShape(detail::axes_of(a)).with_vectors(factors == SvdFactors::full));
}

/// The same for singular_values.
template <class Exec, class A>
std::size_t singular_values_workspace_bytes(const Exec& exec, const A& a) {
  using namespace detail::svd_impl;
  check_input_type<Exec, A>();
  return workspace_bytes<ScalarOf<A>>("singular_values", exec,
                                      InputShape(detail::axes_of(a)).values_only());
}

}  // namespace lacuna
