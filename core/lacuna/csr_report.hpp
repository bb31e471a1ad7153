#pragma once

#include <cstdint>

namespace lacuna {

/// What is right and wrong with CSR arrays. The counts mean something only if the offsets are good.
struct CsrReport {
  /// The first position where the offsets do not ascend from 0 to the number of entries, or -1.
  std::int64_t first_bad_offset = -1;
  /// The position of the first column that is out of range, or -1.
  std::int64_t first_bad_column = -1;
  /// Entries whose column is below that of the entry before them in their row.
  std::int64_t out_of_order = 0;
  /// Entries whose column equals it. In sorted rows, these are all the duplicates.
  std::int64_t repeated = 0;
  std::int64_t longest_row = 0;

  bool valid() const { return first_bad_offset < 0 && first_bad_column < 0; }
  bool sorted() const { return valid() && out_of_order == 0; }
  bool canonical() const { return sorted() && repeated == 0; }
};

}  // namespace lacuna
