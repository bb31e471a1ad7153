#pragma once

// The row primitives' sibling for dense vectors: lanes run across a feature dimension, and time
// follows the number of rows plus entries, times the width.

#include <lacuna/detail/host/vector_schedule.hpp>
#include <lacuna/detail/message.hpp>
#include <lacuna/detail/options.hpp>
#include <lacuna/detail/rows/schedule.hpp>
#include <lacuna/detail/scratch.hpp>
#include <lacuna/detail/vectors/cut_vectors.hpp>
#include <lacuna/detail/vectors/team_vectors.hpp>
#include <lacuna/experimental/reducers.hpp>
#include <lacuna/experimental/row_partition.hpp>
#include <lacuna/experimental/vector_layout.hpp>
#include <lacuna/workspace.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

namespace lacuna::detail {

template <class Chosen, class Exec>
using VectorScheduleFor =
    std::conditional_t<!std::is_void_v<Chosen>, Chosen,
                       std::conditional_t<runs_on_host<Exec>, HostVectorSchedule,
                                          TeamVectorSchedule<DeviceTeam<Exec>>>>;

template <class Total>
std::int64_t cut_vector_pitch(std::int64_t width) {
  return divide_up<std::int64_t>(width, pack_size<Total>) * pack_size<Total>;
}

/// The elements of scratch that reduce_row_vectors takes.
template <class Total, class Offset, class MemorySpace>
std::int64_t cut_vector_count(const experimental::RowPartition<Offset, MemorySpace>& rows,
                              std::int64_t width) {
  return rows.most_cuts() > 0 ? cut_vector_pitch<Total>(width) * 2 * rows.tiles().count() : 0;
}

}  // namespace lacuna::detail

namespace lacuna::experimental {

/// For each row, empty ones too, and each feature `f`:
///
///     source = op.sources(set, row)
///     total = op.identity()
///     for each entry of the row:   term = source(entry.index)            a WeightedVector
///                                  total = op.add(total, term.weight, term.vector[f])
///     target = op.target(set, row)                                       null skips the row
///     target[f] = op.result(total, op.reads_target() ? target[f] : {})
///
/// `op` is a reducer, whose `join` combines the totals of a long row's pieces in a fixed order.
/// `source` may also be asked about the entries of later rows; those vectors are not read.
/// `Schedule` is for tests and benchmarks.
template <class Schedule = void, class Exec, class Offset, class MemorySpace, class Op>
void reduce_row_vectors(const Exec& exec, const char* label,
                        const RowPartition<Offset, MemorySpace>& rows, const VectorLayout& layout,
                        const Op& op,
                        Workspace<detail::NonDeduced<MemorySpace>>* workspace = nullptr) {
  using Total = typename Op::value_type;
  const detail::Tiles<Offset> tiles = rows.tiles();
  if (tiles.count() == 0 || layout.width == 0) return;
  detail::Scratch scratch(exec, workspace);
  const detail::CutVectors<Total> pieces{
      scratch.template take<Total>(detail::cut_vector_count<Total>(rows, layout.width)),
      detail::cut_vector_pitch<Total>(layout.width)};
  detail::VectorScheduleFor<Schedule, Exec>::reduce(exec, label, tiles, rows.longest_row(), layout,
                                                    op, pieces);
  if (rows.most_cuts() == 0) return;

  using Join = detail::JoinCutVectors<Offset, Op>;
  const std::string join_label = detail::concat(label, "::join");
  for (std::int64_t stride = 1; stride == 1 || stride < rows.most_cuts(); stride *= Join::fan_in) {
    detail::for_each_index(
        exec, join_label.c_str(), tiles.count() * layout.width,
        Join{tiles, op, pieces, detail::Divider(layout.width), layout.target_stride, stride});
  }
}

}  // namespace lacuna::experimental
