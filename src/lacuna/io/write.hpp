#pragma once

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/error.hpp>
#include <lacuna/io/detail/matrix_writer.hpp>
#include <lacuna/io/detail/sources.hpp>
#include <lacuna/io/file_info.hpp>

#include <Kokkos_Core.hpp>

#include <string>

namespace lacuna {

/// Writes what the name says: Matrix Market (.mtx), a SciPy file (.npz) or an edge list (.csv,
/// .tsv, .edges), compressed if it ends in .gz, .bz2, .xz or .zst. Values read back exactly, unless
/// Field::pattern drops them. The file appears whole or not at all; a pipe or a device is written
/// directly. Waits for `exec`, and formats on Kokkos' host threads.
///
/// Throws ShapeError for several value sets, or a batch in other than SciPy's COO; ArgumentError if
/// an option does not suit the format, or the matrix does not have the field or symmetry asked for,
/// or has a symmetry asked of it and is not canonical; FileError if the name is of another format,
/// or the file cannot be written.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void write_matrix(const Exec& exec, const std::string& path,
                  const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& matrix,
                  const WriteOptions& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("write_matrix", Exec, MemorySpace);
  constexpr const char* op = "write_matrix";
  const detail::Region region("lacuna::write_matrix");
  detail::require_one_set(op, "the matrix", matrix);
  if (options.get<Symmetry>() != Symmetry::general) {
    detail::require_canonical(exec, op, "a matrix written with a symmetry", matrix.pattern());
  }
  detail::with_memory_errors(op, [&] {
    detail::write_sparse(path, matrix.shape(), detail::csr_source(exec, matrix), options,
                         detail::host_parallel_for<>);
  });
}

/// The same for a View in any layout: a NumPy file of its rank (.npy), a Matrix Market array or a
/// table (.csv, .tsv). In text, a View of rank 1 is one column.
///
/// Throws ShapeError for a rank above 2 in text; ArgumentError if an option does not suit
/// the format, or the View does not have the field or symmetry asked for; FileError if the file
/// cannot be written.
template <class Exec, class... Properties>
void write_matrix(const Exec& exec, const std::string& path,
                  const Kokkos::View<Properties...>& matrix, const WriteOptions& options = {}) {
  using Memory = typename Kokkos::View<Properties...>::memory_space;
  LACUNA_IMPL_REQUIRE_ACCESS("write_matrix", Exec, Memory);
  const detail::Region region("lacuna::write_matrix");
  detail::Footprint(matrix).require_memory("write_matrix", "matrix");
  detail::with_memory_errors("write_matrix", [&] {
    detail::write_elements<Memory>(exec, path, matrix.data(), detail::all_extents(matrix),
                                   detail::all_strides(matrix), options);
  });
}

}  // namespace lacuna
