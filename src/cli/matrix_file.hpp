#pragma once

#include <lacuna/csr_matrix.hpp>
#include <lacuna/io/detail/matrix_reader.hpp>
#include <lacuna/io/write.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Loading and saving are compiled once, in matrix_file.cpp, for all commands.

namespace lacuna::cli {

using Exec = Kokkos::DefaultExecutionSpace;
using Complex = Kokkos::complex<double>;

/// 64-bit indices, so that no file is too large to count.
template <class Scalar>
using Matrix = CsrMatrix<Scalar, std::int64_t, std::int64_t, Exec::memory_space>;

template <class Scalar>
using DenseMatrix = Kokkos::View<Scalar**, Exec::memory_space>;

/// Reads the entries of an open file. `Scalar` is double, Complex or int64_t.
template <class Scalar>
Matrix<Scalar> load(detail::MatrixReader& reader);

/// `Scalar` is double or Complex.
template <class Scalar>
DenseMatrix<Scalar> load_dense(detail::MatrixReader& reader);

/// A copy of the elements of a View without gaps.
template <class View>
auto on_host(const View& view) {
  std::vector<typename View::non_const_value_type> host(view.size());
  detail::transfer<Kokkos::HostSpace, Exec::memory_space>(Exec(), host.data(), view.data(),
                                                          host.size() * sizeof(host[0]));
  return host;
}

bool is_all_ones(const Matrix<std::int64_t>& matrix);

/// Calls `use(matrix, field)` with the scalar type that loses nothing, and the field that writes it
/// as the file had it.
template <class Use>
void load_exactly(detail::MatrixReader& reader, const Use& use) {
  const Field field = reader.header().field;
  if (field == Field::complex) return use(load<Complex>(reader), field);
  if (field == Field::real) return use(load<double>(reader), field);
  // A double would round integers above 2^53.
  const auto matrix = load<std::int64_t>(reader);
  // Duplicates in a pattern add up to counts, which only an integer file keeps.
  use(matrix, field == Field::pattern && is_all_ones(matrix) ? field : Field::integer);
}

/// The field that writes to `path` what a file had in the field `own`. For NumPy and SciPy a
/// pattern becomes ones, so that its products count.
Field field_for(const std::string& path, Field own);

/// Writes a matrix as a sparse or a dense file: as the format of `path` demands, or else as
/// `storage` says. A dense file gets `extents`, if given, in place of the matrix's shape.
template <class Scalar>
void save(const std::string& path, const Matrix<Scalar>& matrix, Storage storage,
          const WriteOptions& options = {}, const std::optional<detail::Extents>& extents = {});

/// Writes a dense result, as a vector if `operand` is one.
template <class Scalar>
void save_like(const FileInfo& operand, const std::string& path, const DenseMatrix<Scalar>& result,
               Field field = Field::automatic) {
  if (operand.extents.size() != 1) return write_matrix(Exec(), path, result, field);
  write_matrix(Exec(), path, Kokkos::subview(result, Kokkos::ALL, 0), field);
}

}  // namespace lacuna::cli
