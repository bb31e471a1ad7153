#pragma once

#include <lacuna/io/detail/byte_source.hpp>
#include <lacuna/io/detail/entries.hpp>
#include <lacuna/io/detail/tasks.hpp>
#include <lacuna/io/file_info.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace lacuna::detail {

/// What is known of a file before its entries are read.
struct FileHeader : FileInfo {
  std::string path;
  /// The entries that the file lists, and the most they can become once a triangle is mirrored.
  std::int64_t listed_entries = 0;
  std::int64_t max_entries = 0;
  /// The line that gave the sizes; 0 in a format without one.
  std::int64_t size_line = 0;
};

/// Receives entries number `first` onwards. Several threads call it at once, with disjoint ranges.
template <class Value>
using EntrySink = std::function<void(std::int64_t first, const FileEntries<Value>& entries)>;

/// An open file whose header has been read. Each format implements it.
class MatrixReader {
 public:
  MatrixReader() = default;
  MatrixReader(const MatrixReader&) = delete;
  MatrixReader& operator=(const MatrixReader&) = delete;
  virtual ~MatrixReader() = default;

  virtual const FileHeader& header() const = 0;

  /// Gives `sink` every entry, inside the shape, with symmetry expanded, and returns their number:
  /// at most `max_entries`. Their order depends on the file alone. A dense file gives each position
  /// once. Call it once. Throws FileError.
  virtual std::int64_t read(const ForAnyValue<EntrySink>& sink, ParallelFor parallel_for) = 0;
};

/// Recognises compression and format, and reads the header. Throws FileError.
std::unique_ptr<MatrixReader> open_matrix(std::unique_ptr<ByteSource> source);

inline std::unique_ptr<MatrixReader> open_matrix(const std::string& path) {
  return open_matrix(open_file(path));
}

/// Throws FileError if this process cannot have `bytes` of memory for the file's matrix. The size
/// is a double because a header may promise more than an integer can count.
void require_memory(const FileHeader& header, double bytes);

}  // namespace lacuna::detail
