#pragma once

// Patterns written out several times: a broadcast batch of one, and the block-diagonal form.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>

namespace lacuna::detail {

/// Element `i` of an array of `period` elements that is repeated, `step` higher each time.
template <class T>
struct ReadRepeated {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const {
    const std::int64_t copy = period.quotient(i);
    return static_cast<std::int64_t>(array[i - copy * period.divisor()]) + copy * step;
  }
  const T* array;
  Divider period;
  std::int64_t step;
};

/// The offsets of `copies` of `pattern`, one below the other.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
Kokkos::View<Offset*, MemorySpace> repeat_offsets(
    const Exec& exec, const char* op, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
    std::int64_t copies) {
  constexpr const char* label = "lacuna::broadcast::offsets";
  if (copies > 0 && pattern.nnz() > max_value<std::int64_t> / copies) {
    throw OverflowError(message(op, "a broadcast operand has over 2^63 entries"));
  }
  require_fit<Offset>(op, "entries of a broadcast operand", copies * pattern.nnz(), "Offset");
  const std::int64_t rows = pattern.shape().stacked_rows();
  auto offsets = allocate<Offset, MemorySpace>(exec, label, copies * rows + 1);
  if (rows == 0) {
    fill(exec, label, offsets.data(), 1, Offset{0});
  } else {
    generate(exec, label, offsets.data(), copies * rows + 1,
             ReadRepeated<Offset>{pattern.offsets().data(), Divider(rows), pattern.nnz()});
  }
  return offsets;
}

/// `pattern` itself if it has `batch` members already.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
CsrPattern<Ordinal, Offset, MemorySpace> broadcast_pattern(
    const Exec& exec, const char* op, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
    std::int64_t batch) {
  if (pattern.shape().batch() == batch) return pattern;
  constexpr const char* label = "lacuna::broadcast::columns";
  const Shape shape(batch, pattern.shape().rows(), pattern.shape().cols());
  require_ordinal_fit<Ordinal>(op, shape);
  const auto offsets = repeat_offsets(exec, op, pattern, batch);
  const auto columns = allocate<Ordinal, MemorySpace>(exec, label, batch * pattern.nnz());
  generate(exec, label, columns.data(), extent_of(columns),
           ReadRepeated<Ordinal>{pattern.columns().data(), Divider(pattern.nnz()), 0});
  return PatternAccess::make(exec, op, shape, offsets, columns, PatternAccess::facts(pattern));
}

template <class Ordinal>
struct WriteShiftedColumn {
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry) const {
    const std::int64_t block = entry.set * members + rows.quotient(row);
    to[entry.value] = static_cast<Ordinal>(block * cols) + from[entry.index];
  }
  const Ordinal* from;
  Ordinal* to;
  Divider rows;
  std::int64_t cols;
  std::int64_t members;
};

/// One matrix with the members of `pattern` on its diagonal, `copies` times over.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
CsrPattern<Ordinal, Offset, MemorySpace> block_diagonal_pattern(
    const Exec& exec, const char* op, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
    int copies) {
  constexpr const char* label = "lacuna::block_diagonal::columns";
  const Shape& shape = pattern.shape();
  if (shape.batch() == 1 && copies == 1) return pattern;
  const Shape blocks(copies * shape.batch(), shape.rows(), shape.cols());
  require_ordinal_fit<Ordinal>(op, blocks);
  const auto offsets = repeat_offsets(exec, op, pattern, copies);
  const auto columns = allocate<Ordinal, MemorySpace>(exec, label, copies * pattern.nnz());
  experimental::for_each_entry(
      exec, label, experimental::rows_of(pattern).repeated(copies),
      WriteShiftedColumn<Ordinal>{pattern.columns().data(), columns.data(), Divider(shape.rows()),
                                  shape.cols(), shape.batch()});
  return PatternAccess::make(exec, op, {blocks.stacked_rows(), blocks.batch() * blocks.cols()},
                             offsets, columns, PatternAccess::facts(pattern));
}

}  // namespace lacuna::detail
