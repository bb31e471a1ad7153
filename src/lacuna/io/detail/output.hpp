#pragma once

#include <lacuna/io/detail/compression.hpp>
#include <lacuna/io/detail/input.hpp>
#include <lacuna/io/detail/tasks.hpp>

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace lacuna::detail {

/// A file that appears whole or not at all: it is written beside its destination, and renamed by
/// commit(). Until then it has no name, so nothing outlasts a killed process; or, where the file
/// system cannot do that, a temporary one. Symbolic links are followed, and a file that is replaced
/// passes on its permissions. Pipes, devices and open descriptors such as /dev/stdout cannot be
/// replaced and are written directly. All calls throw FileError.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Removes the temporary file, unless commit() succeeded.
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  void create_temporary(mode_t permissions);
  /// Calls `create` with one temporary name after another, while it fails because that one exists.
  void take_temporary_name(const std::function<bool(const char*)>& create);
  void forget_temporary_name();

  std::string path_;
  std::string destination_;
  std::string temporary_;
  bool is_unnamed_ = false;
  Descriptor file_;
};

/// Removes the temporary names of up to two open OutputFiles. It is for a program's own signal
/// handler: the library installs none.
void remove_unfinished_outputs() noexcept;

/// An OutputFile whose pieces are formatted in parallel and in bounded memory, and compressed as
/// the end of its name says. All calls throw FileError.
class PieceWriter {
 public:
  using FormatPiece = std::function<std::string(std::size_t)>;

  PieceWriter(const std::string& path, ParallelFor parallel_for);

  /// Appends `format(0)` to `format(count - 1)`, in that order.
  void write(std::size_t count, const FormatPiece& format);
  void commit();

 private:
  ParallelFor parallel_for_;
  std::unique_ptr<Encoder> encoder_;
  OutputFile file_;
};

}  // namespace lacuna::detail
