#include <lacuna/io/detail/gzip.hpp>

#include <zlib.h>

#include <new>

namespace lacuna::detail {
namespace {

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

class ZlibEncoder final : public GzipEncoder {
 public:
  // Magic number, deflate, Unix; no name or time, so equal matrices give equal files.
  std::string header() const override { return {'\x1f', '\x8b', 8, 0, 0, 0, 0, 0, 0, 3}; }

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
  }

  std::string trailer() const override {
    const std::string empty_final_block = {3, 0};
    return empty_final_block + little_endian_32(total_.crc) + little_endian_32(total_.length);
  }

 private:
  struct Checksum {
    uLong crc = 0;
    uLong length = 0;
  };
  Checksum total_;
};

}  // namespace

std::unique_ptr<GzipEncoder> make_gzip_encoder(const std::string& /*path*/) {
  return std::make_unique<ZlibEncoder>();
}

}  // namespace lacuna::detail
