#pragma once

// Which schedule an execution space gets, and the macros that depend on the back end.

#include <lacuna/config.hpp>

#include <Kokkos_Core.hpp>

#include <type_traits>

#if defined(KOKKOS_ENABLE_CUDA) && defined(LACUNA_ENABLE_CUB)
#define LACUNA_IMPL_CUDA_SCHEDULE
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define LACUNA_IMPL_DEVICE_PASS
// An array stays in registers only if every index into it is a constant.
#define LACUNA_IMPL_UNROLL _Pragma("unroll")
#define LACUNA_IMPL_NO_UNROLL _Pragma("unroll 1")
#else
#define LACUNA_IMPL_UNROLL
#define LACUNA_IMPL_NO_UNROLL
#endif

namespace lacuna::detail {

using DefaultMemorySpace = Kokkos::DefaultExecutionSpace::memory_space;

template <class Exec, class MemorySpace>
inline constexpr bool can_access = Kokkos::SpaceAccessibility<Exec, MemorySpace>::accessible != 0;

template <class Exec, class... Arguments>
inline constexpr bool can_access_all = (can_access<Exec, typename Arguments::memory_space> && ...);

template <class Exec>
inline constexpr bool runs_on_host = can_access<Exec, Kokkos::HostSpace>;

/// Whether a GPU may be the one that works on this memory.
template <class MemorySpace>
inline constexpr bool is_device_memory = !runs_on_host<Kokkos::DefaultExecutionSpace> &&
                                         can_access<Kokkos::DefaultExecutionSpace, MemorySpace>;

#ifdef LACUNA_IMPL_CUDA_SCHEDULE
template <class Exec>
inline constexpr bool uses_cuda_schedule = std::is_same_v<Exec, Kokkos::Cuda>;
#else
template <class Exec>
inline constexpr bool uses_cuda_schedule = false;
#endif

template <class Exec>
constexpr const char* schedule_name() {
  if (runs_on_host<Exec>) return "host";
  return uses_cuda_schedule<Exec> ? "CUDA" : "portable";
}

}  // namespace lacuna::detail
