#include "commands.hpp"
#include "matrix_file.hpp"

#include <lacuna/io/detail/host.hpp>

#include <algorithm>

namespace lacuna::cli {
namespace {

bool is_all_ones(const Matrix<std::int64_t>& matrix) {
  const auto values = detail::bring_to_host(Exec(), "lacuna::convert::values", matrix.values());
  return std::all_of(values.data(), values.data() + values.size(),
                     [](std::int64_t value) { return value == 1; });
}

}  // namespace

void run(const ConvertArguments& arguments) {
  const auto reader = detail::open_matrix(arguments.input);
  const FileInfo& info = reader->header();
  Field field = arguments.field;
  const auto write = [&](const auto& matrix) {
    save(arguments.output, matrix, info.storage, {field, arguments.symmetry});
  };

  if (info.field == Field::complex) {
    write(load<Complex>(*reader));
  } else if (info.field == Field::real) {
    write(load<double>(*reader));
  } else {
    // A double would round integers above 2^53.
    const auto matrix = load<std::int64_t>(*reader);
    // Duplicates in a pattern add up to counts, which only an integer file keeps.
    if (field == Field::automatic && info.field == Field::pattern && is_all_ones(matrix)) {
      field = Field::pattern;
    }
    write(matrix);
  }
}

}  // namespace lacuna::cli
