#pragma once

// The two halves of COO <-> CSR that need no sorting, into Views of the caller's.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/sparse/detail/coo.hpp>

#include <type_traits>

namespace lacuna {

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
  const auto input =
      detail::contiguous<Kokkos::View<const Ordinal*, MemorySpace>>(op, "rows", rows);
  const auto output =
      detail::contiguous<Kokkos::View<Offset*, MemorySpace>>(op, "offsets", offsets);
  detail::compress_sorted_rows(exec, input, output, options.template get<Assume>(),
                               options.template get<Workspace<MemorySpace>>());
}

}  // namespace lacuna
