#pragma once

#include "commands.hpp"
#include "matrix_file.hpp"

#include <lacuna/detail/message.hpp>
#include <lacuna/error.hpp>

#include <filesystem>
#include <memory>
#include <system_error>

namespace lacuna::cli {

/// The two inputs of a command, with their headers read.
class OperandFiles {
 public:
  explicit OperandFiles(const TwoInputs& paths) {
    std::error_code unknown;
    if (paths.first == paths.second && !std::filesystem::is_regular_file(paths.first, unknown) &&
        std::filesystem::exists(paths.first, unknown)) {
      throw FileError(paths.first, 0, "can be read only once, so it cannot be both A and B");
    }
    a = detail::open_matrix(paths.first);
    b = detail::open_matrix(paths.second);
  }

  /// Throws ShapeError with both files and their shapes, before any entry is read.
  void require(bool shapes_fit, const char* rule) const {
    if (shapes_fit) return;
    const auto shape = [](const detail::FileHeader& header) {
      return detail::concat(header.path, " is ", header.rows, " x ", header.cols);
    };
    throw ShapeError(
        detail::concat(shape(a->header()), " and ", shape(b->header()), ", but ", rule));
  }

  /// Calls `compute(Scalar{})` with Complex if either file is, and otherwise with double.
  template <class Compute>
  void with_scalar(const Compute& compute) const {
    const bool is_complex =
        a->header().field == Field::complex || b->header().field == Field::complex;
    is_complex ? compute(Complex{}) : compute(0.0);
  }

  std::unique_ptr<detail::MatrixReader> a;
  std::unique_ptr<detail::MatrixReader> b;
};

}  // namespace lacuna::cli
