#include <lacuna/io/detail/input.hpp>
#include <lacuna/io/detail/limits.hpp>

#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

namespace lacuna::detail {
namespace {

class FileSource final : public ByteSource {
 public:
  explicit FileSource(const std::string& file_path)
      : ByteSource(file_path), file_(open(file_path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (!file_.is_open()) throw_system_error(file_path, "open");
  }

  std::int64_t max_size() const override {
    struct stat status {};
    const bool is_regular = fstat(file_.get(), &status) == 0 && S_ISREG(status.st_mode);
    return is_regular ? status.st_size : unknown_size;
  }

 private:
  std::size_t read_some(char* buffer, std::size_t size) override {
    for (;;) {
      const ssize_t count = ::read(file_.get(), buffer, size);
      if (count >= 0) return count;
      if (errno != EINTR) throw_system_error(path(), "read");
    }
  }

  Descriptor file_;
};

class WatchedSource final : public DerivedSource {
 public:
  WatchedSource(std::unique_ptr<ByteSource> source, Progress progress)
      : DerivedSource(std::move(source)), progress_(std::move(progress)) {}

 private:
  /// Keeps the reports coming when a whole array is read in one call.
  static constexpr std::size_t bytes_per_report = std::size_t{1} << 20;

  std::size_t read_some(char* buffer, std::size_t size) override {
    const std::size_t count = origin().read(buffer, std::min(size, bytes_per_report));
    done_ += static_cast<std::int64_t>(count);
    progress_(done_, count == 0 ? done_ : std::max(done_, max_size()));
    return count;
  }

  Progress progress_;
  std::int64_t done_ = 0;
};

class Utf16Source final : public DerivedSource {
 public:
  explicit Utf16Source(std::unique_ptr<ByteSource> source)
      : DerivedSource(std::move(source)), converter_(iconv_open("UTF-8", "UTF-16")) {
    if (reinterpret_cast<std::intptr_t>(converter_) == -1)
      throw_system_error(path(), "read UTF-16");
  }
  ~Utf16Source() override { iconv_close(converter_); }

  std::int64_t max_size() const override { return expanded_bytes(origin().max_size(), 2); }

 private:
  static constexpr std::size_t block_bytes = 4096;

  std::size_t read_some(char* buffer, std::size_t size) override {
    while (converted_.empty() && !origin().peek(1).empty()) convert_block();
    if (converted_.empty() && !rest_.empty()) throw FileError(path(), 0, "the text is cut short");
    const std::size_t count = converted_.copy(buffer, size);
    converted_.erase(0, count);
    return count;
  }

  void convert_block() {
    std::array<char, block_bytes> block{};
    rest_.append(block.data(), origin().read(block.data(), block.size()));
    converted_.resize(2 * rest_.size());
    char* in = rest_.data();
    char* out = converted_.data();
    std::size_t unread = rest_.size();
    std::size_t room = converted_.size();
    if (iconv(converter_, &in, &unread, &out, &room) == static_cast<std::size_t>(-1) &&
        errno != EINVAL) {
      throw FileError(path(), 0, "the text is not valid UTF-16");
    }
    rest_.erase(0, rest_.size() - unread);
    converted_.resize(converted_.size() - room);
  }

  iconv_t converter_;
  /// The start of a character that the next block completes.
  std::string rest_;
  std::string converted_;
};

}  // namespace

std::size_t ByteSource::read(char* buffer, std::size_t size) {
  std::size_t filled = peeked_.copy(buffer, size);
  peeked_.erase(0, filled);
  while (filled < size) {
    const std::size_t count = read_some(buffer + filled, size - filled);
    if (count == 0) break;
    filled += count;
    bytes_read_ += static_cast<std::int64_t>(count);
  }
  return filled;
}

std::string_view ByteSource::peek(std::size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(read(bytes.data(), size));
  peeked_.insert(0, bytes);
  return std::string_view(peeked_).substr(0, size);
}

std::unique_ptr<ByteSource> open_file(const std::string& path) {
  return std::make_unique<FileSource>(path);
}

std::unique_ptr<ByteSource> with_progress(std::unique_ptr<ByteSource> source, Progress progress) {
  if (!progress) return source;
  return std::make_unique<WatchedSource>(std::move(source), std::move(progress));
}

std::unique_ptr<ByteSource> from_utf16(std::unique_ptr<ByteSource> source) {
  return std::make_unique<Utf16Source>(std::move(source));
}

void skip_byte_order_mark(ByteSource& source) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  if (source.peek(mark.size()) != mark) return;
  std::array<char, mark.size()> skipped{};
  source.read(skipped.data(), skipped.size());
}

}  // namespace lacuna::detail
