#pragma once

// Transposed patterns, for the sparse BLAS and attention.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/algorithm/sort.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/rows/host_transpose.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/detail/rows/row_indices.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

// Transposition on a GPU: a stable sort of the entries by their stacked column.

template <class Source>
struct AtEntry {
  KOKKOS_FUNCTION auto operator()(experimental::Entry entry) const { return source(entry.index); }
  Source source;
};

template <class Key, class Index>
struct WriteSortItem {
  template <class Ordinal>
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry,
                                  Ordinal column) const {
    keys[entry.index] = static_cast<Key>(rows.quotient(row) * cols) + static_cast<Key>(column);
    positions[entry.index] = static_cast<Index>(entry.index);
  }
  Key* keys;
  Index* positions;
  Divider rows;
  std::int64_t cols;
};

/// Side by side, so that one random read fetches both.
template <class Scalar, class Ordinal>
struct alignas(2 * max(sizeof(Ordinal), min<std::size_t>(sizeof(Scalar), 8))) RowAndValue {
  Scalar value;
  Ordinal row;
};

template <class Scalar, class Ordinal>
struct WriteRowAndValue {
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry, Scalar value) const {
    items[entry.index] = {value, static_cast<Ordinal>(row - rows.quotient(row) * rows.divisor())};
  }
  RowAndValue<Scalar, Ordinal>* items;
  Divider rows;
};

template <class Scalar, class Ordinal>
struct SplitRowAndValue {
  KOKKOS_FUNCTION void operator()(std::int64_t k, const RowAndValue<Scalar, Ordinal>& item) const {
    columns[k] = item.row;
    if (values) values[k] = item.value;
  }
  Ordinal* columns;
  Scalar* values;
};

/// Writes the offsets and the order; the columns serve as room for the keys.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
void order_by_column(const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
                     Offset* offsets, Ordinal* room, Offset* order,
                     Workspace<MemorySpace>* workspace) {
  using Key = std::make_unsigned_t<Ordinal>;
  using Index = std::make_unsigned_t<Offset>;
  const Shape& shape = pattern.shape();
  const std::int64_t nnz = pattern.nnz();
  const int bits = bits_for(shape.batch() * shape.cols());
  auto* const final_order = reinterpret_cast<Index*>(order);
  Scratch scratch(exec, workspace);
  SortBuffers<Key, Index> buffers{reinterpret_cast<Key*>(room), scratch.template take<Key>(nnz),
                                  final_order, scratch.template take<Index>(nnz), nnz};
  // A GPU sorts 8 bits a pass. Starting on the right side saves the copy below.
  if (divide_up(bits, 8) % 2 == 1) buffers.swap();
  experimental::map_entries(
      exec, "lacuna::transpose::keys", experimental::rows_of(pattern),
      AtEntry<ReadArray<Ordinal>>{{pattern.columns().data()}},
      WriteSortItem<Key, Index>{buffers.keys, buffers.values, Divider(shape.rows()), shape.cols()});
  sort_by_key(exec, buffers, bits, workspace);
  write_row_offsets(exec, reinterpret_cast<const Ordinal*>(buffers.keys), nnz, offsets,
                    shape.batch() * shape.cols());
  if (buffers.values != final_order) {
    copy(exec, "lacuna::transpose::order", final_order, nnz, buffers.values);
  }
}

template <class Exec, class Ordinal, class Offset, class MemorySpace, class Source, class Scalar>
void sorting_transpose(const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
                       const Source& source, const TransposedArrays<Scalar, Ordinal, Offset>& to,
                       Workspace<MemorySpace>* workspace) {
  using Item = RowAndValue<Scalar, Ordinal>;
  Scratch scratch(exec, workspace);
  Offset* order = to.order ? to.order : scratch.template take<Offset>(pattern.nnz());
  order_by_column(exec, pattern, to.offsets, to.columns, order, workspace);

  auto* items = scratch.template take<Item>(pattern.nnz());
  experimental::map_entries(
      exec, "lacuna::transpose::pair", experimental::rows_of(pattern), AtEntry<Source>{source},
      WriteRowAndValue<Scalar, Ordinal>{items, Divider(pattern.shape().rows())});
  map_indices(exec, "lacuna::transpose::move", pattern.nnz(),
              ReadPermuted<Item, Offset>{items, order},
              SplitRowAndValue<Scalar, Ordinal>{to.columns, to.values});
}

