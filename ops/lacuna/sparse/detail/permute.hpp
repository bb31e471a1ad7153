#pragma once

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/algorithm/reduce.hpp>
#include <lacuna/sparse/detail/sort_rows.hpp>

#include <cstdint>

namespace lacuna::detail {

template <class Ordinal, class Offset, class MemorySpace>
struct Permuted {
  CsrPattern<Ordinal, Offset, MemorySpace> pattern;
  /// Entry `k` of `pattern` was entry `sources[k]`.
  Kokkos::View<Offset*, MemorySpace> sources;
};

/// One list of `extent` numbers, or one for each member.
template <class Ordinal>
struct Permutation {
  /// Where the list that holds position `i` starts.
  KOKKOS_FUNCTION std::int64_t start_of(std::int64_t i) const {
    return extent.quotient(i) * extent.divisor();
  }

  const Ordinal* order;
  /// For each number, the first position that has it.
  std::uint64_t* places;
  Divider extent;
  /// From one member's list to the next.
  std::int64_t pitch;
};

template <class Ordinal>
struct WriteFirstPlace : Permutation<Ordinal> {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    if (!in_range(this->order[i], this->extent.divisor())) return;
    Kokkos::atomic_fetch_min(this->places + this->start_of(i) + this->order[i],
                             static_cast<std::uint64_t>(i));
  }
};

template <class Ordinal>
struct PositionIfBad : Permutation<Ordinal> {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const {
    const bool is_good =
        in_range(this->order[i], this->extent.divisor()) &&
        this->places[this->start_of(i) + this->order[i]] == static_cast<std::uint64_t>(i);
    return is_good ? -1 : i;
  }
};

/// Fills `permutation.places`. Waits for `exec`.
template <class MemorySpace, class Exec, class Ordinal>
void invert(const Exec& exec, const Permutation<Ordinal>& permutation, std::int64_t count,
            Workspace<MemorySpace>* workspace) {
  constexpr const char* label = "lacuna::permute::check";
  fill(exec, label, permutation.places, count, max_value<std::uint64_t>);
  for_each_index(exec, label, count, WriteFirstPlace<Ordinal>{permutation});
  const std::int64_t bad = reduce_indices(exec, label, count, EarliestPosition{},
                                          PositionIfBad<Ordinal>{permutation}, workspace);
  if (bad < 0) return;
  const Ordinal number = read_back<MemorySpace>(exec, permutation.order + bad);
  const std::int64_t extent = permutation.extent.divisor();
  if (!in_range(number, extent)) {
    throw IndexError(
        message("permute", "order[", bad, "] is ", number, " but must be in [0, ", extent, ")"),
        bad);
  }
  throw ArgumentError(message(
      "permute", "order[", bad, "] is ", number, ", and so is order[",
      read_back<MemorySpace>(exec, permutation.places + permutation.start_of(bad) + number), "]"));
}

template <class Ordinal, class Offset>
struct PermutedRows {
  KOKKOS_FUNCTION std::int64_t source_of(std::int64_t row) const {
    if (!moves) return row;
    const std::int64_t member = rows.quotient(row);
    const std::int64_t first = member * rows.divisor();
    return first + permutation.order[member * permutation.pitch + row - first];
  }
  /// A row's length, and 0 after the last.
  KOKKOS_FUNCTION Offset operator()(std::int64_t row) const {
    return row == count ? 0 : offsets[source_of(row) + 1] - offsets[source_of(row)];
  }

  Permutation<Ordinal> permutation;
  bool moves;
  Divider rows;
  std::int64_t count;
  const Offset* offsets;
};

template <class Ordinal, class Offset>
struct WritePermutedEntry {
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry) const {
    const auto source =
        static_cast<Offset>(from.offsets[from.source_of(row)] +
                            (entry.index - static_cast<std::int64_t>(offsets[row])));
    const std::int64_t start = from.rows.quotient(row) * from.permutation.pitch;
    const Ordinal column = old_columns[source];
    sources[entry.index] = source;
    columns[entry.index] =
        moves_columns ? static_cast<Ordinal>(from.permutation.places[start + column] - start)
                      : column;
  }

  PermutedRows<Ordinal, Offset> from;
  const Ordinal* old_columns;
  bool moves_columns;
  const Offset* offsets;
  Ordinal* columns;
  Offset* sources;
};

