#pragma once

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/algorithm/histogram.hpp>
#include <lacuna/detail/algorithm/index_check.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/options.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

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
constexpr void check_counts() {
  LACUNA_IMPL_REQUIRE_ACCESS("entries_per_member", Exec, typename Counts::memory_space);
  using Count = typename Counts::value_type;
  static_assert(rank_of<Counts> == 1 && is_index<Count> && !std::is_const_v<Count>,
                "lacuna::entries_per_member: counts must be a rank-1 View of writable integers");
}

template <class Exec, class Index, class Count, class MemorySpace>
void count_tuples(
    const Exec& exec, const Tensor<const Index>& indices, const Tensor<Count>& counts,
    const Options<BadIndex, RecordBadIndex<MemorySpace>, Workspace<MemorySpace>&>& options) {
  constexpr const char* op = "entries_per_member";
  const Region region("lacuna::entries_per_member");
  const std::int64_t entries = indices.axes[0].extent;
  const std::int64_t batch = counts.axes[0].extent;
  require_extent(op, "axis 1 of indices", indices.axes[1].extent, 3, "member, row, column");
  require_fit<Count>(op, "entries", entries, "count");
  require_apart(op, "counts", counts, "indices", indices);
  require_record_apart<MemorySpace>(op, options, {{"indices", indices}, {"counts", counts}});

  auto* workspace = options.template get<Workspace<MemorySpace>>();
  Scratch scratch(exec, workspace);
  const IndexCheck check(exec, options, scratch);
  const MemberOfEntry<Index> member_of{{indices.data, indices.axes[0].stride}, batch, check.sink()};
  with_counter_for(entries, [&](auto counter) {
    // Counted aside, so that `counts` is untouched if an index turns out bad.
    auto* totals = scratch.template take<decltype(counter)>(batch);
    histogram(exec, member_of, entries, totals, batch, workspace);
    if (const auto i = check.error_position()) {
      const Index member = read_back<MemorySpace>(exec, &member_of.members[*i]);
      throw IndexError(
          message(op, "indices[", *i, "] has member ", member, ", outside [0, ", batch, ")"), *i);
    }
    map_indices(exec, "lacuna::entries_per_member::store", batch,
                ReadArray<decltype(counter)>{totals},
                WriteStrided<Count>{{counts.data, counts.axes[0].stride}});
  });
}

template <class Exec, class Index, class MemorySpace>
std::size_t count_tuples_bytes(std::int64_t entries, std::int64_t batch) {
  return with_counter_for(entries, [&](auto counter) {
    using Count = decltype(counter);
    return IndexCheck<Exec, MemorySpace>::workspace_bytes() + scratch_bytes<Count>(batch) +
           histogram_bytes<Exec, Count, MemberOfEntry<Index>>(entries, batch);
  });
}

template <class Exec, class Count, class Ordinal, class Offset, class MemorySpace>
void count_pattern_entries(const Exec& exec,
                           const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
                           const Tensor<Count>& counts) {
  constexpr const char* op = "entries_per_member";
  const Region region("lacuna::entries_per_member");
  const Shape& shape = pattern.shape();
  require_extent(op, "counts", counts.axes[0].extent, shape.batch(), "the batch");
  require_fit<Count>(op, "entries", pattern.nnz(), "count");
  require_off_patterns(op, "counts", counts, pattern);
  map_indices(exec, "lacuna::entries_per_member::sizes", shape.batch(),
              MemberSize<Offset>{pattern.offsets().data(), shape.rows()},
              WriteStrided<Count>{{counts.data, counts.axes[0].stride}});
}

#define LACUNA_IMPL_COUNT_TUPLES()                                                             \
  LACUNA_IMPL_ENTRY(count_tuples<DefaultExec, int, int, DefaultMemorySpace>)                   \
  LACUNA_IMPL_ENTRY(count_tuples<DefaultExec, int, std::int64_t, DefaultMemorySpace>)          \
  LACUNA_IMPL_ENTRY(count_tuples<DefaultExec, std::int64_t, int, DefaultMemorySpace>)          \
  LACUNA_IMPL_ENTRY(count_tuples<DefaultExec, std::int64_t, std::int64_t, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(count_tuples_bytes<DefaultExec, int, DefaultMemorySpace>)                  \
  LACUNA_IMPL_ENTRY(count_tuples_bytes<DefaultExec, std::int64_t, DefaultMemorySpace>)
LACUNA_IMPL_FOR_ANY(LACUNA_IMPL_COUNT_TUPLES)

#define LACUNA_IMPL_COUNT_ENTRIES(Ordinal, Offset)                                                \
  LACUNA_IMPL_ENTRY(count_pattern_entries<DefaultExec, int, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(                                                                              \
      count_pattern_entries<DefaultExec, std::int64_t, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_COUNT_ENTRIES)

}  // namespace lacuna::detail
