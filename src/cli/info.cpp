#include "commands.hpp"
#include "matrix_file.hpp"
#include "row_lengths.hpp"

#include <lacuna/io/detail/host.hpp>
#include <lacuna/io/detail/names.hpp>

#include <iostream>

namespace lacuna::cli {

void run(const InfoArguments& arguments) {
  const auto reader = detail::open_matrix(arguments.input);
  const FileInfo& info = reader->header();
  const auto pattern = info.field == Field::complex ? load<Complex>(*reader).pattern()
                                                    : load<double>(*reader).pattern();
  const auto offsets = detail::bring_to_host(Exec(), "lacuna::info::offsets", pattern.offsets());

  std::cout << "kind:       " << (info.storage == Storage::dense ? "dense " : "sparse ")
            << detail::name_in(detail::field_names, info.field) << ' '
            << detail::name_in(detail::symmetry_names, info.symmetry) << '\n'
            << "shape:      " << info.rows << " x " << info.cols << '\n'
            << "entries:    " << offsets(info.rows) << '\n';
  print_row_lengths(std::cout, offsets.data(), info.rows);
}

}  // namespace lacuna::cli
