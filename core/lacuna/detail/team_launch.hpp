#pragma once

// The one way to launch teams. What a kernel needs of a GPU is part of its type, so that its launch
// bounds follow from it, and unit_test/pipeline/check_launches.py can read it in a binary.

#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/multiprocessor.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <type_traits>

namespace lacuna::detail {

template <class Exec>
using TeamMember = typename Kokkos::TeamPolicy<Exec>::member_type;

/// How many of a kernel's teams should share a CUDA multiprocessor, or 0 to let the compiler
/// choose. It aims at many, and then has too few registers to keep a gather's loads in flight.
template <class Kernel, class = void>
inline constexpr unsigned resident_teams_of = 0;
template <class Kernel>
inline constexpr unsigned resident_teams_of<Kernel, std::void_t<decltype(Kernel::resident_teams)>> =
    Kernel::resident_teams;

/// The most that one team takes: threads, counting each vector lane; team scratch; and memory that
/// its kernel declares `__shared__`.
template <unsigned Threads, std::size_t ScratchBytes = 0, std::size_t StaticBytes = 0>
struct TeamNeeds {
  static constexpr unsigned threads = Threads;
  static constexpr std::size_t scratch_bytes = ScratchBytes;
  /// With Kokkos' word for each thread, and a few more of its own.
  static constexpr std::size_t shared_bytes =
      ScratchBytes + StaticBytes + sizeof(double) * (Threads + 4);
};

struct TeamGrid {
  int teams;
  int team_size;
  int vector_length = 1;
  /// For a kernel whose scratch differs from launch to launch.
  std::optional<std::size_t> scratch_bytes{};
};

template <class Needs, class Body>
struct TeamKernel : Body {};

/// Calls `body(member)` for each team.
template <class Needs, class Exec, class Body>
void for_each_team(const Exec& exec, const std::string& label, const TeamGrid& grid,
                   const Body& body) {
  static_assert(runs_on_host<Exec> || Needs::shared_bytes <= most_team_bytes,
                "lacuna: a kernel needs more shared memory than a GPU gives a team");
  // Other back ends read the second bound in other ways.
  constexpr Bounds bounds =
      bounds_for(Needs::threads, Needs::shared_bytes, is_cuda<Exec> ? resident_teams_of<Body> : 0);
  using Policy = Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<bounds.threads, bounds.teams>>;
  using Kernel = TeamKernel<Needs, Body>;
  require_exact_math<Exec>();
  with_kokkos_errors(label.c_str(), [&] {
    Policy policy(exec, grid.teams, grid.team_size, grid.vector_length);
    const std::size_t scratch_bytes = grid.scratch_bytes.value_or(+Needs::scratch_bytes);
    policy.set_scratch_size(0, Kokkos::PerTeam(static_cast<int>(scratch_bytes)));
    Kokkos::parallel_for(label, light(policy), Kernel{body});
    // This fits the cache to the first launch for good.
    if (!grid.scratch_bytes) restore_data_cache<Kernel>(light(policy), Needs::threads);
  });
}

}  // namespace lacuna::detail
