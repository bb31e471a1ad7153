#pragma once

// The set-up phase of a repeatable scatter: tuples sorted by the slice that they name.

#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/algorithm/sort.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/rows/row_indices.hpp>
#include <lacuna/index/detail/numbers.hpp>
#include <lacuna/index/detail/segments.hpp>
#include <lacuna/index/detail/tuples.hpp>

#include <cstdint>
#include <optional>

namespace lacuna::detail {

/// Tuples are numbered in row-major order.
template <class MemorySpace>
struct TupleGroups {
  /// The offset of a slice, by its number, in a target of any layout.
  Walk<1> slice_offsets(const Axes& picking) const {
    return Walk<1>({in_memory_order(SharedAxes<2>{numbering, picking}, 0)[1]});
  }

  /// Slices are numbered in the order of the first target's memory, which writes then stream
  /// through.
  Axes numbering;
  /// The slices, ascending. Bad tuples come last, with the number of slices.
  Numbers slices;
  /// The tuples in that order; those of one slice ascend.
  Numbers order;
  /// A row for each run of one slice, and then empty rows.
  std::optional<Segments<std::int64_t, MemorySpace>> runs;
};

template <class Number>
struct WriteSortPair {
  KOKKOS_FUNCTION void operator()(std::int64_t tuple, const Route& route) const {
    slices[tuple] = static_cast<Number>(route.to == nowhere ? slice_count : route.to);
    order[tuple] = static_cast<Number>(tuple);
  }
  std::int64_t slice_count;
  Number* slices;
  Number* order;
};

template <class Number>
struct EndsSliceRun {
  KOKKOS_FUNCTION bool operator()(std::int64_t i) const {
    return slices[i] != slices[min(i + 1, count - 1)] || i == count - 1;
  }
  const Number* slices;
  std::int64_t count;
};

template <class Number>
struct ReadRunStep {
  KOKKOS_FUNCTION RowStep<Number> operator()(std::int64_t i) const {
    return {run_of[max<std::int64_t>(i - 1, 0)], run_of[i]};
  }
  const Number* run_of;
};

/// The host does not wait to learn the number of runs, so it makes room for the most there can be.
template <class Number>
struct WriteRunOffset {
  KOKKOS_FUNCTION void operator()(std::int64_t i, RowStep<Number> step) const {
    if (i == 0 || step.from != step.to) offsets[step.to] = i;
    if (i < rows && i >= static_cast<std::int64_t>(*last_run)) offsets[i + 1] = count;
  }
  const Number* last_run;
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
  const Axes numbering = indexing.picking().packed();
  const RouteOfTuple route_of(indexing, indices, indexing.tuples().numbered(), numbering,
                              Direction::scatter, report_bad);
  return with_number_for(max(count, slice_count), [&](auto number) {
    using Number = decltype(number);
    auto pairs = take_sort_buffers<Number>(arena, count);
    map_indices(exec, "lacuna::scatter_nd::number", count, route_of,
                WriteSortPair<Number>{slice_count, pairs.keys, pairs.values});
    sort_by_key(exec, pairs, bits_for(slice_count + 1), arena.workspace());
    TupleGroups<MemorySpace> groups{numbering, Numbers(arena.kept(pairs.keys, count)),
                                    Numbers(arena.kept(pairs.values, count)), std::nullopt};
    if (runs == Runs::none) return groups;

    constexpr const char* label = "lacuna::scatter_nd::runs";
    const std::int64_t rows = min(count, slice_count + 1);
    auto* offsets = arena.template persistent<std::int64_t>(rows + 1);
    generate(exec, label, pairs.spare_keys, count, EndsSliceRun<Number>{pairs.keys, count});
    exclusive_scan(exec, label, pairs.spare_keys, count, arena.workspace());
    map_indices(exec, label, count, ReadRunStep<Number>{pairs.spare_keys},
                WriteRunOffset<Number>{pairs.spare_keys + count - 1, count, rows, offsets});
    groups.runs.emplace(
        offsets, rows, count,
        runs == Runs::measured ? longest_row(exec, offsets, rows, arena.workspace()) : count);
    return groups;
  });
}

}  // namespace lacuna::detail
