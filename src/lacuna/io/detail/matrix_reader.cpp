#include <lacuna/io/detail/matrix_reader.hpp>

#include <lacuna/detail/message.hpp>
#include <lacuna/error.hpp>
#include <lacuna/io/detail/gzip.hpp>
#include <lacuna/io/detail/limits.hpp>
#include <lacuna/io/detail/matrix_market/reader.hpp>

#include <array>
#include <charconv>

namespace lacuna::detail {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  const char* advice;

  bool matches(ByteSource& source) const {
    const std::string_view start = source.peek(offset + bytes.size());
    return start.size() >= offset && start.substr(offset) == bytes;
  }
};

constexpr Signature gzip_signature{0, "\x1f\x8b", "compressed twice; decompress it first"};

/// Files that people mistake for something Lacuna reads.
constexpr std::array unreadable_signatures{
    gzip_signature,
    Signature{0, "\xff\xfe", "UTF-16 text; save it as UTF-8 or ASCII"},
    Signature{0, "\xfe\xff", "UTF-16 text; save it as UTF-8 or ASCII"},
    Signature{0, "BZh", "compressed with bzip2; decompress it first"},
    Signature{0, "\xfd\x37zXZ\0"sv, "compressed with xz; decompress it first"},
    Signature{0, "\x28\xb5\x2f\xfd", "compressed with zstd; decompress it first"},
    Signature{0, "PK\x03\x04", "a zip archive, not a Matrix Market file"},
    Signature{257, "ustar\0"sv, "a tar archive; extract the matrix from it first"},
    Signature{257, "ustar  \0"sv, "a tar archive; extract the matrix from it first"},
};

std::string gigabytes(double bytes) {
  std::array<char, 32> text{};
  std::to_chars(text.begin(), text.end() - 1, bytes / 1e9, std::chars_format::fixed, 1);
  return concat(text.data(), " GB");
}

}  // namespace

std::unique_ptr<MatrixReader> open_matrix(std::unique_ptr<ByteSource> source) {
  if (gzip_signature.matches(*source)) source = gunzip(std::move(source));
  for (const Signature& signature : unreadable_signatures) {
    if (signature.matches(*source)) {
      throw FileError(source->path(), 0, concat("the file is ", signature.advice));
    }
  }
  return matrix_market::open(std::move(source));
}

void require_memory(const FileHeader& header, double bytes) {
  const auto limit = static_cast<double>(memory_limit_bytes());
  if (bytes <= limit) return;
  throw FileError(header.path, header.size_line,
                  concat("this ", header.rows, " x ", header.cols, " matrix needs at least ",
                         gigabytes(bytes), " of memory, and there are ", gigabytes(limit)));
}

}  // namespace lacuna::detail

lacuna::FileInfo lacuna::read_info(const std::string& path) {
  return detail::open_matrix(path)->header();
}
