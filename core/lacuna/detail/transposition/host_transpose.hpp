#pragma once

// Transposition on CPU threads: a counting sort, in which each thread has a range of tiles and a
// cursor into every row of the result.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/scan.hpp>
#include <lacuna/detail/scratch.hpp>
#include <lacuna/detail/transposition/bucket_transpose.hpp>
#include <lacuna/detail/transposition/entry_ranges.hpp>
#include <lacuna/detail/transposition/transposed_arrays.hpp>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <type_traits>
#include <utility>

namespace lacuna::detail {

template <class Exec, class Ordinal, class Offset, class Source, class Scalar, class MemorySpace>
void counting_transpose(const Exec& exec, const EntryRanges<Ordinal, Offset>& ranges,
                        const Source& source, const TransposedArrays<Scalar, Ordinal, Offset>& to,
                        Workspace<MemorySpace>* workspace) {
  const std::int64_t keys = ranges.keys();
  // The last range's cursors are the offsets after each row's own, and end as those.
  Scratch scratch(exec, workspace);
  auto* others = scratch.template take<Offset>((ranges.count - 1) * keys);
  const auto cursors_of = [&](std::int64_t range) {
    return range + 1 < ranges.count ? others + range * keys : to.offsets + 1;
  };

  for_each_index(exec, "lacuna::transpose::count", ranges.count, [&](std::int64_t range) {
    Offset* const counts = cursors_of(range);
    std::fill_n(counts, keys, 0);
    ranges.count_keys(range, counts, 0);
  });

  // Each thread adds up a block of keys, and then turns their counts into cursors.
  auto* starts = scratch.template take<Offset>(ranges.count > 1 ? ranges.count : 0);
  const auto first_key = [&](std::int64_t block) {
    return keys / ranges.count * block + smaller(block, keys % ranges.count);
  };
  if (starts) {
    for_each_index(exec, "lacuna::transpose::total", ranges.count, [&](std::int64_t block) {
      Offset total = 0;
      for (std::int64_t range = 0; range < ranges.count; ++range) {
        total = std::accumulate(cursors_of(range) + first_key(block),
                                cursors_of(range) + first_key(block + 1), total);
      }
      starts[block] = total;
    });
    exclusive_scan(exec, "lacuna::transpose::total", starts, ranges.count, workspace);
  }
  to.offsets[0] = 0;
  for_each_index(exec, "lacuna::transpose::offsets", ranges.count, [&](std::int64_t block) {
    const std::int64_t other_count = (ranges.count - 1) * keys;
    Offset total = starts ? starts[block] : 0;
    for (std::int64_t key = first_key(block), end = first_key(block + 1); key < end; ++key) {
      for (std::int64_t i = key; i < other_count; i += keys)
        total += std::exchange(others[i], total);
      total += std::exchange(to.offsets[key + 1], total);
    }
  });

  for_each_index(exec, "lacuna::transpose::move", ranges.count, [&](std::int64_t range) {
    ranges.for_each_entry(range, [=, cursors = cursors_of(range)](std::int64_t key, Ordinal row,
                                                                  [[maybe_unused]] std::int64_t k) {
      const Offset place = cursors[key]++;
      to.columns[place] = row;
      if constexpr (!std::is_same_v<Scalar, NoValue>) {
        to.values[place] = source(k);
      } else if (to.order) {
        to.order[place] = static_cast<Offset>(k);
      }
    });
  });
}

template <class Exec, class Ordinal, class Offset, class MemorySpace, class Source, class Scalar>
void host_transpose(const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
                    const Source& source, const TransposedArrays<Scalar, Ordinal, Offset>& to,
                    Workspace<MemorySpace>* workspace) {
  // With fewer entries each, threads would only take lines of the result from one another.
  constexpr std::int64_t least_range = std::int64_t{1} << 15;
  EntryRanges<Ordinal, Offset> ranges{
      experimental::rows_of(pattern).tiles(), pattern.columns().data(), pattern.shape(),
      std::clamp<std::int64_t>(pattern.nnz() / least_range, 1, exec.concurrency())};
  if (ranges.is_scattered()) return bucket_transpose(exec, ranges, source, to, workspace);
  // The cursors take no more memory than twice the columns.
  ranges.count = smaller(ranges.count, 1 + 2 * pattern.nnz() / ranges.keys());
  counting_transpose(exec, ranges, source, to, workspace);
}

}  // namespace lacuna::detail
