#pragma once

// The entries of tridiagonal_solve. The choice of solver never depends on the number of threads, so
// neither do the bits.

#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/team/team.hpp>
#include <lacuna/linalg/detail/banded/entry.hpp>
#include <lacuna/linalg/detail/tridiagonal/host.hpp>
#include <lacuna/linalg/detail/tridiagonal/host_tiles.hpp>
#include <lacuna/linalg/detail/tridiagonal/team.hpp>
#include <lacuna/linalg/detail/tridiagonal/team_one_matrix.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>

namespace lacuna::detail::tridiagonal {

/// A team of over 128 would hold longer systems, but leave more threads waiting for its tree.
template <class Exec, class T, class Backend = void>
using DeviceSolver = TeamSolver<BackendFor<Exec, Backend>, T>;

/// The most threads whose tree fits the 48 KB of shared memory that every GPU gives a team.
template <class Exec, class T, class Backend = void>
using DeviceOneMatrixSolver =
    OneMatrixSolver<std::conditional_t<std::is_void_v<Backend>,
                                       DeviceTeam<Exec, (sizeof(T) > 8 ? 128 : 256)>, Backend>,
                    T>;

/// Beyond this the pivot rows of a CPU's lanes outgrow its second-level cache.
inline constexpr std::int64_t longest_whole_on_host = 4096;

/// Calls `use(solver)`.
template <class T, class Use>
auto with_host_solver(std::int64_t rows, std::int64_t count, const Use& use) {
  if (rows > longest_whole_on_host) return use(HostTiles<T>{});
  // Lanes cost about as much as three systems in scalar code, however few of them are used.
  return count < 4 ? use(HostWhole<T, 1>{}) : use(HostWhole<T, host_width<T>>{});
}

template <class T, class Exec>
std::size_t solver_bytes([[maybe_unused]] const Exec& exec, std::int64_t rows, std::int64_t count) {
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

/// Throws ShapeError.
template <class T, class Exec>
std::size_t workspace_bytes(const Exec& exec, const Axes& b, const Along& along) {
  const auto bytes_along = [&](int axis) {
    return solver_bytes<T>(exec, b[axis].extent, b.without(axis).size());
  };
  if (const auto& axis = along.axis()) {
    return bytes_along(checked_axis(solve_names.op, "b", b, *axis));
  }
  std::size_t most = 0;
  for (int axis = 0; axis < b.rank(); ++axis) most = max(most, bytes_along(axis));
  return most;
}

template <class Backend, class Exec, class T, class MemorySpace>
void solve_systems(const Exec& exec, const Systems<T>& systems, bool pivoting,
                   const StatusWriter& status, Workspace<MemorySpace>* workspace) {
  Scratch scratch(exec, workspace);
  if constexpr (is_host<BackendFor<Exec, Backend>>) {
    with_host_solver<T>(systems.rows, systems.count, [&](auto solver) {
      solver.solve(exec, systems, pivoting, status, scratch);
    });
  } else {
    const auto run = [&](auto solver) {
      pivoting ? solver.template solve<true>(exec, systems, status, scratch)
               : solver.template solve<false>(exec, systems, status, scratch);
    };
    using OneMatrix = DeviceOneMatrixSolver<Exec, T, Backend>;
    const bool replays = systems.has_one_matrix() && OneMatrix::pays(systems.rows, systems.count);
    replays ? run(OneMatrix{}) : run(DeviceSolver<Exec, T, Backend>{});
  }
}

template <class Backend = void, class Exec, class T, class MemorySpace>
void solve(const Exec& exec, const Operands<T>& operands, bool pivoting,
           const RecordStatus<MemorySpace>& record, Workspace<MemorySpace>* workspace) {
  const Region region("lacuna::tridiagonal_solve");
  const Systems<T> systems = checked_systems(solve_names, operands);
  const std::int64_t vectors = systems.count / (operands.has_parts ? 2 : 1);
  const StatusWriter status = checked_status(solve_names, operands, vectors, record);
  if (systems.rows == 0 || vectors == 0) {
    return report_all(exec, "lacuna::tridiagonal_solve::empty", status, vectors, Status::ok);
  }
  std::function<void(const StatusWriter&)> pass = [&](const StatusWriter& to) {
    solve_systems<Backend>(exec, systems, pivoting || systems.periodic, to, workspace);
  };
  if (!systems.periodic && !operands.has_parts) return pass(status);
  // A CPU's solvers for bands are as fast with a periodic system as its own could be.
  if (systems.periodic && is_host<BackendFor<Exec, Backend>>) pass = nullptr;
  solvers::banded::solve_and_settle<Backend>(
      exec, solve_names.op, solvers::banded::lines_of(solve_names, operands, 1, 1, 0), pass, status,
      workspace);
}

}  // namespace lacuna::detail::tridiagonal

namespace lacuna::detail {

#define LACUNA_IMPL_TRIDIAGONAL_SOLVE(Scalar)                                          \
  LACUNA_IMPL_ENTRY(tridiagonal::solve<void, DefaultExec, Scalar, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(tridiagonal::workspace_bytes<Scalar, DefaultExec>)
LACUNA_IMPL_FOR_SCALARS(LACUNA_IMPL_TRIDIAGONAL_SOLVE)

}  // namespace lacuna::detail
