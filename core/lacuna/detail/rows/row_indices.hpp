#pragma once

// Between a pattern's offsets and the row of each entry.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/algorithm/reduce.hpp>
#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <algorithm>
#include <cstdint>

namespace lacuna::detail {

// Offsets from ascending row numbers on CPU threads, with no branch on where a row ends.

template <class Exec, class Ordinal, class Offset>
void host_row_offsets(const Exec& exec, const char* label, const Ordinal* rows,
                      std::int64_t entries, Offset* offsets, std::int64_t row_count) {
  constexpr std::int64_t rows_per_block = 4096;
  // From this mean length on, a search for each row's end is quicker than reading its entries.
  constexpr std::int64_t long_row = 256;
  const auto first_entry = [=](std::int64_t row, std::int64_t begin, std::int64_t end) {
    const auto is_before = [=](Ordinal own) { return static_cast<std::int64_t>(own) < row; };
    return std::partition_point(rows + begin, rows + end, is_before) - rows;
  };
  const auto fill_block = [=](std::int64_t block) {
    if (block == 0) offsets[0] = 0;
    const std::int64_t first = block * rows_per_block;
    const std::int64_t last = min(first + rows_per_block, row_count);
    std::int64_t begin = first_entry(first, 0, entries);
    const std::int64_t end = first_entry(last, begin, entries);
    Offset* const ends = offsets + 1;
    if (end - begin >= long_row * (last - first)) {
      for (std::int64_t row = first; row < last; ++row) {
        begin = first_entry(row + 1, begin, end);
        ends[row] = static_cast<Offset>(begin);
      }
      return;
    }
    // A row's last entry writes last. An empty row then ends where the one before it does.
    std::fill(ends + first, ends + last, Offset{0});
    for (std::int64_t i = begin; i < end; ++i) ends[rows[i]] = static_cast<Offset>(i + 1);
    auto reached = static_cast<Offset>(begin);
    for (std::int64_t row = first; row < last; ++row) {
      ends[row] = reached = max(reached, ends[row]);
    }
  };
  for_each_index_dynamic(exec, label, row_count / rows_per_block + 1, 1, fill_block);
}

template <class Ordinal>
struct WriteRowIndex {
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry) const {
    store_once(rows + entry.index, static_cast<Ordinal>(row));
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
inline constexpr int offset_group = 64;

/// Sets `offsets[row] = entry` for `begin <= row < end`, but not in whole groups.
template <class Offset>
KOKKOS_FUNCTION void fill_gap_edges(Offset* offsets, std::int64_t begin, std::int64_t end,
                                    std::int64_t entry) {
  const std::int64_t groups_begin = (begin + offset_group - 1) & -offset_group;
  const std::int64_t groups_end = max(end & -offset_group, groups_begin);
  LACUNA_IMPL_NO_UNROLL
  for (std::int64_t row = begin; row < end; ++row) {
    if (row == groups_begin) row = groups_end;
    if (row < end) offsets[row] = static_cast<Offset>(entry);
  }
}

template <class Ordinal>
struct RowStep {
  Ordinal from;
  Ordinal to;
};

template <class Ordinal>
struct ReadRowStep {
  KOKKOS_FUNCTION RowStep<Ordinal> operator()(std::int64_t i) const {
    return {rows[i], rows[i + 1]};
  }
  const Ordinal* rows;
};

template <class Ordinal, class Offset>
struct WriteRowStep {
  KOKKOS_FUNCTION void operator()(std::int64_t i, RowStep<Ordinal> step) const {
    if (step.to == step.from) return;
    if (step.to - step.from < offset_group) {
      LACUNA_IMPL_NO_UNROLL
      for (Ordinal row = step.to; row > step.from; --row) offsets[row] = static_cast<Offset>(i + 1);
    } else {
      fill_gap_edges(offsets, static_cast<std::int64_t>(step.from) + 1,
                     static_cast<std::int64_t>(step.to) + 1, i + 1);
    }
  }
  Offset* offsets;
};

/// One call for each group, and one more for the gaps before the first entry and after the last.
template <class Ordinal, class Offset>
struct FillEmptyGroups {
  KOKKOS_FUNCTION void operator()(std::int64_t group) const {
    const auto row_of = [&](std::int64_t i) { return static_cast<std::int64_t>(rows[i]); };
    const std::int64_t first = group * offset_group;
    if (first + offset_group > offset_count) {
      if (entries > 0) fill_gap_edges(offsets, 0, row_of(0) + 1, 0);
      fill_gap_edges(offsets, entries > 0 ? row_of(entries - 1) + 1 : 0, offset_count, entries);
      return;
    }
    // The search ends at any entry inside the group, which spares most groups the steps that miss
    // the cache.
    std::int64_t begin = 0;
    for (std::int64_t end = entries; begin < end;) {
      const std::int64_t middle = begin + (end - begin) / 2;
      const std::int64_t row = row_of(middle);
      if (row < first) {
        begin = middle + 1;
      } else if (row < first + offset_group - 1) {
        return;
      } else {
        end = middle;
      }
    }
    for (int k = 0; k < offset_group; ++k) offsets[first + k] = static_cast<Offset>(begin);
  }
  const Ordinal* rows;
  std::int64_t entries;
  Offset* offsets;
  std::int64_t offset_count;
};

/// write_row_offsets as a GPU does it.
template <class Exec, class Ordinal, class Offset>
void write_row_steps(const Exec& exec, const char* label, const Ordinal* rows, std::int64_t entries,
                     Offset* offsets, std::int64_t row_count) {
  map_indices_beside(exec, label, max<std::int64_t>(entries - 1, 0), ReadRowStep<Ordinal>{rows},
                     WriteRowStep<Ordinal, Offset>{offsets}, (row_count + 1) / offset_group + 1,
                     FillEmptyGroups<Ordinal, Offset>{rows, entries, offsets, row_count + 1});
}

/// `rows` must ascend within `[0, row_count)`. Writes `row_count + 1` offsets.
template <class Exec, class Ordinal, class Offset>
void write_row_offsets(const Exec& exec, const Ordinal* rows, std::int64_t entries, Offset* offsets,
                       std::int64_t row_count) {
  constexpr const char* label = "lacuna::compress_rows::offsets";
  if constexpr (runs_on_host<Exec>) {
    host_row_offsets(exec, label, rows, entries, offsets, row_count);
  } else {
    write_row_steps(exec, label, rows, entries, offsets, row_count);
  }
}

template <class Offset>
struct RowLength {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t row) const {
    return static_cast<std::int64_t>(offsets[row + 1] - offsets[row]);
  }
  const Offset* offsets;
};

/// Waits for `exec`.
template <class Exec, class Offset, class MemorySpace>
std::int64_t longest_row(const Exec& exec, const Offset* offsets, std::int64_t rows,
                         Workspace<MemorySpace>* workspace) {
  return max<std::int64_t>(
      0, reduce_indices(exec, "lacuna::longest_row::max", rows, experimental::Max<std::int64_t>{},
                        RowLength<Offset>{offsets}, workspace));
}

#define LACUNA_IMPL_ROW_INDICES(Ordinal, Offset)                                         \
  LACUNA_IMPL_ENTRY(write_row_indices<DefaultExec, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(write_row_offsets<DefaultExec, Ordinal, Offset>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_ROW_INDICES)

#define LACUNA_IMPL_LONGEST_ROW(Offset) \
  LACUNA_IMPL_ENTRY(longest_row<DefaultExec, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_OFFSETS(LACUNA_IMPL_LONGEST_ROW)

}  // namespace lacuna::detail
