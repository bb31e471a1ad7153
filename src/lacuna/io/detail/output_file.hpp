#pragma once

#include <lacuna/io/detail/descriptor.hpp>

#include <string>
#include <string_view>

namespace lacuna::detail {

/// A file that appears whole or not at all: it is written under a temporary name beside its
/// destination, and renamed by commit(). Symbolic links are followed, and a file that is replaced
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

  std::string path_;
  std::string destination_;
  std::string temporary_;
  Descriptor file_;
};

}  // namespace lacuna::detail
