#pragma once

#include <lacuna/csr_matrix.hpp>
#include <lacuna/io/detail/matrix_reader.hpp>
#include <lacuna/io/write.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <string>

// Loading and saving are compiled once, in matrix_file.cpp, for all commands.

namespace lacuna::cli {

using Exec = Kokkos::DefaultExecutionSpace;
using Complex = Kokkos::complex<double>;

/// 64-bit indices, so that no file is too large to count.
template <class Scalar>
using Matrix = CsrMatrix<Scalar, std::int64_t, std::int64_t, Exec::memory_space>;

/// Reads the entries of an open file. `Scalar` is double, Complex or int64_t.
template <class Scalar>
Matrix<Scalar> load(detail::MatrixReader& reader);

/// Writes a matrix as a sparse or a dense file.
template <class Scalar>
void save(const std::string& path, const Matrix<Scalar>& matrix, Storage storage,
          const WriteOptions& options = {});

}  // namespace lacuna::cli
