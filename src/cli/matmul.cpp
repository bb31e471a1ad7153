#include "commands.hpp"
#include "matrix_file.hpp"
#include "operand_files.hpp"

#include <lacuna/blas/spgemm.hpp>
#include <lacuna/blas/spmm.hpp>

#include <algorithm>
#include <cmath>
#include <type_traits>

namespace lacuna::cli {
namespace {

const char* check_product(const FileInfo& a, const FileInfo& b) {
  return a.cols == b.rows ? nullptr
                          : "a product needs as many columns in the first as rows in the second";
}

/// The field of the product. That of integers is computed in double, so every partial sum must be
/// below 2^53. Throws OverflowError.
template <class Scalar, class Values>
Field field_of_product(const OperandFiles& files, [[maybe_unused]] const Matrix<Scalar>& a,
                       [[maybe_unused]] const Values& b_values) {
  if (!files.are_integers()) return Field::automatic;
  if constexpr (std::is_same_v<Scalar, double>) {
    double largest = 0;
    for (const double value : on_host(b_values)) largest = std::max(largest, std::fabs(value));
    const auto offsets = on_host(a.pattern().offsets());
    const auto values = on_host(a.values());
    for (std::int64_t row = 0; row < a.shape().rows(); ++row) {
      double sum = 0;
      for (auto k = offsets[row]; k < offsets[row + 1]; ++k) sum += std::fabs(values[k]);
      if (sum * largest < 0x1p53) continue;
      throw OverflowError(
          detail::concat("row ", row + 1,
                         " of the product of these integers may reach 2^53, and be rounded; to "
                         "allow that, first convert one of them with --field real"));
    }
  }
  return Field::integer;
}

}  // namespace

void run(const MatmulArguments& arguments) {
  const OperandFiles files(arguments, Storage::sparse, check_product);
  files.with_scalar([&](auto scalar) {
    using Scalar = decltype(scalar);
    const Exec exec;
    const auto a = load<Scalar>(*files.a);
    if (files.b->header().storage == Storage::sparse) {
      const auto b = load<Scalar>(*files.b);
      const Field field = field_of_product(files, a, b.values());
      // A command gives the same file every time.
      return save(arguments.output, spgemm(exec, a, b, SumOrder::fixed), Storage::sparse, field);
    }
    const auto b = load_dense<Scalar>(*files.b);
    const Field field = field_of_product(files, a, b);
    const auto c = detail::allocate_view<DenseMatrix<Scalar>>(exec, "lacuna::matmul::result",
                                                              a.shape().rows(), b.extent(1));
    spmm(exec, 1, a, b, 0, c);
    save_like(files.b->header(), arguments.output, c, field);
  });
}

}  // namespace lacuna::cli
