#pragma once

// What an execution space is like, and the macros that depend on the back end and the build.

#include <lacuna/config.hpp>

#include <Kokkos_Macros.hpp>

// CPU kernels take it that a loop is done when it returns, and GPU kernels need scratch and
// barriers.
#if defined(KOKKOS_ENABLE_HPX)
#error "lacuna: Kokkos' HPX back end is not supported; use a Kokkos with OpenMP, Threads or Serial"
#elif defined(KOKKOS_ENABLE_OPENMPTARGET) || defined(KOKKOS_ENABLE_OPENACC)
#error "lacuna: Kokkos' OpenMPTarget and OpenACC back ends are not supported; use CUDA, HIP or SYCL"
#endif

#include <Kokkos_Core.hpp>

#if defined(KOKKOS_ENABLE_CUDA) && defined(LACUNA_ENABLE_CUB)
#define LACUNA_IMPL_CUDA_SCHEDULE
// Parsing CUB takes nvcc as long as Kokkos does. The library has its scans and sorts for every
// width.
#if defined(LACUNA_IMPL_COMPILING) || !defined(LACUNA_IMPL_HAS_KERNELS)
#define LACUNA_IMPL_INCLUDES_CUB
#endif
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

// The inline namespace of the CPU kernels. Their types follow the compiler's vector width, so files
// with different flags must not share their symbols; nor must the library get a caller's slower
// copy.
#if defined(LACUNA_IMPL_COMPILING)
#define LACUNA_IMPL_HOST_ABI compiled
#elif defined(__AVX512F__)
#define LACUNA_IMPL_HOST_ABI vectors512
#elif defined(__AVX__)
#define LACUNA_IMPL_HOST_ABI vectors256
#else
#define LACUNA_IMPL_HOST_ABI vectors128
#endif

// An operator's entry function is compiled into the library for the types of LACUNA_INSTANTIATE.
// Its header names it in a macro, and gives that macro to one of config.hpp's lists. The library
// then expands the same macro without `extern`. An entry is not inline, and states its return type.
#define LACUNA_IMPL_EXTERN extern
#define LACUNA_IMPL_ENTRY(...) LACUNA_IMPL_EXTERN template decltype(__VA_ARGS__) __VA_ARGS__;

namespace lacuna::detail {

using DefaultExec = Kokkos::DefaultExecutionSpace;
using DefaultMemorySpace = DefaultExec::memory_space;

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

template <class Exec>
inline constexpr bool is_cuda = false;
#ifdef KOKKOS_ENABLE_CUDA
template <>
inline constexpr bool is_cuda<Kokkos::Cuda> = true;
#endif

#ifdef LACUNA_IMPL_CUDA_SCHEDULE
template <class Exec>
inline constexpr bool uses_cuda_schedule = is_cuda<Exec>;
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
