#pragma once

// A pattern of few columns as a dense bitmap, in which a union of rows takes no branch.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scratch.hpp>

#include <algorithm>
#include <cstdint>

namespace lacuna::detail {

/// Bit `i` of a row's word `w` stands for column `64 * w + i`.
struct BitRows {
  const std::uint64_t* row(std::int64_t stacked_row) const { return data + stacked_row * words; }

  const std::uint64_t* data;
  std::int64_t words;
};

/// The union of the rows `[begin, end)`, read as a ColumnSet is.
template <class Ordinal>
struct BitUnion {
  template <class Visit>
  void drain(const Visit& visit) const {
    // A cache line at a time.
    constexpr std::int64_t block = 8;
    if (begin == end) return;
    std::int64_t first = 0;
    for (; first + block <= rows.words; first += block) drain_block<block>(first, visit);
    for (; first < rows.words; ++first) drain_block<1>(first, visit);
  }

  template <class Visit>
  void drain_unordered(const Visit& visit) const {
    drain(visit);
  }

  template <int Words, class Visit>
  void drain_block(std::int64_t first, const Visit& visit) const {
    std::uint64_t bits[Words] = {};
    for (const Ordinal* number = begin; number < end; ++number) {
      const std::uint64_t* const row = rows.row(static_cast<std::int64_t>(*number)) + first;
      for (int word = 0; word < Words; ++word) bits[word] |= row[word];
    }
    for (int word = 0; word < Words; ++word) visit(first + word, bits[word]);
  }

  BitRows rows;
  const Ordinal* begin;
  const Ordinal* end;
};

template <class Pattern>
std::int64_t words_per_row(const Pattern& pattern) {
  return divide_up<std::int64_t>(pattern.shape().cols(), 64);
}

/// Whether they would take about the memory of its offsets and columns, or less.
template <class Pattern>
bool suits_bit_rows(const Pattern& pattern) {
  return words_per_row(pattern) <= 1 + pattern.nnz() / pattern.shape().stacked_rows() / 2;
}

template <class Exec, class Ordinal, class Offset, class MemorySpace>
BitRows bit_rows(const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
                 Scratch<Exec, MemorySpace>& scratch) {
  const std::int64_t rows = pattern.shape().stacked_rows();
  const std::int64_t words = words_per_row(pattern);
  const Offset* offsets = pattern.offsets().data();
  const Ordinal* columns = pattern.columns().data();
  auto* data = scratch.template take<std::uint64_t>(rows * words);
  for_each_index(exec, "lacuna::spgemm::words", rows, [=](std::int64_t row) {
    std::uint64_t* const own = data + row * words;
    std::fill_n(own, words, 0);
    for (Offset k = offsets[row], end = offsets[row + 1]; k < end; ++k) {
      own[columns[k] >> 6] |= std::uint64_t{1} << (columns[k] & 63);
    }
  });
  return {data, words};
}

}  // namespace lacuna::detail
