#pragma once

#include <lacuna/detail/base/options.hpp>
#include <lacuna/linalg/along.hpp>
#include <lacuna/linalg/boundary.hpp>
#include <lacuna/linalg/detail/banded/entry.hpp>
#include <lacuna/op.hpp>
#include <lacuna/status.hpp>
#include <lacuna/workspace.hpp>

#include <optional>

namespace lacuna {

/// How many of a band's diagonals lie below the main one.
class LowerDiagonals {
 public:
  /// As many as lie above it.
  LowerDiagonals() = default;
  explicit LowerDiagonals(int count) : count_(count) {}

  const std::optional<int>& count() const { return count_; }

 private:
  std::optional<int> count_;
};

template <class MemorySpace = detail::DefaultMemorySpace>
struct BandedSolveOptions : detail::Options<LowerDiagonals, Along, Boundary, Op,
                                            RecordStatus<MemorySpace>, Workspace<MemorySpace>&> {
  using BandedSolveOptions::Options::Options;
};

/// Solves `op(A) x = b` for each vector of `b` along one axis, with partial pivoting.
///
/// The first axis of `diagonals` counts them from the lowest, and the rest is as one diagonal of
/// tridiagonal_solve: `A(i, i + d - lower)` is element `i` of diagonal `d`. Real diagonals also
/// take a complex `b`. `x` has the shape of `b`, and may be `b`. Each vector has a Status, and is
/// all NaN unless that is `ok`.
///
/// Throws ShapeError, ArgumentError, OverflowError.
template <class Exec, class Diagonals, class B, class... Properties>
void banded_solve(const Exec& exec, const Diagonals& diagonals, const B& b,
                  const Kokkos::View<Properties...>& x,
                  const BandedSolveOptions<typename B::memory_space>& options = {}) {
  namespace impl = detail::tridiagonal;
  using Memory = typename B::memory_space;
  using Diagonal = detail::ResultLike<Diagonals, detail::rank_of<Diagonals> - 1>;
  LACUNA_IMPL_CHECK_TRIDIAGONAL("banded_solve", Exec, Diagonal, Diagonal, Diagonal, B, decltype(x));
  detail::solvers::banded::solve(
      exec, detail::read_tensor(diagonals), options.template get<LowerDiagonals>().count(),
      impl::operands_of(diagonals, diagonals, diagonals, b, x, options),
      options.template get<RecordStatus<Memory>>(), options.template get<Workspace<Memory>>());
}

/// The same, into a new View: column-major if `b` is, and otherwise row-major.
template <class Exec, class Diagonals, class B>
[[nodiscard]] detail::ResultLike<B> banded_solve(
    const Exec& exec, const Diagonals& diagonals, const B& b,
    const BandedSolveOptions<typename B::memory_space>& options = {}) {
  auto x = detail::allocate_tensor<detail::ResultLike<B>>(exec, "lacuna::banded_solve::x",
                                                          detail::axes_of(b));
  banded_solve(exec, diagonals, b, x, options);
  return x;
}

}  // namespace lacuna
