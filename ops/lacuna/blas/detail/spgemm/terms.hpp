#pragma once

// The multiplications of a sparse product, numbered, so that they can be dealt out evenly.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>

namespace lacuna::detail {

/// For an entry of `a`: its stacked row, and where the row of `b` that it multiplies begins.
template <class Ordinal, class Offset>
struct alignas(2 * max(sizeof(Ordinal), sizeof(Offset))) Link {
  Ordinal row;
  Offset b_begin;
};

/// The stacked rows of `b` from one member to the next: none if it is broadcast.
template <class Pattern>
std::int64_t rows_per_member(const Pattern& b) {
  return b.shape().batch() == 1 ? 0 : b.shape().rows();
}

template <class Ordinal, class Offset>
struct LinkEntry {
  KOKKOS_FUNCTION void operator()(std::int64_t row, experimental::Entry entry) const {
    const Offset* b_row = b_offsets + a_rows.quotient(row) * b_rows + a_columns[entry.index];
    links[entry.index] = {static_cast<Ordinal>(row), b_row[0]};
    counts[entry.index] = static_cast<std::int64_t>(b_row[1] - b_row[0]);
  }
  const Ordinal* a_columns;
  const Offset* b_offsets;
  Divider a_rows;
  std::int64_t b_rows;
  Link<Ordinal, Offset>* links;
  std::int64_t* counts;
};

template <class Ordinal, class Offset, class MemorySpace>
struct ProductTerms {
  using Pattern = CsrPattern<Ordinal, Offset, MemorySpace>;

  /// Waits for `exec`.
  template <class Exec>
  ProductTerms(const Exec& exec, const Pattern& a, const Pattern& b,
               Scratch<Exec, MemorySpace>* lent, Workspace<MemorySpace>* workspace)
      : links(plan_array<Link<Ordinal, Offset>>(exec, "lacuna::spgemm::links", a.nnz(), lent)) {
    constexpr const char* label = "lacuna::spgemm::terms";
    const auto offsets = plan_array<std::int64_t>(exec, label, a.nnz() + 1, lent);
    fill(exec, label, offsets.data() + a.nnz(), 1, std::int64_t{0});
    experimental::for_each_entry(
        exec, label, experimental::rows_of(a),
        LinkEntry<Ordinal, Offset>{a.columns().data(), b.offsets().data(),
                                   Divider(a.shape().rows()), rows_per_member(b), links.data(),
                                   offsets.data()});
    exclusive_scan(exec, label, offsets.data(), a.nnz() + 1, workspace);
    const std::int64_t count = read_back<MemorySpace>(exec, offsets.data() + a.nnz());
    if (count / tiles_for<MemorySpace>.pitch() > max_value<int> / 2) {
      throw OverflowError(message("spgemm", count, " multiplications are too many for one call"));
    }
    const auto boundaries =
        decltype(by_entry)::boundary_count(a.nnz(), count, tiles_for<MemorySpace>);
    by_entry = {exec,
                offsets,
                count,
                PatternAccess::facts(b).longest_row,
                tiles_for<MemorySpace>,
                lent ? lent->template take<TileBoundary>(boundaries) : nullptr};
  }

  std::int64_t count() const { return by_entry.entries(); }

  Kokkos::View<Link<Ordinal, Offset>*, MemorySpace> links;
  /// A "row" for each entry of `a`, whose "entries" are its multiplications.
  experimental::RowPartition<std::int64_t, MemorySpace> by_entry;
};

}  // namespace lacuna::detail
