#include <lacuna/io/detail/compression.hpp>

#include <lacuna/detail/base/message.hpp>
#include <lacuna/error.hpp>

#include <archive.h>
#include <archive_entry.h>

#include <new>

namespace lacuna::detail {
namespace {

/// Has libarchive write into a string.
class Packer {
 public:
  using Choice = int (*)(archive*);

  /// The format and filter are libarchive's archive_write_set_format_* and _add_filter_*.
  Packer(std::string path, Choice format, Choice filter) : path_(std::move(path)) {
    if (!handle_) throw std::bad_alloc();
    check(format(handle_.get()));
    // A mere warning means that libarchive would run another program.
    check(filter(handle_.get()));
    // Digits compress poorly at any level, and this one is several times faster than the default.
    check(archive_write_set_options(handle_.get(), "compression-level=1"));
    // Without blocks there is no padding.
    check(archive_write_set_bytes_per_block(handle_.get(), 0));
    check(archive_write_open(handle_.get(), &packed_, nullptr, append_to, nullptr));
  }

  /// It has no time, so that equal matrices give equal files.
  void start_member(const std::string& name, std::size_t size) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    if (!entry) throw std::bad_alloc();
    constexpr int readable = 0644;
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | readable);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
    check(archive_write_header(handle_.get(), entry.get()));
  }

  void write(std::string_view bytes) {
    // Some codecs count in 32 bits.
    constexpr std::size_t most = std::size_t{1} << 30;
    while (!bytes.empty()) {
      const la_ssize_t count =
          archive_write_data(handle_.get(), bytes.data(), std::min(bytes.size(), most));
      if (count <= 0) check(ARCHIVE_FATAL);
      bytes.remove_prefix(count);
    }
  }

  /// What has been packed since the last call.
  std::string take() { return std::exchange(packed_, {}); }

  std::string finish() {
    check(archive_write_close(handle_.get()));
    return take();
  }

 private:
  static la_ssize_t append_to(archive* handle, void* text, const void* bytes, std::size_t size) {
    // An exception must not pass through C.
    try {
      static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), size);
      return static_cast<la_ssize_t>(size);
    } catch (const std::bad_alloc&) {
      archive_set_error(handle, ENOMEM, "out of memory");
      return ARCHIVE_FATAL;
    }
  }

  void check(int status) const {
    if (status == ARCHIVE_OK) return;
    if (archive_errno(handle_.get()) == ENOMEM) throw std::bad_alloc();
    const char* const reason = archive_error_string(handle_.get());
    throw FileError(path_, 0, concat("cannot compress: ", reason != nullptr ? reason : "failed"));
  }

  std::string path_;
  /// Before the handle, which writes to it when it is freed.
  std::string packed_;
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_write_new(), archive_write_free};
};

class CodecEncoder final : public Encoder {
 public:
  CodecEncoder(const std::string& path, Packer::Choice filter)
      : packer_(path, archive_write_set_format_raw, filter) {
    packer_.start_member("", 0);
  }

  void compress(std::vector<std::string>& pieces, ParallelFor /*parallel_for*/) override {
    for (std::string& piece : pieces) {
      packer_.write(piece);
      piece = packer_.take();
    }
  }

  std::string finish() override { return packer_.finish(); }

 private:
  Packer packer_;
};

}  // namespace

std::unique_ptr<Encoder> make_encoder(const std::string& path, Codec codec) {
  Packer::Choice filter = archive_write_add_filter_zstd;
  if (codec == Codec::bzip2) filter = archive_write_add_filter_bzip2;
  if (codec == Codec::xz) filter = archive_write_add_filter_xz;
  return std::make_unique<CodecEncoder>(path, filter);
}

std::string make_zip(const std::string& path, const std::vector<ZipMember>& members) {
  Packer packer(path, archive_write_set_format_zip, archive_write_add_filter_none);
  for (const ZipMember& member : members) {
    packer.start_member(member.name, member.bytes.size());
    packer.write(member.bytes);
  }
  return packer.finish();
}

}  // namespace lacuna::detail
