#include <lacuna/io/detail/compression.hpp>

#include <lacuna/detail/base/message.hpp>
#include <lacuna/error.hpp>
#include <lacuna/io/detail/limits.hpp>
#include <lacuna/io/detail/text.hpp>

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <exception>
#include <new>
#include <optional>

namespace lacuna::detail {
namespace {

constexpr std::size_t read_bytes = std::size_t{64} << 10;
/// Each one's name is kept, and a matrix comes with a few files at most.
constexpr std::size_t max_members = 10'000;

/// One pass of libarchive over a file.
class Extraction {
 public:
  /// `kind` is what messages call the data. `supports` are libarchive's archive_read_support_*.
  Extraction(std::string path, const char* kind, std::initializer_list<int (*)(archive*)> supports)
      : path_(std::move(path)), kind_(kind) {
    if (!handle_) throw std::bad_alloc();
    for (const auto support : supports) {
      // A mere warning means that libarchive would run another program.
      if (support(handle_.get()) != ARCHIVE_OK) {
        throw FileError(path_, 0, concat("this libarchive was built without ", kind));
      }
    }
  }

  /// `source` must outlive this.
  void open(ByteSource& source) {
    source_ = &source;
    block_.resize(read_bytes);
    check(archive_read_open(handle_.get(), this, nullptr, read_block, nullptr));
  }

  /// Opens the bytes, or if there are none the file.
  void open(const std::string& file, std::shared_ptr<const std::string> bytes) {
    bytes_ = std::move(bytes);
    check(bytes_ ? archive_read_open_memory(handle_.get(), bytes_->data(), bytes_->size())
                 : archive_read_open_filename(handle_.get(), file.c_str(), read_bytes));
  }

  /// Moves to the next regular file, and returns its name.
  std::optional<std::string> next_file() {
    do {
      const int status = archive_read_next_header(handle_.get(), &entry_);
      if (status == ARCHIVE_EOF) return std::nullopt;
      // The warning is about a name that the locale cannot spell.
      if (status != ARCHIVE_WARN) check(status);
      if (++members_ > max_members) {
        throw FileError(path_, 0, concat("the archive has more than ", max_members, " members"));
      }
    } while (archive_entry_filetype(entry_) != AE_IFREG);
    const char* const name = archive_entry_pathname(entry_);
    return name != nullptr ? name : concat("member ", members_);
  }

  /// What the archive claims.
  std::int64_t file_size() const {
    return archive_entry_size_is_set(entry_) != 0 ? archive_entry_size(entry_)
                                                  : ByteSource::unknown_size;
  }

  std::size_t read(char* buffer, std::size_t size) {
    const la_ssize_t count = archive_read_data(handle_.get(), buffer, size);
    if (count < 0) fail();
    return count;
  }

  /// Data that ends within its first bytes is not recognised, and would pass as it is.
  void require_filter() const {
    if (archive_filter_count(handle_.get()) < 2) fail();
  }

  /// libarchive stops without a word at a stream whose first bytes are damaged.
  void require_all_consumed() {
    if (archive_filter_bytes(handle_.get(), -1) == given_ && source_->peek(1).empty()) return;
    throw FileError(path_, 0, concat("the ", kind_, " data is damaged: other bytes follow it"));
  }

