#include <lacuna/config.hpp>
#include <lacuna/error.hpp>
#include <lacuna/io/detail/compression.hpp>
#include <lacuna/io/detail/limits.hpp>

#ifdef LACUNA_ENABLE_ZLIB
#include <zlib.h>
#endif

#include <algorithm>
#include <climits>
#include <new>

namespace lacuna::detail {

#ifdef LACUNA_ENABLE_ZLIB

namespace {

/// zlib's way of asking for the largest window, inside a gzip header and trailer.
constexpr int gzip_window_bits = MAX_WBITS + 16;
constexpr std::size_t input_bytes = std::size_t{64} << 10;

class GzipSource final : public DerivedSource {
 public:
  explicit GzipSource(std::unique_ptr<ByteSource> compressed)
      : DerivedSource(std::move(compressed)), input_(input_bytes) {
    if (inflateInit2(&stream_, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  }
  ~GzipSource() override { inflateEnd(&stream_); }

  std::int64_t max_size() const override {
    return expanded_bytes(origin().max_size(), max_deflate_ratio);
  }
  std::int64_t max_ratio() const override { return max_deflate_ratio; }

 private:
  std::size_t read_some(char* buffer, std::size_t size) override {
    const auto wanted = static_cast<uInt>(std::min<std::size_t>(size, UINT_MAX));
    stream_.next_out = reinterpret_cast<Bytef*>(buffer);
    stream_.avail_out = wanted;
    while (stream_.avail_out == wanted && has_input()) inflate_some();
    return wanted - stream_.avail_out;
  }

  bool has_input() {
    if (stream_.avail_in == 0) {
      stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
      stream_.avail_in = static_cast<uInt>(origin().read(input_.data(), input_.size()));
    }
    if (stream_.avail_in == 0 && inside_member_) {
      throw FileError(path(), 0, "the gzip data is cut short");
    }
    return stream_.avail_in > 0;
  }

  // A gzip file is a series of members, which tape and block tools may pad with zeros.
  void inflate_some() {
    if (!inside_member_ && *stream_.next_in == 0) {
      ++stream_.next_in;
      --stream_.avail_in;
      return;
    }
    const int status = inflate(&stream_, Z_NO_FLUSH);
    inside_member_ = status != Z_STREAM_END;
    if (status == Z_STREAM_END) {
      inflateReset(&stream_);
    } else if (status != Z_OK) {
      const std::string reason = stream_.msg != nullptr ? stream_.msg : zError(status);
      throw FileError(path(), 0, "the gzip data is damaged: " + reason);
    }
  }

  std::vector<char> input_;
  z_stream stream_{};
  bool inside_member_ = false;
};

/// Digits compress poorly at any level, and the fastest is several times faster than the default.
constexpr int compression_level = Z_BEST_SPEED;
constexpr int default_memory_level = 8;
/// deflateBound() leaves out the empty block with which Z_SYNC_FLUSH reaches a byte boundary.
constexpr std::size_t flush_marker_bytes = 16;

/// Raw deflate blocks that end on a byte boundary, so that the next piece's can follow them.
std::string deflate_piece(std::string& text) {
  z_stream stream{};
  const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanup(&stream, deflateEnd);
  if (deflateInit2(&stream, compression_level, Z_DEFLATED, -MAX_WBITS, default_memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string blocks(deflateBound(&stream, text.size()) + flush_marker_bytes, '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(blocks.data());
  stream.avail_out = static_cast<uInt>(blocks.size());
  deflate(&stream, Z_SYNC_FLUSH);
  blocks.resize(stream.total_out);
  return blocks;
}

std::string little_endian_32(uLong value) {
  return {static_cast<char>(value), static_cast<char>(value >> 8), static_cast<char>(value >> 16),
          static_cast<char>(value >> 24)};
}

class ZlibEncoder final : public Encoder {
 public:
  void compress(std::vector<std::string>& pieces, ParallelFor parallel_for) override {
    std::vector<Checksum> checksums(pieces.size());
    run_tasks(parallel_for, pieces.size(), [&](std::size_t index) {
      std::string& piece = pieces[index];
      checksums[index] = {crc32_z(0, reinterpret_cast<const Bytef*>(piece.data()), piece.size()),
                          piece.size()};
      piece = deflate_piece(piece);
    });
    for (const Checksum& next : checksums) {
      total_.crc = crc32_combine(total_.crc, next.crc, static_cast<z_off_t>(next.length));
      total_.length += next.length;
    }
    if (!pieces.empty()) pieces[0].insert(0, std::exchange(header_, {}));
  }

  std::string finish() override {
    const std::string empty_final_block = {3, 0};
    return header_ + empty_final_block + little_endian_32(total_.crc) +
           little_endian_32(total_.length);
  }

 private:
  struct Checksum {
    uLong crc = 0;
    uLong length = 0;
  };
  Checksum total_;
  /// Magic number, deflate, Unix; no name or time, so equal matrices give equal files.
  std::string header_{'\x1f', '\x8b', 8, 0, 0, 0, 0, 0, 0, 3};
};

}  // namespace

std::unique_ptr<ByteSource> gunzip(std::unique_ptr<ByteSource> compressed) {
  return std::make_unique<GzipSource>(std::move(compressed));
}

std::unique_ptr<Encoder> make_gzip_encoder(const std::string& /*path*/) {
  return std::make_unique<ZlibEncoder>();
}

#else

constexpr const char* missing_zlib = "gzip needs a Lacuna built with LACUNA_ENABLE_ZLIB=ON";

std::unique_ptr<ByteSource> gunzip(std::unique_ptr<ByteSource> compressed) {
  throw FileError(compressed->path(), 0, missing_zlib);
}

std::unique_ptr<Encoder> make_gzip_encoder(const std::string& path) {
  throw FileError(path, 0, missing_zlib);
}

#endif

}  // namespace lacuna::detail
