#include "commands.hpp"
#include "input_files.hpp"
#include "matrix_file.hpp"
#include "row_lengths.hpp"

#include <lacuna/io/detail/host.hpp>
#include <lacuna/io/detail/names.hpp>
#include <lacuna/sparse/locality_order.hpp>

#include <iomanip>
#include <iostream>

namespace lacuna::cli {

void run(const InfoArguments& arguments) {
  const auto reader = open_input(arguments.input);
  const FileInfo& info = reader->header();
  const auto pattern = info.field == Field::complex ? load<Complex>(*reader).pattern()
                                                    : load<double>(*reader).pattern();
  const std::int64_t rows = pattern.shape().stacked_rows();
  const auto offsets = detail::bring_to_host(Exec(), "lacuna::info::offsets", pattern.offsets());

  std::cout << "kind:       " << (info.storage == Storage::dense ? "dense " : "sparse ")
            << detail::name_in(detail::field_names, info.field) << ' '
            << detail::name_in(detail::symmetry_names, info.symmetry) << '\n'
            << "shape:      " << detail::extents_text(info.extents) << '\n'
            << "entries:    " << offsets(rows) << '\n';
  print_row_lengths(std::cout, RowLengths(offsets.data(), rows));
  if (info.storage == Storage::dense) return;

  // The rest takes longer than reading did.
  std::cout << std::flush;
  try {
    const auto locality = detail::find_locality(Exec(), pattern);
    if (locality.reuse == 0) return;
    std::cout << std::fixed << std::setprecision(2) << "\nreuse:      " << locality.given_reuse
              << " as given, " << locality.reuse << " after lacuna reorder\n";
  } catch (const MemoryError&) {
    // The file is sound, which the exit status should say.
    std::cout << "\nreuse:      not counted, for lack of memory\n";
  }
}

}  // namespace lacuna::cli
