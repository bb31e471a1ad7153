#pragma once

// The rows of a product whose sums may be too long for `float`. Each has up to one term for each
// entry in its row of `a`.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/base/long_sums.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/plan.hpp>

#include <cstdint>

namespace lacuna::detail {

template <class Pattern>
bool may_have_long_rows(const Pattern& a) {
  return PatternAccess::facts(a).longest_row > longest_plain_sum;
}

template <class Offset>
KOKKOS_FORCEINLINE_FUNCTION bool is_long_row(const Offset* a_offsets, std::int64_t row) {
  return static_cast<std::int64_t>(a_offsets[row + 1] - a_offsets[row]) > longest_plain_sum;
}

template <class Offset>
struct CountLongSums {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t row) const {
    if (row == rows || !is_long_row(a_offsets, row)) return 0;
    return static_cast<std::int64_t>(c_offsets[row + 1] - c_offsets[row]);
  }
  const Offset* a_offsets;
  const Offset* c_offsets;
  std::int64_t rows;
};

/// The rows of `c`, with entries only in the long ones.
template <class MemorySpace>
using LongRows = experimental::RowPartition<std::int64_t, MemorySpace>;

/// Waits for `exec`.
template <class Exec, class Pattern, class MemorySpace>
LongRows<MemorySpace> find_long_rows(const Exec& exec, const Pattern& a, const Pattern& c,
                                     Scratch<Exec, MemorySpace>* lent,
                                     Workspace<MemorySpace>* workspace) {
  if (!may_have_long_rows(a)) return {};
  constexpr const char* label = "lacuna::spgemm::long_rows";
  constexpr TileGeometry tiles = tiles_for<MemorySpace>;
  const std::int64_t rows = c.shape().stacked_rows();
  const auto offsets = plan_array<std::int64_t>(exec, label, rows + 1, lent);
  generate(
      exec, label, offsets.data(), rows + 1,
      CountLongSums<typename Pattern::offset_type>{a.offsets().data(), c.offsets().data(), rows});
  exclusive_scan(exec, label, offsets.data(), rows + 1, workspace);
  const std::int64_t sums = read_back<MemorySpace>(exec, offsets.data() + rows);
  if (sums == 0) return {};
  const auto boundaries = LongRows<MemorySpace>::boundary_count(rows, sums, tiles);
  return {exec,  offsets,
          sums,  PatternAccess::facts(c).longest_row,
          tiles, lent ? lent->template take<TileBoundary>(boundaries) : nullptr};
}

}  // namespace lacuna::detail
