#pragma once

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/algorithm/histogram.hpp>
#include <lacuna/detail/algorithm/index_check.hpp>
#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/workspace.hpp>

#include <cstddef>
#include <cstdint>

namespace lacuna {
namespace detail {

template <class Index>
struct MemberOfEntry {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const {
    const Index member = members[i];
    if (in_range(member, batch)) return static_cast<std::int64_t>(member);
    report_bad(i);
    return -1;
  }
  Strided<const Index> members;
  std::int64_t batch;
  BadIndexSink report_bad;
};

template <class Offset>
struct MemberSize {
  KOKKOS_FUNCTION Offset operator()(std::int64_t member) const {
    return rows == 0 ? 0 : offsets[(member + 1) * rows] - offsets[member * rows];
  }
  const Offset* offsets;
  std::int64_t rows;
};

/// Calls `use(Count{})` with the narrowest counter that can hold `entries`.
template <class Use>
auto with_counter_for(std::int64_t entries, const Use& use) {
  return entries <= max_value<std::uint32_t> ? use(std::uint32_t{}) : use(std::uint64_t{});
}

template <class Exec, class Counts>
void check_counts(const Counts& /*counts*/, std::int64_t entries) {
  LACUNA_IMPL_REQUIRE_ACCESS("entries_per_member", Exec, typename Counts::memory_space);
  using Count = typename Counts::value_type;
  static_assert(rank_of<Counts> == 1 && is_index<Count> && !std::is_const_v<Count>,
                "lacuna::entries_per_member: counts must be a rank-1 View of writable integers");
  require_fit<Count>("entries_per_member", "entries", entries, "count");
}

}  // namespace detail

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
  using MemorySpace = typename Counts::memory_space;
  LACUNA_IMPL_REQUIRE_ACCESS("entries_per_member", Exec, typename Indices::memory_space);
  static_assert(detail::rank_of<Indices> == 2 && detail::is_index<Index>,
                "lacuna::entries_per_member: indices must be a rank-2 View of integers");
  constexpr const char* op = "entries_per_member";
  const detail::Region region("lacuna::entries_per_member");
  const std::int64_t entries = detail::extent_of(indices, 0);
  const std::int64_t batch = detail::extent_of(counts);
  detail::require_extent(op, "axis 1 of indices", detail::extent_of(indices, 1), 3,
                         "member, row, column");
  detail::check_counts<Exec>(counts, entries);
  detail::require_apart(op, "counts", counts, "indices", indices);
  detail::require_record_apart<MemorySpace>(op, options,
                                            {{"indices", indices}, {"counts", counts}});

  auto* workspace = options.template get<Workspace<MemorySpace>>();
  detail::Scratch scratch(exec, workspace);
  const detail::IndexCheck check(exec, options, scratch);
  const detail::MemberOfEntry<Index> member_of{detail::read_strided(indices), batch, check.sink()};
  detail::with_counter_for(entries, [&](auto counter) {
    // Counted aside, so that `counts` is untouched if an index turns out bad.
    auto* totals = scratch.template take<decltype(counter)>(batch);
    detail::histogram(exec, member_of, entries, totals, batch, workspace);
    if (const auto i = check.error_position()) {
      const Index member = detail::read_back<MemorySpace>(exec, &member_of.members[*i]);
      throw IndexError(detail::message(op, "indices[", *i, "] has member ", member,
                                       ", outside [0, ", batch, ")"),
                       *i);
    }
    detail::map_indices(exec, "lacuna::entries_per_member::store", batch,
                        detail::ReadArray<decltype(counter)>{totals},
                        detail::write_strided(counts));
  });
}

/// The workspace that entries_per_member needs for these indices, at most.
template <class Exec, class... Properties>
std::size_t entries_per_member_workspace_bytes(const Exec& /*exec*/,
                                               const Kokkos::View<Properties...>& indices,
                                               std::int64_t batch) {
  using Indices = Kokkos::View<Properties...>;
  using MemberOf = detail::MemberOfEntry<typename Indices::non_const_value_type>;
  const std::int64_t entries = detail::extent_of(indices, 0);
  return detail::with_counter_for(entries, [&](auto counter) {
    using Count = decltype(counter);
    return detail::IndexCheck<Exec, typename Indices::memory_space>::workspace_bytes() +
           detail::scratch_bytes<Count>(batch) +
           detail::histogram_bytes<Exec, Count, MemberOf>(entries, batch);
  });
}

/// `counts[b]` = the number of entries that member `b` stores.
///
/// Throws ShapeError, ArgumentError, OverflowError.
template <class Exec, class Ordinal, class Offset, class MemorySpace, class Counts>
void entries_per_member(const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
                        const Counts& counts) {
  LACUNA_IMPL_REQUIRE_ACCESS("entries_per_member", Exec, MemorySpace);
  constexpr const char* op = "entries_per_member";
  const detail::Region region("lacuna::entries_per_member");
  const Shape& shape = pattern.shape();
  detail::require_extent(op, "counts", detail::extent_of(counts), shape.batch(), "the batch");
  detail::check_counts<Exec>(counts, pattern.nnz());
  detail::require_off_patterns(op, "counts", counts, pattern);
  detail::map_indices(exec, "lacuna::entries_per_member::sizes", shape.batch(),
                      detail::MemberSize<Offset>{pattern.offsets().data(), shape.rows()},
                      detail::write_strided(counts));
}

}  // namespace lacuna
