#include "commands.hpp"
#include "matrix_file.hpp"

#include <lacuna/blas/transpose.hpp>

namespace lacuna::cli {

void run(const TransposeArguments& arguments) {
  const auto reader = detail::open_matrix(arguments.input);
  const Conjugate conjugate = arguments.conjugate ? Conjugate::yes : Conjugate::no;
  load_exactly(*reader, [&](const auto& matrix, Field field) {
    save(arguments.output, transpose(Exec(), matrix, conjugate), reader->header().storage, field);
  });
}

}  // namespace lacuna::cli
