#pragma once

// On a CPU, a sum of a product is long only where a long row of `a` meets a long column of `b`.
// Those columns are few, so the row is set aside in them from time to time, and is otherwise plain.

#include <lacuna/blas/detail/spgemm/long_rows.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/rows/row_indices.hpp>

#include <algorithm>
#include <cstdint>
#include <utility>

namespace lacuna::detail {

/// None unless `a` has a long row.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
Kokkos::View<Ordinal*, MemorySpace> find_long_columns(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& a,
    const CsrPattern<Ordinal, Offset, MemorySpace>& b, Workspace<MemorySpace>* workspace) {
  if (!may_have_long_rows(a) || longest_row(exec, a.offsets().data(), a.shape().stacked_rows(),
                                            workspace) <= longest_plain_sum) {
    return {};
  }
  constexpr const char* label = "lacuna::spgemm::long_columns";
  const std::int64_t cols = b.shape().cols();
  // Each part has counts of its own: a histogram's atomics would cost a tenth of a whole product.
  const auto parts = std::clamp<std::int64_t>(b.nnz() / cols, 1, exec.concurrency());
  const std::int64_t share = divide_up(b.nnz(), parts);
  const auto capped = [](std::int64_t count) {
    return static_cast<std::uint16_t>(min(count, longest_plain_sum + 1));
  };
  Scratch scratch(exec, workspace);
  auto* const counts = scratch.template take<std::uint16_t>(parts * cols);
  for_each_index(exec, label, parts, [&, entries = b.columns().data()](std::int64_t part) {
    std::uint16_t* const own = counts + part * cols;
    std::fill_n(own, cols, 0);
    const std::int64_t end = min((part + 1) * share, b.nnz());
    for (std::int64_t k = part * share; k < end; ++k) own[entries[k]] = capped(own[entries[k]] + 1);
  });
  const auto add_parts = [&](std::int64_t column) {
    std::int64_t count = 0;
    for (std::int64_t part = 0; part < parts; ++part) count += counts[part * cols + column];
    counts[column] = capped(count);
  };
  for_each_index(exec, label, cols, add_parts, short_loop);

  const auto is_long = [](std::int64_t count) { return count > longest_plain_sum; };
  auto columns =
      allocate<Ordinal, MemorySpace>(exec, label, std::count_if(counts, counts + cols, is_long));
  for (std::int64_t column = 0, found = 0; found < extent_of(columns); ++column) {
    if (is_long(counts[column])) columns.data()[found++] = static_cast<Ordinal>(column);
  }
  return columns;
}

/// A wide total for each long column of the dense row `sums`.
template <class Scalar, class Ordinal>
struct ColumnTotals {
  void start() const {
    std::fill_n(totals, count, WideSum<Scalar>{});
    for (std::int64_t k = 0; k < count; ++k) sums[columns[k]] = {};
  }
  void set_aside() const {
    for (std::int64_t k = 0; k < count; ++k) {
      totals[k] += static_cast<WideSum<Scalar>>(std::exchange(sums[columns[k]], Scalar{}));
    }
  }
  void finish() const {
    set_aside();
    for (std::int64_t k = 0; k < count; ++k) sums[columns[k]] = static_cast<Scalar>(totals[k]);
  }

  const Ordinal* columns;
  std::int64_t count;
  Scalar* sums;
  WideSum<Scalar>* totals;
};

}  // namespace lacuna::detail
