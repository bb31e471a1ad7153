#include <lacuna/io/detail/compression.hpp>

#include <lacuna/error.hpp>

namespace lacuna::detail {
namespace {

[[noreturn]] void refuse(const std::string& path) {
  throw FileError(
      path, 0,
      ".npz, zip, tar, bzip2, xz and zstd need a Lacuna built with LACUNA_ENABLE_LIBARCHIVE=ON");
}

}  // namespace

std::unique_ptr<ByteSource> decompress(std::unique_ptr<ByteSource> compressed, Codec /*codec*/) {
  refuse(compressed->path());
}

std::unique_ptr<Encoder> make_encoder(const std::string& path, Codec /*codec*/) { refuse(path); }

std::unique_ptr<ByteSource> open_tar_member(std::unique_ptr<ByteSource> archive) {
  refuse(archive->path());
}

ZipArchive::ZipArchive(ByteSource& file) : path_(file.path()), size_(0) { refuse(path_); }

std::unique_ptr<ByteSource> ZipArchive::open(const std::string& /*name*/) const {
  static_cast<void>(size_);
  refuse(path_);
}

std::string choose_member(const std::string& path, const std::vector<std::string>& /*names*/) {
  refuse(path);
}

std::string make_zip(const std::string& path, const std::vector<ZipMember>& /*members*/) {
  refuse(path);
}

}  // namespace lacuna::detail
