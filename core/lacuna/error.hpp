#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace lacuna {

/// The base of everything Lacuna throws. An operator throws before it writes to its outputs.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument's extents are wrong, alone or beside another argument's.
class ShapeError : public Error {
 public:
  using Error::Error;
};

/// Arguments of the right shape that cannot be used: forbidden aliasing, unsorted rows, a plan made
/// for other inputs.
class ArgumentError : public Error {
 public:
  using Error::Error;
};

/// An index or offset stored in an argument is out of range.
class IndexError : public Error {
 public:
  IndexError(const std::string& message, std::int64_t position)
      : Error(message), position_(position) {}

  /// Where the first bad index is, in the argument that the message names.
  std::int64_t position() const { return position_; }

 private:
  std::int64_t position_;
};

/// A size does not fit the integer type chosen for it.
class OverflowError : public Error {
 public:
  using Error::Error;
};

/// An allocation failed. The inputs are intact.
class MemoryError : public Error {
 public:
  using Error::Error;
};

/// A file cannot be read or written. The message is `path:line: cause`, or `path: cause`.
class FileError : public Error {
 public:
  FileError(const std::string& path, std::int64_t line, const std::string& cause)
      : Error((line > 0 ? path + ":" + std::to_string(line) : path) + ": " + cause), line_(line) {}

  /// The line at fault, counted from 1; 0 if the fault lies in no line.
  std::int64_t line() const { return line_; }

 private:
  std::int64_t line_;
};

}  // namespace lacuna
