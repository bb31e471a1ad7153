#include "commands.hpp"
#include "exact_values.hpp"
#include "matrix_file.hpp"
#include "operand_files.hpp"

#include <lacuna/blas/add.hpp>

namespace lacuna::cli {
namespace {

const char* check_sum(const FileInfo& a, const FileInfo& b) {
  return a.rows == b.rows && a.cols == b.cols ? nullptr : "a sum needs equal shapes";
}

}  // namespace

void run(const AddArguments& arguments) {
  const OperandFiles files(arguments, Storage::dense, check_sum);
  const FileInfo& a = files.a->header();
  const FileInfo& b = files.b->header();
  const Storage storage = a.storage == Storage::dense ? a.storage : b.storage;
  const detail::Extents extents =
      a.extents.size() == 1 ? b.extents : detail::Extents{a.rows, a.cols};
  if (files.are_integers()) {
    return save(arguments.output, load<std::int64_t>(*joined(*files.a, *files.b)), storage, {},
                extents);
  }
  files.with_scalar([&](auto scalar) {
    using Scalar = decltype(scalar);
    const auto first = load<Scalar>(*files.a);
    save(arguments.output, add(Exec(), 1, first, 1, load<Scalar>(*files.b)), storage, {}, extents);
  });
}

}  // namespace lacuna::cli
