#pragma once

// Some of a pattern's rows, copied in an order of their own, for kernels that go entry by entry.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/rows/row_indices.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>

namespace lacuna::detail {

struct alignas(16) RowOrigin {
  /// The stacked row of the pattern.
  std::int64_t row;
  /// From the position of an entry in the subset to its position in the pattern.
  std::int64_t shift;
};

template <class Ordinal, class Offset, class MemorySpace>
struct RowSubset {
  experimental::RowPartition<Offset, MemorySpace> rows;
  Kokkos::View<const Ordinal*, MemorySpace> columns;
  /// Empty if these are the pattern's own arrays.
  Kokkos::View<const RowOrigin*, MemorySpace> origins;
};

template <class Ordinal, class Offset, class MemorySpace>
RowSubset<Ordinal, Offset, MemorySpace> all_rows(
    const CsrPattern<Ordinal, Offset, MemorySpace>& pattern) {
  return {experimental::rows_of(pattern), pattern.columns(), {}};
}

template <class RowAt>
struct CountsAsChosen {
  KOKKOS_FUNCTION int operator()(std::int64_t i) const { return i < count && row_at(i) >= 0; }
  RowAt row_at;
  std::int64_t count;
};

template <class Offset, class RowAt>
struct WriteChosenRow {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const std::int64_t row = row_at(i);
    if (row < 0) return;
    origins[numbers[i]] = {row, static_cast<std::int64_t>(offsets[row])};
    lengths[numbers[i]] = offsets[row + 1] - offsets[row];
  }
  RowAt row_at;
  const Offset* offsets;
  const int* numbers;
  RowOrigin* origins;
  Offset* lengths;
};

template <class Offset>
struct SubtractOwnOffset {
  KOKKOS_FUNCTION void operator()(std::int64_t row) const {
    origins[row].shift -= static_cast<std::int64_t>(offsets[row]);
  }
  RowOrigin* origins;
  const Offset* offsets;
};

template <class Ordinal>
struct CopyChosenColumn {
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry) const {
    to[entry.index] = from[entry.index + origins[row].shift];
  }
  const RowOrigin* origins;
  const Ordinal* from;
  Ordinal* to;
};

/// The rows `row_at(0)`, `row_at(1)` and so on, one for each of the pattern's, which must be fewer
/// than 2^31. Those that are -1 are left out. Waits for `exec`.
template <class Exec, class Ordinal, class Offset, class MemorySpace, class RowAt>
RowSubset<Ordinal, Offset, MemorySpace> choose_rows(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
    const RowAt& row_at) {
  constexpr const char* label = "lacuna::row_subset::copy";
  Workspace<MemorySpace>* const no_workspace = nullptr;
  const std::int64_t all = pattern.shape().stacked_rows();
  const auto numbers = allocate<int, MemorySpace>(exec, label, all + 1);
  generate(exec, label, numbers.data(), all + 1, CountsAsChosen<RowAt>{row_at, all});
  exclusive_scan(exec, label, numbers.data(), all + 1, no_workspace);
  const std::int64_t count = read_back<MemorySpace>(exec, numbers.data() + all);
  if (count == 0) return {};

  const auto origins = allocate<RowOrigin, MemorySpace>(exec, label, count);
  const auto offsets = allocate<Offset, MemorySpace>(exec, label, count + 1);
  fill(exec, label, offsets.data() + count, 1, Offset{0});
  for_each_index(exec, label, all,
                 WriteChosenRow<Offset, RowAt>{row_at, pattern.offsets().data(), numbers.data(),
                                               origins.data(), offsets.data()});
  exclusive_scan(exec, label, offsets.data(), count + 1, no_workspace);
  for_each_index(exec, label, count, SubtractOwnOffset<Offset>{origins.data(), offsets.data()});
  const auto entries =
      static_cast<std::int64_t>(read_back<MemorySpace>(exec, offsets.data() + count));

  const auto columns = allocate<Ordinal, MemorySpace>(exec, label, entries);
  const experimental::RowPartition<Offset, MemorySpace> rows(
      exec, offsets, entries, longest_row(exec, offsets.data(), count, no_workspace));
  experimental::for_each_entry(
      exec, label, rows,
      CopyChosenColumn<Ordinal>{origins.data(), pattern.columns().data(), columns.data()});
  return {rows, columns, origins};
}

}  // namespace lacuna::detail
