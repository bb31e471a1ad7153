#pragma once

// The one place that knows how Kokkos versions differ.

#include <Kokkos_Core.hpp>

#include <string>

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
