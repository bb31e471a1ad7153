#pragma once

// The choice of solver. It never depends on the number of threads, so neither do the bits.

#include <lacuna/detail/team/team.hpp>
#include <lacuna/linalg/detail/tridiagonal/host_tiles.hpp>
#include <lacuna/linalg/detail/tridiagonal/host_whole.hpp>
#include <lacuna/linalg/detail/tridiagonal/team_one_matrix.hpp>
#include <lacuna/linalg/detail/tridiagonal/team_solve.hpp>

#include <cstddef>
#include <cstdint>

namespace lacuna::detail::tridiagonal {

/// A larger team would hold longer systems, but leave more threads waiting for its tree.
template <class Exec, class T>
using DeviceSolver = TeamSolver<DeviceTeam<Exec, 128>, T>;

/// The most threads whose tree fits the 48 KB of shared memory that every GPU gives a team.
template <class Exec, class T>
using DeviceOneMatrixSolver = OneMatrixSolver<DeviceTeam<Exec, (sizeof(T) > 8 ? 128 : 256)>, T>;

/// Beyond this the pivot rows of a CPU's lanes outgrow its second-level cache.
inline constexpr std::int64_t longest_whole_on_host = 4096;

/// Calls `use(solver)`.
template <class T, class Use>
auto with_host_solver(std::int64_t rows, std::int64_t count, const Use& use) {
  if (rows > longest_whole_on_host) return use(HostTiles<T>{});
  // Lanes cost about as much as three systems in scalar code, however few of them are used.
  return count < 4 ? use(HostWhole<T, 1>{}) : use(HostWhole<T, lane_count<T>>{});
}

template <class T, class Exec>
std::size_t workspace_bytes([[maybe_unused]] const Exec& exec, std::int64_t rows,
                            std::int64_t count) {
  if (rows == 0 || count == 0) return 0;
  if constexpr (runs_on_host<Exec>) {
    return with_host_solver<T>(
        rows, count, [&](auto solver) { return solver.workspace_bytes(exec, rows, count); });
  } else {
    using OneMatrix = DeviceOneMatrixSolver<Exec, T>;
    return max(DeviceSolver<Exec, T>::workspace_bytes(rows, count),
               OneMatrix::pays(rows, count) ? OneMatrix::workspace_bytes(rows) : 0);
  }
}

struct ReportOk {
  KOKKOS_FUNCTION void operator()(std::int64_t member) const { status(member, Status::ok); }
  StatusWriter status;
};

template <bool Pivots, class Exec, class T, class MemorySpace>
void solve(const Exec& exec, const Systems<T>& systems, const StatusWriter& status,
           Scratch<Exec, MemorySpace>& scratch) {
  if (systems.rows == 0 || systems.count == 0) {
    for_each_index(exec, "lacuna::tridiagonal_solve::empty",
                   status.statuses.data ? systems.count : 0, ReportOk{status});
  } else if constexpr (runs_on_host<Exec>) {
    with_host_solver<T>(systems.rows, systems.count, [&](auto solver) {
      solver.template solve<Pivots>(exec, systems, status, scratch);
    });
  } else if (systems.has_one_matrix() &&
             DeviceOneMatrixSolver<Exec, T>::pays(systems.rows, systems.count)) {
    DeviceOneMatrixSolver<Exec, T>::template solve<Pivots>(exec, systems, status, scratch);
  } else {
    DeviceSolver<Exec, T>::template solve<Pivots>(exec, systems, status, scratch);
  }
}

}  // namespace lacuna::detail::tridiagonal
