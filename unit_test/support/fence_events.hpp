#pragma once

// The fences that a call shows to Kokkos Tools, on the versions of Kokkos that report them.

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace lacuna::test {

#if KOKKOS_VERSION >= 30500

inline constexpr bool tools_hear_fences = true;

/// Apart from ToolListener: a tool that hears kernels makes Kokkos fence around each.
inline std::vector<std::string> fences_of(const std::function<void()>& call) {
  namespace tools = Kokkos::Tools::Experimental;
  static std::vector<std::string> heard;
  heard.clear();
  const auto earlier = tools::get_callbacks();
  tools::set_begin_fence_callback([](const char* label, std::uint32_t /*instance*/,
                                     std::uint64_t* /*number*/) { heard.emplace_back(label); });
  call();
  tools::set_callbacks(earlier);
  // The Threads back end ends every kernel with this one.
  const std::string own = "Kokkos::ThreadsInternal::fence: Unnamed Instance Fence";
  heard.erase(std::remove(heard.begin(), heard.end(), own), heard.end());
  return heard;
}

#else

inline constexpr bool tools_hear_fences = false;

inline std::vector<std::string> fences_of(const std::function<void()>& call) {
  call();
  return {};
}

#endif

}  // namespace lacuna::test
