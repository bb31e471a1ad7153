#pragma once

#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/linalg/detail/svd/column_schedule.hpp>
#include <lacuna/linalg/detail/svd/host_schedule.hpp>
#include <lacuna/linalg/detail/svd/register_schedule.hpp>
#include <lacuna/linalg/detail/svd/team_schedule.hpp>

#include <cstddef>

namespace lacuna::detail::singular {

/// Returns `use(schedule)` for the schedule that suits the extents. Throws OverflowError.
template <class Scalar, class Exec, class Use>
auto with_schedule(const char* op, const Exec& exec, const Extents& extents, const Use& use) {
  if (extents.batch == 0 || extents.cols == 0) return use(EmptySchedule<Exec, Scalar>());
  if (extents.cols == 1) return use(ColumnSchedule<Exec, Scalar>(extents));
  if constexpr (runs_on_host<Exec>) {
    if (suits_members_in_lanes<Scalar>(extents)) {
      return use(HostSchedule<Exec, Scalar, MembersInLanes<Scalar>>(op, exec, extents));
    }
    return use(HostSchedule<Exec, Scalar, RowsInLanes<Scalar>>(op, exec, extents));
  } else {
    if (extents.rows <= register_side) return use(RegisterSchedule<Exec, Scalar>());
    return use(TeamSchedule<Exec, Scalar>(op, exec, extents));
  }
}

template <class Exec, class Scalar, class MemorySpace>
void solve(const char* op, const Exec& exec, const Problem<Scalar>& problem,
           Workspace<MemorySpace>* workspace) {
  with_schedule<Scalar>(op, exec, problem, [&](const auto& schedule) {
    Scratch scratch(exec, workspace);
    schedule.run(exec, problem, scratch.template take<char>(schedule.scratch_size()));
  });
}

template <class Scalar, class Exec>
std::size_t workspace_bytes(const char* op, const Exec& exec, const Extents& extents) {
  return with_schedule<Scalar>(op, exec, extents, [](const auto& schedule) {
    return scratch_bytes<char>(schedule.scratch_size());
  });
}

}  // namespace lacuna::detail::singular
