#pragma once

// A caller's CSR arrays, and the check of their contents.

#include <lacuna/csr_report.hpp>
#include <lacuna/detail/algorithm/reduce.hpp>
#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/error.hpp>
#include <lacuna/shape.hpp>

#include <cstdint>

namespace lacuna::detail {

struct JoinReports {
  using value_type = CsrReport;
  KOKKOS_FUNCTION static CsrReport identity() { return {-1, -1, 0, 0, 0}; }
  KOKKOS_FUNCTION static CsrReport join(const CsrReport& a, const CsrReport& b) {
    return {earlier(a.first_bad_offset, b.first_bad_offset),
            earlier(a.first_bad_column, b.first_bad_column), a.out_of_order + b.out_of_order,
            a.repeated + b.repeated, max(a.longest_row, b.longest_row)};
  }
};

/// Looks at entry `i` and at offset `i`. Each entry is compared with the one before it, and each
/// row takes back what its first entry added: no entry needs its row, so bad offsets can do no
/// harm.
template <class Ordinal, class Offset>
struct InspectCsr {
  KOKKOS_FUNCTION CsrReport operator()(std::int64_t i) const {
    CsrReport report = JoinReports::identity();
    if (i < entries) {
      if (!in_range(columns[i], cols)) report.first_bad_column = i;
      compare_with_previous(i, 1, report);
    }
    if (i >= offset_count) return report;

    const auto end = static_cast<std::int64_t>(offsets[i]);
    const auto begin = i > 0 ? static_cast<std::int64_t>(offsets[i - 1]) : 0;
    if (end < begin || !in_range(end, entries + 1) || (i == 0 && end != 0) ||
        (i == offset_count - 1 && end != entries)) {
      report.first_bad_offset = i;
    } else if (begin >= 0 && begin < end) {
      report.longest_row = end - begin;
      compare_with_previous(begin, -1, report);
    }
    return report;
  }

  KOKKOS_FUNCTION void compare_with_previous(std::int64_t i, int weight, CsrReport& report) const {
    if (i == 0) return;
    report.out_of_order += columns[i] < columns[i - 1] ? weight : 0;
    report.repeated += columns[i] == columns[i - 1] ? weight : 0;
  }

  const Offset* offsets;
  const Ordinal* columns;
  std::int64_t offset_count;
  std::int64_t entries;
  std::int64_t cols;
};

/// CSR arrays whose types and extents have been checked against their shape.
template <class Ordinal, class Offset, class MemorySpace>
struct CsrArrays {
  static_assert(is_index<Ordinal> && is_index<Offset>,
                "lacuna: columns and offsets must be integers of 32 or 64 bits");

  template <class Offsets, class Columns>
  CsrArrays(const char* op_name, const Shape& matrix_shape, const Offsets& given_offsets,
            const Columns& given_columns)
      : op(op_name),
        shape(matrix_shape),
        offsets(contiguous<decltype(offsets)>(op, "offsets", given_offsets)),
        columns(contiguous<decltype(columns)>(op, "columns", given_columns)) {
    require_ordinal_fit<Ordinal>(op, shape);
    require_fit<Offset>(op, "entries", extent_of(columns), "Offset");
    if (shape.stacked_rows() == 0) {
      require_extent(op, "columns", extent_of(columns), 0, "there are no rows");
      // Kokkos Kernels and Tpetra give a matrix without rows no offsets at all.
      if (offsets.extent(0) == 0) return;
    }
    require_extent(op, "offsets", extent_of(offsets), shape.stacked_rows() + 1, "batch * rows + 1");
  }

  const char* op;
  Shape shape;
  Kokkos::View<const Offset*, MemorySpace> offsets;
  Kokkos::View<const Ordinal*, MemorySpace> columns;
};

template <class Offsets, class Columns>
using CsrArraysOf =
    CsrArrays<typename Columns::non_const_value_type, typename Offsets::non_const_value_type,
              typename Offsets::memory_space>;

template <class Exec, class Ordinal, class Offset, class MemorySpace>
CsrReport inspect_arrays(const Exec& exec, const CsrArrays<Ordinal, Offset, MemorySpace>& arrays,
                         Workspace<MemorySpace>* workspace = nullptr) {
  const std::int64_t offset_count = extent_of(arrays.offsets);
  const std::int64_t entries = extent_of(arrays.columns);
  return reduce_indices(exec, "lacuna::inspect_csr::check", max(offset_count, entries),
                        JoinReports{},
                        InspectCsr<Ordinal, Offset>{arrays.offsets.data(), arrays.columns.data(),
                                                    offset_count, entries, arrays.shape.cols()},
                        workspace);
}

/// Throws IndexError unless the report is valid.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
CsrReport validate_arrays(const Exec& exec, const CsrArrays<Ordinal, Offset, MemorySpace>& arrays,
                          Workspace<MemorySpace>* workspace) {
  const CsrReport report = inspect_arrays(exec, arrays, workspace);
  if (const std::int64_t i = report.first_bad_offset; i >= 0) {
    const Offset offset = read_back<MemorySpace>(exec, arrays.offsets.data() + i);
    throw IndexError(message(arrays.op, "offsets[", i, "] is ", offset,
                             ", but offsets must ascend from 0 to the number of entries, ",
                             arrays.columns.extent(0)),
                     i);
  }
  if (const std::int64_t i = report.first_bad_column; i >= 0) {
    const Ordinal column = read_back<MemorySpace>(exec, arrays.columns.data() + i);
    throw IndexError(message(arrays.op, "columns[", i, "] is ", column, ", outside [0, ",
                             arrays.shape.cols(), ")"),
                     i);
  }
  return report;
}

#define LACUNA_IMPL_CSR_ARRAYS(Ordinal, Offset)                                       \
  LACUNA_IMPL_ENTRY(inspect_arrays<DefaultExec, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(validate_arrays<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_CSR_ARRAYS)

}  // namespace lacuna::detail
