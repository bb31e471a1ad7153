#pragma once

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/arguments.hpp>
#include <lacuna/detail/matrix_arguments.hpp>
#include <lacuna/detail/options.hpp>
#include <lacuna/error.hpp>
#include <lacuna/io/detail/matrix_market/writer.hpp>
#include <lacuna/io/detail/sources.hpp>
#include <lacuna/io/file_info.hpp>

#include <Kokkos_Core.hpp>

#include <string>

namespace lacuna {

struct WriteOptions : detail::Options<Field, Symmetry> {
  using WriteOptions::Options::Options;
};

/// Writes a Matrix Market coordinate file, gzipped if `path` ends in ".gz". Values read back
/// exactly, unless Field::pattern drops them. The file appears whole or not at all; a pipe or a
/// device is written directly. Waits for `exec`, and formats on Kokkos' host threads.
///
/// Throws ShapeError for a batch or several value sets; ArgumentError if the matrix does not have
/// the field or symmetry asked for, or has a symmetry asked of it and is not canonical; FileError
/// if the file cannot be written.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void write_matrix(const Exec& exec, const std::string& path,
                  const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& matrix,
                  const WriteOptions& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("write_matrix", Exec, MemorySpace);
  constexpr const char* op = "write_matrix";
  const detail::Region region("lacuna::write_matrix");
  const Shape& shape = matrix.shape();
  if (shape.batch() != 1) {
    throw ShapeError(detail::message(op, "the matrix is a batch of ", shape.batch(),
                                     " but a file holds one; choose it with batch_member"));
  }
  detail::require_one_set(op, "the matrix", matrix);
  const FileInfo info{shape.rows(), shape.cols(), Storage::sparse, options.get<Field>(),
                      options.get<Symmetry>()};
  if (info.symmetry != Symmetry::general) {
    detail::require_canonical(op, "a matrix written with a symmetry", matrix.pattern());
  }
  detail::with_memory_errors("write_matrix", [&] {
    detail::matrix_market::write(path, info, detail::csr_source(exec, matrix),
                                 detail::host_parallel_for);
  });
}

/// The same for a View in any layout, as an array file. A View of rank 1 is one column.
///
/// Throws ArgumentError if the View does not have the field or symmetry asked for, FileError if the
/// file cannot be written.
template <class Exec, class... Properties>
void write_matrix(const Exec& exec, const std::string& path,
                  const Kokkos::View<Properties...>& matrix, const WriteOptions& options = {}) {
  using View = Kokkos::View<Properties...>;
  LACUNA_IMPL_REQUIRE_ACCESS("write_matrix", Exec, typename View::memory_space);
  static_assert(detail::rank_of<View> == 1 || detail::rank_of<View> == 2,
                "lacuna::write_matrix: a View must have rank 1 or 2; write a batch by subviews");
  const detail::Region region("lacuna::write_matrix");
  const FileInfo info{detail::extent_of(matrix), detail::columns_of(matrix), Storage::dense,
                      options.get<Field>(), options.get<Symmetry>()};
  detail::with_memory_errors("write_matrix", [&] {
    detail::matrix_market::write(path, info, detail::dense_source(exec, matrix),
                                 detail::host_parallel_for);
  });
}

}  // namespace lacuna
