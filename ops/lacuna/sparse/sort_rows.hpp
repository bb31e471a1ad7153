#pragma once

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/sparse/detail/assembly.hpp>
#include <lacuna/sparse/detail/entry_order.hpp>
#include <lacuna/workspace.hpp>

#include <cstdint>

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
  const detail::Region region("lacuna::sort_rows");
  const auto order =
      detail::allocate<Offset, MemorySpace>(exec, "lacuna::sort_rows::order", a.nnz());
  auto* workspace = options.template get<Workspace<MemorySpace>>();
  detail::row_order(exec, a.pattern(), order.data(), workspace);

  auto pattern = a.pattern();
  if (!pattern.is_sorted()) {
    const auto columns =
        detail::allocate<Ordinal, MemorySpace>(exec, "lacuna::sort_rows::columns", a.nnz());
    detail::permute(exec, "lacuna::sort_rows::columns", columns.data(), a.nnz(),
                    pattern.columns().data(), order.data());
    // The check finds out whether there are duplicates.
    pattern = detail::PatternAccess::make_checked(
        exec, "sort_rows", a.shape(), a.pattern().offsets(), columns, Assume::nothing, workspace);
  }
  const detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> sorted(exec, pattern, a.sets());
  detail::permute_values(exec, a.values().data(), order.data(), sorted);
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
  using Offset = typename Offsets::non_const_value_type;
  using Scalar = typename Values::value_type;
  using MemorySpace = typename Columns::memory_space;
  LACUNA_IMPL_REQUIRE_ACCESS("sort_rows", Exec, MemorySpace);
  static_assert(!std::is_const_v<Ordinal> && !std::is_const_v<Scalar>,
                "lacuna::sort_rows: columns and values must be writable");
  constexpr const char* op = "sort_rows";
  const detail::Region region("lacuna::sort_rows");
  const std::int64_t nnz = detail::extent_of(columns);
  const detail::CsrArraysOf<Offsets, Columns> arrays(op, shape, offsets, columns);
  const auto moved = detail::contiguous<Kokkos::View<Scalar*, MemorySpace>>(op, "values", values);
  detail::require_extent(op, "values", detail::extent_of(values), nnz, "as columns");
  detail::require_apart(op, "values", values, "columns", columns);
  detail::require_apart(op, "values", values, "offsets", offsets);
  detail::require_apart(op, "columns", columns, "offsets", offsets);
  auto* workspace = options.template get<Workspace<MemorySpace>>();
  const CsrReport report = detail::validate_arrays(exec, arrays, workspace);
  if (report.sorted()) return;

  const auto pattern = detail::PatternAccess::make(exec, op, shape, offsets, columns,
                                                   {false, false, report.longest_row});
  detail::Scratch scratch(exec, workspace);
  auto* order = scratch.template take<Offset>(nnz);
  detail::row_order(exec, pattern, order, workspace);
  // Both are taken before either array changes, so a failure leaves them consistent.
  auto* sorted_columns = scratch.template take<Ordinal>(nnz);
  auto* sorted_values = scratch.template take<Scalar>(nnz);
  detail::permute(exec, "lacuna::sort_rows::columns", sorted_columns, nnz, columns.data(), order);
  detail::permute(exec, "lacuna::sort_rows::values", sorted_values, nnz, moved.data(), order);
  detail::copy(exec, "lacuna::sort_rows::store", columns.data(), nnz, sorted_columns);
  detail::copy(exec, "lacuna::sort_rows::store", moved.data(), nnz, sorted_values);
  detail::fence(exec, "lacuna::sort_rows::free");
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
  const detail::Region region("lacuna::sum_duplicates");
  auto* workspace = options.template get<Workspace<MemorySpace>>();
  const auto& pattern = a.pattern();
  detail::Assembly<Ordinal, Offset, MemorySpace> assembly{pattern, {}, {}};
  if (!pattern.is_canonical()) {
    if (!pattern.is_sorted()) {
      assembly.order =
          detail::allocate<Offset, MemorySpace>(exec, "lacuna::sum_duplicates::order", a.nnz());
      detail::row_order(exec, pattern, assembly.order.data(), workspace);
    }
    const std::int64_t offset_count = detail::extent_of(pattern.offsets());
    const auto offsets = detail::allocate<Offset, MemorySpace>(
        exec, "lacuna::sum_duplicates::offsets", offset_count);
    const auto columns =
        detail::allocate<Ordinal, MemorySpace>(exec, "lacuna::sum_duplicates::columns", a.nnz());
    detail::copy(exec, "lacuna::sum_duplicates::offsets", offsets.data(), offset_count,
                 pattern.offsets().data());
    detail::permute(exec, "lacuna::sum_duplicates::columns", columns.data(), a.nnz(),
                    pattern.columns().data(), assembly.order.data());
    detail::merge_duplicates(exec, "sum_duplicates", a.shape(), offsets, columns, true, assembly,
                             workspace);
  }
  detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> sum(exec, assembly.pattern, a.sets());
  detail::assemble_values(exec, assembly, a.values().data(), sum, workspace);
  if (!pattern.is_canonical()) detail::fence(exec, "lacuna::sum_duplicates::free");
  return sum;
}

}  // namespace lacuna
