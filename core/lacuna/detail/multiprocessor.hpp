#pragma once

// What a multiprocessor of each NVIDIA architecture holds, and the launch bounds that follow.

#include <lacuna/detail/scalar.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>

namespace lacuna::detail {

/// Every NVIDIA GPU grants a team this much without being asked for more, and other GPUs no less.
inline constexpr std::size_t most_team_bytes = 48 * 1024;
inline constexpr unsigned most_team_threads = 1024;

struct Multiprocessor {
  /// How many teams of this size it holds, if their registers fit.
  constexpr unsigned teams_of(unsigned team_threads, std::size_t team_bytes) const {
    const auto by_memory = static_cast<unsigned>(shared_kib * 1024 / team_bytes);
    return smaller(smaller(teams, threads / team_threads), by_memory);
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
    wanted = smaller(wanted, multiprocessor_of(capability).teams_of(threads, bytes));
  }
  if (wanted <= smallest_multiprocessor.teams_of(threads, bytes)) return {threads, wanted};
  const unsigned fewest = divide_up(threads * wanted, most_team_threads);
  return {threads * wanted / fewest, fewest};
}

}  // namespace lacuna::detail
