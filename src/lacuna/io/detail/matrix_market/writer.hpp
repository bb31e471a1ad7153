#pragma once

#include <lacuna/io/detail/entry_source.hpp>
#include <lacuna/io/detail/tasks.hpp>
#include <lacuna/io/file_info.hpp>

#include <string>

namespace lacuna::detail::matrix_market {

/// Writes `source` as a file of the kind `info`. Throws ArgumentError, before it opens the file, if
/// that kind cannot hold the matrix, and FileError if writing fails.
void write(const std::string& path, const FileInfo& info, const ForAnyValue<EntrySource>& source,
           ParallelFor parallel_for);

}  // namespace lacuna::detail::matrix_market
