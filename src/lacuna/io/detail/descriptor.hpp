#pragma once

#include <lacuna/error.hpp>

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace lacuna::detail {

/// Owns a POSIX file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

/// Throws the FileError for a failed system call.
[[noreturn]] inline void throw_system_error(const std::string& path, const char* action,
                                            int code = errno) {
  throw FileError(path, 0,
                  std::string("cannot ") + action + ": " + std::generic_category().message(code));
}

}  // namespace lacuna::detail
