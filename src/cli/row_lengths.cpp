#include "row_lengths.hpp"

#include <lacuna/detail/message.hpp>

#include <algorithm>
#include <array>
#include <iomanip>
#include <string>

namespace lacuna::cli {
namespace {

/// With its label and count, the longest bar fits an 80-column terminal.
constexpr std::int64_t bar_width = 40;

/// Bin 0 holds the empty rows, and bin b the lengths from 2^(b-1) to 2^b - 1.
int bin_of(std::int64_t length) {
  int bin = 0;
  while ((length >> bin) > 0) ++bin;
  return bin;
}

std::string label_of(int bin) {
  if (bin < 2) return std::to_string(bin);
  const std::uint64_t first = std::uint64_t{1} << (bin - 1);
  return detail::concat(first, "-", 2 * first - 1);
}

}  // namespace

void print_row_lengths(std::ostream& out, const std::int64_t* offsets, std::int64_t rows) {
  if (rows == 0) return;
  const std::int64_t entries = offsets[rows];
  std::array<std::int64_t, 64> histogram{};
  std::int64_t shortest = entries;
  std::int64_t longest = 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t length = offsets[row + 1] - offsets[row];
    shortest = std::min(shortest, length);
    longest = std::max(longest, length);
    ++histogram[bin_of(length)];
  }

  out << "row length: min " << shortest << ", mean " << std::fixed << std::setprecision(2)
      << static_cast<double>(entries) / static_cast<double>(rows) << ", max " << longest << "\n\n"
      << std::setw(16) << "length" << std::setw(12) << "rows" << '\n';
  const std::int64_t fullest = *std::max_element(histogram.begin(), histogram.end());
  for (int bin = bin_of(shortest); bin <= bin_of(longest); ++bin) {
    // Rounded up: the few very long rows are the ones worth seeing.
    const std::int64_t bar = (histogram[bin] * bar_width + fullest - 1) / fullest;
    out << std::setw(16) << label_of(bin) << std::setw(12) << histogram[bin]
        << (bar > 0 ? "  " : "") << std::string(bar, '#') << '\n';
  }
}

}  // namespace lacuna::cli
