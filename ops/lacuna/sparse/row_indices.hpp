#pragma once

// The two halves of COO <-> CSR that need no sorting, into Views of the caller's.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/rows/row_indices.hpp>
#include <lacuna/settings.hpp>

#include <cstdint>

namespace lacuna {
namespace detail {

template <class Ordinal>
struct PositionIfBadRow {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const {
    return in_range(rows[i], row_count) && (i == 0 || rows[i - 1] <= rows[i]) ? -1 : i;
  }
  const Ordinal* rows;
  std::int64_t row_count;
};

}  // namespace detail

template <class MemorySpace = detail::DefaultMemorySpace>
struct CompressRowsOptions : detail::Options<Assume, Workspace<MemorySpace>&> {
  using CompressRowsOptions::Options::Options;
};

/// `rows[k]` = the stacked row of entry `k`. Throws ShapeError, ArgumentError.
template <class Exec, class Ordinal, class Offset, class MemorySpace, class Rows>
void expand_rows(const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
                 const Rows& rows) {
  LACUNA_IMPL_REQUIRE_ACCESS("expand_rows", Exec, MemorySpace);
  static_assert(std::is_same_v<typename Rows::value_type, Ordinal>,
                "lacuna::expand_rows: rows must be writable, and of the pattern's Ordinal");
  constexpr const char* op = "expand_rows";
  const detail::Region region("lacuna::expand_rows");
  const auto output = detail::contiguous<Kokkos::View<Ordinal*, MemorySpace>>(op, "rows", rows);
  detail::require_extent(op, "rows", detail::extent_of(rows), pattern.nnz(), "nnz");
  detail::require_off_patterns(op, "rows", rows, pattern);
  detail::write_row_indices(exec, pattern, output.data());
}

/// `offsets[r]` = how many of the ascending `rows` are below `r`.
///
/// Waits once to check that they ascend within `[0, offsets.extent(0) - 1)`, unless the options
/// have Assume::canonical. Throws ShapeError, ArgumentError, IndexError, OverflowError.
template <class Exec, class Rows, class Offsets>
void compress_rows(const Exec& exec, const Rows& rows, const Offsets& offsets,
                   const CompressRowsOptions<typename Offsets::memory_space>& options = {}) {
  using Ordinal = typename Rows::non_const_value_type;
  using Offset = typename Offsets::value_type;
  using MemorySpace = typename Offsets::memory_space;
  LACUNA_IMPL_REQUIRE_ACCESS("compress_rows", Exec, MemorySpace);
  static_assert(detail::is_index<Ordinal> && detail::is_index<Offset> && !std::is_const_v<Offset>,
                "lacuna::compress_rows: rows and offsets must be integers, and offsets writable");
  constexpr const char* op = "compress_rows";
  const detail::Region region("lacuna::compress_rows");
  const auto input =
      detail::contiguous<Kokkos::View<const Ordinal*, MemorySpace>>(op, "rows", rows);
  const auto output =
      detail::contiguous<Kokkos::View<Offset*, MemorySpace>>(op, "offsets", offsets);
  const std::int64_t entries = detail::extent_of(rows);
  const std::int64_t row_count = detail::extent_of(offsets) - 1;
  if (row_count < 0) {
    throw ShapeError(detail::message(op, "offsets has extent 0 but must have at least 1"));
  }
  detail::require_fit<Ordinal>(op, "rows", row_count, "Ordinal");
  detail::require_fit<Offset>(op, "entries", entries, "Offset");
  detail::require_apart(op, "offsets", offsets, "rows", rows);

  if (options.template get<Assume>() != Assume::canonical) {
    const std::int64_t i = detail::reduce_indices(
        exec, "lacuna::compress_rows::check", entries, detail::EarliestPosition{},
        detail::PositionIfBadRow<Ordinal>{input.data(), row_count},
        options.template get<Workspace<MemorySpace>>());
    if (i >= 0) {
      throw IndexError(detail::message(op, "rows[", i, "] is ",
                                       detail::read_back<MemorySpace>(exec, input.data() + i),
                                       ", but rows must ascend within [0, ", row_count,
                                       "); lacuna::to_csr takes entries in any order"),
                       i);
    }
  }
  detail::write_row_offsets(exec, input.data(), entries, output.data(), row_count);
}

}  // namespace lacuna
