#pragma once

#include <lacuna/coo_matrix.hpp>
#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/message.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/error.hpp>
#include <lacuna/io/detail/host.hpp>
#include <lacuna/io/detail/host_entries.hpp>
#include <lacuna/io/detail/matrix_reader.hpp>
#include <lacuna/sparse/coo.hpp>
#include <lacuna/sparse/dense.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <numeric>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

// From an open file to Views. The command line calls these directly, because it chooses the scalar
// type from the header and a pipe cannot be opened twice.

namespace lacuna::detail {

/// Throws FileError if adding up an integer file's duplicate entries, in order, would overflow.
template <class Ordinal, class Integer>
void require_sums_fit(const std::string& path, const Ordinal* rows, const Ordinal* cols,
                      const Integer* values, std::int64_t count) {
  using Limits = std::numeric_limits<Integer>;
  // Nearly every file stops here. Halving the limit covers the rounding of the total.
  double total = 0;
  for (std::int64_t k = 0; k < count; ++k) total += std::fabs(static_cast<double>(values[k]));
  if (total < static_cast<double>(Limits::max()) / 2) return;

  const auto position = [&](std::int64_t k) { return std::make_pair(rows[k], cols[k]); };
  std::vector<std::int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::int64_t a, std::int64_t b) { return position(a) < position(b); });
  Integer sum = 0;
  for (std::int64_t n = 0; n < count; ++n) {
    const std::int64_t k = order[n];
    if (n > 0 && position(k) != position(order[n - 1])) sum = 0;
    if (values[k] > 0 ? sum > Limits::max() - values[k] : sum < Limits::min() - values[k]) {
      throw FileError(path, 0,
                      concat("the sum of the entries at row ", rows[k] + 1, ", column ",
                             cols[k] + 1, " does not fit a ", 8 * sizeof(Integer), "-bit integer"));
    }
    sum += values[k];
  }
}

inline Shape shape_in(const FileHeader& header) {
  return header.rank() > 2 ? Shape(header.batch, header.rows, header.cols)
                           : Shape(header.rows, header.cols);
}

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
  return reader.read(sink, host_parallel_for<>);
}

/// The entries in the file's order, duplicates included.
template <class Scalar, class Ordinal>
HostEntries<Scalar, Ordinal> load_entries(MatrixReader& reader) {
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
  return {rows, cols, values, count};
}

/// Throws OverflowError, or FileError if this process cannot have the memory for the entries.
template <class Scalar, class Ordinal, class Offset>
void require_csr_fits(const FileHeader& header) {
  require_countable<Ordinal>(header, max(header.stacked_rows(), header.rows), "rows", "Ordinal");
  require_countable<Ordinal>(header, max(header.batch * header.cols, header.cols), "columns",
                             "Ordinal");
  const bool is_dense = header.storage == Storage::dense;
  require_countable<Offset>(header, is_dense ? header.max_entries : header.listed_entries,
                            "entries", "Offset");
  const double coo_bytes =
      static_cast<double>(header.max_entries) * (2 * sizeof(Ordinal) + sizeof(Scalar));
  require_memory(header, coo_bytes + static_cast<double>(header.stacked_rows()) * sizeof(Offset));
}

template <class Scalar, class Ordinal, class Offset, class Exec>
CsrMatrix<Scalar, Ordinal, Offset, typename Exec::memory_space> load_csr(const Exec& exec,
                                                                         MatrixReader& reader) {
  const FileHeader& header = reader.header();
  require_csr_fits<Scalar, Ordinal, Offset>(header);
  auto entries = load_entries<Scalar, Ordinal>(reader);
  require_countable<Offset>(header, entries.count, "mirrored entries", "Offset");
  if constexpr (std::is_same_v<typename Exec::memory_space, Kokkos::HostSpace>) {
    return entries.template into_csr<Offset>(exec, shape_in(header));
  } else {
    const auto send = [&](const char* label, auto& array) {
      return send_from_host(exec, label, std::exchange(array, {}), entries.count);
    };
    const CooMatrix<Scalar, Ordinal, typename Exec::memory_space> coo(
        shape_in(header), send("lacuna::read::rows", entries.rows),
        send("lacuna::read::columns", entries.columns),
        send("lacuna::read::values", entries.values));
    return to_csr<Ordinal, Offset>(exec, coo, Assume::valid);
  }
}

