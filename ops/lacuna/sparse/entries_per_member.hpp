#pragma once

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/sparse/detail/entries_per_member.hpp>
#include <lacuna/workspace.hpp>

#include <cstddef>
#include <cstdint>

namespace lacuna {

template <class MemorySpace = detail::DefaultMemorySpace>
struct EntriesPerMemberOptions
    : detail::Options<BadIndex, RecordBadIndex<MemorySpace>, Workspace<MemorySpace>&> {
  using EntriesPerMemberOptions::Options::Options;
};

/// `counts[b]` = how many tuples of `indices[nnz][3]` begin with `b`. They may be in any order.
///
/// A member outside `[0, counts.extent(0))` is a bad index; rows and columns are not read. Throws
/// ShapeError, ArgumentError, IndexError, or OverflowError if `nnz` does not fit a count.
template <class Exec, class... Properties, class Counts>
void entries_per_member(
    const Exec& exec, const Kokkos::View<Properties...>& indices, const Counts& counts,
    const EntriesPerMemberOptions<typename Counts::memory_space>& options = {}) {
  using Indices = Kokkos::View<Properties...>;
  using Index = typename Indices::non_const_value_type;
  LACUNA_IMPL_REQUIRE_ACCESS("entries_per_member", Exec, typename Indices::memory_space);
  static_assert(detail::rank_of<Indices> == 2 && detail::is_index<Index>,
                "lacuna::entries_per_member: indices must be a rank-2 View of integers");
  detail::check_counts<Exec, Counts>();
  detail::count_tuples(exec, detail::read_tensor(indices), detail::write_tensor(counts), options);
}

/// The workspace that entries_per_member needs for these indices, at most.
template <class Exec, class... Properties>
std::size_t entries_per_member_workspace_bytes(const Exec& /*exec*/,
                                               const Kokkos::View<Properties...>& indices,
                                               std::int64_t batch) {
  using Indices = Kokkos::View<Properties...>;
  return detail::count_tuples_bytes<Exec, typename Indices::non_const_value_type,
                                    typename Indices::memory_space>(detail::extent_of(indices, 0),
                                                                    batch);
}

/// `counts[b]` = the number of entries that member `b` stores.
///
/// Throws ShapeError, ArgumentError, OverflowError.
template <class Exec, class Ordinal, class Offset, class MemorySpace, class Counts>
void entries_per_member(const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
                        const Counts& counts) {
  LACUNA_IMPL_REQUIRE_ACCESS("entries_per_member", Exec, MemorySpace);
  detail::check_counts<Exec, Counts>();
  detail::count_pattern_entries(exec, pattern, detail::write_tensor(counts));
}

}  // namespace lacuna
