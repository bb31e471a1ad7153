#pragma once

#include <lacuna/io/detail/dense_array.hpp>
#include <lacuna/io/detail/entries.hpp>
#include <lacuna/io/detail/tasks.hpp>
#include <lacuna/io/file_info.hpp>
#include <lacuna/shape.hpp>

#include <string>

// Chooses a format by the path's extension. Both writers throw ShapeError or ArgumentError, before
// they open the file, if the format cannot hold the matrix in the way asked for, and FileError.

namespace lacuna::detail {

/// What the format of `path` holds: `preferred`, unless it holds only the other. Throws FileError
/// for the name of a format that is not written.
Storage storage_for(const std::string& path, Storage preferred);

void write_sparse(const std::string& path, const Shape& shape,
                  const ForAnyValue<EntrySource>& source, const WriteOptions& options,
                  ParallelFor parallel_for);

void write_dense(const std::string& path, const ForAnyValue<ConstDenseArray>& array,
                 const WriteOptions& options, ParallelFor parallel_for);

}  // namespace lacuna::detail
