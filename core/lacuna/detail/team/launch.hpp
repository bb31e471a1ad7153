#pragma once

// The one way to launch teams. What a kernel needs of a GPU is part of its type, so that its launch
// bounds follow from it, and unit_test/pipeline/check_launches.py can read it in a binary.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scalar.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <type_traits>

namespace lacuna::detail {

// What a multiprocessor of each NVIDIA architecture holds, and the launch bounds that follow.

/// Every NVIDIA GPU grants a team this much without being asked for more, and other GPUs no less.
inline constexpr std::size_t most_team_bytes = 48 * 1024;
inline constexpr unsigned most_team_threads = 1024;

struct Multiprocessor {
  /// How many teams of this size it holds, if their registers fit.
  constexpr unsigned teams_of(unsigned team_threads, std::size_t team_bytes) const {
    const auto by_memory = static_cast<unsigned>(shared_kib * 1024 / team_bytes);
    return min(min(teams, threads / team_threads), by_memory);
  }

  std::size_t shared_kib;
  unsigned threads;
  unsigned teams;
};

/// Turing's. No architecture from Volta on has less of anything.
inline constexpr Multiprocessor smallest_multiprocessor{64, 1024, 16};

/// `capability` is 860 for 8.6.
constexpr Multiprocessor multiprocessor_of(int capability) {
  switch (capability) {
    case 700:
    case 720:
      return {96, 2048, 32};
    case 800:
      return {164, 2048, 32};
    case 860:
      return {100, 1536, 16};
    case 870:
      return {164, 1536, 16};
    case 890:
    case 1200:
    case 1210:
      return {100, 1536, 24};
    case 900:
    case 1000:
    case 1030:
      return {228, 2048, 32};
    case 1010:
    case 1100:
      return {228, 1536, 24};
    default:
      return smallest_multiprocessor;
  }
}

#if defined(__CUDA_ARCH_LIST__)
inline constexpr int compiled_capabilities[] = {__CUDA_ARCH_LIST__};
#elif defined(KOKKOS_IMPL_ARCH_NVIDIA_GPU)
inline constexpr int compiled_capabilities[] = {10 * KOKKOS_IMPL_ARCH_NVIDIA_GPU};
#else
inline constexpr int compiled_capabilities[] = {0};
#endif

/// The arguments of Kokkos::LaunchBounds.
struct Bounds {
  unsigned threads;
  unsigned teams;
};

/// Bounds that give a kernel the registers of `wanted` resident teams, or of as many as fit the
/// architectures compiled for.
///
/// The compiler heeds only the product of the bounds, but Kokkos refuses to launch on a GPU that
/// cannot hold that many teams, and a binary also runs on later GPUs that hold fewer. So if any
/// could, the same product is stated as the fewest and largest teams.
constexpr Bounds bounds_for(unsigned threads, std::size_t bytes, unsigned wanted) {
  for (const int capability : compiled_capabilities) {
    wanted = min(wanted, multiprocessor_of(capability).teams_of(threads, bytes));
  }
  if (wanted <= smallest_multiprocessor.teams_of(threads, bytes)) return {threads, wanted};
  const unsigned fewest = divide_up(threads * wanted, most_team_threads);
  return {threads * wanted / fewest, fewest};
}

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

/// The lanes that load a cache line together, and the fewest that a GPU must grant a thread.
#ifdef KOKKOS_ENABLE_SYCL
inline constexpr int line_lanes = 4;
#else
inline constexpr int line_lanes = 8;
#endif

/// The longest vector length that every kernel gets if it asks. SYCL's compiler picks a sub-group
/// size for each kernel, and Kokkos shortens the vectors to that without telling the host.
template <class Exec>
int sure_lanes([[maybe_unused]] const Exec& exec) {
#ifdef KOKKOS_ENABLE_SYCL
  if constexpr (!runs_on_host<Exec>) {
    const auto sizes =
        exec.sycl_queue().get_device().template get_info<sycl::info::device::sub_group_sizes>();
    const auto least = static_cast<int>(*std::min_element(sizes.begin(), sizes.end()));
    if (least < line_lanes) throw Error("lacuna: this SYCL device has sub-groups of under 4 lanes");
    return min(least, 32);
  }
#endif
  return 32;
}

struct TeamGrid {
  int teams;
  int team_size;
  /// At most `sure_lanes`.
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
    Kokkos::parallel_for(label, lightweight(policy), Kernel{body});
    // This fits the cache to the first launch for good.
    if (!grid.scratch_bytes) restore_data_cache<Kernel>(lightweight(policy), Needs::threads);
  });
}

}  // namespace lacuna::detail
