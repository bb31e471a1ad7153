#pragma once

#include <functional>
#include <string>

namespace lacuna::cli {

/// Lacuna's version, and Kokkos' version and back ends. Does not start Kokkos.
std::string version_line();

/// Starts Kokkos, calls `work`, and stops Kokkos, also if `work` throws.
void with_kokkos(const std::function<void()>& work);

}  // namespace lacuna::cli
