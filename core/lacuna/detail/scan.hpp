#pragma once

#include <lacuna/detail/backend.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/workspace.hpp>
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
#include <lacuna/detail/cuda/scan.hpp>
#endif

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

template <class Integer>
struct ScanInPlace {
  using value_type = Integer;
  KOKKOS_FUNCTION void operator()(std::int64_t i, Integer& sum, bool is_final) const {
    const Integer term = data[i];
    if (is_final) data[i] = sum;
    sum += term;
  }
  Integer* data;
};

template <class Exec, class Integer>
void portable_exclusive_scan(const Exec& exec, const char* label, Integer* data,
                             std::int64_t count) {
  Kokkos::parallel_scan(label, light(Range<Exec>(exec, 0, count)), ScanInPlace<Integer>{data});
}

/// Replaces each element by the sum of those before it. For the total, scan one element more: the
/// total that parallel_scan returns races with a non-blocking stream in old Kokkos.
template <class Exec, class Integer, class MemorySpace>
void exclusive_scan(const Exec& exec, const char* label, Integer* data, std::int64_t count,
                    [[maybe_unused]] Workspace<MemorySpace>* workspace) {
  static_assert(std::is_integral_v<Integer>, "a scan's order of addition varies from run to run");
  if (count == 0) return;
  // Sums of counts have the same bits either way, and one instantiation serves both.
  auto* sums = reinterpret_cast<std::make_unsigned_t<Integer>*>(data);
  if constexpr (uses_cuda_schedule<Exec>) {
    cub_exclusive_scan(exec, label, sums, count, workspace);
  } else {
    portable_exclusive_scan(exec, label, sums, count);
  }
}

}  // namespace lacuna::detail
