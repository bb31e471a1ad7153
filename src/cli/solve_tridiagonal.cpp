#include "commands.hpp"
#include "matrix_file.hpp"
#include "operand_files.hpp"

#include <lacuna/linalg/tridiagonal_solve.hpp>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace lacuna::cli {
namespace {

using Memory = Exec::memory_space;

const char* check_system(const FileInfo& a, const FileInfo& b) {
  if (a.rows != a.cols) return "a tridiagonal matrix is square";
  return a.rows == b.rows ? nullptr : "a solve needs as many rows in both";
}

/// Each row as lower, main and upper. Zeros may be stored anywhere. Throws FileError.
template <class Scalar>
std::vector<std::array<Scalar, 3>> band_of(const Matrix<Scalar>& matrix, const std::string& path) {
  const auto offsets = on_host(matrix.pattern().offsets());
  const auto columns = on_host(matrix.pattern().columns());
  const auto values = on_host(matrix.values());
  std::vector<std::array<Scalar, 3>> band(matrix.shape().rows());
  for (std::int64_t row = 0; row < matrix.shape().rows(); ++row) {
    for (auto k = offsets[row]; k < offsets[row + 1]; ++k) {
      const std::int64_t diagonal = columns[k] - row + 1;
      // Here, since the solver's status would not tell which file is at fault.
      if (values[k] * 0.0 != Scalar(0)) {
        throw FileError(path, 0,
                        detail::concat("the matrix holds a NaN or an infinity in row ", row + 1));
      }
      if (detail::in_range(diagonal, 3)) {
        band[row][diagonal] += values[k];
      } else if (values[k] != Scalar(0)) {
        throw FileError(path, 0,
                        detail::concat("the matrix is not tridiagonal: row ", row + 1,
                                       " has an entry in column ", columns[k] + 1));
      }
    }
  }
  return band;
}

template <class Scalar>
void solve(const OperandFiles& files, const std::string& output) {
  const Exec exec;
  const std::string& path = files.a->header().path;
  const auto host_band = band_of(load<Scalar>(*files.a), path);
  const auto band = detail::allocate_view<Kokkos::View<Scalar**, Kokkos::LayoutRight, Memory>>(
      exec, "lacuna::solve_tridiagonal::band", host_band.size(), 3);
  detail::transfer<Memory, Kokkos::HostSpace>(exec, band.data(), host_band.data(),
                                              band.size() * sizeof(Scalar));
  const auto diagonal = [&](int k) { return Kokkos::subview(band, Kokkos::ALL, k); };

  const auto x = load_dense<Scalar>(*files.b);
  const auto statuses = detail::allocate<Status, Memory>(exec, "lacuna::solve_tridiagonal::status",
                                                         detail::extent_of(x, 1));
  tridiagonal_solve(exec, diagonal(0), diagonal(1), diagonal(2), x, x, RecordStatus(statuses));
  std::int64_t column = 0;
  for (const Status status : on_host(statuses)) {
    ++column;
    if (status == Status::singular) {
      throw FileError(path, 0, "the matrix is singular to working precision");
    }
    if (status != Status::ok) {
      throw FileError(files.b->header().path, 0,
                      detail::concat("column ", column,
                                     " holds a NaN or an infinity, or its solution overflows"));
    }
  }
  save_like(files.b->header(), output, x);
}

}  // namespace

void run(const SolveTridiagonalArguments& arguments) {
  const OperandFiles files(arguments, Storage::sparse, check_system);
  files.with_scalar([&](auto scalar) { solve<decltype(scalar)>(files, arguments.output); });
}

}  // namespace lacuna::cli
