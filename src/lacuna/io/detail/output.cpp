#include <lacuna/io/detail/output.hpp>

#include <lacuna/detail/base/message.hpp>
#include <lacuna/io/detail/names.hpp>

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <vector>

namespace lacuna::detail {
namespace {

namespace fs = std::filesystem;

/// Linux's own limit, past which a chain of links counts as a loop.
constexpr int max_links = 40;
/// Leaves room for the temporary suffix within the usual 255 bytes of a name.
constexpr std::size_t max_stem_bytes = 200;
constexpr mode_t anyone_may_write = 0666;
constexpr mode_t owner_may_write = 0600;
constexpr mode_t permission_bits = 0777;

/// N, if `path` is /dev/fd/N by any name.
std::optional<int> descriptor_named(const fs::path& path) {
  std::error_code ignored;
  if (!fs::equivalent(path.parent_path(), "/dev/fd", ignored)) return std::nullopt;
  const std::string name = path.filename();
  int number = -1;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return number;
}

/// Unlike fs::canonical, accepts a link to a file that does not exist yet, and stops at a
/// descriptor.
fs::path follow_links(fs::path path) {
  for (int links = 0; links < max_links && !descriptor_named(path); ++links) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

void inherit_access(const Descriptor& file, const struct stat& replaced) {
  // Only root may give a file away, and some file systems have no permissions, so neither call has
  // to succeed. The old group's rights must not pass to another group, though.
  const bool same_group = fchown(file.get(), replaced.st_uid, replaced.st_gid) == 0 ||
                          fchown(file.get(), static_cast<uid_t>(-1), replaced.st_gid) == 0;
  fchmod(file.get(), replaced.st_mode & (same_group ? permission_bits : S_IRWXU | S_IRWXO));
}

/// Temporary names, for a signal handler. The command has two outputs at most.
std::array<std::atomic<const char*>, 2> unfinished_names{};

void replace_unfinished(const char* old_name, const char* new_name) {
  for (auto& slot : unfinished_names) {
    const char* expected = old_name;
    if (slot.compare_exchange_strong(expected, new_name)) return;
  }
}

/// Through this name an open file can be given another.
std::string proc_name(const Descriptor& file) { return concat("/proc/self/fd/", file.get()); }

std::unique_ptr<Encoder> encoder_for(const std::string& path) {
  const Codec codec = codec_named_by(path);
  if (codec == Codec::none) return nullptr;
  return codec == Codec::gzip ? make_gzip_encoder(path) : make_encoder(path, codec);
}

/// Enough to occupy more threads than one writing thread can serve.
constexpr std::size_t pieces_at_once = 64;

}  // namespace

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)), destination_(follow_links(path_)) {
  struct stat existing {};
  if (const auto number = descriptor_named(destination_)) {
    // Opening it by name would lose the position and the append mode that the shell set up.
    file_ = Descriptor(fcntl(*number, F_DUPFD_CLOEXEC, 0));
  } else if (stat(path_.c_str(), &existing) != 0) {
    if (errno == ENOENT && !path_.empty()) create_temporary(anyone_may_write);
  } else if (!S_ISREG(existing.st_mode)) {
    file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  } else if (faccessat(AT_FDCWD, path_.c_str(), W_OK, AT_EACCESS) == 0) {
    create_temporary(owner_may_write);
    inherit_access(file_, existing);
  }
  if (!file_.is_open()) throw_system_error(path_, "write");
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
  forget_temporary_name();
}

void OutputFile::create_temporary(mode_t permissions) {
#ifdef O_TMPFILE
  const fs::path folder = fs::path(destination_).parent_path() / ".";
  file_ = Descriptor(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, permissions));
  is_unnamed_ = file_.is_open() && access(proc_name(file_).c_str(), F_OK) == 0;
  if (is_unnamed_) return;
#endif
  take_temporary_name([&](const char* name) {
    const int number = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
    if (number >= 0) file_ = Descriptor(number);
    return number >= 0;
  });
}

void OutputFile::take_temporary_name(const std::function<bool(const char*)>& create) {
  const fs::path destination = destination_;
  const std::string stem = destination.filename().string().substr(0, max_stem_bytes);
  for (int attempt = 0;; ++attempt) {
    temporary_ = destination.parent_path() / concat(stem, ".", getpid(), "-", attempt, ".partial");
    replace_unfinished(nullptr, temporary_.c_str());
    if (create(temporary_.c_str())) return;
    const int code = errno;
    forget_temporary_name();
    if (code != EEXIST) throw_system_error(path_, "write", code);
  }
}

void OutputFile::forget_temporary_name() {
  replace_unfinished(temporary_.c_str(), nullptr);
  temporary_.clear();
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file_.get(), bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno != EINTR) {
      throw_system_error(path_, "write");
    }
  }
}

void OutputFile::commit() {
  if (temporary_.empty() && !is_unnamed_) return;
  // A network file system may report a full disk only now; and without fsync, a crash could leave
  // the new name on an empty file. EINVAL means that this file system has no fsync.
  if (fsync(file_.get()) != 0 && errno != EINVAL) throw_system_error(path_, "write");
  if (std::exchange(is_unnamed_, false)) {
    // A link cannot replace a file, so the rename is still needed.
    const std::string open_name = proc_name(file_);
    take_temporary_name([&](const char* name) {
      return linkat(AT_FDCWD, open_name.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
  }
  if (close(file_.release()) != 0 || std::rename(temporary_.c_str(), destination_.c_str()) != 0) {
    throw_system_error(path_, "write");
  }
  forget_temporary_name();
}

void remove_unfinished_outputs() noexcept {
  for (const char* const name : unfinished_names) {
    if (name != nullptr) unlink(name);
  }
}

PieceWriter::PieceWriter(const std::string& path, ParallelFor parallel_for)
    : parallel_for_(parallel_for), encoder_(encoder_for(path)), file_(path) {}

void PieceWriter::write(std::size_t count, const FormatPiece& format) {
  std::vector<std::string> pieces;
  for (std::size_t first = 0; first < count; first += pieces_at_once) {
    pieces.resize(std::min(pieces_at_once, count - first));
    run_tasks(parallel_for_, pieces.size(), [&](std::size_t k) { pieces[k] = format(first + k); });
    if (encoder_) encoder_->compress(pieces, parallel_for_);
    for (const std::string& piece : pieces) file_.write(piece);
  }
}

void PieceWriter::commit() {
  if (encoder_) file_.write(encoder_->finish());
  file_.commit();
}

}  // namespace lacuna::detail
