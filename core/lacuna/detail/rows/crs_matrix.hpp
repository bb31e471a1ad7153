#pragma once

// The way to a KokkosSparse::CrsMatrix. Its header is slow to parse, and whoever has such a matrix
// has included it.

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstring>
#include <new>

namespace KokkosSparse {
template <class ScalarType, class OrdinalType, class Device, class MemoryTraits, class SizeType>
class CrsMatrix;
}  // namespace KokkosSparse

namespace lacuna::detail {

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

/// A `Crs` over the three arrays of `csr`, with its stacked rows.
template <class Crs, class Matrix>
Crs as_crs(const Matrix& csr) {
  using Ordinal = typename Matrix::ordinal_type;
  return {"lacuna::to_crs_matrix::result",
          static_cast<Ordinal>(csr.shape().stacked_rows()),
          static_cast<Ordinal>(csr.shape().cols()),
          static_cast<typename Matrix::offset_type>(csr.nnz()),
          csr.values(),
          csr.pattern().offsets(),
          without_const(csr.pattern().columns())};
}

}  // namespace lacuna::detail
