#pragma once

#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/linalg/along.hpp>
#include <lacuna/linalg/detail/tridiagonal/arguments.hpp>
#include <lacuna/linalg/detail/tridiagonal/solve.hpp>
#include <lacuna/op.hpp>
#include <lacuna/status.hpp>
#include <lacuna/workspace.hpp>

#include <cstddef>

namespace lacuna {

enum class Pivoting {
  partial,  ///< Rows are exchanged, which is stable for any matrix.
  none,     ///< Faster, for matrices that are diagonally dominant or definite.
};

template <class MemorySpace = detail::DefaultMemorySpace>
struct TridiagonalSolveOptions
    : detail::Options<Along, Op, Pivoting, RecordStatus<MemorySpace>, Workspace<MemorySpace>&> {
  using TridiagonalSolveOptions::Options::Options;
};

/// Solves `op(A) x = b` for each vector of `b` along one axis. Row `i` of `A` holds `lower[i]`,
/// `main[i]` and `upper[i]`; the first of `lower` and the last of `upper` may hold anything.
///
/// A diagonal of rank 1 serves every vector. Any other has the leading axes of `b`, with extent 1
/// where it is shared. The axis is the diagonals' last, unless `Along` names one. `x` has the shape
/// of `b`, and may be `b`. Each vector has a Status, and is all NaN unless that is `ok`. A
/// matrix that a few roundings of its entries could make singular is `singular`.
///
/// Throws ShapeError, ArgumentError.
template <class Exec, class Lower, class Main, class Upper, class B, class... Properties>
void tridiagonal_solve(const Exec& exec, const Lower& lower, const Main& main, const Upper& upper,
                       const B& b, const Kokkos::View<Properties...>& x,
                       const TridiagonalSolveOptions<typename B::memory_space>& options = {}) {
  namespace impl = detail::tridiagonal;
  using Memory = typename B::memory_space;
  LACUNA_IMPL_CHECK_TRIDIAGONAL("tridiagonal_solve", Exec, Lower, Main, Upper, B, decltype(x));
  const detail::Region region("lacuna::tridiagonal_solve");
  const auto systems = impl::checked_systems(impl::solve_names,
                                             {detail::read_tensor(lower), detail::read_tensor(main),
                                              detail::read_tensor(upper), detail::read_tensor(b)},
                                             detail::write_tensor(x), options.template get<Along>(),
                                             options.template get<Op>());
  const auto status = detail::status_writer(
      impl::solve_names.op, options.template get<RecordStatus<Memory>>(), systems.count);
  const auto require_apart = [&](const char* name, const auto& view) {
    detail::require_apart(impl::solve_names.op, "the View of RecordStatus",
                          detail::footprint_of(status, systems.count), name,
                          detail::read_tensor(view));
  };
  require_apart("lower", lower);
  require_apart("main", main);
  require_apart("upper", upper);
  require_apart("b", b);
  require_apart("x", x);
  detail::Scratch scratch(exec, options.template get<Workspace<Memory>>());
  if (options.template get<Pivoting>() == Pivoting::partial) {
    impl::solve<true>(exec, systems, status, scratch);
  } else {
    impl::solve<false>(exec, systems, status, scratch);
  }
}

/// The same, into a new View: column-major if `b` is, and otherwise row-major.
template <class Exec, class Lower, class Main, class Upper, class B>
[[nodiscard]] detail::ResultLike<B> tridiagonal_solve(
    const Exec& exec, const Lower& lower, const Main& main, const Upper& upper, const B& b,
    const TridiagonalSolveOptions<typename B::memory_space>& options = {}) {
  auto x = detail::allocate_tensor<detail::ResultLike<B>>(exec, "lacuna::tridiagonal_solve::x",
                                                          detail::axes_of(b));
  tridiagonal_solve(exec, lower, main, upper, b, x, options);
  return x;
}

/// Enough workspace to solve along that axis of `b`, or by default along any, with any diagonals,
/// settings and layout of `x`. Throws ShapeError.
template <class Exec, class B>
std::size_t tridiagonal_solve_workspace_bytes(const Exec& exec, const B& b,
                                              const Along& along = {}) {
  namespace impl = detail::tridiagonal;
  const detail::Axes axes = detail::axes_of(b);
  const auto bytes_along = [&](int axis) {
    return impl::workspace_bytes<typename B::non_const_value_type>(exec, axes[axis].extent,
                                                                   axes.without(axis).size());
  };
  if (const auto& axis = along.axis()) {
    return bytes_along(detail::checked_axis(impl::solve_names.op, "b", axes, *axis));
  }
  std::size_t most = 0;
  for (int axis = 0; axis < axes.rank(); ++axis) most = detail::max(most, bytes_along(axis));
  return most;
}

}  // namespace lacuna
