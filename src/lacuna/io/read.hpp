#pragma once

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/io/detail/load.hpp>
#include <lacuna/io/file_info.hpp>

#include <Kokkos_Core.hpp>

#include <string>

namespace lacuna {

/// Reads a file or pipe into the memory space of `exec`: Matrix Market, NumPy's .npy, SciPy's .npz,
/// an edge list, a table or DLMC's .smtx, also compressed or in an archive. Rows come sorted, with
/// duplicates summed and symmetry expanded; a dense file stores all its entries. A file with more
/// than two axes gives a batch. `Scalar` is float, double, Kokkos::complex of either, or a signed
/// integer of 32 or 64 bits. Parses on Kokkos' host threads, and waits for `exec`.
///
/// Throws FileError, naming the first bad line, if the file cannot be read, is invalid or
/// ambiguous, promises more than it or the memory can hold, or has a value that `Scalar` cannot
/// hold; OverflowError if its sizes do not fit `Ordinal` or `Offset`; MemoryError if an allocation
/// fails.
template <class Scalar, class Ordinal = int, class Offset = Ordinal, class Exec>
[[nodiscard]] CsrMatrix<Scalar, Ordinal, Offset, typename Exec::memory_space> read_csr(
    const Exec& exec, const std::string& path, const ReadOptions& options = {}) {
  const detail::Region region("lacuna::read_csr");
  return detail::with_memory_errors("read_csr", [&] {
    return detail::load_csr<Scalar, Ordinal, Offset>(
        exec, *detail::open_matrix(path, {options, detail::host_parallel_for<>, Storage::sparse}));
  });
}

/// Reads the same files as read_csr into a View of rank `Rank`, with zeros where a sparse file has
/// no entry. The file must have that rank, but a vector and a matrix of one column pass for each
/// other. Text that may be a table or an edge list needs a TextFormat. Waits for `exec`.
///
/// Throws ShapeError for another rank; FileError and MemoryError as read_csr does.
template <class Scalar, int Rank = 2, class Exec>
[[nodiscard]] Kokkos::View<typename detail::WithRank<Scalar, Rank>::type,
                           typename Exec::memory_space>
read_dense(const Exec& exec, const std::string& path, const ReadOptions& options = {}) {
  const detail::Region region("lacuna::read_dense");
  return detail::with_memory_errors("read_dense", [&] {
    return detail::load_dense<Scalar, Rank>(
        exec, *detail::open_matrix(path, {options, detail::host_parallel_for<>, Storage::dense}));
  });
}

}  // namespace lacuna
