#pragma once

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/matrix_arguments.hpp>
#include <lacuna/detail/memory.hpp>
#include <lacuna/detail/row_indices.hpp>
#include <lacuna/detail/transposition/host_transpose.hpp>
#include <lacuna/detail/transposition/sorting_transpose.hpp>

namespace lacuna::detail {

template <class Ordinal, class Offset, class MemorySpace>
struct Transposition {
  CsrPattern<Ordinal, Offset, MemorySpace> pattern;
  /// Entry `k` of `pattern` was entry `order[k]`.
  Kokkos::View<Offset*, MemorySpace> order;
};

/// The transposed pattern. Also writes `order[nnz]`, or `values[nnz]` from `source(k)`, unless
/// both are null. Waits for `exec`.
template <class Exec, class Ordinal, class Offset, class MemorySpace, class Source, class Scalar>
CsrPattern<Ordinal, Offset, MemorySpace> transpose_entries(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern, Offset* order,
    const Source& source, Scalar* values, Workspace<MemorySpace>* workspace) {
  const Shape shape = transposed_shape(pattern.shape());
  const std::int64_t rows = shape.stacked_rows();
  const auto offsets = allocate<Offset, MemorySpace>(exec, "lacuna::transpose::offsets", rows + 1);
  const auto columns =
      allocate<Ordinal, MemorySpace>(exec, "lacuna::transpose::columns", pattern.nnz());
  const TransposedArrays<Scalar, Ordinal, Offset> to{offsets.data(), columns.data(), order, values};
  if (pattern.nnz() == 0) {
    fill(exec, "lacuna::transpose::offsets", offsets.data(), rows + 1, Offset{0});
  } else if constexpr (runs_on_host<Exec>) {
    host_transpose(exec, pattern, source, to, workspace);
  } else {
    sorting_transpose(exec, pattern, source, to, workspace);
  }
  if (!pattern.is_canonical()) {
    // The rows are sorted now, so the check finds out whether there are duplicates.
    return PatternAccess::make_checked(exec, "transpose", shape, offsets, columns, Assume::nothing,
                                       workspace);
  }
  return PatternAccess::make(exec, "transpose", shape, offsets, columns,
                             {true, true, longest_row(exec, offsets.data(), rows, workspace)});
}

/// The transposed pattern alone, and `order[nnz]` unless that is null.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
CsrPattern<Ordinal, Offset, MemorySpace> transpose_pattern(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern, Offset* order,
    Workspace<MemorySpace>* workspace) {
  return transpose_entries(exec, pattern, order, Constant<NoValue>{},
                           static_cast<NoValue*>(nullptr), workspace);
}

template <class Exec, class Ordinal, class Offset, class MemorySpace>
Transposition<Ordinal, Offset, MemorySpace> make_transposition(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
    Workspace<MemorySpace>* workspace) {
  const auto order = allocate<Offset, MemorySpace>(exec, "lacuna::transpose::order", pattern.nnz());
  return {transpose_pattern(exec, pattern, order.data(), workspace), order};
}

}  // namespace lacuna::detail
