#pragma once

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/sparse/detail/sort_rows.hpp>
#include <lacuna/workspace.hpp>

#include <type_traits>

namespace lacuna {

template <class MemorySpace = detail::DefaultMemorySpace>
struct SortOptions : detail::Options<Workspace<MemorySpace>&> {
  using SortOptions::Options::Options;
};

template <class Matrix>
struct SortedRows {
  Matrix matrix;
  /// Entry `k` of `matrix` was entry `permutation[k]` of the input.
  Kokkos::View<typename Matrix::offset_type*, typename Matrix::memory_space> permutation;
};

/// `a` with the columns ascending in each row. Duplicates stay, in their order.
///
/// The result has values of its own. Waits for `exec`, unless `a` is known to be sorted.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] SortedRows<detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace>> sort_rows(
    const Exec& exec, const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& a,
    const detail::NonDeduced<SortOptions<MemorySpace>>& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("sort_rows", Exec, MemorySpace);
  const auto [sorted, order] =
      detail::sorted_copy(exec, CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>(a),
                          options.template get<Workspace<MemorySpace>>());
  return {sorted, order};
}

/// Sorts each row's `columns` in place, and moves `values[nnz]` along. Duplicates stay, in their
/// order.
///
/// No pattern may wrap these Views at the time. Waits once to check them. Throws ShapeError,
/// ArgumentError, IndexError.
template <class Exec, class Offsets, class Columns, class Values>
void sort_rows(const Exec& exec, const Shape& shape, const Offsets& offsets, const Columns& columns,
               const Values& values,
               const SortOptions<typename Columns::memory_space>& options = {}) {
  using Ordinal = typename Columns::value_type;
  using Scalar = typename Values::value_type;
  using MemorySpace = typename Columns::memory_space;
  LACUNA_IMPL_REQUIRE_ACCESS("sort_rows", Exec, MemorySpace);
  static_assert(!std::is_const_v<Ordinal> && !std::is_const_v<Scalar>,
                "lacuna::sort_rows: columns and values must be writable");
  constexpr const char* op = "sort_rows";
  const detail::CsrArraysOf<Offsets, Columns> arrays(op, shape, offsets, columns);
  detail::sort_in_place(
      exec, arrays, columns.data(),
      detail::contiguous<Kokkos::View<Scalar*, MemorySpace>>(op, "values", values),
      options.template get<Workspace<MemorySpace>>());
}

/// The canonical form of `a`: sorted rows, with the entries at one position summed in each value
/// set.
///
/// The result has values of its own. Waits for `exec`, unless `a` is known to be canonical.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> sum_duplicates(
    const Exec& exec, const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& a,
    const detail::NonDeduced<SortOptions<MemorySpace>>& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("sum_duplicates", Exec, MemorySpace);
  return detail::canonical_copy(exec, CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>(a),
                                options.template get<Workspace<MemorySpace>>());
}

}  // namespace lacuna
