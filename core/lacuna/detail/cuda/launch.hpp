#pragma once

// For kernels that need more shared memory than the 48 KB that Kokkos grants a team.

#include <lacuna/detail/base/exact_math.hpp>
#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/detail/cuda/cub.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>

namespace lacuna::detail {

/// Launches `function(arguments...)` in the instance's stream, where Kokkos Tools see it.
template <class... Arguments>
void launch_blocks(const Kokkos::Cuda& exec, const char* label, void (*function)(Arguments...),
                   int blocks, int threads, std::size_t shared_bytes, Arguments... arguments) {
  require_exact_math<Kokkos::Cuda>();
  std::uint64_t event = 0;
  const bool is_watched = Kokkos::Profiling::profileLibraryLoaded();
  if (is_watched) {
    with_kokkos_errors(label, [&] {
      Kokkos::Profiling::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(exec),
                                          &event);
    });
  }
  check_cuda(cudaSetDevice(exec.cuda_device()), label);
  // Always the most, or two host threads could lower each other's limit.
  check_cuda(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  exec.cuda_device_prop().sharedMemPerBlockOptin),
             label);
  void* addresses[] = {&arguments...};
  check_cuda(
      cudaLaunchKernel(function, blocks, threads, addresses, shared_bytes, exec.cuda_stream()),
      label);
  if (is_watched) Kokkos::Profiling::endParallelFor(event);
}

}  // namespace lacuna::detail
