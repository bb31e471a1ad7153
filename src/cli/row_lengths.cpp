#include "row_lengths.hpp"

#include <lacuna/detail/base/message.hpp>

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

RowLengths::RowLengths(const std::int64_t* offsets, std::int64_t rows) {
  if (rows == 0) return;
  std::array<std::int64_t, 64> histogram{};
  shortest = offsets[rows];
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t length = offsets[row + 1] - offsets[row];
    shortest = std::min(shortest, length);
    longest = std::max(longest, length);
    ++histogram[bin_of(length)];
  }
  mean = static_cast<double>(offsets[rows]) / static_cast<double>(rows);
  for (int bin = bin_of(shortest); bin <= bin_of(longest); ++bin) {
    bins.push_back({label_of(bin), histogram[bin]});
  }
}

std::int64_t RowLengths::bar_for(const Bin& bin, std::int64_t longest_bar) const {
  std::int64_t fullest = 1;
  for (const Bin& other : bins) fullest = std::max(fullest, other.rows);
  // Rounded up: the few very long rows are the ones worth seeing.
  return (bin.rows * longest_bar + fullest - 1) / fullest;
}

void print_row_lengths(std::ostream& out, const RowLengths& lengths) {
  if (lengths.bins.empty()) return;
  out << "row length: min " << lengths.shortest << ", mean " << std::fixed << std::setprecision(2)
      << lengths.mean << ", max " << lengths.longest << "\n\n"
      << std::setw(16) << "length" << std::setw(12) << "rows" << '\n';
  for (const RowLengths::Bin& bin : lengths.bins) {
    const std::int64_t bar = lengths.bar_for(bin, bar_width);
    out << std::setw(16) << bin.label << std::setw(12) << bin.rows << (bar > 0 ? "  " : "")
        << std::string(bar, '#') << '\n';
  }
}

}  // namespace lacuna::cli
