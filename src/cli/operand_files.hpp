#pragma once

#include "commands.hpp"
#include "input_files.hpp"
#include "matrix_file.hpp"

#include <functional>
#include <utility>

namespace lacuna::cli {

/// The two inputs of a command, with their headers read. The second may well be dense.
class OperandFiles {
 public:
  /// Names the rule that the shapes break, or gives null.
  using Check = const char* (*)(const FileInfo& a, const FileInfo& b);

  OperandFiles(const TwoInputs& paths, Storage first_expected, Check check) {
    const std::vector<Input> inputs{{"A", paths.first, first_expected},
                                    {"B", paths.second, Storage::dense}};
    auto files = open_inputs(inputs, [&](const Headers& headers) {
      for (std::size_t k = 0; k < headers.size(); ++k) {
        if (headers[k].rank() <= 2) continue;
        throw ShapeError(detail::concat(inputs[k].path, " is ",
                                        detail::extents_text(headers[k].extents), ", but ",
                                        inputs[k].name, " must be one matrix"));
      }
      const char* const broken_rule = check(headers[0], headers[1]);
      require_shapes(broken_rule == nullptr, headers[0], headers[1], broken_rule);
    });
    a = std::move(files[0]);
    b = std::move(files[1]);
  }

  bool are_integers() const { return !has(Field::real) && !has(Field::complex); }

  /// Calls `compute(Scalar{})` with Complex if either file is, and otherwise with double.
  template <class Compute>
  void with_scalar(const Compute& compute) const {
    has(Field::complex) ? compute(Complex{}) : compute(0.0);
  }

  InputFile a;
  InputFile b;

 private:
  bool has(Field field) const { return a->header().field == field || b->header().field == field; }
};

}  // namespace lacuna::cli
