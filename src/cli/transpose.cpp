#include "commands.hpp"
#include "exact_values.hpp"
#include "input_files.hpp"
#include "matrix_file.hpp"

#include <lacuna/blas/transpose.hpp>

#include <utility>

namespace lacuna::cli {

void run(const TransposeArguments& arguments) {
  InputFile file = open_input(arguments.input);
  const detail::FileHeader header = file->header();
  const Conjugate conjugate = arguments.conjugate ? Conjugate::yes : Conjugate::no;
  detail::Extents extents = header.extents;
  if (extents.size() < 2) extents.resize(2, 1);
  std::swap(extents[extents.size() - 2], extents.back());
  if (copy_if_empty(*file, arguments.output, extents, header.element_type)) return;
  file = without_stored_false(std::move(file), arguments.output);
  load_exactly(*file, [&](const auto& matrix, Field field) {
    save(arguments.output, transpose(Exec(), matrix, conjugate), header.storage,
         {field_for(arguments.output, field), header.element_type}, extents);
  });
}

}  // namespace lacuna::cli
