#pragma once

// A pattern's columns as 32-bit masks. Neighbouring columns share a word, so a union of rows has
// fewer items to sort.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>

namespace lacuna::detail {

inline constexpr int word_shift = 5;

/// Bit `i` stands for column `32 * index + i`.
template <class Ordinal>
struct alignas(2 * sizeof(Ordinal)) ColumnWord {
  Ordinal index;
  std::uint32_t bits;
};

template <class Ordinal, class Offset>
struct ColumnWords {
  const ColumnWord<Ordinal>* words;
  /// How many words start before each entry.
  const Offset* before;
};

template <class Ordinal, class Offset>
struct MarkWordStart {
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry) const {
    const std::int64_t k = entry.index;
    const bool starts = k == static_cast<std::int64_t>(offsets[row]) ||
                        columns[k] >> word_shift != columns[k - 1] >> word_shift;
    marks[k] = starts ? 1 : 0;
  }
  const Offset* offsets;
  const Ordinal* columns;
  Offset* marks;
};

template <class Ordinal, class Offset>
struct GatherWord {
  KOKKOS_FUNCTION void operator()(std::int64_t first) const {
    const Offset number = before[first];
    if (before[first + 1] == number) return;
    std::uint32_t bits = 0;
    for (std::int64_t k = first; k < nnz && before[k + 1] == number + 1; ++k) {
      bits |= 1U << (columns[k] & 31);
    }
    words[number] = {static_cast<Ordinal>(columns[first] >> word_shift), bits};
  }
  const Ordinal* columns;
  const Offset* before;
  std::int64_t nnz;
  ColumnWord<Ordinal>* words;
};

/// `pattern` must be canonical.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
ColumnWords<Ordinal, Offset> column_words(const Exec& exec,
                                          const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
                                          Scratch<Exec, MemorySpace>& scratch,
                                          Workspace<MemorySpace>* workspace) {
  constexpr const char* label = "lacuna::spgemm::words";
  const std::int64_t nnz = pattern.nnz();
  const Ordinal* columns = pattern.columns().data();
  auto* before = scratch.template take<Offset>(nnz + 1);
  auto* words = scratch.template take<ColumnWord<Ordinal>>(nnz);
  fill(exec, label, before + nnz, 1, Offset{0});
  experimental::for_each_entry(
      exec, label, experimental::rows_of(pattern),
      MarkWordStart<Ordinal, Offset>{pattern.offsets().data(), columns, before});
  exclusive_scan(exec, label, before, nnz + 1, workspace);
  for_each_index(exec, label, nnz, GatherWord<Ordinal, Offset>{columns, before, nnz, words});
  return {words, before};
}

}  // namespace lacuna::detail
