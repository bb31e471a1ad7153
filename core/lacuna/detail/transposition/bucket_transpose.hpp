#pragma once

// Transposition of scattered columns on CPU threads. The entries are dealt into buckets of
// neighbouring columns, and each bucket is then sorted within the cache.

#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/scratch.hpp>
#include <lacuna/detail/sort_buffers.hpp>
#include <lacuna/detail/transposition/entry_ranges.hpp>
#include <lacuna/detail/transposition/transposed_arrays.hpp>

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace lacuna::detail {

template <class Scalar, class Ordinal, class Offset>
struct BucketEntry {
  static constexpr bool has_value = !std::is_same_v<Scalar, NoValue>;

  Ordinal key;
  Ordinal row;
  /// Its value, or else where it was.
  std::conditional_t<has_value, Scalar, Offset> load;
};

/// A counting sort of the entries `[begin, end)`, whose keys are `[first_key, end_key)`. The offset
/// after each key's own is its cursor.
template <class Scalar, class Ordinal, class Offset>
void sort_bucket(const BucketEntry<Scalar, Ordinal, Offset>* entries, Offset begin, Offset end,
                 std::int64_t first_key, std::int64_t end_key,
                 const TransposedArrays<Scalar, Ordinal, Offset> to) {
  constexpr std::int64_t per_line = cache_line / sizeof(Ordinal);
  Offset* const next = to.offsets + 1;
  std::fill(next + first_key, next + end_key, 0);
  const auto key_at = [=](std::int64_t k) {
    // In order now, since the hardware cannot foresee the stores below.
    if (k % per_line == 0) {
      prefetch_gathered(to.columns + k);
      if (to.order) prefetch_gathered(to.order + k, per_line);
      if (to.values) prefetch_gathered(to.values + k, per_line);
    }
    return entries[k].key;
  };
  scatter_loop(begin, end, key_at, [=](std::int64_t /*k*/, Ordinal key) { ++next[key]; });
  Offset total = begin;
  for (std::int64_t key = first_key; key < end_key; ++key) total += std::exchange(next[key], total);
  scatter_loop(
      begin, end, [=](std::int64_t k) { return next[entries[k].key]++; },
      [=](std::int64_t k, Offset place) {
        to.columns[place] = entries[k].row;
        if constexpr (!std::is_same_v<Scalar, NoValue>) {
          to.values[place] = entries[k].load;
        } else if (to.order) {
          to.order[place] = entries[k].load;
        }
      });
}

template <class Exec, class Ordinal, class Offset, class Source, class Scalar, class MemorySpace>
void bucket_transpose(const Exec& exec, const EntryRanges<Ordinal, Offset>& ranges,
                      const Source& source, const TransposedArrays<Scalar, Ordinal, Offset>& to,
                      Workspace<MemorySpace>* workspace) {
  using Item = BucketEntry<Scalar, Ordinal, Offset>;
  constexpr std::int64_t usual_entries = 4096;
  // Each of a member's buckets has a line on its way.
  constexpr std::int64_t most_buckets = 1024;
  const std::int64_t nnz = ranges.tiles.entries;
  const auto per_member =
      std::clamp<std::int64_t>(nnz / ranges.shape.batch() / usual_entries, 1, most_buckets);
  const int shift = bits_for(divide_up(ranges.shape.cols(), per_member));
  const std::int64_t buckets = divide_up(ranges.keys(), std::int64_t{1} << shift);
  const std::int64_t pitch = buckets + std::int64_t{cache_line};
  Scratch scratch(exec, workspace);
  auto* cursors = scratch.template take<Offset>(ranges.count * pitch);
  auto* entries = scratch.template take<Item>(nnz);

  for_each_index(exec, "lacuna::transpose::count", ranges.count, [&](std::int64_t range) {
    Offset* const counts = cursors + range * pitch;
    std::fill_n(counts, buckets, 0);
    ranges.count_keys(range, counts, shift);
  });
  Offset total = 0;
  for (std::int64_t bucket = 0; bucket < buckets; ++bucket) {
    for (std::int64_t range = 0; range < ranges.count; ++range) {
      total += std::exchange(cursors[range * pitch + bucket], total);
    }
  }
  for_each_index(exec, "lacuna::transpose::deal", ranges.count, [&](std::int64_t range) {
    ranges.deal(range, cursors + range * pitch, shift,
                [=](Offset place, std::int64_t key, Ordinal row, std::int64_t k) {
                  Item* const item = entries + place;
                  prefetch(reinterpret_cast<const char*>(item) + cache_line);
                  if constexpr (Item::has_value) {
                    *item = {static_cast<Ordinal>(key), row, source(k)};
                  } else {
                    *item = {static_cast<Ordinal>(key), row, static_cast<Offset>(k)};
                  }
                });
  });

  const Offset* const ends = cursors + (ranges.count - 1) * pitch;
  to.offsets[0] = 0;
  for_each_index_dynamic(exec, "lacuna::transpose::sort", buckets, 1, [&](std::int64_t bucket) {
    sort_bucket(entries, bucket > 0 ? ends[bucket - 1] : Offset{0}, ends[bucket], bucket << shift,
                smaller((bucket + 1) << shift, ranges.keys()), to);
  });
}

}  // namespace lacuna::detail
