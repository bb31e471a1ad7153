#pragma once

#include <lacuna/detail/message.hpp>
#include <lacuna/error.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

namespace lacuna::detail {

/// Throws FileError if adding up an integer file's duplicate entries, in order, would overflow.
template <class Ordinal, class Integer>
void require_sums_fit(const std::string& path, const Ordinal* rows, const Ordinal* cols,
                      const Integer* values, std::int64_t count) {
  using Limits = std::numeric_limits<Integer>;
  // Nearly every file stops here. Halving the limit covers the rounding of the total.
  double total = 0;
  for (std::int64_t k = 0; k < count; ++k) total += std::fabs(static_cast<double>(values[k]));
  if (total < static_cast<double>(Limits::max()) / 2) return;

  const auto position = [&](std::int64_t k) { return std::make_pair(rows[k], cols[k]); };
  std::vector<std::int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::int64_t a, std::int64_t b) { return position(a) < position(b); });
  Integer sum = 0;
  for (std::int64_t n = 0; n < count; ++n) {
    const std::int64_t k = order[n];
    if (n > 0 && position(k) != position(order[n - 1])) sum = 0;
    if (values[k] > 0 ? sum > Limits::max() - values[k] : sum < Limits::min() - values[k]) {
      throw FileError(path, 0,
                      concat("the sum of the entries at row ", rows[k] + 1, ", column ",
                             cols[k] + 1, " does not fit a ", 8 * sizeof(Integer), "-bit integer"));
    }
    sum += values[k];
  }
}

}  // namespace lacuna::detail
