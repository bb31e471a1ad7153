#pragma once

// Counts of samples by bin.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/team/portable.hpp>
#include <lacuna/workspace.hpp>
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_histogram.cuh>
#include <lacuna/detail/cuda/cub.hpp>
#endif

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

// Histograms by integer atomics. Both add to `counts`, and both are fastest on sorted input, the
// usual case, where a plain atomic for each sample would be slowest.

/// The most bins that a team counts in scratch memory: 16 KB, which leaves room for eight teams on
/// a multiprocessor.
inline constexpr int most_scratch_bins = 4096;

/// Each team counts one range of samples in scratch memory. A thread merges its equal neighbours.
template <class Team, class BinOf, class Count>
struct CountInScratch {
  using Shared = RawArray<unsigned, most_scratch_bins>;
  /// Loads in flight in each thread.
  static constexpr int batch = 4;
  /// Enough to pay for clearing and adding up all the bins.
  static constexpr std::int64_t range = 8 * most_scratch_bins;

  KOKKOS_FUNCTION void operator()(const Team& team, Shared& local) const {
    for (int bin = team.rank(); bin < bins; bin += Team::size) local[bin] = 0;
    team.barrier();
    int run_bin = -1;
    unsigned run_length = 0;
    const std::int64_t begin = team.number() * range;
    const std::int64_t end = min(begin + range, count);
    for (std::int64_t i = begin + team.rank(); i < end; i += batch * Team::size) {
      int found[batch];
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        const std::int64_t sample = i + k * Team::size;
        found[k] = sample < end ? static_cast<int>(bin_of(sample)) : -1;
      }
      LACUNA_IMPL_UNROLL
      for (const int bin : found) {
        if (bin != run_bin) {
          add(local, run_bin, run_length);
          run_bin = bin;
          run_length = 0;
        }
        ++run_length;
      }
    }
    add(local, run_bin, run_length);
    team.barrier();
    for (int bin = team.rank(); bin < bins; bin += Team::size) {
      if (local[bin] > 0) Kokkos::atomic_add(counts + bin, static_cast<Count>(local[bin]));
    }
  }

  KOKKOS_FUNCTION static void add(Shared& local, int bin, unsigned amount) {
    if (bin < 0) return;
    if constexpr (Team::size == 1) {
      local[bin] += amount;
    } else {
      Kokkos::atomic_add(&local[bin], amount);
    }
  }

  BinOf bin_of;
  std::int64_t count;
  Count* counts;
  int bins;
};

struct Neighbours {
  std::int64_t previous;
  std::int64_t current;
};

template <class BinOf>
struct ReadNeighbours {
  KOKKOS_FUNCTION Neighbours operator()(std::int64_t i) const {
    return {i > 0 ? bin_of(i - 1) : -1, i < count ? bin_of(i) : -1};
  }
  BinOf bin_of;
  std::int64_t count;
};

/// A run of equal samples adds its end and subtracts its start, so samples inside a run do nothing.
/// Counts are unsigned, and may wrap on the way.
template <class Count>
struct CountRunEnds {
  KOKKOS_FUNCTION void operator()(std::int64_t i, Neighbours bins) const {
    if (bins.previous == bins.current) return;
    if (bins.previous >= 0) Kokkos::atomic_add(counts + bins.previous, static_cast<Count>(i));
    if (bins.current >= 0) Kokkos::atomic_add(counts + bins.current, static_cast<Count>(-i));
  }
  Count* counts;
};

template <class Team, class Exec, class BinOf, class Count>
void atomic_histogram(const Exec& exec, const BinOf& bin_of, std::int64_t count, Count* counts,
                      std::int64_t bins) {
  fill(exec, "lacuna::histogram::clear", counts, bins, Count{0});
  if (count == 0) return;
  if (bins <= most_scratch_bins) {
    using Kernel = CountInScratch<Team, BinOf, Count>;
    Team::launch(exec, "lacuna::histogram::count",
                 static_cast<int>(divide_up(count, Kernel::range)),
                 Kernel{bin_of, count, counts, static_cast<int>(bins)});
  } else {
    map_indices(exec, "lacuna::histogram::runs", count + 1, ReadNeighbours<BinOf>{bin_of, count},
                CountRunEnds<Count>{counts});
  }
}

#ifdef LACUNA_IMPL_CUDA_SCHEDULE
/// CUB gives each thread 16 consecutive samples, which would not coalesce. Their order does not
/// matter to a histogram, so each warp's share is transposed.
template <class BinOf>
struct CoalescedBins {
  static constexpr int per_thread = 16;
  static constexpr int per_warp = 32 * per_thread;

  KOKKOS_FUNCTION int operator()(int i) const {
    const int share = i & -per_warp;
    const int within = i & (per_warp - 1);
    if (share + per_warp <= count) i = share + within % per_thread * 32 + within / per_thread;
    return static_cast<int>(bin_of(i));
  }
  BinOf bin_of;
  int count;
};

template <class BinOf>
auto cub_histogram_call(const BinOf& bin_of, std::int64_t count, unsigned* counts,
                        std::int64_t bins) {
  return [=](void* storage, std::size_t& bytes, cudaStream_t stream) {
    const auto samples = thrust::make_transform_iterator(
        thrust::counting_iterator<int>(0), CoalescedBins<BinOf>{bin_of, static_cast<int>(count)});
    const auto top = static_cast<int>(bins);
    return cub::DeviceHistogram::HistogramEven(storage, bytes, samples, counts, top + 1, 0, top,
                                               static_cast<int>(count), stream);
  };
}
#endif

/// Up to here CUB is level with atomics. Above, it keeps each block's histogram in global memory
/// instead of shared memory: slower on shuffled input, and scratch for every block.
inline constexpr std::int64_t most_cub_bins = 256;

template <class Exec, class Count>
inline constexpr bool may_count_with_cub = uses_cuda_schedule<Exec> && sizeof(Count) == 4;

inline bool suits_cub(std::int64_t count, std::int64_t bins, std::int64_t most_bins) {
  // CUB counts samples in an int, and steps past the end by whole grids.
  return bins > 0 && bins <= most_bins && count > 0 && count <= max_value<int> / 2;
}

/// `counts[b]` = how many `i` below `count` have `bin_of(i) == b`. `bin_of` gives -1 for a sample
/// to skip, and may be called more than once for each.
template <class Exec, class BinOf, class Count, class MemorySpace>
void histogram(const Exec& exec, const BinOf& bin_of, std::int64_t count, Count* counts,
               std::int64_t bins, [[maybe_unused]] Workspace<MemorySpace>* workspace,
               [[maybe_unused]] std::int64_t most_bins_for_cub = most_cub_bins) {
  static_assert(std::is_unsigned_v<Count>);
  if constexpr (may_count_with_cub<Exec, Count>) {
    if (suits_cub(count, bins, most_bins_for_cub)) {
      run_cub(exec, "lacuna::histogram::cub", workspace,
              cub_histogram_call(bin_of, count, counts, bins));
      return;
    }
  }
  atomic_histogram<StreamingTeam<Exec>>(exec, bin_of, count, counts, bins);
}

template <class Exec, class Count, class BinOf>
std::size_t histogram_bytes([[maybe_unused]] std::int64_t count,
                            [[maybe_unused]] std::int64_t bins) {
  if constexpr (may_count_with_cub<Exec, Count>) {
    if (suits_cub(count, bins, most_cub_bins)) {
      return cub_storage_bytes("lacuna::histogram::cub",
                               cub_histogram_call(BinOf{}, count, nullptr, bins));
    }
  }
  return 0;
}

}  // namespace lacuna::detail