 private:
  static la_ssize_t read_block(archive* /*handle*/, void* data, const void** block) {
    auto& self = *static_cast<Extraction*>(data);
    // An exception must not pass through C.
    try {
      const std::size_t count = self.source_->read(self.block_.data(), self.block_.size());
      self.given_ += static_cast<std::int64_t>(count);
      *block = self.block_.data();
      return static_cast<la_ssize_t>(count);
    } catch (...) {
      self.source_error_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  void check(int status) const {
    if (status != ARCHIVE_OK) fail();
  }

  [[noreturn]] void fail() const {
    if (source_error_) std::rethrow_exception(source_error_);
    const char* const reason = archive_error_string(handle_.get());
    throw FileError(path_, 0,
                    concat("the ", kind_, " data is cut short or damaged",
                           reason != nullptr ? ": " + quote(reason) : ""));
  }

  std::string path_;
  const char* kind_;
  ByteSource* source_ = nullptr;
  std::shared_ptr<const std::string> bytes_;
  std::vector<char> block_;
  std::int64_t given_ = 0;
  std::exception_ptr source_error_;
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
  archive_entry* entry_ = nullptr;
  std::size_t members_ = 0;
};

[[noreturn]] void refuse_expansion(const std::string& path, std::int64_t ratio) {
  throw FileError(path, 0,
                  concat("the data is more than ", ratio,
                         " times its compressed size; if that is meant, decompress it first"));
}

class CodecSource final : public DerivedSource {
 public:
  CodecSource(std::unique_ptr<ByteSource> compressed, const char* kind, int (*support)(archive*))
      : DerivedSource(std::move(compressed)),
        stream_(path(), kind,
                {support, archive_read_support_format_raw, archive_read_support_format_empty}) {
    stream_.open(origin());
    stream_.require_filter();
    at_end_ = !stream_.next_file();
  }

  std::int64_t max_size() const override { return limit_for(origin().max_size()); }
  std::int64_t max_ratio() const override { return max_codec_ratio; }

 private:
  static std::int64_t limit_for(std::int64_t stored) {
    return std::max(expanded_bytes(stored, max_codec_ratio), codec_bytes_at_any_ratio);
  }

  std::size_t read_some(char* buffer, std::size_t size) override {
    if (at_end_) return 0;
    const std::size_t count = stream_.read(buffer, std::min(size, read_bytes));
    produced_ += static_cast<std::int64_t>(count);
    if (produced_ > limit_for(stored_bytes_read())) refuse_expansion(path(), max_codec_ratio);
    at_end_ = count == 0;
    if (at_end_) stream_.require_all_consumed();
    return count;
  }

  Extraction stream_;
  std::int64_t produced_ = 0;
  bool at_end_ = false;
};

/// Everything that `read(buffer, size)` gives, or nothing if memory is too short to hold it.
template <class Read>
std::optional<std::string> hold_all(const Read& read) {
  // While the string grows it is there twice, and the matrix needs room as well.
  const auto limit = static_cast<std::size_t>(memory_limit_bytes() / 4);
  std::string bytes;
  for (std::size_t kept = 0; kept <= limit; kept = bytes.size()) {
    bytes.resize(kept + read_bytes);
    bytes.resize(kept + read(&bytes[kept], read_bytes));
    if (bytes.size() == kept) return bytes;
  }
  return std::nullopt;
}

std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

/// "a" for "x/a.tar.gz" and for "x/a.mtx".
std::string stem_of(const std::string& path) {
  const std::string name = without_codec(base_name(path));
  return name.substr(0, name.rfind('.'));
}

/// How strongly a member's name says that it holds the archive's matrix.
enum class Claim { hidden, none, named_as_folder, named_as_archive, certain };

Claim claim_of(const std::string& member, const std::string& archive_path) {
  const std::string name = base_name(member);
  // macOS packs ._NAME beside each file.
  if (name.rfind('.', 0) == 0) return Claim::hidden;
  const std::string extension = format_extension(name);
  if (stem_of(name) == stem_of(archive_path) || name == stem_of(archive_path)) {
    return extension == ".mtx" ? Claim::certain : Claim::named_as_archive;
  }
  const std::string folder = base_name(member.substr(0, member.size() - name.size() - 1));
  // KONECT calls its edges out.FOLDER, or a longer name.
  if (!folder.empty() && name.rfind("out." + folder, 0) == 0) return Claim::named_as_folder;
  return extension == ".mtx" && stem_of(name) == folder ? Claim::named_as_folder : Claim::none;
}

std::string member_path(const std::string& archive_path, const std::string& name) {
  return concat(archive_path, ", member ", quote(name));
}

/// A tar archive is read once, from the front. Unless a member is certain to be the one, the best
/// so far is held in memory until the end shows whether it is.
class TarSource final : public DerivedSource {
 public:
  explicit TarSource(std::unique_ptr<ByteSource> tar)
      : DerivedSource(std::move(tar)), stream_(path(), "tar", {archive_read_support_format_tar}) {
    stream_.open(origin());
    Claim best = Claim::hidden;
    while (const auto name = stream_.next_file()) {
      names_.push_back(*name);
      const Claim claim = claim_of(*name, path());
      if (claim <= best) continue;
      // A sparse member may claim more than the archive holds.
      size_ = stream_.file_size();
      if (size_ > origin().max_size()) throw FileError(path(), 0, "the tar data is cut short");
      is_streaming_ = claim == Claim::certain;
      if (is_streaming_) return;
      best = claim;
      held_ = hold_all([&](char* buffer, std::size_t size) { return stream_.read(buffer, size); });
    }
    finish();
    if (!held_) throw FileError(path(), 0, "the member is too large to hold; extract it first");
    rest_ = *held_;
  }

  std::int64_t max_size() const override { return size_; }

 private:
  std::size_t read_some(char* buffer, std::size_t size) override {
    if (!is_streaming_) {
      const std::size_t count = rest_.copy(buffer, size);
      rest_.remove_prefix(count);
      return count;
    }
    if (const std::size_t count = stream_.read(buffer, size); count > 0) return count;
    is_streaming_ = false;
    while (const auto name = stream_.next_file()) names_.push_back(*name);
    finish();
    return 0;
  }

  /// Throws unless one member had the best claim, and the checksum at the very end holds.
  void finish() {
    std::vector<char> padding(read_bytes);
    while (origin().read(padding.data(), padding.size()) > 0) {
    }
    choose_member(path(), names_);
  }

  Extraction stream_;
  std::vector<std::string> names_;
  std::int64_t size_ = 0;
  bool is_streaming_ = false;
  std::optional<std::string> held_;
  std::string_view rest_;
};

class ZipSource final : public ByteSource {
 public:
  ZipSource(const std::string& zip_path, std::int64_t zip_size,
            const std::shared_ptr<const std::string>& bytes, const std::string& name)
      : ByteSource(member_path(zip_path, name)),
        stream_(path(), "zip", {archive_read_support_format_zip_seekable}),
        zip_size_(zip_size) {
    stream_.open(zip_path, bytes);
    for (auto found = stream_.next_file(); found != name; found = stream_.next_file()) {
      if (!found) throw FileError(path(), 0, "the archive changed while it was read");
    }
  }

  std::int64_t max_size() const override { return std::min(stream_.file_size(), limit()); }
  std::int64_t stored_bytes_read() const override { return zip_size_; }
  std::int64_t max_ratio() const override { return max_deflate_ratio; }

 private:
  std::int64_t limit() const { return expanded_bytes(zip_size_, max_deflate_ratio); }

  std::size_t read_some(char* buffer, std::size_t size) override {
    const std::size_t count = stream_.read(buffer, std::min(size, read_bytes));
    produced_ += static_cast<std::int64_t>(count);
    // Only a method other than deflate gets here.
    if (produced_ > limit()) refuse_expansion(path(), max_deflate_ratio);
    return count;
  }

  Extraction stream_;
  std::int64_t zip_size_;
  std::int64_t produced_ = 0;
};

}  // namespace

std::unique_ptr<ByteSource> decompress(std::unique_ptr<ByteSource> compressed, Codec codec) {
  const auto with = [&](const char* kind, int (*support)(archive*)) {
    return std::make_unique<CodecSource>(std::move(compressed), kind, support);
  };
  if (codec == Codec::bzip2) return with("bzip2", archive_read_support_filter_bzip2);
  if (codec == Codec::xz) return with("xz", archive_read_support_filter_xz);
  return with("zstd", archive_read_support_filter_zstd);
}

std::unique_ptr<ByteSource> open_tar_member(std::unique_ptr<ByteSource> archive) {
  return std::make_unique<TarSource>(std::move(archive));
}

ZipArchive::ZipArchive(ByteSource& file) : path_(file.path()), size_(file.max_size()) {
  if (size_ == ByteSource::unknown_size) {
    auto bytes = hold_all([&](char* buffer, std::size_t size) { return file.read(buffer, size); });
    if (!bytes) {
      throw FileError(path_, 0, "the zip archive is too large for a pipe; give it as a file");
    }
    size_ = static_cast<std::int64_t>(bytes->size());
    bytes_ = std::make_shared<const std::string>(std::move(*bytes));
  }
  Extraction directory(path_, "zip", {archive_read_support_format_zip_seekable});
  directory.open(path_, bytes_);
  while (const auto name = directory.next_file()) names_.push_back(*name);
}

std::unique_ptr<ByteSource> ZipArchive::open(const std::string& name) const {
  return std::make_unique<ZipSource>(path_, size_, bytes_, name);
}

std::string choose_member(const std::string& path, const std::vector<std::string>& names) {
  // The arrays of numpy.savez belong together, whatever their names.
  const bool are_arrays = std::all_of(names.begin(), names.end(), [](const std::string& name) {
    return last_extension(name) == ".npy";
  });
  Claim best = Claim::none;
  std::vector<std::string> rivals;
  for (const std::string& name : names) {
    const Claim claim = std::min(claim_of(name, path), are_arrays ? Claim::none : Claim::certain);
    if (claim > best) rivals.clear();
    best = std::max(best, claim);
    if (claim == best) rivals.push_back(name);
  }
  if (rivals.size() == 1) return rivals[0];
  if (rivals.empty()) throw FileError(path, 0, "the archive holds no file");

  constexpr std::size_t max_listed = 4;
  std::string listed;
  for (std::size_t k = 0; k < std::min(rivals.size(), max_listed); ++k) {
    listed += concat(k > 0 ? ", " : "", quote(rivals[k]));
  }
  if (rivals.size() > max_listed) listed += concat(" and ", rivals.size() - max_listed, " more");
  throw FileError(path, 0,
                  concat("the archive holds ", listed,
                         ", and no single one is its matrix; extract the one to read"));
}

}  // namespace lacuna::detail
