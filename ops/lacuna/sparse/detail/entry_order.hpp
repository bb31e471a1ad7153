#pragma once

// The permutation that sorts entries by row, then by column. Equal entries keep their order.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/algorithm/sort.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/rows/row_indices.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// Sorts by column and then by row, rather than once by both: the keys stay as narrow as an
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

  constexpr const char* settle = "lacuna::sort_entries::settle";
  if (buffers.keys != final_keys) copy(exec, settle, final_keys, count, buffers.keys);
  if (buffers.values != final_order) copy(exec, settle, final_order, count, buffers.values);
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

}  // namespace lacuna::detail
