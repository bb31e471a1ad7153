#pragma once

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/index_math.hpp>

#include <cstdint>

namespace lacuna::detail {

/// Searches the sorted rows of a pattern.
template <class Ordinal, class Offset>
struct EntryFinder {
  KOKKOS_FUNCTION std::int64_t begin(std::int64_t row) const {
    return static_cast<std::int64_t>(offsets[row]);
  }
  /// Where an entry is, or would go.
  KOKKOS_FUNCTION std::int64_t place(std::int64_t row, Ordinal column) const {
    return lower_bound(columns, begin(row), begin(row + 1), column);
  }
  /// The position of an entry, or -1.
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t row, Ordinal column) const {
    const std::int64_t k = place(row, column);
    return k < begin(row + 1) && columns[k] == column ? k : -1;
  }

  const Offset* offsets;
  const Ordinal* columns;
};

template <class Ordinal, class Offset, class MemorySpace>
EntryFinder<Ordinal, Offset> entry_finder(const CsrPattern<Ordinal, Offset, MemorySpace>& pattern) {
  return {pattern.offsets().data(), pattern.columns().data()};
}

}  // namespace lacuna::detail
