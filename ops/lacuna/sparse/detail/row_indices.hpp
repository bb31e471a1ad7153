#pragma once

// Between a row number for each entry and an offset for each row.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/search.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>

namespace lacuna::detail {

template <class Ordinal>
struct WriteRowIndex {
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry) const {
    rows[entry.index] = static_cast<Ordinal>(row);
  }
  Ordinal* rows;
};

template <class Exec, class Ordinal, class Offset, class MemorySpace>
void write_row_indices(const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
                       Ordinal* rows) {
  experimental::for_each_entry(exec, "lacuna::expand_rows::write", experimental::rows_of(pattern),
                               WriteRowIndex<Ordinal>{rows});
}

/// An entry whose row differs from the one before it writes the offsets between the two. Whole
/// aligned groups of those are left to FillEmptyGroups, so that no thread writes a long gap alone.
inline constexpr std::int64_t offset_group = 64;

template <class Ordinal>
struct RowStep {
  /// The rows after the previous entry's, up to and including this entry's.
  Ordinal first;
  Ordinal last;
};

template <class Ordinal>
struct ReadRowStep {
  KOKKOS_FUNCTION RowStep<Ordinal> operator()(std::int64_t i) const {
    return {i > 0 ? static_cast<Ordinal>(rows[i - 1] + 1) : Ordinal{0},
            i < entries ? rows[i] : row_count};
  }
  const Ordinal* rows;
  std::int64_t entries;
  Ordinal row_count;
};

template <class Ordinal, class Offset>
struct WriteRowStep {
  KOKKOS_FUNCTION void operator()(std::int64_t i, RowStep<Ordinal> step) const {
    if (step.last < step.first) return;
    const auto begin = static_cast<std::int64_t>(step.first);
    const auto end = static_cast<std::int64_t>(step.last) + 1;
    const std::int64_t groups_begin = smaller((begin + offset_group - 1) & -offset_group, end);
    const std::int64_t groups_end = larger(end & -offset_group, groups_begin);
    for (std::int64_t row = begin; row < groups_begin; ++row) offsets[row] = static_cast<Offset>(i);
    for (std::int64_t row = groups_end; row < end; ++row) offsets[row] = static_cast<Offset>(i);
  }
  Offset* offsets;
};

template <class Ordinal, class Offset>
struct FillEmptyGroups {
  KOKKOS_FUNCTION void operator()(std::int64_t group) const {
    const std::int64_t first = group * offset_group;
    const auto row_of = [&](std::int64_t i) { return static_cast<std::int64_t>(rows[i]); };
    const std::int64_t i =
        partition_point(0, entries, [&](std::int64_t k) { return row_of(k) < first; });
    if (i < entries && row_of(i) < first + offset_group - 1) return;
    for (int k = 0; k < offset_group; ++k) offsets[first + k] = static_cast<Offset>(i);
  }
  const Ordinal* rows;
  std::int64_t entries;
  Offset* offsets;
};

/// `rows` must ascend within `[0, row_count)`. Writes `row_count + 1` offsets.
template <class Exec, class Ordinal, class Offset>
void write_row_offsets(const Exec& exec, const Ordinal* rows, std::int64_t entries, Offset* offsets,
                       std::int64_t row_count) {
  map_indices(exec, "lacuna::compress_rows::steps", entries + 1,
              ReadRowStep<Ordinal>{rows, entries, static_cast<Ordinal>(row_count)},
              WriteRowStep<Ordinal, Offset>{offsets});
  for_each_index(exec, "lacuna::compress_rows::gaps", (row_count + 1) / offset_group,
                 FillEmptyGroups<Ordinal, Offset>{rows, entries, offsets});
}

template <class Offset>
struct RowLength {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t row) const {
    return static_cast<std::int64_t>(offsets[row + 1] - offsets[row]);
  }
  const Offset* offsets;
};

/// Waits for `exec`.
template <class Exec, class Offset>
std::int64_t longest_row(const Exec& exec, const Offset* offsets, std::int64_t rows) {
  return larger<std::int64_t>(
      0, reduce_indices(exec, "lacuna::longest_row::max", rows, experimental::Max<std::int64_t>{},
                        RowLength<Offset>{offsets}));
}

}  // namespace lacuna::detail
