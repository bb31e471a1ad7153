#pragma once

// What the CPU and GPU forms of spgemm share.

#include <lacuna/blas/detail/common.hpp>
#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/long_sums.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>

namespace lacuna::detail {

// The multiplications of a sparse product, numbered, so that they can be dealt out evenly.

/// For an entry of `a`: its stacked row, and where the row of `b` that it multiplies begins.
template <class Ordinal, class Offset>
struct alignas(2 * max(sizeof(Ordinal), sizeof(Offset))) Link {
  Ordinal row;
  Offset b_begin;
};

/// The stacked rows of `b` from one member to the next: none if it is broadcast.
template <class Pattern>
std::int64_t rows_per_member(const Pattern& b) {
  return b.shape().batch() == 1 ? 0 : b.shape().rows();
}

template <class Ordinal, class Offset>
struct LinkEntry {
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry) const {
    const Offset* b_row = b_offsets + a_rows.quotient(row) * b_rows + a_columns[entry.index];
    links[entry.index] = {static_cast<Ordinal>(row), b_row[0]};
    counts[entry.index] = static_cast<std::int64_t>(b_row[1] - b_row[0]);
  }
  const Ordinal* a_columns;
  const Offset* b_offsets;
  Divider a_rows;
  std::int64_t b_rows;
  Link<Ordinal, Offset>* links;
  std::int64_t* counts;
};

template <class Ordinal, class Offset, class MemorySpace>
struct ProductTerms {
  std::int64_t count() const { return by_entry.entries(); }

  const Link<Ordinal, Offset>* links;
  /// A "row" for each entry of `a`, whose "entries" are its multiplications.
  experimental::RowPartition<std::int64_t, MemorySpace> by_entry;
};

/// Waits.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
ProductTerms<Ordinal, Offset, MemorySpace> number_terms(
    Arena<Exec, MemorySpace>& arena, const CsrPattern<Ordinal, Offset, MemorySpace>& a,
    const CsrPattern<Ordinal, Offset, MemorySpace>& b) {
  constexpr const char* label = "lacuna::spgemm::terms";
  const Exec& exec = arena.exec();
  auto* links = arena.template persistent<Link<Ordinal, Offset>>(a.nnz(), "lacuna::spgemm::links");
  auto* offsets = arena.template persistent<std::int64_t>(a.nnz() + 1, label);
  fill(exec, label, offsets + a.nnz(), 1, std::int64_t{0});
  experimental::for_each_entry(
      exec, label, experimental::rows_of(a),
      LinkEntry<Ordinal, Offset>{a.columns().data(), b.offsets().data(), Divider(a.shape().rows()),
                                 rows_per_member(b), links, offsets});
  exclusive_scan(exec, label, offsets, a.nnz() + 1, arena.workspace());
  const std::int64_t count = read_back<MemorySpace>(exec, offsets + a.nnz());
  if (count / tiles_for<MemorySpace>.pitch() > max_value<int> / 2) {
    throw OverflowError(message("spgemm", count, " multiplications are too many for one call"));
  }
  return {links,
          partition_rows(arena, offsets, a.nnz(), count, PatternAccess::facts(b).longest_row)};
}

// The rows of a product whose sums may be too long for `float`. Each has up to one term for each
// entry in its row of `a`.

template <class Pattern>
bool may_have_long_rows(const Pattern& a) {
  return PatternAccess::facts(a).longest_row > longest_plain_sum;
}

template <class Offset>
KOKKOS_FORCEINLINE_FUNCTION bool is_long_row(const Offset* a_offsets, std::int64_t row) {
  return static_cast<std::int64_t>(a_offsets[row + 1] - a_offsets[row]) > longest_plain_sum;
}

template <class Offset>
struct CountLongSums {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t row) const {
    if (row == rows || !is_long_row(a_offsets, row)) return 0;
    return static_cast<std::int64_t>(c_offsets[row + 1] - c_offsets[row]);
  }
  const Offset* a_offsets;
  const Offset* c_offsets;
  std::int64_t rows;
};

/// The rows of `c`, with entries only in the long ones.
template <class MemorySpace>
using LongRows = experimental::RowPartition<std::int64_t, MemorySpace>;

/// Waits.
template <class Exec, class Pattern, class MemorySpace>
LongRows<MemorySpace> find_long_rows(Arena<Exec, MemorySpace>& arena, const Pattern& a,
                                     const Pattern& c) {
  if (!may_have_long_rows(a)) return {};
  constexpr const char* label = "lacuna::spgemm::long_rows";
  const Exec& exec = arena.exec();
  const std::int64_t rows = c.shape().stacked_rows();
  auto* offsets = arena.template persistent<std::int64_t>(rows + 1, label);
  generate(
      exec, label, offsets, rows + 1,
      CountLongSums<typename Pattern::offset_type>{a.offsets().data(), c.offsets().data(), rows});
  exclusive_scan(exec, label, offsets, rows + 1, arena.workspace());
  const std::int64_t sums = read_back<MemorySpace>(exec, offsets + rows);
  if (sums == 0) return {};
  return partition_rows(arena, offsets, rows, sums, PatternAccess::facts(c).longest_row);
}

// A pattern's columns as 32-bit masks. Neighbouring columns share a word, so a union of rows has
// fewer items to sort.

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

/// A matrix's arrays, for a kernel.
template <class Scalar, class Ordinal, class Offset>
struct RawCsr {
  template <class Matrix>
  explicit RawCsr(const Matrix& matrix)
      : offsets(matrix.pattern().offsets().data()),
        columns(matrix.pattern().columns().data()),
        values(matrix.values().data()) {}

  KOKKOS_FUNCTION std::int64_t begin(std::int64_t row) const {
    return static_cast<std::int64_t>(offsets[row]);
  }

  const Offset* offsets;
  const Ordinal* columns;
  Scalar* values;
};

}  // namespace lacuna::detail
