#pragma once

#include <lacuna/io/detail/input.hpp>
#include <lacuna/io/detail/names.hpp>
#include <lacuna/io/detail/tasks.hpp>

#include <memory>
#include <string>
#include <vector>

// gzip is zlib's work, because libarchive does not verify its checksum. The rest is libarchive's.
// Every call throws FileError, also in a build without the library that it needs.

namespace lacuna::detail {

std::unique_ptr<ByteSource> gunzip(std::unique_ptr<ByteSource> compressed);

/// For the other codecs.
std::unique_ptr<ByteSource> decompress(std::unique_ptr<ByteSource> compressed, Codec codec);

/// Makes one compressed stream from pieces.
class Encoder {
 public:
  Encoder() = default;
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  virtual ~Encoder() = default;

  /// Replaces each piece by the bytes that continue the stream.
  virtual void compress(std::vector<std::string>& pieces, ParallelFor parallel_for) = 0;
  /// The bytes that close the stream.
  virtual std::string finish() = 0;
};

/// It compresses the pieces side by side. `path` is for messages.
std::unique_ptr<Encoder> make_gzip_encoder(const std::string& path);

/// For the other codecs.
std::unique_ptr<Encoder> make_encoder(const std::string& path, Codec codec);

/// The member of a tar archive that holds its matrix. Reaching its end checks the rest of the
/// archive.
std::unique_ptr<ByteSource> open_tar_member(std::unique_ptr<ByteSource> archive);

/// A zip archive, whose members can be read side by side.
class ZipArchive {
 public:
  /// Reads the directory. That is at the end, so a pipe is first read into memory.
  explicit ZipArchive(ByteSource& file);

  const std::string& path() const { return path_; }
  const std::vector<std::string>& names() const { return names_; }

  /// The bytes of a member. Reaching their end verifies their checksum.
  std::unique_ptr<ByteSource> open(const std::string& name) const;

 private:
  std::string path_;
  std::int64_t size_;
  /// The archive itself, if it came through a pipe.
  std::shared_ptr<const std::string> bytes_;
  std::vector<std::string> names_;
};

/// Which of `names` holds the matrix of the archive at `path`: the one named as the archive is, the
/// only one, or the only one named as its folder is, as in a download that has been renamed.
std::string choose_member(const std::string& path, const std::vector<std::string>& names);

struct ZipMember {
  std::string name;
  std::string bytes;
};

/// The bytes of an archive, to be written to `path`. They depend on the members alone.
std::string make_zip(const std::string& path, const std::vector<ZipMember>& members);

}  // namespace lacuna::detail