template <class Exec, class Ordinal, class Offset, class MemorySpace>
Permuted<Ordinal, Offset, MemorySpace> permute_pattern(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& a,
    const Kokkos::View<const Ordinal*, MemorySpace>& order, bool moves_rows, bool moves_columns,
    Workspace<MemorySpace>* workspace) {
  constexpr const char* op = "permute";
  constexpr const char* label = "lacuna::permute::entries";
  const Region region("lacuna::permute");
  const Shape& shape = a.shape();
  if (moves_rows && moves_columns && shape.rows() != shape.cols()) {
    throw ShapeError(message(op, "a is ", shape.to_string(), ", which is not square; ",
                             "choose Permute::rows or Permute::columns"));
  }
  const std::int64_t extent = moves_rows ? shape.rows() : shape.cols();
  const std::int64_t count = extent_of(order);
  if (count != extent && count != shape.batch() * extent) {
    throw ShapeError(message(
        op, "order has ", count, " elements but a has ", extent, moves_rows ? " rows" : " columns",
        shape.batch() == 1 ? "" : concat(" in each of ", shape.batch(), " members")));
  }
  Scratch scratch(exec, workspace);
  const Permutation<Ordinal> permutation{order.data(), scratch.template take<std::uint64_t>(count),
                                         Divider(extent), count == extent ? 0 : extent};
  invert(exec, permutation, count, workspace);

  const std::int64_t rows = shape.stacked_rows();
  const std::int64_t nnz = a.nnz();
  const PermutedRows<Ordinal, Offset> from{permutation, moves_rows, Divider(shape.rows()), rows,
                                           a.offsets().data()};
  const auto offsets = allocate<Offset, MemorySpace>(exec, label, rows + 1);
  const auto columns = allocate<Ordinal, MemorySpace>(exec, label, nnz);
  const auto sources = allocate<Offset, MemorySpace>(exec, label, nnz);
  generate(exec, label, offsets.data(), rows + 1, from);
  exclusive_scan(exec, label, offsets.data(), rows + 1, workspace);
  // Columns that move are first written unsorted.
  PatternFacts facts = PatternAccess::facts(a);
  if (moves_columns) facts.sorted = facts.canonical = false;
  Ordinal* const written = moves_columns ? scratch.template take<Ordinal>(nnz) : columns.data();
  Offset* const moved = moves_columns ? scratch.template take<Offset>(nnz) : sources.data();
  const auto unsorted = PatternAccess::make(
      exec, op, shape, offsets, Kokkos::View<Ordinal*, MemorySpace>(written, nnz), facts);
  experimental::for_each_entry(
      exec, label, experimental::rows_of(unsorted),
      WritePermutedEntry<Ordinal, Offset>{from, a.columns().data(), moves_columns, offsets.data(),
                                          written, moved});
  if (moves_columns) {
    auto* const sorting = scratch.template take<Offset>(nnz);
    row_order(exec, unsorted, sorting, workspace);
    permute(exec, label, columns.data(), nnz, written, sorting);
    permute(exec, label, sources.data(), nnz, moved, sorting);
  }
  // The check finds out whether the rows are canonical.
  return {
      PatternAccess::make_checked(exec, op, shape, offsets, columns, Assume::nothing, workspace),
      sources};
}

template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
CsrMatrix<Scalar, Ordinal, Offset, MemorySpace> with_values_of(
    const Exec& exec, const CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>& a,
    const Permuted<Ordinal, Offset, MemorySpace>& permuted) {
  const Region region("lacuna::permute");
  CsrMatrix<Scalar, Ordinal, Offset, MemorySpace> result(exec, permuted.pattern, a.sets());
  permute_values(exec, a.values().data(), permuted.sources.data(), result);
  fence(exec, "lacuna::permute::free");
  return result;
}

#define LACUNA_IMPL_PERMUTE_PATTERN(Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(permute_pattern<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_PERMUTE_PATTERN)

#define LACUNA_IMPL_PERMUTE(Scalar, Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(with_values_of<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_MATRICES(LACUNA_IMPL_PERMUTE)

}  // namespace lacuna::detail
