#pragma once

// CsrMatrix <-> KokkosSparse::CrsMatrix, without a copy. Slow to compile, so lacuna.hpp leaves it
// out.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>

#include <KokkosSparse_CrsMatrix.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <type_traits>

namespace lacuna {
namespace detail {

/// A View that shares the ownership of `view`'s elements: a CrsMatrix takes no const columns.
///
/// Kokkos has no such cast, and a View made from the pointer would own nothing. The two types
/// differ only in the const of a pointer, so this copies the one from the bytes of the other.
template <class T, class MemorySpace>
Kokkos::View<T*, MemorySpace> without_const(const Kokkos::View<const T*, MemorySpace>& view) {
  using Writable = Kokkos::View<T*, MemorySpace>;
  static_assert(sizeof(Writable) == sizeof(view));
  alignas(Writable) std::byte bytes[sizeof(Writable)];
  std::memcpy(bytes, static_cast<const void*>(&view), sizeof(Writable));
  return *std::launder(reinterpret_cast<const Writable*>(bytes));
}

}  // namespace detail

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
  return {"lacuna::to_crs_matrix::result",
          static_cast<Ordinal>(csr.shape().stacked_rows()),
          static_cast<Ordinal>(csr.shape().cols()),
          static_cast<Offset>(csr.nnz()),
          csr.values(),
          csr.pattern().offsets(),
          detail::without_const(csr.pattern().columns())};
}

}  // namespace lacuna
