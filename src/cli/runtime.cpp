#include "runtime.hpp"

#include <lacuna/version.hpp>

#include <Kokkos_Core.hpp>

#include <cstdlib>

namespace lacuna::cli {

std::string version_line() { return build_description(); }

void with_kokkos(const std::function<void()>& work) {
  // Standard error is kept for errors, and Kokkos would advise on thread binding there.
  setenv("KOKKOS_DISABLE_WARNINGS", "1", /*overwrite=*/0);
  const Kokkos::ScopeGuard kokkos{};
  work();
}

}  // namespace lacuna::cli
