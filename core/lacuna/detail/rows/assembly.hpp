#pragma once

// From entries in any order, with duplicates, to a canonical matrix.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/algorithm/sort.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/detail/rows/row_indices.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// The permutation that sorts entries by row, then by column; equal ones keep their order.
///
/// It sorts by column and then by row, rather than once by both: the keys stay as narrow as an
/// Ordinal, and so does the scratch. Writes `order`, and the rows in that order to `sorted_rows`.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
void radix_order(const Exec& exec, const Shape& shape, std::int64_t count, const Ordinal* rows,
                 const Ordinal* columns, bool columns_ascend, Offset* order, Ordinal* sorted_rows,
                 Workspace<MemorySpace>* workspace) {
  using Key = std::make_unsigned_t<Ordinal>;
  using Index = std::make_unsigned_t<Offset>;
  auto* const final_keys = reinterpret_cast<Key*>(sorted_rows);
  auto* const final_order = reinterpret_cast<Index*>(order);
  Scratch scratch(exec, workspace);
  SortBuffers<Key, Index> buffers{final_keys, scratch.template take<Key>(count), final_order,
                                  scratch.template take<Index>(count), count};

  generate(exec, "lacuna::sort_entries::number", buffers.values, count, Position{});
  if (!columns_ascend) {
    copy(exec, "lacuna::sort_entries::columns", buffers.keys, count,
         reinterpret_cast<const Key*>(columns));
    sort_by_key(exec, buffers, bits_for(shape.cols()), workspace);
  }
  permute(exec, "lacuna::sort_entries::rows", buffers.keys, count,
          reinterpret_cast<const Key*>(rows), columns_ascend ? nullptr : buffers.values);
  sort_by_key(exec, buffers, bits_for(shape.stacked_rows()), workspace);

  constexpr const char* label = "lacuna::sort_entries::settle";
  if (buffers.keys != final_keys) copy(exec, label, final_keys, count, buffers.keys);
  if (buffers.values != final_order) copy(exec, label, final_order, count, buffers.values);
}

/// A canonical pattern, and the way from the input's values to its own.
template <class Ordinal, class Offset, class MemorySpace>
struct Assembly {
  CsrPattern<Ordinal, Offset, MemorySpace> pattern;
  /// The input's entries in sorted order; empty if they were sorted already.
  Kokkos::View<Offset*, MemorySpace> order;
  /// One "row" of sorted entries for each entry of the pattern; none if there were no duplicates.
  experimental::RowPartition<Offset, MemorySpace> runs;
};

/// `marks[i]` = whether sorted entry `i` has another column than the one before it.
template <class Ordinal>
struct StartsColumn {
  KOKKOS_FUNCTION int operator()(std::int64_t i) const {
    return i < count && (i == 0 || columns[i] != columns[i - 1]) ? 1 : 0;
  }
  const Ordinal* columns;
  std::int64_t count;
};

template <class Offset>
struct MarkRowStart {
  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    if (offsets[row] < offsets[row + 1]) marks[offsets[row]] = 1;
  }
  const Offset* offsets;
  Offset* marks;
};

/// `numbers[i]` is how many runs start before sorted entry `i`.
template <class Ordinal, class Offset>
struct KeepRunStarts {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    if (i < count && numbers[i] == numbers[i + 1]) return;
    run_starts[numbers[i]] = static_cast<Offset>(i);
    if (i < count) kept_columns[numbers[i]] = columns[i];
  }
  const Offset* numbers;
  const Ordinal* columns;
  std::int64_t count;
  Offset* run_starts;
  Ordinal* kept_columns;
};

