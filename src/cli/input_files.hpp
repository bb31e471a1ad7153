#pragma once

#include <lacuna/detail/base/message.hpp>
#include <lacuna/error.hpp>
#include <lacuna/io/detail/matrix_reader.hpp>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace lacuna::cli {

using InputFile = std::unique_ptr<detail::MatrixReader>;
using Headers = std::vector<detail::FileHeader>;

struct Input {
  /// As the usage line has it.
  const char* name;
  std::string path;
  Storage expected;
};

/// Kokkos' host threads.
void on_threads(std::size_t count, const detail::Task& task);

/// Opens a command's only input and reads its header. A long read shows its progress on a terminal.
InputFile open_input(const std::string& path);

/// The same for several inputs. `check` throws ShapeError unless their shapes fit. Text that can be
/// read in several ways is read in the one that fits, and is refused if more than one does.
std::vector<InputFile> open_inputs(const std::vector<Input>& inputs,
                                   const std::function<void(const Headers&)>& check);

/// Every element of a file of real values, with the last axis running fastest.
std::vector<double> read_row_major(detail::MatrixReader& file);

/// Throws ShapeError with both files and their shapes.
void require_shapes(bool fit, const detail::FileHeader& a, const detail::FileHeader& b,
                    const char* rule);

}  // namespace lacuna::cli
