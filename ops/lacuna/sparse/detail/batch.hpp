#pragma once

// Putting batches together and taking them apart.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>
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
///
/// A table of their arrays goes to the device, and each of two launches treats the matrices as the
/// "rows" of a balanced loop.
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

template <class Exec, class Input, class Ordinal, class Offset, class MemorySpace>
OutputMatrix<Input, Ordinal, Offset, MemorySpace> join_as_batch(
    const Exec& exec, const std::vector<CsrMatrix<Input, Ordinal, Offset, MemorySpace>>& matrices) {
  const Region region("lacuna::stack");
  if (matrices.empty()) {
    throw ShapeError(message("stack", "matrices is empty, so the shape is unknown; ",
                             "lacuna::empty_csr makes a batch without members"));
  }
  const Shape& first = matrices.front().shape();
  std::int64_t batch = 0;
  for (std::size_t i = 0; i < matrices.size(); ++i) {
    const Shape& shape = matrices[i].shape();
    if (shape.rows() != first.rows() || shape.cols() != first.cols()) {
      throw ShapeError(message("stack", "matrices[", i, "] is ", shape.to_string(),
                               " but matrices[0] is ", first.to_string(),
                               "; lacuna::block_diagonal takes different sizes"));
    }
    if (shape.batch() > max_value<std::int64_t> - batch) {
      throw OverflowError(message("stack", "the members exceed 63 bits"));
    }
    batch += shape.batch();
  }
  return with_memory_errors("stack", [&] {
    return concatenate(exec, "stack", Shape(batch, first.rows(), first.cols()), Columns::shared,
                       matrices);
  });
}

template <class Exec, class Input, class Ordinal, class Offset, class MemorySpace>
OutputMatrix<Input, Ordinal, Offset, MemorySpace> join_on_diagonal(
    const Exec& exec, const std::vector<CsrMatrix<Input, Ordinal, Offset, MemorySpace>>& matrices) {
  const Region region("lacuna::block_diagonal");
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  for (std::size_t i = 0; i < matrices.size(); ++i) {
    const Shape& shape = matrices[i].shape();
    if (shape.batch() != 1) {
      throw ShapeError(message("block_diagonal", "matrices[", i, "] is ", shape.to_string(),
                               " but must be a single matrix"));
    }
    if (shape.cols() > max_value<std::int64_t> - cols) {
      throw OverflowError(message("block_diagonal", "the columns exceed 63 bits"));
    }
    rows += shape.rows();
    cols += shape.cols();
  }
  return with_memory_errors("block_diagonal", [&] {
    return concatenate(exec, "block_diagonal", Shape(rows, cols), Columns::disjoint, matrices);
  });
}

template <class Offset>
struct RebasedOffset {
  KOKKOS_FUNCTION Offset operator()(std::int64_t i) const { return offsets[i] - offsets[0]; }
  const Offset* offsets;
};

/// The values from `first` to `first + count` of each set.
template <class Scalar>
struct ReadValueRange {
  KOKKOS_FUNCTION Scalar operator()(std::int64_t i) const {
    const std::int64_t set = i < count ? 0 : i / count;
    return values[set * (nnz - count) + first + i];
  }
  const Scalar* values;
  std::int64_t nnz;
  std::int64_t first;
  std::int64_t count;
};

template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
CsrMatrix<Scalar, Ordinal, Offset, MemorySpace> copy_member(
    const Exec& exec, const CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>& batch,
    std::int64_t index) {
  const Region region("lacuna::batch_member");
  if (!in_range(index, batch.shape().batch())) {
    throw ArgumentError(
        message("batch_member", "index ", index, " is outside [0, ", batch.shape().batch(), ")"));
  }
  const Shape shape(batch.shape().rows(), batch.shape().cols());
  const auto& pattern = batch.pattern();
  const auto offsets =
      allocate<Offset, MemorySpace>(exec, "lacuna::batch_member::offsets", shape.rows() + 1);
  std::int64_t begin = 0;
  std::int64_t end = 0;
  if (batch.nnz() == 0) {
    fill(exec, "lacuna::batch_member::clear", offsets.data(), shape.rows() + 1, Offset{0});
  } else {
    const Offset* own = pattern.offsets().data() + index * shape.rows();
    begin = static_cast<std::int64_t>(read_back<MemorySpace>(exec, own));
    end = static_cast<std::int64_t>(read_back<MemorySpace>(exec, own + shape.rows()));
    generate(exec, "lacuna::batch_member::offsets", offsets.data(), shape.rows() + 1,
             RebasedOffset<Offset>{own});
  }

  const auto columns =
      allocate<Ordinal, MemorySpace>(exec, "lacuna::batch_member::columns", end - begin);
  copy(exec, "lacuna::batch_member::columns", columns.data(), end - begin,
       pattern.columns().data() + begin);

  auto facts = PatternAccess::facts(pattern);
  facts.longest_row = min(facts.longest_row, end - begin);
  CsrMatrix<Scalar, Ordinal, Offset, MemorySpace> member(
      exec, PatternAccess::make(exec, "batch_member", shape, offsets, columns, facts),
      batch.sets());
  generate(exec, "lacuna::batch_member::values", member.values().data(), extent_of(member.values()),
           ReadValueRange<Scalar>{batch.values().data(), batch.nnz(), begin, end - begin});
  return member;
}

template <class Exec, class Ordinal, class Offset, class MemorySpace>
CsrPattern<Ordinal, Offset, MemorySpace> empty_pattern(const Exec& exec, const Shape& shape) {
  const Region region("lacuna::empty_csr");
  require_ordinal_fit<Ordinal>("empty_csr", shape);
  const std::int64_t count = shape.stacked_rows() + 1;
  const auto offsets = allocate<Offset, MemorySpace>(exec, "lacuna::empty_csr::offsets", count);
  fill(exec, "lacuna::empty_csr::clear", offsets.data(), count, Offset{0});
  return PatternAccess::make(exec, "empty_csr", shape, offsets,
                             Kokkos::View<Ordinal*, MemorySpace>(), {});
}

#define LACUNA_IMPL_EMPTY_PATTERN(Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(empty_pattern<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_EMPTY_PATTERN)

#define LACUNA_IMPL_BATCH(Scalar, Ordinal, Offset)                                                 \
  LACUNA_IMPL_ENTRY(join_as_batch<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)       \
  LACUNA_IMPL_ENTRY(join_as_batch<DefaultExec, const Scalar, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(join_on_diagonal<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)    \
  LACUNA_IMPL_ENTRY(                                                                               \
      join_on_diagonal<DefaultExec, const Scalar, Ordinal, Offset, DefaultMemorySpace>)            \
  LACUNA_IMPL_ENTRY(copy_member<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_MATRICES(LACUNA_IMPL_BATCH)

}  // namespace lacuna::detail
