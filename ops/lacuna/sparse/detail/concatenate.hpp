#pragma once

// Joins a list of matrices in two launches. A table of their arrays goes to the device, and each
// launch treats the matrices as the "rows" of a balanced loop.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>
#include <vector>

namespace lacuna::detail {

template <class Scalar, class Ordinal, class Offset>
struct Part {
  const Offset* offsets;
  const Ordinal* columns;
  const Scalar* values;
  std::int64_t first_column;
};

template <class Scalar, class Ordinal, class Offset>
struct Parts {
  const Part<Scalar, Ordinal, Offset>* parts;
  const std::int64_t* first_rows;
  const std::int64_t* first_entries;
};

template <class Scalar, class Ordinal, class Offset>
struct CopyPartOffsets : Parts<Scalar, Ordinal, Offset> {
  KOKKOS_FUNCTION void operator()(std::int64_t part, experimental::Entry row) const {
    const Offset end = this->parts[part].offsets[row.index - this->first_rows[part] + 1];
    offsets[row.index + 1] = static_cast<Offset>(this->first_entries[part]) + end;
  }
  Offset* offsets;
};

template <class Scalar, class Ordinal, class Offset>
struct CopyPartEntries : Parts<Scalar, Ordinal, Offset> {
  KOKKOS_FUNCTION void operator()(std::int64_t part, experimental::Entry entry) const {
    const auto& from = this->parts[part];
    const std::int64_t k = entry.index - this->first_entries[part];
    const std::int64_t nnz = this->first_entries[part + 1] - this->first_entries[part];
    values[entry.value] = from.values[entry.set * nnz + k];
    if (entry.set > 0) return;
    columns[entry.index] = from.columns[k] + static_cast<Ordinal>(from.first_column);
  }
  Ordinal* columns;
  Scalar* values;
};

template <class MemorySpace, class Exec, class T>
Kokkos::View<T*, MemorySpace> upload(const Exec& exec, const char* label,
                                     const std::vector<T>& host) {
  auto view = allocate<T, MemorySpace>(exec, label, static_cast<std::int64_t>(host.size()));
  transfer<MemorySpace, Kokkos::HostSpace>(exec, view.data(), host.data(), host.size() * sizeof(T));
  return view;
}

enum class Columns { shared, disjoint };

/// The matrices' stacked rows, one after another, as a matrix of `shape`. Waits for `exec`.
template <class Exec, class Input, class Ordinal, class Offset, class MemorySpace>
OutputMatrix<Input, Ordinal, Offset, MemorySpace> concatenate(
    const Exec& exec, const char* op, const Shape& shape, Columns placement,
    const std::vector<CsrMatrix<Input, Ordinal, Offset, MemorySpace>>& matrices) {
  using Scalar = std::remove_const_t<Input>;
  std::vector<Part<Scalar, Ordinal, Offset>> table;
  std::vector<std::int64_t> first_rows{0};
  std::vector<std::int64_t> first_entries{0};
  std::int64_t first_column = 0;
  PatternFacts facts;
  const int sets = matrices.empty() ? 1 : matrices.front().sets();
  for (const auto& matrix : matrices) {
    if (matrix.sets() != sets) {
      throw ShapeError(message(op, "matrices[", table.size(), "] has ", matrix.sets(),
                               " value sets but matrices[0] has ", sets));
    }
    const auto& pattern = matrix.pattern();
    table.push_back(
        {pattern.offsets().data(), pattern.columns().data(), matrix.values().data(), first_column});
    first_rows.push_back(first_rows.back() + matrix.shape().stacked_rows());
    first_entries.push_back(first_entries.back() + matrix.nnz());
    if (placement == Columns::disjoint) first_column += matrix.shape().cols();
    facts = {facts.sorted && pattern.is_sorted(), facts.canonical && pattern.is_canonical(),
             max(facts.longest_row, PatternAccess::facts(pattern).longest_row)};
  }
  const std::int64_t rows = first_rows.back();
  const std::int64_t nnz = first_entries.back();
  require_ordinal_fit<Ordinal>(op, shape);
  require_fit<Offset>(op, "entries", nnz, "Offset");

  const auto offsets = allocate<Offset, MemorySpace>(exec, "lacuna::stack::offsets", rows + 1);
  const auto columns = allocate<Ordinal, MemorySpace>(exec, "lacuna::stack::columns", nnz);
  const auto values = allocate<Scalar, MemorySpace>(exec, "lacuna::stack::values", sets * nnz);
  const auto device_table = upload<MemorySpace>(exec, "lacuna::stack::table", table);
  using Partition = experimental::RowPartition<std::int64_t, MemorySpace>;
  const Partition by_rows(exec, upload<MemorySpace>(exec, "lacuna::stack::rows", first_rows), rows,
                          rows);
  const Partition by_entries(
      exec, upload<MemorySpace>(exec, "lacuna::stack::entries", first_entries), nnz, nnz);
  const Parts<Scalar, Ordinal, Offset> parts{device_table.data(), by_rows.offsets().data(),
                                             by_entries.offsets().data()};

  fill(exec, "lacuna::stack::start", offsets.data(), 1, Offset{0});
  experimental::for_each_entry(exec, "lacuna::stack::offsets", by_rows,
                               CopyPartOffsets<Scalar, Ordinal, Offset>{parts, offsets.data()});
  experimental::for_each_entry(
      exec, "lacuna::stack::entries", by_entries.repeated(sets),
      CopyPartEntries<Scalar, Ordinal, Offset>{parts, columns.data(), values.data()});
  fence(exec, "lacuna::stack::free");
  return {PatternAccess::make(exec, op, shape, offsets, columns, facts), values, sets};
}

}  // namespace lacuna::detail
