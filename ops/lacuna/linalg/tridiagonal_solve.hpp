#pragma once

#include <lacuna/detail/base/options.hpp>
#include <lacuna/linalg/along.hpp>
#include <lacuna/linalg/boundary.hpp>
#include <lacuna/linalg/detail/tridiagonal/entry.hpp>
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
    : detail::Options<Along, Boundary, Op, Pivoting, RecordStatus<MemorySpace>,
                      Workspace<MemorySpace>&> {
  using TridiagonalSolveOptions::Options::Options;
};

/// Solves `op(A) x = b` for each vector of `b` along one axis. Row `i` of `A` holds `lower[i]`,
/// `main[i]` and `upper[i]`. The first of `lower` and the last of `upper` may hold anything, unless
/// Boundary::periodic makes them the matrix's corners. Real diagonals also take a complex `b`.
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
  impl::solve(exec, impl::operands_of(lower, main, upper, b, x, options),
              options.template get<Pivoting>() == Pivoting::partial,
              options.template get<RecordStatus<Memory>>(),
              options.template get<Workspace<Memory>>());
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

/// Enough workspace to solve along that axis of `b`, or by default along any, with any layout of
/// `x`, any diagonals of its type, and any settings but Boundary::periodic. Throws ShapeError.
template <class Exec, class B>
std::size_t tridiagonal_solve_workspace_bytes(const Exec& exec, const B& b,
                                              const Along& along = {}) {
  return detail::tridiagonal::workspace_bytes<typename B::non_const_value_type>(
      exec, detail::axes_of(b), along);
}

}  // namespace lacuna
