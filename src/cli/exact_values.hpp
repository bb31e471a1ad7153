#pragma once

#include "input_files.hpp"

#include <cstdint>
#include <string>

// Keeps the values of a file what they were: integers exact, and False no entry.

namespace lacuna::cli {

/// A file that lists the entries of both, whose sum is then that of its duplicates.
InputFile joined(detail::MatrixReader& a, detail::MatrixReader& b);

/// A boolean file without its False entries if `output` will be sparse, since a stored zero would
/// count as an entry; and otherwise the file itself.
InputFile without_stored_false(InputFile file, const std::string& output);

/// Writes an array without elements, whose other extents may be more than a View or the offsets of
/// its rows can have.
void write_empty(const std::string& path, const detail::Extents& extents, Field field,
                 const WriteOptions& options);

/// Does that if `file` is such an array and `output` will be dense, and returns whether it did.
bool copy_if_empty(detail::MatrixReader& file, const std::string& output,
                   const detail::Extents& extents, const WriteOptions& options);

}  // namespace lacuna::cli