/// Completes an assembly whose `order` is known. `offsets` and `columns` describe the sorted
/// entries, duplicates included; the pattern takes them over if there are none. Waits for `exec`.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
void merge_duplicates(const Exec& exec, const char* op, const Shape& shape,
                      const Kokkos::View<Offset*, MemorySpace>& offsets,
                      Kokkos::View<Ordinal*, MemorySpace> columns, bool may_repeat,
                      Assembly<Ordinal, Offset, MemorySpace>& assembly,
                      Workspace<MemorySpace>* workspace) {
  const std::int64_t count = extent_of(columns);
  const std::int64_t rows = shape.stacked_rows();
  Scratch scratch(exec, workspace);
  Offset* numbers = nullptr;
  std::int64_t nnz = count;
  if (may_repeat) {
    numbers = scratch.template take<Offset>(count + 1);
    generate(exec, "lacuna::assemble::mark_columns", numbers, count + 1,
             StartsColumn<Ordinal>{columns.data(), count});
    for_each_index(exec, "lacuna::assemble::mark_rows", rows,
                   MarkRowStart<Offset>{offsets.data(), numbers});
    exclusive_scan(exec, "lacuna::assemble::number", numbers, count + 1, workspace);
    nnz = static_cast<std::int64_t>(read_back<MemorySpace>(exec, numbers + count));
  }

  if (nnz < count) {
    const auto run_starts = allocate<Offset, MemorySpace>(exec, "lacuna::assemble::runs", nnz + 1);
    const auto kept = allocate<Ordinal, MemorySpace>(exec, "lacuna::assemble::columns", nnz);
    for_each_index(exec, "lacuna::assemble::compact", count + 1,
                   KeepRunStarts<Ordinal, Offset>{numbers, columns.data(), count, run_starts.data(),
                                                  kept.data()});
    permute(exec, "lacuna::assemble::offsets", offsets.data(), rows + 1, numbers, offsets.data());
    assembly.runs = {exec, run_starts, count, longest_row(exec, run_starts.data(), nnz, workspace)};
    columns = kept;
  }
  assembly.pattern =
      PatternAccess::make(exec, op, shape, offsets, columns,
                          {true, true, longest_row(exec, offsets.data(), rows, workspace)});
}

/// Finds an entry's place by counting the entries of its row that come before it.
template <class Ordinal, class Offset>
struct PlaceByCounting {
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry) const {
    const auto begin = static_cast<std::int64_t>(offsets[row]);
    const Ordinal* in_row = columns + begin;
    const auto length = static_cast<int>(offsets[row + 1] - offsets[row]);
    const auto own = static_cast<int>(entry.index - begin);
    const Ordinal column = in_row[own];
    int place = 0;
    for (int k = 0; k < length; ++k) {
      place += int{in_row[k] < column} | (int{in_row[k] == column} & int{k < own});
    }
    order[begin + place] = static_cast<Offset>(entry.index);
  }
  const Offset* offsets;
  const Ordinal* columns;
  Offset* order;
};

/// Counting is quadratic in a row's length, but in cache; up to here it beats six radix passes.
inline constexpr std::int64_t longest_row_to_count = 256;

/// The permutation that sorts each row of a pattern.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
void row_order(const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
               Offset* order, Workspace<MemorySpace>* workspace) {
  const auto& rows = experimental::rows_of(pattern);
  const Ordinal* columns = pattern.columns().data();
  if (pattern.is_sorted()) {
    generate(exec, "lacuna::sort_rows::number", order, pattern.nnz(), Position{});
  } else if (rows.longest_row() <= longest_row_to_count) {
    experimental::for_each_entry(
        exec, "lacuna::sort_rows::count", rows,
        PlaceByCounting<Ordinal, Offset>{pattern.offsets().data(), columns, order});
  } else {
    Scratch scratch(exec, workspace);
    auto* row_indices = scratch.template take<Ordinal>(pattern.nnz());
    auto* keys = scratch.template take<Ordinal>(pattern.nnz());
    write_row_indices(exec, pattern, row_indices);
    radix_order(exec, pattern.shape(), pattern.nnz(), row_indices, columns, false, order, keys,
                workspace);
  }
}

