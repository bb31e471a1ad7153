#pragma once

#include <lacuna/column_plan.hpp>
#include <lacuna/csr_pattern.hpp>
#include <lacuna/graph/detail/pairwise.hpp>

namespace lacuna {

template <class MemorySpace = detail::DefaultMemorySpace>
struct PairwiseOptions : detail::Options<Workspace<MemorySpace>&> {
  using PairwiseOptions::Options::Options;
};

template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
struct PairwiseGradOptions
    : detail::Options<ColumnPlan<Ordinal, Offset, MemorySpace>&, Workspace<MemorySpace>&> {
  using PairwiseGradOptions::Options::Options;
};

/// `z[k] = x[i] + y[j]` for each entry `k` at `(i, j)`, or their difference, or their product
/// feature by feature.
///
/// The Views' axes are those of spmm, and `z` has a row for each entry. Throws ShapeError,
/// ArgumentError.
template <class Exec, class Ordinal, class Offset, class MemorySpace, class X, class Y,
          class... Properties>
void pairwise(const Exec& exec, Pairwise kind,
              const CsrPattern<Ordinal, Offset, MemorySpace>& pattern, const X& x, const Y& y,
              const Kokkos::View<Properties...>& z,
              const detail::NonDeduced<PairwiseOptions<MemorySpace>>& options = {}) {
  detail::graph::check_types<Exec, CsrPattern<Ordinal, Offset, MemorySpace>, X, Y,
                             Kokkos::View<Properties...>>();
  detail::graph::run_pairwise(exec, kind, pattern, detail::read_tensor(x), detail::read_tensor(y),
                              detail::write_tensor(z),
                              options.template get<Workspace<MemorySpace>>());
}

/// The same, into a new View: column-major if `x` is, and otherwise row-major.
template <class Exec, class Ordinal, class Offset, class MemorySpace, class X, class Y>
[[nodiscard]] detail::ResultLike<X> pairwise(
    const Exec& exec, Pairwise kind, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
    const X& x, const Y& y, const detail::NonDeduced<PairwiseOptions<MemorySpace>>& options = {}) {
  auto z = detail::graph::allocate_like(exec, "lacuna::pairwise::z", pattern, x,
                                        detail::graph::By::entry);
  pairwise(exec, kind, pattern, x, y, z, options);
  return z;
}

/// The gradients of `x` and `y`, given `dz`, the gradient of pairwise's `z`.
///
/// Only a product reads more than the extents of `x` and `y`. Without a filled plan, it transposes
/// the pattern and waits. Throws ShapeError, ArgumentError.
template <class Exec, class Ordinal, class Offset, class MemorySpace, class X, class Y, class DZ,
          class DX, class DY>
void pairwise_grad(
    const Exec& exec, Pairwise kind, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
    const X& x, const Y& y, const DZ& dz, const DX& dx, const DY& dy,
    const detail::NonDeduced<PairwiseGradOptions<Ordinal, Offset, MemorySpace>>& options = {}) {
  detail::graph::check_types<Exec, CsrPattern<Ordinal, Offset, MemorySpace>, X, Y, DZ, DX, DY>();
  detail::graph::run_pairwise_grad(
      exec, kind, pattern,
      detail::graph::PairwiseGradients<typename X::non_const_value_type>{
          detail::read_tensor(x), detail::read_tensor(y), detail::read_tensor(dz),
          detail::write_tensor(dx), detail::write_tensor(dy)},
      options.template get<ColumnPlan<Ordinal, Offset, MemorySpace>>(),
      options.template get<Workspace<MemorySpace>>());
}

}  // namespace lacuna
