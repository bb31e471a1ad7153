#pragma once

// Sorting the rows of a CSR matrix. Equal entries keep their order.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/rows/assembly.hpp>

#include <cstdint>
#include <utility>

namespace lacuna::detail {

/// With the permutation.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
std::pair<CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>, Kokkos::View<Offset*, MemorySpace>>
sorted_copy(const Exec& exec, const CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>& a,
            Workspace<MemorySpace>* workspace) {
  const Region region("lacuna::sort_rows");
  const auto order = allocate<Offset, MemorySpace>(exec, "lacuna::sort_rows::order", a.nnz());
  row_order(exec, a.pattern(), order.data(), workspace);

  auto pattern = a.pattern();
  if (!pattern.is_sorted()) {
    const auto columns =
        allocate<Ordinal, MemorySpace>(exec, "lacuna::sort_rows::columns", a.nnz());
    permute(exec, "lacuna::sort_rows::columns", columns.data(), a.nnz(), pattern.columns().data(),
            order.data());
    // The check finds out whether there are duplicates.
    pattern = PatternAccess::make_checked(exec, "sort_rows", a.shape(), a.pattern().offsets(),
                                          columns, Assume::nothing, workspace);
  }
  const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace> sorted(exec, pattern, a.sets());
  permute_values(exec, a.values().data(), order.data(), sorted);
  return {sorted, order};
}

/// `columns` are those of `arrays`.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void sort_in_place(const Exec& exec, const CsrArrays<Ordinal, Offset, MemorySpace>& arrays,
                   Ordinal* columns, const Kokkos::View<Scalar*, MemorySpace>& values,
                   Workspace<MemorySpace>* workspace) {
  constexpr const char* op = "sort_rows";
  const Region region("lacuna::sort_rows");
  const std::int64_t nnz = extent_of(arrays.columns);
  require_extent(op, "values", extent_of(values), nnz, "as columns");
  require_apart(op, "values", values, "columns", arrays.columns);
  require_apart(op, "values", values, "offsets", arrays.offsets);
  require_apart(op, "columns", arrays.columns, "offsets", arrays.offsets);
  const CsrReport report = validate_arrays(exec, arrays, workspace);
  if (report.sorted()) return;

  const auto pattern = PatternAccess::make(exec, op, arrays.shape, arrays.offsets, arrays.columns,
                                           {false, false, report.longest_row});
  Scratch scratch(exec, workspace);
  auto* order = scratch.template take<Offset>(nnz);
  row_order(exec, pattern, order, workspace);
  // Both are taken before either array changes, so a failure leaves them consistent.
  auto* sorted_columns = scratch.template take<Ordinal>(nnz);
  auto* sorted_values = scratch.template take<Scalar>(nnz);
  permute(exec, "lacuna::sort_rows::columns", sorted_columns, nnz, columns, order);
  permute(exec, "lacuna::sort_rows::values", sorted_values, nnz, values.data(), order);
  copy(exec, "lacuna::sort_rows::store", columns, nnz, sorted_columns);
  copy(exec, "lacuna::sort_rows::store", values.data(), nnz, sorted_values);
  fence(exec, "lacuna::sort_rows::free");
}

template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
CsrMatrix<Scalar, Ordinal, Offset, MemorySpace> canonical_copy(
    const Exec& exec, const CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>& a,
    Workspace<MemorySpace>* workspace) {
  const Region region("lacuna::sum_duplicates");
  const auto assembly = assemble_rows(exec, a.pattern(), workspace);
  CsrMatrix<Scalar, Ordinal, Offset, MemorySpace> sum(exec, assembly.pattern, a.sets());
  assemble_values(exec, assembly, a.values().data(), sum, workspace);
  if (!a.pattern().is_canonical()) fence(exec, "lacuna::sum_duplicates::free");
  return sum;
}

#define LACUNA_IMPL_SORT_ROWS(Scalar, Ordinal, Offset)                                       \
  LACUNA_IMPL_ENTRY(sorted_copy<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)   \
  LACUNA_IMPL_ENTRY(sort_in_place<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(canonical_copy<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_MATRICES(LACUNA_IMPL_SORT_ROWS)

}  // namespace lacuna::detail
