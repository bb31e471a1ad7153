#pragma once

#include <lacuna/io/detail/line_reader.hpp>
#include <lacuna/io/detail/matrix_reader.hpp>

#include <cstdint>
#include <string>

namespace lacuna::detail::matrix_market {

/// Reads the banner, the comments and the size line. Throws FileError if they are invalid or
/// promise more entries than the file can hold.
FileHeader read_header(LineReader& lines);

/// The banner and the size line of a file that lists `entries` entries.
std::string format_header(const FileInfo& info, std::int64_t entries);

/// Why the format cannot express this kind of matrix; empty if it can.
std::string why_invalid(const FileInfo& info);

/// The first row of column `col` that a dense file lists.
inline std::int64_t first_listed_row(Symmetry symmetry, std::int64_t col) {
  if (symmetry == Symmetry::general) return 0;
  return symmetry == Symmetry::skew_symmetric ? col + 1 : col;
}

}  // namespace lacuna::detail::matrix_market
