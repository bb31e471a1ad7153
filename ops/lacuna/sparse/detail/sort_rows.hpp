#pragma once

// Sorting the rows of a CSR matrix. Equal entries keep their order.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/sparse/detail/assembly.hpp>

#include <cstdint>
#include <utility>

namespace lacuna::detail {

/// Finds an entry's place by counting the entries of its row that come before it.
template <class Ordinal, class Offset>
struct PlaceByCounting {
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry) const {
    const auto begin = static_cast<std::int64_t>(offsets[row]);
    const Ordinal* in_row = columns + begin;
    const auto length = static_cast<int>(offsets[row + 1] - offsets[row]);
    const auto own = static_cast<int>(entry.index - begin);
    const Ordinal column = in_row[own];
    int place = 0;
    for (int k = 0; k < length; ++k) {
      place += int{in_row[k] < column} | (int{in_row[k] == column} & int{k < own});
    }
    order[begin + place] = static_cast<Offset>(entry.index);
  }
  const Offset* offsets;
  const Ordinal* columns;
  Offset* order;
};

/// Counting is quadratic in a row's length, but in cache; up to here it beats six radix passes.
inline constexpr std::int64_t longest_row_to_count = 256;

/// The permutation that sorts each row of a pattern.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
void row_order(const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
               Offset* order, Workspace<MemorySpace>* workspace) {
  const auto& rows = experimental::rows_of(pattern);
  const Ordinal* columns = pattern.columns().data();
  if (pattern.is_sorted()) {
    generate(exec, "lacuna::sort_rows::number", order, pattern.nnz(), Position{});
  } else if (rows.longest_row() <= longest_row_to_count) {
    experimental::for_each_entry(
        exec, "lacuna::sort_rows::count", rows,
        PlaceByCounting<Ordinal, Offset>{pattern.offsets().data(), columns, order});
  } else {
    Scratch scratch(exec, workspace);
    auto* row_indices = scratch.template take<Ordinal>(pattern.nnz());
    auto* keys = scratch.template take<Ordinal>(pattern.nnz());
    write_row_indices(exec, pattern, row_indices);
    radix_order(exec, pattern.shape(), pattern.nnz(), row_indices, columns, false, order, keys,
                workspace);
  }
}

/// Waits for `exec`, unless `pattern` is known to be canonical.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
Assembly<Ordinal, Offset, MemorySpace> assemble_rows(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
    Workspace<MemorySpace>* workspace) {
  Assembly<Ordinal, Offset, MemorySpace> assembly{pattern, {}, {}};
  if (pattern.is_canonical()) return assembly;
  if (!pattern.is_sorted()) {
    assembly.order =
        allocate<Offset, MemorySpace>(exec, "lacuna::sum_duplicates::order", pattern.nnz());
    row_order(exec, pattern, assembly.order.data(), workspace);
  }
  const std::int64_t offset_count = extent_of(pattern.offsets());
  const auto offsets =
      allocate<Offset, MemorySpace>(exec, "lacuna::sum_duplicates::offsets", offset_count);
  const auto columns =
      allocate<Ordinal, MemorySpace>(exec, "lacuna::sum_duplicates::columns", pattern.nnz());
  copy(exec, "lacuna::sum_duplicates::offsets", offsets.data(), offset_count,
       pattern.offsets().data());
  permute(exec, "lacuna::sum_duplicates::columns", columns.data(), pattern.nnz(),
          pattern.columns().data(), assembly.order.data());
  merge_duplicates(exec, "sum_duplicates", pattern.shape(), offsets, columns, true, assembly,
                   workspace);
  return assembly;
}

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

#define LACUNA_IMPL_ROW_ORDER(Ordinal, Offset)                                   \
  LACUNA_IMPL_ENTRY(row_order<DefaultExec, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(assemble_rows<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_ROW_ORDER)

#define LACUNA_IMPL_SORT_ROWS(Scalar, Ordinal, Offset)                                       \
  LACUNA_IMPL_ENTRY(sorted_copy<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)   \
  LACUNA_IMPL_ENTRY(sort_in_place<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(canonical_copy<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_MATRICES(LACUNA_IMPL_SORT_ROWS)

}  // namespace lacuna::detail
