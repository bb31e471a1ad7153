#pragma once

#include <lacuna/csr_report.hpp>
#include <lacuna/detail/rows/csr_arrays.hpp>
#include <lacuna/shape.hpp>

namespace lacuna {

/// Checks CSR arrays without throwing about their contents. Waits for `exec`.
///
/// Throws ShapeError unless `offsets` has `batch * rows + 1` elements.
template <class Exec, class Offsets, class Columns>
CsrReport inspect_csr(const Exec& exec, const Shape& shape, const Offsets& offsets,
                      const Columns& columns) {
  LACUNA_IMPL_REQUIRE_ACCESS("inspect_csr", Exec, typename Offsets::memory_space);
  const detail::Region region("lacuna::inspect_csr");
  const detail::CsrArraysOf<Offsets, Columns> arrays("inspect_csr", shape, offsets, columns);
  return detail::inspect_arrays(exec, arrays);
}

}  // namespace lacuna
