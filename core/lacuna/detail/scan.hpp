#pragma once

#include <lacuna/detail/backend.hpp>
#include <lacuna/detail/host/scan.hpp>
#include <lacuna/detail/portable/scan.hpp>
#include <lacuna/workspace.hpp>
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
#include <lacuna/detail/cuda/scan.hpp>
#endif

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// Replaces each element by the sum of those before it. For the total, scan one element more.
template <class Exec, class Integer, class MemorySpace>
void exclusive_scan(const Exec& exec, const char* label, Integer* data, std::int64_t count,
                    [[maybe_unused]] Workspace<MemorySpace>* workspace) {
  static_assert(std::is_integral_v<Integer>, "a scan's order of addition varies from run to run");
  if (count == 0) return;
  // Sums of counts have the same bits either way, and one instantiation serves both.
  auto* sums = reinterpret_cast<std::make_unsigned_t<Integer>*>(data);
  if constexpr (runs_on_host<Exec>) {
    host_exclusive_scan(exec, label, sums, count);
  } else if constexpr (uses_cuda_schedule<Exec>) {
    cub_exclusive_scan(exec, label, sums, count, workspace);
  } else {
    portable_exclusive_scan<StreamingTeam<Exec>>(exec, label, sums, count, workspace);
  }
}

}  // namespace lacuna::detail