/// Throws FileError if this process cannot have the memory for every element of the file's matrix.
template <class Scalar>
void require_dense_memory(const FileHeader& header) {
  require_memory(header, static_cast<double>(header.stacked_rows()) *
                             static_cast<double>(header.cols) * sizeof(Scalar));
}

template <class Dense, class Exec>
Dense allocate_dense(const Exec& exec, [[maybe_unused]] const Extents& extents) {
  constexpr const char* label = "lacuna::read::dense";
  if constexpr (rank_of<Dense> == 0) {
    using Memory = typename Dense::memory_space;
    return Kokkos::subview(allocate<typename Dense::value_type, Memory>(exec, label, 1), 0);
  } else {
    return allocate_tensor<Dense>(exec, label,
                                  axes_of_shape("read_dense", extents.data(), rank_of<Dense>));
  }
}

/// Fills the elements of a View that has the default layout of `exec`.
template <class Exec, class Scalar>
void load_elements(const Exec& exec, MatrixReader& reader, Scalar* data, const Extents& extents,
                   const Extents& strides) {
  using Memory = typename Exec::memory_space;
  const FileHeader& header = reader.header();
  if (header.storage == Storage::sparse) {
    const auto sparse = load_csr<Scalar, std::int64_t, std::int64_t>(exec, reader);
    if (element_count(extents) == 0) return;
    // No sparse file has more axes than a batch.
    to_dense(exec, sparse,
             Kokkos::View<Scalar***, Memory>(data, header.batch, header.rows, header.cols));
    return fence(exec, "lacuna::read::free");
  }

  using Value = typename FileValue<Scalar>::type;
  const auto read_into = [&](Scalar* elements) {
    reader.read_into(DenseArray<Value>{reinterpret_cast<Value*>(elements), extents, strides},
                     host_parallel_for<>);
  };
  if constexpr (runs_on_host<Exec>) {
    read_into(data);
  } else {
    const auto host = allocate_on_host<Scalar>("lacuna::read::values", header.max_entries);
    read_into(host.data());
    transfer<Memory, Kokkos::HostSpace>(exec, data, host.data(), host.size() * sizeof(Scalar));
  }
}

template <class Scalar, int Rank = 2, class Exec>
auto load_dense(const Exec& exec, MatrixReader& reader) {
  static_assert(Rank >= 0 && Rank <= most_view_axes, "lacuna::read_dense: Rank must be 0 to 8");
  using Memory = typename Exec::memory_space;
  using Dense = Kokkos::View<typename WithRank<Scalar, Rank>::type, Memory>;
  const FileHeader& header = reader.header();
  const Extents extents = extents_at_rank(header, Rank);
  require_dense_memory<Scalar>(header);
  auto dense = allocate_dense<Dense>(exec, extents);
  // From rank 3 on, some versions of Kokkos keep an extent in 32 bits.
  if (all_extents(dense) != extents) {
    throw OverflowError(concat(header.path, " is ", extents_text(extents),
                               ", which a View of rank ", Rank, " cannot be"));
  }

  load_elements(exec, reader, dense.data(), extents, all_strides(dense));
  return dense;
}

#define LACUNA_IMPL_LOAD_CSR(Scalar, Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(load_csr<Scalar, Ordinal, Offset, DefaultExec>)
LACUNA_IMPL_FOR_MATRICES(LACUNA_IMPL_LOAD_CSR)

#define LACUNA_IMPL_LOAD_DENSE(Scalar) LACUNA_IMPL_ENTRY(load_elements<DefaultExec, Scalar>)
LACUNA_IMPL_FOR_SCALARS(LACUNA_IMPL_LOAD_DENSE)

}  // namespace lacuna::detail
