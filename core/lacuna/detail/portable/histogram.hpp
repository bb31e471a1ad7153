#pragma once

// Histograms by integer atomics. Both add to `counts`, and both are fastest on sorted input, the
// usual case, where a plain atomic for each sample would be slowest.

#include <lacuna/detail/backend.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/portable/team.hpp>
#include <lacuna/detail/raw_array.hpp>

#include <cstdint>

namespace lacuna::detail {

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
    const std::int64_t end = smaller(begin + range, count);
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

}  // namespace lacuna::detail
