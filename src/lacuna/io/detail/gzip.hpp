#pragma once

#include <lacuna/io/detail/byte_source.hpp>
#include <lacuna/io/detail/tasks.hpp>

#include <memory>
#include <string>
#include <vector>

namespace lacuna::detail {

/// The decompressed bytes of a gzip file. Throws FileError in a build without zlib.
std::unique_ptr<ByteSource> gunzip(std::unique_ptr<ByteSource> compressed);

/// Makes one gzip stream from pieces that are compressed side by side.
class GzipEncoder {
 public:
  GzipEncoder() = default;
  GzipEncoder(const GzipEncoder&) = delete;
  GzipEncoder& operator=(const GzipEncoder&) = delete;
  virtual ~GzipEncoder() = default;

  /// The bytes that open the stream.
  virtual std::string header() const = 0;
  /// Replaces each piece by the bytes that continue the stream.
  virtual void compress(std::vector<std::string>& pieces, ParallelFor parallel_for) = 0;
  /// The bytes that close the stream.
  virtual std::string trailer() const = 0;
};

/// An encoder for the file at `path`. Throws FileError in a build without zlib.
std::unique_ptr<GzipEncoder> make_gzip_encoder(const std::string& path);

}  // namespace lacuna::detail
