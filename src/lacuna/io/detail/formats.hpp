#pragma once

#include <lacuna/detail/base/message.hpp>
#include <lacuna/io/detail/compression.hpp>
#include <lacuna/io/detail/matrix_reader.hpp>
#include <lacuna/shape.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// What each format's file offers. `open` reads a header, and throws FileError. A writer throws
// ArgumentError, before it opens the file, if that would not give the matrix back, and FileError.

namespace lacuna::detail {

namespace matrix_market {

std::unique_ptr<MatrixReader> open(std::unique_ptr<ByteSource> source);

/// The banner and the size line of a file that lists `entries` entries.
std::string format_header(const FileInfo& info, std::int64_t entries);

/// Why the format cannot express this kind of matrix; empty if it can.
std::string why_invalid(const FileInfo& info);

/// The first row of column `col` that a dense file lists.
inline std::int64_t first_listed_row(Symmetry symmetry, std::int64_t col) {
  if (symmetry == Symmetry::general) return 0;
  return symmetry == Symmetry::skew_symmetric ? col + 1 : col;
}

}  // namespace matrix_market

namespace numpy {

inline constexpr std::string_view magic = "\x93NUMPY";

std::unique_ptr<MatrixReader> open_npy(std::unique_ptr<ByteSource> source);

/// What scipy.sparse.save_npz writes. `progress` follows the values.
std::unique_ptr<MatrixReader> open_npz(ZipArchive archive, const Progress& progress);

/// In Fortran order if the first axis runs fastest in memory.
void write_npy(const std::string& path, const ForAnyValue<ConstDenseArray>& array,
               const WriteOptions& options, ParallelFor parallel_for);

/// The entries come row by row. Only COO has a batch axis.
void write_npz(const std::string& path, const Shape& shape, const ForAnyValue<EntrySource>& source,
               const WriteOptions& options, SparseFormat format, ParallelFor parallel_for);

}  // namespace numpy

/// The Deep Learning Matrix Collection's format: a line "rows, cols, nnz", a line of row offsets
/// and a line of column indices, counted from 0.
namespace smtx {

/// Whether a text that starts so is in this format, and no edge list with commas.
bool looks_like(std::string_view start);

std::unique_ptr<MatrixReader> open(std::unique_ptr<ByteSource> source);

}  // namespace smtx

namespace delimited {

/// An edge list or a table. Reads and checks the whole text, because only that gives the shape.
std::vector<Reading> open(std::unique_ptr<ByteSource> source, const OpenSettings& settings);

}  // namespace delimited

/// Matrix Market, or with a delimiter an edge list or a table.
struct TextStyle {
  char delimiter = 0;
  IndexBase base = IndexBase::zero;
};

/// A dense `source` runs down its columns for Matrix Market, and along its rows for a table.
void write_text(const std::string& path, const FileInfo& info, TextStyle style,
                const ForAnyValue<EntrySource>& source, ParallelFor parallel_for);

/// Why `offsets`, of which there is at least one, do not divide `entries` entries; empty if they
/// do.
inline std::string why_invalid_offsets(const std::vector<std::int64_t>& offsets,
                                       std::int64_t entries) {
  if (offsets.front() != 0) return concat("the first offset is ", offsets.front(), ", not 0");
  const auto fall = std::is_sorted_until(offsets.begin(), offsets.end());
  if (fall != offsets.end()) {
    return concat("offset number ", fall - offsets.begin(), " is ", *fall,
                  ", less than the one before it");
  }
  if (offsets.back() != entries) {
    return concat("the last offset is ", offsets.back(), ", but there are ", entries, " entries");
  }
  return {};
}

/// Writes the rows of entries `first` to `first + count - 1`, given valid offsets.
inline void expand_offsets(const std::vector<std::int64_t>& offsets, std::int64_t first,
                           std::int64_t count, std::int64_t* rows) {
  std::int64_t row = std::upper_bound(offsets.begin(), offsets.end(), first) - offsets.begin() - 1;
  for (std::int64_t k = 0; k < count; ++k) {
    while (offsets[row + 1] <= first + k) ++row;
    rows[k] = row;
  }
}

}  // namespace lacuna::detail
