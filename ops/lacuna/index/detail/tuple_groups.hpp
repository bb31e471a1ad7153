#pragma once

// The set-up phase of a repeatable scatter: tuples sorted by the slice that they name.

#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/row_indices.hpp>
#include <lacuna/detail/scan.hpp>
#include <lacuna/detail/sort_by_key.hpp>
#include <lacuna/index/detail/numbers.hpp>
#include <lacuna/index/detail/segments.hpp>
#include <lacuna/index/detail/tuples.hpp>

#include <cstdint>
#include <optional>

namespace lacuna::detail {

/// Slices and tuples are numbered in row-major order, so that it serves any layout.
template <class MemorySpace>
struct TupleGroups {
  /// The slices, ascending. Bad tuples come last, with the number of slices.
  Numbers slices;
  /// The tuples in that order; those of one slice ascend.
  Numbers order;
  /// A row for each run of one slice, and then empty rows.
  std::optional<Segments<std::int64_t, MemorySpace>> runs;
};

template <class Index, class Number>
struct NumberTuple {
  KOKKOS_FUNCTION void operator()(std::int64_t tuple) const {
    const std::int64_t slice = route_of(tuple).to;
    slices[tuple] = static_cast<Number>(slice == nowhere ? slice_count : slice);
    order[tuple] = static_cast<Number>(tuple);
  }
  RouteOfTuple<Index> route_of;
  std::int64_t slice_count;
  Number* slices;
  Number* order;
};

template <class Number>
struct EndsRun {
  KOKKOS_FUNCTION bool operator()(std::int64_t i) const {
    return slices[i] != slices[smaller(i + 1, count - 1)] || i == count - 1;
  }
  const Number* slices;
  std::int64_t count;
};

/// The host does not wait to learn the number of runs, so it makes room for the most there can be.
template <class Number>
struct WriteRunOffset {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const auto run = static_cast<std::int64_t>(run_of[i]);
    if (i == 0 || run_of[i - 1] != run_of[i]) offsets[run] = i;
    if (i >= static_cast<std::int64_t>(run_of[count - 1]) && i < rows) offsets[i + 1] = count;
  }
  const Number* run_of;
  std::int64_t count;
  std::int64_t rows;
  std::int64_t* offsets;
};

/// What a caller needs of the groups.
enum class Runs { none, bounded, measured };

/// For one tuple or more. Waits only to measure the runs.
template <class Exec, class MemorySpace, class Index>
TupleGroups<MemorySpace> group_tuples(Arena<Exec, MemorySpace>& arena, const Indexing& indexing,
                                      const Index* indices, BadIndexSink report_bad, Runs runs) {
  const Exec& exec = arena.exec();
  const std::int64_t count = indexing.count();
  const std::int64_t slice_count = indexing.picking().size();
  const RouteOfTuple route_of(indexing, indices, indexing.tuples().numbered(),
                              indexing.picking().numbered(), Direction::scatter, report_bad);
  return with_number_for(larger(count, slice_count), [&](auto number) {
    using Number = decltype(number);
    auto pairs = take_sort_buffers<Number>(arena, count);
    for_each_index(exec, "lacuna::scatter_nd::number", count,
                   NumberTuple<Index, Number>{route_of, slice_count, pairs.keys, pairs.values});
    sort_by_key(exec, pairs, bits_for(slice_count + 1), arena.workspace());
    TupleGroups<MemorySpace> groups{Numbers(arena.kept(pairs.keys, count)),
                                    Numbers(arena.kept(pairs.values, count)), std::nullopt};
    if (runs == Runs::none) return groups;

    constexpr const char* label = "lacuna::scatter_nd::runs";
    const std::int64_t rows = smaller(count, slice_count + 1);
    auto* offsets = arena.template lasting<std::int64_t>(rows + 1);
    generate(exec, label, pairs.spare_keys, count, EndsRun<Number>{pairs.keys, count});
    exclusive_scan(exec, label, pairs.spare_keys, count, arena.workspace());
    for_each_index(exec, label, count,
                   WriteRunOffset<Number>{pairs.spare_keys, count, rows, offsets});
    groups.runs.emplace(
        offsets, rows, count,
        runs == Runs::measured ? longest_row(exec, offsets, rows, arena.workspace()) : count);
    return groups;
  });
}

}  // namespace lacuna::detail
