#pragma once

#include <lacuna/coo_matrix.hpp>
#include <lacuna/detail/arguments.hpp>
#include <lacuna/detail/memory.hpp>
#include <lacuna/detail/message.hpp>
#include <lacuna/error.hpp>
#include <lacuna/io/detail/host.hpp>
#include <lacuna/io/detail/integer_sums.hpp>
#include <lacuna/io/detail/matrix_reader.hpp>
#include <lacuna/sparse/coo.hpp>
#include <lacuna/sparse/dense.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <type_traits>

// From an open file to Views. The command line calls these directly, because it chooses the scalar
// type from the header and a pipe cannot be opened twice.

namespace lacuna::detail {

template <class Integer>
void require_countable(const FileHeader& header, std::int64_t count, const char* what,
                       const char* type_name) {
  require_fit<Integer>("read_csr", concat(what, " in ", header.path).c_str(), count, type_name);
}

/// Calls `store(number, row, col, scalar)` for every entry, on several host threads, and returns
/// how many there were.
template <class Scalar, class Store>
std::int64_t read_entries(MatrixReader& reader, const Store& store) {
  using Value = typename FileValue<Scalar>::type;
  const EntrySink<Value> sink = [&store](std::int64_t number, const FileEntries<Value>& entries) {
    for (const auto& entry : entries) {
      store(number++, entry.row, entry.col, FileValue<Scalar>::to_scalar(entry.value));
    }
  };
  return reader.read(sink, host_parallel_for);
}

/// The entries in the file's order, duplicates included.
template <class Scalar, class Ordinal, class Exec>
auto load_coo(const Exec& exec, MatrixReader& reader) {
  const FileHeader& header = reader.header();
  const auto rows = allocate_on_host<Ordinal>("lacuna::read::rows", header.max_entries);
  const auto cols = allocate_on_host<Ordinal>("lacuna::read::columns", header.max_entries);
  const auto values = allocate_on_host<Scalar>("lacuna::read::values", header.max_entries);
  const std::int64_t count = read_entries<Scalar>(
      reader, [&](std::int64_t k, std::int64_t row, std::int64_t col, Scalar value) {
        rows(k) = static_cast<Ordinal>(row);
        cols(k) = static_cast<Ordinal>(col);
        values(k) = value;
      });
  if constexpr (std::is_integral_v<Scalar>) {
    require_sums_fit(header.path, rows.data(), cols.data(), values.data(), count);
  }

  return CooMatrix<Scalar, Ordinal, typename Exec::memory_space>(
      Shape(header.rows, header.cols), send_from_host(exec, "lacuna::read::rows", rows, count),
      send_from_host(exec, "lacuna::read::columns", cols, count),
      send_from_host(exec, "lacuna::read::values", values, count));
}

template <class Scalar, class Ordinal, class Offset, class Exec>
auto load_csr(const Exec& exec, MatrixReader& reader) {
  const FileHeader& header = reader.header();
  require_countable<Ordinal>(header, header.rows, "rows", "Ordinal");
  require_countable<Ordinal>(header, header.cols, "columns", "Ordinal");
  const bool is_dense = header.storage == Storage::dense;
  require_countable<Offset>(header, is_dense ? header.max_entries : header.listed_entries,
                            "entries", "Offset");
  const double coo_bytes =
      static_cast<double>(header.max_entries) * (2 * sizeof(Ordinal) + sizeof(Scalar));
  require_memory(header, coo_bytes + static_cast<double>(header.rows) * sizeof(Offset));

  const auto coo = load_coo<Scalar, Ordinal>(exec, reader);
  require_countable<Offset>(header, coo.nnz(), "mirrored entries", "Offset");
  return to_csr<Ordinal, Offset>(exec, coo, Assume::valid);
}

template <class Scalar, class Exec>
Kokkos::View<Scalar**, typename Exec::memory_space> load_dense(const Exec& exec,
                                                               MatrixReader& reader) {
  const FileHeader& header = reader.header();
  require_memory(
      header, static_cast<double>(header.rows) * static_cast<double>(header.cols) * sizeof(Scalar));
  if (header.storage == Storage::sparse) {
    const auto sparse = load_csr<Scalar, std::int64_t, std::int64_t>(exec, reader);
    auto filled = to_dense(exec, sparse);
    fence(exec, "lacuna::read::free");
    return filled;
  }

  using Memory = typename Exec::memory_space;
  auto dense = allocate_view<Kokkos::View<Scalar**, Memory>>(exec, "lacuna::read::dense",
                                                             header.rows, header.cols);
  const std::int64_t row_stride = stride_of(dense, 0);
  const std::int64_t col_stride = stride_of(dense, 1);
  const auto read_into = [&](Scalar* data) {
    read_entries<Scalar>(
        reader, [=](std::int64_t /*number*/, std::int64_t row, std::int64_t col, Scalar value) {
          data[row * row_stride + col * col_stride] = value;
        });
  };
  if constexpr (runs_on_host<Exec>) {
    read_into(dense.data());
  } else {
    const auto host = allocate_on_host<Scalar>("lacuna::read::values", header.max_entries);
    read_into(host.data());
    transfer<Memory, Kokkos::HostSpace>(exec, dense.data(), host.data(),
                                        host.size() * sizeof(Scalar));
  }
  return dense;
}

}  // namespace lacuna::detail
