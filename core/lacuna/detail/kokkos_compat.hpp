#pragma once

// The one place that knows how Kokkos versions differ.

#include <Kokkos_Core.hpp>

#include <string>
#include <type_traits>

namespace lacuna::detail {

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
void fence(const Exec& exec, [[maybe_unused]] const char* label) {
#if KOKKOS_VERSION < 30500
  exec.fence();
#else
  exec.fence(label);
#endif
}

/// Kokkos 3 gives a team kernel on CUDA all the shared memory there is, on its first launch, which
/// leaves it almost no data cache. This lets the driver choose from then on, as Kokkos 4 does.
template <class Policy, class Body>
void restore_data_cache() {
#if defined(KOKKOS_ENABLE_CUDA) && KOKKOS_VERSION < 40000
  if constexpr (std::is_same_v<typename Policy::execution_space, Kokkos::Cuda>) {
    using Launch = Kokkos::Impl::CudaParallelLaunch<Kokkos::Impl::ParallelFor<Body, Policy>,
                                                    typename Policy::launch_bounds>;
    [[maybe_unused]] static const cudaError_t once =
        cudaFuncSetCacheConfig(Launch::get_kernel_func(), cudaFuncCachePreferNone);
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
