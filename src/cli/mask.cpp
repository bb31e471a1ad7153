#include "mask.hpp"

#include <lacuna/error.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace lacuna::cli {
namespace {

constexpr double masked = -std::numeric_limits<double>::infinity();
/// Models write this, -1e9 or the lowest float in place of -inf.
constexpr double nearly_masked = -1e4;

Mask meaning_of(const std::vector<double>& values, const detail::FileHeader& header) {
  if (header.element_type.is_boolean()) return Mask::boolean;
  const auto count = [&](double value) { return std::count(values.begin(), values.end(), value); };
  if (count(masked) > 0) return Mask::additive;

  const auto size = static_cast<std::ptrdiff_t>(values.size());
  const std::ptrdiff_t zeros = count(0);
  const std::ptrdiff_t low =
      std::count_if(values.begin(), values.end(), [](double v) { return v <= nearly_masked; });
  const bool is_full = static_cast<double>(size) == static_cast<double>(header.stacked_rows()) *
                                                        static_cast<double>(header.cols);
  if (is_full && zeros > 0 && low > 0 && zeros + low == size) return Mask::additive;
  // A sparse file that stores every position as 0 or 1 is a dense one that has been converted.
  const bool acts_as_dense = header.storage == Storage::dense ||
                             (is_full && zeros > 0 && zeros < size && zeros + count(1) == size);
  // Every reading of all ones gives the same result.
  if (!acts_as_dense || count(1) == size) return Mask::pattern;
  throw FileError(header.path, 0,
                  "the values may be a mask or a bias; give --mask boolean to attend where they "
                  "are not 0, --mask additive to add them to the scores, or --mask pattern");
}

}  // namespace

bool turn_into_bias(std::vector<double>& values, const detail::FileHeader& header, Mask mask) {
  if (mask == Mask::automatic) mask = meaning_of(values, header);
  if (mask == Mask::boolean) {
    for (double& value : values) value = value == 0 ? masked : 0;
  }
  return mask != Mask::pattern;
}

}  // namespace lacuna::cli
