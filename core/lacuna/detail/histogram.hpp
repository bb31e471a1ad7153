#pragma once

#include <lacuna/detail/backend.hpp>
#include <lacuna/detail/portable/histogram.hpp>
#include <lacuna/detail/scalar.hpp>
#include <lacuna/workspace.hpp>
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
#include <lacuna/detail/cuda/histogram.hpp>
#endif

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// Up to here CUB is level with atomics. Above, it keeps each block's histogram in global memory
/// instead of shared memory: slower on shuffled input, and scratch for every block.
inline constexpr std::int64_t most_cub_bins = 256;

template <class Exec, class Count>
inline constexpr bool may_count_with_cub = uses_cuda_schedule<Exec> && sizeof(Count) == 4;

inline bool suits_cub(std::int64_t count, std::int64_t bins, std::int64_t most_bins) {
  // CUB counts samples in an int, and steps past the end by whole grids.
  return bins > 0 && bins <= most_bins && count > 0 && count <= highest<int> / 2;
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