/// Waits for `exec`, unless `pattern` is known to be canonical.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
Assembly<Ordinal, Offset, MemorySpace> assemble_rows(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
    Workspace<MemorySpace>* workspace) {
  Assembly<Ordinal, Offset, MemorySpace> assembly{pattern, {}, {}};
  if (pattern.is_canonical()) return assembly;
  if (!pattern.is_sorted()) {
    assembly.order =
        allocate<Offset, MemorySpace>(exec, "lacuna::sum_duplicates::order", pattern.nnz());
    row_order(exec, pattern, assembly.order.data(), workspace);
  }
  const std::int64_t offset_count = extent_of(pattern.offsets());
  const auto offsets =
      allocate<Offset, MemorySpace>(exec, "lacuna::sum_duplicates::offsets", offset_count);
  const auto columns =
      allocate<Ordinal, MemorySpace>(exec, "lacuna::sum_duplicates::columns", pattern.nnz());
  copy(exec, "lacuna::sum_duplicates::offsets", offsets.data(), offset_count,
       pattern.offsets().data());
  permute(exec, "lacuna::sum_duplicates::columns", columns.data(), pattern.nnz(),
          pattern.columns().data(), assembly.order.data());
  merge_duplicates(exec, "sum_duplicates", pattern.shape(), offsets, columns, true, assembly,
                   workspace);
  return assembly;
}

template <class Scalar, class Offset>
struct ReadInOrder {
  KOKKOS_FUNCTION Accumulator<Scalar> operator()(experimental::Entry entry) const {
    const std::int64_t index = order ? static_cast<std::int64_t>(order[entry.index]) : entry.index;
    return static_cast<Accumulator<Scalar>>(values[entry.value - entry.index + index]);
  }
  const Scalar* values;
  const Offset* order;
};

template <class Scalar>
struct WriteRunSum {
  KOKKOS_FUNCTION void operator()(int set, std::int64_t run, const Accumulator<Scalar>& sum) const {
    values[set * nnz + run] = static_cast<Scalar>(sum);
  }
  Scalar* values;
  std::int64_t nnz;
};

/// Starts from -0, the true identity of addition, so that a lone -0 keeps its sign.
template <class T>
struct ExactSum {
  using value_type = T;
  KOKKOS_FUNCTION static T identity() { return -T(0); }
  KOKKOS_FUNCTION static T join(const T& a, const T& b) {
    if constexpr (std::is_integral_v<T>) {
      // A partial sum may overflow although the whole does not.
      const auto wrapped = static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b);
      return static_cast<T>(wrapped);
    } else {
      return a + b;
    }
  }
};

template <class Scalar, class Offset>
struct ReadSetsPermuted {
  KOKKOS_FUNCTION Scalar operator()(std::int64_t i) const {
    const std::int64_t index = i < nnz ? i : i % nnz;
    return from[i - index + static_cast<std::int64_t>(order[index])];
  }
  const Scalar* from;
  const Offset* order;
  std::int64_t nnz;
};

/// Fills every value set of `to` from `from`, in `order` if that is not null.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void permute_values(const Exec& exec, const Scalar* from, const Offset* order,
                    const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& to) {
  constexpr const char* label = "lacuna::assemble::values";
  if (order) {
    generate(exec, label, to.values().data(), extent_of(to.values()),
             ReadSetsPermuted<Scalar, Offset>{from, order, to.nnz()});
  } else if (from != to.values().data()) {
    copy(exec, label, to.values().data(), extent_of(to.values()), from);
  }
}

template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void assemble_values(const Exec& exec, const Assembly<Ordinal, Offset, MemorySpace>& assembly,
                     const Scalar* from, const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& to,
                     Workspace<MemorySpace>* workspace) {
  if (assembly.runs.rows() == 0) return permute_values(exec, from, assembly.order.data(), to);
  experimental::reduce_rows(exec, "lacuna::assemble::sum", assembly.runs.repeated(to.sets()),
                            ReadInOrder<Scalar, Offset>{from, assembly.order.data()},
                            ExactSum<Accumulator<Scalar>>{},
                            WriteRunSum<Scalar>{to.values().data(), to.nnz()}, workspace);
}

#define LACUNA_IMPL_ROW_ORDER(Ordinal, Offset)                                   \
  LACUNA_IMPL_ENTRY(row_order<DefaultExec, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(assemble_rows<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_ROW_ORDER)

#define LACUNA_IMPL_ASSEMBLE_VALUES(Scalar, Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(assemble_values<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_BLAS_MATRICES(LACUNA_IMPL_ASSEMBLE_VALUES)

}  // namespace lacuna::detail
