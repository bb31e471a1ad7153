#include "commands.hpp"
#include "matrix_file.hpp"

#include <lacuna/error.hpp>
#include <lacuna/sparse/softmax.hpp>

namespace lacuna::cli {

void run(const SoftmaxArguments& arguments) {
  const auto reader = detail::open_matrix(arguments.input);
  const FileInfo& info = reader->header();
  if (info.field == Field::complex) {
    throw FileError(arguments.input, 0, "softmax needs real values, and the file is complex");
  }
  const MaskedRows masked_rows = arguments.zero_masked_rows ? MaskedRows::zeros : MaskedRows::nan;
  save(arguments.output, softmax(Exec(), load<double>(*reader), masked_rows), info.storage);
}

}  // namespace lacuna::cli
