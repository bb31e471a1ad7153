#pragma once

// The one place that knows how Kokkos versions differ, and what Kokkos throws.

#include <lacuna/detail/base/message.hpp>
#include <lacuna/error.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <exception>
#include <new>
#include <string>
#include <type_traits>

namespace lacuna::detail {

/// For a handler. Throws what it has caught, as one of Lacuna's errors.
[[noreturn]] inline void rethrow_as_error(const char* label) {
  try {
    throw;
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc& error) {
    throw MemoryError(concat(label, ": Kokkos ran out of memory: ", error.what()));
  } catch (const std::exception& error) {
    throw Error(concat(label, ": Kokkos failed: ", error.what()));
  }
}

/// Runs `call`, which asks Kokkos to launch, copy or wait, and lets none of its exceptions escape.
template <class Call>
void with_kokkos_errors(const char* label, const Call& call) {
  try {
    call();
  } catch (const std::exception&) {
    rethrow_as_error(label);
  }
}

#if KOKKOS_VERSION < 30700
namespace math = Kokkos::Experimental;
#else
namespace math = Kokkos;
#endif

inline std::string kokkos_version() {
  constexpr int patch = KOKKOS_VERSION % 100;
  return std::to_string(KOKKOS_VERSION / 10000) + "." + std::to_string(KOKKOS_VERSION / 100 % 100) +
         (KOKKOS_VERSION < 50000 && patch < 10 ? ".0" : ".") + std::to_string(patch);
}

/// Waits for one instance, never for the whole device.
template <class Exec>
void fence(const Exec& exec, const char* label) {
#if KOKKOS_VERSION < 30500
  with_kokkos_errors(label, [&] { exec.fence(); });
#else
  with_kokkos_errors(label, [&] { exec.fence(label); });
#endif
}

#if defined(KOKKOS_ENABLE_CUDA) && KOKKOS_VERSION < 40000
/// Gives a kernel only the shared memory that its resident blocks use. A hint, so it cannot fail.
template <class Kernel>
bool fit_shared_memory(Kernel kernel, const cudaDeviceProp& device, int threads,
                       std::size_t dynamic_bytes) {
  cudaFuncAttributes attributes{};
  int blocks = 0;
  if (cudaFuncGetAttributes(&attributes, kernel) != cudaSuccess ||
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, dynamic_bytes) !=
          cudaSuccess) {
    return false;
  }
  const std::size_t needed =
      blocks * (attributes.sharedSizeBytes + dynamic_bytes + device.reservedSharedMemPerBlock);
  const auto percent = static_cast<int>(100 * needed / device.sharedMemPerMultiprocessor + 1);
  return cudaFuncSetCacheConfig(kernel, cudaFuncCachePreferNone) == cudaSuccess &&
         cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout,
                              percent < 100 ? percent : 100) == cudaSuccess;
}
#endif

/// Kokkos 3 gives a team kernel on CUDA all the shared memory there is, on its first launch, which
/// leaves it almost no data cache. Called after that launch, this undoes it.
template <class Body, class Policy>
void restore_data_cache([[maybe_unused]] const Policy& policy, [[maybe_unused]] int threads) {
#if defined(KOKKOS_ENABLE_CUDA) && KOKKOS_VERSION < 40000
  if constexpr (std::is_same_v<typename Policy::execution_space, Kokkos::Cuda>) {
    using Launch = Kokkos::Impl::CudaParallelLaunch<Kokkos::Impl::ParallelFor<Body, Policy>,
                                                    typename Policy::launch_bounds>;
    // Kokkos adds a word for each thread, and two more, for its own collectives.
    const std::size_t dynamic_bytes =
        policy.scratch_size(0) + sizeof(double) * (policy.team_size() + 2);
    [[maybe_unused]] static const bool once = fit_shared_memory(
        Launch::get_kernel_func(), policy.space().cuda_device_prop(), threads, dynamic_bytes);
  }
#endif
}

/// A Kokkos Tools region that lasts as long as the object.
class Region {
 public:
  explicit Region(const char* name) : open_(Kokkos::Profiling::profileLibraryLoaded()) {
    if (open_) Kokkos::Profiling::pushRegion(name);
  }
  ~Region() {
    if (open_) Kokkos::Profiling::popRegion();
  }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;

 private:
  bool open_;
};

}  // namespace lacuna::detail
