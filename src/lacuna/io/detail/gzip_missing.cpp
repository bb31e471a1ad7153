#include <lacuna/io/detail/gzip.hpp>

#include <lacuna/error.hpp>

namespace lacuna::detail {
namespace {

[[noreturn]] void refuse_gzip(const std::string& path) {
  throw FileError(path, 0, "gzip needs a Lacuna built with LACUNA_ENABLE_ZLIB=ON");
}

}  // namespace

std::unique_ptr<ByteSource> gunzip(std::unique_ptr<ByteSource> compressed) {
  refuse_gzip(compressed->path());
}

std::unique_ptr<GzipEncoder> make_gzip_encoder(const std::string& path) { refuse_gzip(path); }

}  // namespace lacuna::detail
