#pragma once

// Exclusive scans of integers.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/team/portable.hpp>
#include <lacuna/experimental/reducers.hpp>
#include <lacuna/workspace.hpp>
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
#include <cub/version.cuh>
#include <lacuna/detail/cuda/cub.hpp>
#endif
#ifdef LACUNA_IMPL_INCLUDES_CUB
#include <cub/device/device_scan.cuh>
#endif

#include <cstdint>
#include <type_traits>
#include <utility>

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
void host_exclusive_scan(const Exec& exec, const char* label, Integer* data, std::int64_t count) {
  // Threads pass over the data twice.
  if (stays_on_caller(count, 4 * short_loop)) {
    Integer sum = 0;
    for (std::int64_t i = 0; i < count; ++i) sum += std::exchange(data[i], sum);
    return;
  }
  with_kokkos_errors(label, [&] {
    Kokkos::parallel_scan(label, Range<Exec>(exec, 0, count), ScanInPlace<Integer>{data});
  });
}

// An exclusive scan on teams: sum each tile, scan the sums, then scan each tile from its sum.
// Kokkos 3's own scan on CUDA counts its elements in an int.

template <class Team, class Integer>
struct ScanTile {
  /// Odd, against bank conflicts.
  static constexpr int items = 11;
  static constexpr int tile = Team::size * items;

  struct Shared {
    RawArray<Integer, tile> terms;
    typename Team::template ScanStorage<Integer> scan;
  };

  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const std::int64_t first = std::int64_t{team.number()} * tile + team.rank();
    Integer terms[items];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) {
      terms[k] = first + k * Team::size < count ? data[first + k * Team::size] : 0;
    }
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) shared.terms[team.rank() + k * Team::size] = terms[k];
    team.barrier();

    Integer* run = &shared.terms[team.rank() * items];
    Integer own = 0;
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) own += terms[k] = run[k];
    Integer sum = team.join_before(own, {0, false}, experimental::Sum<Integer>{}, shared.scan);
    if (sum_only) {
      if (team.rank() == Team::size - 1) tile_sums[team.number()] = sum + own;
      return;
    }

    if (tile_sums) sum += tile_sums[team.number()];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) {
      run[k] = sum;
      sum += terms[k];
    }
    team.barrier();
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) {
      if (first + k * Team::size >= count) break;
      data[first + k * Team::size] = shared.terms[team.rank() + k * Team::size];
    }
  }

  Integer* data;
  std::int64_t count;
  Integer* tile_sums;
  bool sum_only;
};

template <class Team, class Exec, class Integer, class MemorySpace>
void portable_exclusive_scan(const Exec& exec, const char* label, Integer* data, std::int64_t count,
                             Workspace<MemorySpace>* workspace) {
  using Kernel = ScanTile<Team, Integer>;
  if (count == 0) return;
  const auto tiles = static_cast<int>(divide_up<std::int64_t>(count, Kernel::tile));
  Scratch scratch(exec, workspace);
  Integer* tile_sums = nullptr;
  if (tiles > 1) {
    tile_sums = scratch.template take<Integer>(tiles);
    Team::launch(exec, label, tiles, Kernel{data, count, tile_sums, true});
    portable_exclusive_scan<Team>(exec, label, tile_sums, tiles, workspace);
  }
  Team::launch(exec, label, tiles, Kernel{data, count, tile_sums, false});
}

#ifdef LACUNA_IMPL_CUDA_SCHEDULE
template <class Unsigned>
cudaError_t cub_exclusive_sum(void* storage, std::size_t& bytes, Unsigned* data, std::int64_t count,
                              cudaStream_t stream);

#ifdef LACUNA_IMPL_INCLUDES_CUB
template <class Unsigned>
cudaError_t cub_exclusive_sum(void* storage, std::size_t& bytes, Unsigned* data, std::int64_t count,
                              cudaStream_t stream) {
  return cub::DeviceScan::ExclusiveSum(storage, bytes, data, data, count, stream);
}
#endif

template <class Integer, class MemorySpace>
void cub_exclusive_scan(const Kokkos::Cuda& exec, const char* label, Integer* data,
                        std::int64_t count, Workspace<MemorySpace>* workspace) {
  // Before 2.7, CUB's scan counts in an int.
  if constexpr (CUB_VERSION < 200700) {
    if (count > max_value<int>) {
      return portable_exclusive_scan<StreamingTeam<Kokkos::Cuda>>(exec, label, data, count,
                                                                  workspace);
    }
  }
  run_cub(exec, label, workspace, [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub_exclusive_sum(storage, bytes, with_fixed_width(data), count, stream);
  });
}

#define LACUNA_IMPL_CUB_SCAN(Unsigned) LACUNA_IMPL_ENTRY(cub_exclusive_sum<Unsigned>)
#else
#define LACUNA_IMPL_CUB_SCAN(Unsigned)
#endif

template <class Exec, class Unsigned, class MemorySpace>
void scan_unsigned(const Exec& exec, const char* label, Unsigned* data, std::int64_t count,
                   [[maybe_unused]] Workspace<MemorySpace>* workspace) {
  if (count == 0) return;
  if constexpr (runs_on_host<Exec>) {
    host_exclusive_scan(exec, label, data, count);
  } else if constexpr (uses_cuda_schedule<Exec>) {
    cub_exclusive_scan(exec, label, data, count, workspace);
  } else {
    portable_exclusive_scan<StreamingTeam<Exec>>(exec, label, data, count, workspace);
  }
}

/// Replaces each element by the sum of those before it. For the total, scan one element more.
template <class Exec, class Integer, class MemorySpace>
void exclusive_scan(const Exec& exec, const char* label, Integer* data, std::int64_t count,
                    Workspace<MemorySpace>* workspace) {
  static_assert(std::is_integral_v<Integer>, "a scan's order of addition varies from run to run");
  // Sums of counts have the same bits either way, and one instantiation serves both.
  auto* sums = reinterpret_cast<std::make_unsigned_t<Integer>*>(data);
  scan_unsigned(exec, label, sums, count, workspace);
}

#define LACUNA_IMPL_SCAN()                                                         \
  LACUNA_IMPL_CUB_SCAN(std::uint32_t)                                              \
  LACUNA_IMPL_CUB_SCAN(std::uint64_t)                                              \
  LACUNA_IMPL_ENTRY(scan_unsigned<DefaultExec, std::uint32_t, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(scan_unsigned<DefaultExec, std::uint64_t, DefaultMemorySpace>)
LACUNA_IMPL_FOR_ANY(LACUNA_IMPL_SCAN)

}  // namespace lacuna::detail
