#pragma once

// Offsets from ascending row numbers on CPU threads, with no branch on where a row ends.

#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/scalar.hpp>

#include <algorithm>
#include <cstdint>

namespace lacuna::detail {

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
    const std::int64_t last = smaller(first + rows_per_block, row_count);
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
      ends[row] = reached = larger(reached, ends[row]);
    }
  };
  for_each_index_dynamic(exec, label, row_count / rows_per_block + 1, 1, fill_block);
}

}  // namespace lacuna::detail
