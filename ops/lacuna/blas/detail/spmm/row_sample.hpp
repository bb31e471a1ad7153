#pragma once

// What a few rows tell about a pattern in a CPU's memory. It follows from the pattern alone, and
// costs far less than a product, so a call may look each time.

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/host/loops.hpp>

#include <cstdint>
#include <cstdlib>

namespace lacuna::detail {

/// Whether `holds(row)` is true of three in four of some rows that have another after them.
template <class Test>
bool holds_for_most_rows(std::int64_t rows, const Test& holds) {
  constexpr int samples = 32;
  // Multiples of the golden ratio do not fall into step with a grid.
  constexpr std::uint32_t golden = 0x9E3779B9;
  const double scale = 0x1p-32 * static_cast<double>(rows - 1);
  int count = 0;
  for (std::uint32_t k = 1; k <= samples && rows > 1; ++k) {
    count += int{holds(static_cast<std::int64_t>(static_cast<double>(k * golden) * scale))};
  }
  return 4 * count >= 3 * samples;
}

/// Whether a row finds its vectors of `bytes_each` near those of the row before, and so in the
/// caches.
template <class Pattern>
bool gathers_locally(const Pattern& pattern, std::int64_t bytes_each) {
  const std::int64_t cached = std::int64_t{second_level_cache} / bytes_each;
  if (pattern.shape().cols() <= cached) return true;
  const auto* const offsets = pattern.offsets().data();
  const auto middle = [&, columns = pattern.columns().data()](std::int64_t row) {
    return static_cast<std::int64_t>(columns[offsets[row] + (offsets[row + 1] - offsets[row]) / 2]);
  };
  return holds_for_most_rows(pattern.shape().stacked_rows(), [&](std::int64_t row) {
    const bool has_entries = offsets[row] < offsets[row + 1] && offsets[row + 1] < offsets[row + 2];
    return has_entries && std::abs(middle(row + 1) - middle(row)) <= cached / 8;
  });
}

/// Whether a CPU can predict where most rows end.
template <class Pattern>
bool has_steady_lengths(const Pattern& pattern) {
  const auto* const offsets = pattern.offsets().data();
  return holds_for_most_rows(pattern.shape().stacked_rows(), [=](std::int64_t row) {
    return offsets[row + 1] - offsets[row] == offsets[row + 2] - offsets[row + 1];
  });
}

/// Whether no stretch of rows has much more than its share of the entries, of which there must be
/// some. Equal numbers of rows are then equal work, and no row is longer than a stretch.
template <class Pattern>
bool is_balanced(const Pattern& pattern) {
  constexpr std::int64_t stretch_entries = 2048;
  const std::int64_t rows = pattern.shape().stacked_rows();
  const auto stretch = max<std::int64_t>(stretch_entries * rows / pattern.nnz(), 1);
  const auto* const offsets = pattern.offsets().data();
  for (std::int64_t row = 0; row < rows; row += stretch) {
    const auto entries =
        static_cast<std::int64_t>(offsets[min(row + stretch, rows)] - offsets[row]);
    if (entries > stretch_entries + stretch_entries / 8) return false;
  }
  return true;
}

}  // namespace lacuna::detail
