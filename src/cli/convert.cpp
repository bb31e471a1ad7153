#include "commands.hpp"
#include "matrix_file.hpp"

namespace lacuna::cli {

void run(const ConvertArguments& arguments) {
  const auto reader = detail::open_matrix(arguments.input);
  load_exactly(*reader, [&](const auto& matrix, Field own) {
    save(arguments.output, matrix, reader->header().storage,
         {arguments.field == Field::automatic ? own : arguments.field, arguments.symmetry});
  });
}

}  // namespace lacuna::cli
