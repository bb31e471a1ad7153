#pragma once

#include <lacuna/error.hpp>

#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace lacuna::detail {

/// Owns a POSIX file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

/// Throws the FileError for a failed system call.
[[noreturn]] inline void throw_system_error(const std::string& path, const char* action,
                                            int code = errno) {
  throw FileError(path, 0,
                  std::string("cannot ") + action + ": " + std::generic_category().message(code));
}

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

  /// How many bytes have been taken from the disk or the pipe, before any decompression.
  virtual std::int64_t stored_bytes_read() const { return bytes_read_; }

  /// How many times its stored size the source may be.
  virtual std::int64_t max_ratio() const { return 1; }

  /// Reads `size` bytes, or fewer at the end, and returns their number. Throws FileError.
  std::size_t read(char* buffer, std::size_t size);

  /// Up to `size` of the next bytes, which stay unread. Throws FileError.
  std::string_view peek(std::size_t size);

 private:
  /// Reads between 1 and `size` bytes, or none at the end.
  virtual std::size_t read_some(char* buffer, std::size_t size) = 0;

  std::string path_;
  std::string peeked_;
  std::int64_t bytes_read_ = 0;
};

/// Bytes that are made from those of another source.
class DerivedSource : public ByteSource {
 public:
  explicit DerivedSource(std::unique_ptr<ByteSource> origin)
      : ByteSource(origin->path()), origin_(std::move(origin)) {}

  std::int64_t max_size() const override { return origin_->max_size(); }
  std::int64_t stored_bytes_read() const override { return origin_->stored_bytes_read(); }
  std::int64_t max_ratio() const override { return origin_->max_ratio(); }

 protected:
  ByteSource& origin() const { return *origin_; }

 private:
  std::unique_ptr<ByteSource> origin_;
};

/// Opens a file or a pipe. Throws FileError.
std::unique_ptr<ByteSource> open_file(const std::string& path);

/// Hears how many bytes have been read, and of how many, which may be `unknown_size`. At the end
/// the two are equal.
using Progress = std::function<void(std::int64_t done, std::int64_t total)>;

/// The same bytes, with `progress`, unless it is empty, told of each read.
std::unique_ptr<ByteSource> with_progress(std::unique_ptr<ByteSource> source, Progress progress);

/// The UTF-8 form of UTF-16 text that starts with a byte-order mark.
std::unique_ptr<ByteSource> from_utf16(std::unique_ptr<ByteSource> source);

/// Drops a UTF-8 byte-order mark, if one comes next. Throws FileError.
void skip_byte_order_mark(ByteSource& source);

}  // namespace lacuna::detail
