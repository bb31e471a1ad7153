#pragma once

#include <lacuna/io/detail/byte_source.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lacuna::detail {

/// Hands out a text file in whole lines, in bounded memory. Every line ends in one '\n', whether
/// the file has LF, CRLF, CR or nothing there; a UTF-8 byte-order mark is dropped. A view lasts
/// until the next call. All calls throw FileError, also for a file past the limits in limits.hpp.
class LineReader {
 public:
  explicit LineReader(std::unique_ptr<ByteSource> source);

  const ByteSource& source() const { return *source_; }

  /// The number of the last line handed out or counted.
  std::int64_t line() const { return line_; }

  /// The next line, or nothing at the end.
  std::optional<std::string_view> next_line();

  /// The next few megabytes, in chunks to parse side by side; none at the end. The cuts depend on
  /// the text alone. Whoever parses a chunk reports back through count().
  std::vector<std::string_view> next_chunks();

  /// Records that the next `lines` lines held `entries` entries.
  void count(std::int64_t lines, std::int64_t entries);

  /// Throws the FileError for the current line.
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  std::string_view unread() const { return std::string_view(buffer_).substr(start_); }
  /// Drops what was handed out and reads on until a line is complete or the file ends.
  void refill(std::size_t bytes);
  void unify_line_ends(std::size_t from);

  std::unique_ptr<ByteSource> source_;
  std::string buffer_;
  std::size_t start_ = 0;
  bool at_end_ = false;
  bool after_carriage_return_ = false;
  std::int64_t line_ = 0;
  std::int64_t bytes_allowed_;
};

/// The cause to give for a line longer than `max_line_bytes`.
std::string line_too_long();

}  // namespace lacuna::detail
