#pragma once

// CsrMatrix <-> KokkosSparse::CrsMatrix, without a copy. Slow to compile, so lacuna.hpp leaves it
// out.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/rows/crs_matrix.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>

#include <KokkosSparse_CrsMatrix.hpp>

#include <type_traits>

namespace lacuna {

/// Wraps the three arrays of `crs`. Its graph must not change while the result lives.
///
/// Waits once to check them, unless the options vouch for them. Throws IndexError.
template <class Exec, class Scalar, class Ordinal, class Device, class Traits, class Offset>
[[nodiscard]] CsrMatrix<Scalar, std::remove_const_t<Ordinal>, std::remove_const_t<Offset>,
                        typename Device::memory_space>
from_crs_matrix(const Exec& exec,
                const KokkosSparse::CrsMatrix<Scalar, Ordinal, Device, Traits, Offset>& crs,
                const PatternOptions& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("from_crs_matrix", Exec, typename Device::memory_space);
  return {detail::PatternAccess::make_checked(
              exec, "from_crs_matrix", Shape(crs.numRows(), crs.numCols()), crs.graph.row_map,
              crs.graph.entries, options.get<Assume>()),
          crs.values};
}

/// Wraps the three arrays of `csr`, for the execution space of `exec`. Do not change its graph.
///
/// A batch becomes its stacked rows, `(batch * rows) x cols`. The result keeps all three alive.
/// Throws ShapeError for several value sets.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] KokkosSparse::CrsMatrix<Scalar, Ordinal, Kokkos::Device<Exec, MemorySpace>, void,
                                      Offset>
to_crs_matrix(const Exec& /*exec*/, const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& csr) {
  LACUNA_IMPL_REQUIRE_ACCESS("to_crs_matrix", Exec, MemorySpace);
  detail::require_one_set("to_crs_matrix", "csr", csr);
  return detail::as_crs<
      KokkosSparse::CrsMatrix<Scalar, Ordinal, Kokkos::Device<Exec, MemorySpace>, void, Offset>>(
      csr);
}

}  // namespace lacuna