template <class Ordinal, class Offset, class MemorySpace>
struct Transposition {
  CsrPattern<Ordinal, Offset, MemorySpace> pattern;
  /// Entry `k` of `pattern` was entry `order[k]`.
  Kokkos::View<Offset*, MemorySpace> order;
};

/// The transposed pattern. Also writes `order[nnz]`, or `values[nnz]` from `source(k)`, unless
/// both are null. Waits for `exec`.
template <class Exec, class Ordinal, class Offset, class MemorySpace, class Source, class Scalar>
CsrPattern<Ordinal, Offset, MemorySpace> transpose_entries(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern, Offset* order,
    const Source& source, Scalar* values, Workspace<MemorySpace>* workspace) {
  const Shape shape = transposed_shape(pattern.shape());
  const std::int64_t rows = shape.stacked_rows();
  const auto offsets = allocate<Offset, MemorySpace>(exec, "lacuna::transpose::offsets", rows + 1);
  const auto columns =
      allocate<Ordinal, MemorySpace>(exec, "lacuna::transpose::columns", pattern.nnz());
  const TransposedArrays<Scalar, Ordinal, Offset> to{offsets.data(), columns.data(), order, values};
  if (pattern.nnz() == 0) {
    fill(exec, "lacuna::transpose::offsets", offsets.data(), rows + 1, Offset{0});
  } else if constexpr (runs_on_host<Exec>) {
    host_transpose(exec, pattern, source, to, workspace);
  } else {
    sorting_transpose(exec, pattern, source, to, workspace);
  }
  if (!pattern.is_canonical()) {
    // The rows are sorted now, so the check finds out whether there are duplicates.
    return PatternAccess::make_checked(exec, "transpose", shape, offsets, columns, Assume::nothing,
                                       workspace);
  }
  return PatternAccess::make(exec, "transpose", shape, offsets, columns,
                             {true, true, longest_row(exec, offsets.data(), rows, workspace)});
}

/// The transposed pattern alone, and `order[nnz]` unless that is null.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
CsrPattern<Ordinal, Offset, MemorySpace> transpose_pattern(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern, Offset* order,
    Workspace<MemorySpace>* workspace) {
  return transpose_entries(exec, pattern, order, Constant<NoValue>{},
                           static_cast<NoValue*>(nullptr), workspace);
}

template <class Exec, class Ordinal, class Offset, class MemorySpace>
Transposition<Ordinal, Offset, MemorySpace> make_transposition(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
    Workspace<MemorySpace>* workspace) {
  const auto order = allocate<Offset, MemorySpace>(exec, "lacuna::transpose::order", pattern.nnz());
  return {transpose_pattern(exec, pattern, order.data(), workspace), order};
}

/// Where the entries of a pattern's sorted rows are, from its transposition. Waits for `exec`.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
Kokkos::View<Offset*, MemorySpace> sorted_order_of(
    const Exec& exec, const Transposition<Ordinal, Offset, MemorySpace>& transposed,
    Workspace<MemorySpace>* workspace) {
  constexpr const char* label = "lacuna::transpose::back";
  const auto back = make_transposition(exec, transposed.pattern, workspace);
  auto order = allocate<Offset, MemorySpace>(exec, label, back.pattern.nnz());
  permute(exec, label, order.data(), extent_of(order), transposed.order.data(), back.order.data());
  fence(exec, label);
  return order;
}

#define LACUNA_IMPL_TRANSPOSITION(Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(transpose_pattern<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_TRANSPOSITION)

}  // namespace lacuna::detail
