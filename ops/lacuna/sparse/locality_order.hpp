#pragma once

#include <lacuna/csr_pattern.hpp>
#include <lacuna/sparse/detail/locality_order.hpp>

namespace lacuna {

/// An order of the rows in which those with many columns in common are neighbours, for permute.
///
/// Row `order[i]` should come `i`-th. A batch has one such list for each member, one after the
/// other. If no order is found that is clearly better than the given one, that is returned. Waits
/// for `exec`. Throws MemoryError.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] Kokkos::View<Ordinal*, MemorySpace> locality_order(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern) {
  LACUNA_IMPL_REQUIRE_ACCESS("locality_order", Exec, MemorySpace);
  return detail::find_locality(exec, pattern).order;
}

}  // namespace lacuna
