#pragma once

// A KokkosSparse::CrsMatrix as an operand.

#include <lacuna/blas/operand.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/rows/crs_matrix.hpp>

#include <type_traits>
#include <utility>

namespace lacuna::detail {

/// A sparse operand as an entry function takes it.
template <class Scalar, class Ordinal, class Offset, class MemorySpace>
const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& as_csr(
    const char* /*op*/, const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& matrix) {
  return matrix;
}

/// Kokkos Kernels lets rows cover a part of the entries. Where it costs nothing to look, this
/// throws IndexError for those.
template <class Arrays>
void require_whole_arrays(const Arrays& arrays) {
  const std::int64_t last = extent_of(arrays.offsets) - 1;
  if (last < 0) return;
  const auto begin = static_cast<std::int64_t>(arrays.offsets.data()[0]);
  const auto end = static_cast<std::int64_t>(arrays.offsets.data()[last]);
  if (begin == 0 && end == extent_of(arrays.columns)) return;
  throw IndexError(
      message(arrays.op, "row_map runs from ", begin, " to ", end,
              ", but must run from 0 to the number of entries, ", extent_of(arrays.columns)),
      begin == 0 ? last : 0);
}

/// Over a bare pattern, whose arrays are trusted.
template <class Scalar, class Ordinal, class Device, class Traits, class Offset>
CsrMatrix<Scalar, std::remove_const_t<Ordinal>, std::remove_const_t<Offset>,
          typename Device::memory_space>
as_csr(const char* op,
       const KokkosSparse::CrsMatrix<Scalar, Ordinal, Device, Traits, Offset>& crs) {
  const CsrArrays<std::remove_const_t<Ordinal>, std::remove_const_t<Offset>,
                  typename Device::memory_space>
      arrays(op, Shape(crs.numRows(), crs.numCols()), crs.graph.row_map, crs.graph.entries);
  if constexpr (!is_device_memory<typename Device::memory_space>) require_whole_arrays(arrays);
  return {PatternAccess::make_bare(arrays), crs.values};
}

template <class Matrix>
using WrappedCsr = std::decay_t<decltype(as_csr("", std::declval<const Matrix&>()))>;

/// A CsrMatrix, a CrsMatrix or an Operand of either.
template <class Matrix>
Operand<WrappedCsr<MatrixOf<Matrix>>> csr_operand(const char* op, const Matrix& matrix) {
  const auto operand = as_operand(matrix);
  return {as_csr(op, operand.matrix()), operand.op()};
}

/// What add and spgemm return if their first operand is a `Given`.
template <class Given>
struct ResultFor {
  using type =
      CsrMatrix<std::remove_const_t<typename Given::value_type>, typename Given::ordinal_type,
                typename Given::offset_type, typename Given::memory_space>;
  static type of(const char* /*op*/, type&& result) { return std::move(result); }
};

template <class Scalar, class Ordinal, class Device, class Traits, class Offset>
struct ResultFor<KokkosSparse::CrsMatrix<Scalar, Ordinal, Device, Traits, Offset>> {
  using type = KokkosSparse::CrsMatrix<std::remove_const_t<Scalar>, std::remove_const_t<Ordinal>,
                                       Device, void, std::remove_const_t<Offset>>;
  template <class Matrix>
  static type of(const char* op, const Matrix& result) {
    if (result.shape().batch() != 1) {
      throw ShapeError(message(
          op,
          "b is a batch, which a CrsMatrix cannot hold; pass a through lacuna::from_crs_matrix"));
    }
    return as_crs<type>(result);
  }
};

}  // namespace lacuna::detail
