#pragma once

#include <cstdint>
#include <ostream>

namespace lacuna::cli {

/// Prints the least, mean and greatest length of a CSR matrix's rows, and a histogram whose bins
/// double in width. `offsets` has `rows + 1` elements. Prints nothing if there are no rows.
void print_row_lengths(std::ostream& out, const std::int64_t* offsets, std::int64_t rows);

}  // namespace lacuna::cli
