#include "commands.hpp"
#include "input_files.hpp"
#include "matrix_file.hpp"
#include "spy_picture.hpp"

#include <lacuna/error.hpp>
#include <lacuna/io/detail/host.hpp>
#include <lacuna/io/detail/names.hpp>
#include <lacuna/io/detail/output.hpp>

#include <filesystem>
#include <vector>

namespace lacuna::cli {
namespace {

template <class Scalar>
std::string picture_of(detail::MatrixReader& reader) {
  constexpr const char* label = "lacuna::spy::host_copy";
  const std::string title = std::filesystem::path(reader.header().path).filename();
  const Matrix<Scalar> matrix = load<Scalar>(reader);
  const auto offsets = detail::bring_to_host(Exec(), label, matrix.pattern().offsets());
  const auto columns = detail::bring_to_host(Exec(), label, matrix.pattern().columns());
  if (reader.header().storage == Storage::sparse) {
    return spy_picture(title, {matrix.shape(), offsets.data(), columns.data()});
  }

  // A dense file stores every position, so only its zeros make a picture.
  const auto values = detail::bring_to_host(Exec(), label, matrix.values());
  std::vector<std::int64_t> kept_offsets{0};
  std::vector<std::int64_t> kept_columns;
  for (std::int64_t row = 0; row < matrix.shape().stacked_rows(); ++row) {
    for (std::int64_t k = offsets(row); k < offsets(row + 1); ++k) {
      if (values(k) != Scalar(0)) kept_columns.push_back(columns(k));
    }
    kept_offsets.push_back(static_cast<std::int64_t>(kept_columns.size()));
  }
  return spy_picture(title, {matrix.shape(), kept_offsets.data(), kept_columns.data()});
}

}  // namespace

void run(const SpyArguments& arguments) {
  const std::string extension = detail::last_extension(arguments.output);
  if (!extension.empty() && extension != ".svg") {
    throw FileError(arguments.output, 0, "spy draws SVG; choose a name that ends in .svg");
  }
  const auto reader = open_input(arguments.input);
  const bool is_complex = reader->header().field == Field::complex;
  const std::string picture =
      is_complex ? picture_of<Complex>(*reader) : picture_of<double>(*reader);
  detail::OutputFile file(arguments.output);
  file.write(picture);
  file.commit();
}

}  // namespace lacuna::cli
