#pragma once

#include <lacuna/config.hpp>
#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/detail/base/message.hpp>

#include <string>

namespace lacuna {

/// `major.minor.patch`.
inline std::string version() { return LACUNA_VERSION_STRING; }

/// One line for people: Lacuna's version, Kokkos' version and the default back ends.
inline std::string build_description() {
  using Device = Kokkos::DefaultExecutionSpace;
  std::string backends = Kokkos::DefaultHostExecutionSpace::name();
  if constexpr (!detail::runs_on_host<Device>) {
    backends = detail::concat(Device::name(), " with the ", detail::schedule_name<Device>(),
                              " schedule, ", backends);
  }
  return detail::concat("Lacuna ", version(), " (Kokkos ", detail::kokkos_version(), "; ", backends,
                        ")");
}

}  // namespace lacuna
