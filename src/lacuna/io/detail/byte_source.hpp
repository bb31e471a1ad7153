#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace lacuna::detail {

/// A file's bytes, read once from front to back, so that a pipe serves as well as a disk.
class ByteSource {
 public:
  static constexpr std::int64_t unknown_size = std::numeric_limits<std::int64_t>::max();

  explicit ByteSource(std::string path) : path_(std::move(path)) {}
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  const std::string& path() const { return path_; }

  /// An upper bound on the number of bytes, or `unknown_size`.
  virtual std::int64_t max_size() const = 0;

  /// Reads `size` bytes, or fewer at the end, and returns their number. Throws FileError.
  std::size_t read(char* buffer, std::size_t size);

  /// Up to `size` of the next bytes, which stay unread. Throws FileError.
  std::string_view peek(std::size_t size);

 private:
  /// Reads between 1 and `size` bytes, or none at the end.
  virtual std::size_t read_some(char* buffer, std::size_t size) = 0;

  std::string path_;
  std::string peeked_;
};

/// Opens a file or a pipe. Throws FileError.
std::unique_ptr<ByteSource> open_file(const std::string& path);

}  // namespace lacuna::detail
