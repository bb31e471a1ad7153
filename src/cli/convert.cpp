#include "commands.hpp"
#include "exact_values.hpp"
#include "input_files.hpp"
#include "matrix_file.hpp"

namespace lacuna::cli {

void run(const ConvertArguments& arguments) {
  InputFile file = open_input(arguments.input);
  const detail::FileHeader header = file->header();
  const auto options = [&](Field own) {
    const Field field =
        arguments.field == Field::automatic ? field_for(arguments.output, own) : arguments.field;
    // Asking for integers is asking for numbers.
    const bool keeps_type =
        arguments.field == Field::automatic || !header.element_type.is_boolean();
    return WriteOptions{field, arguments.symmetry, arguments.format,
                        keeps_type ? header.element_type : detail::ElementType{}};
  };
  if (copy_if_empty(*file, arguments.output, header.extents, options(header.field))) return;
  file = without_stored_false(std::move(file), arguments.output);
  load_exactly(*file, [&](const auto& matrix, Field own) {
    save(arguments.output, matrix, header.storage, options(own), header.extents);
  });
}

}  // namespace lacuna::cli
