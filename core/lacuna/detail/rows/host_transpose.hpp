#pragma once

// Transposition on a CPU: a counting sort, within cache-sized buckets if the columns are scattered.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/algorithm/sort_buffers.hpp>
#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/rows/host_tile.hpp>
#include <lacuna/shape.hpp>

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <numeric>
#include <type_traits>
#include <utility>

namespace lacuna::detail {
inline namespace LACUNA_IMPL_HOST_ABI {

/// The scalar type of a transposition that moves no values.
enum class NoValue : char {};

/// Where a transposition writes. With values `order` is null; with NoValue `values` is, and `order`
/// may be.
template <class Scalar, class Ordinal, class Offset>
struct TransposedArrays {
  Offset* offsets;
  Ordinal* columns;
  Offset* order;
  Scalar* values;
};

// A pattern's entries as a CPU's transpositions see them: in one range for each thread, and with
// their stacked columns as keys.

template <class Ordinal, class Offset>
struct EntryRanges {
  std::int64_t keys() const { return shape.batch() * shape.cols(); }

  /// Adds one to `counts[key >> shift]` for each entry.
  LACUNA_IMPL_FLATTEN void count_keys(std::int64_t range, Offset* counts, int shift) const {
    for_each_tile(range, [&](const Tile<Offset>& tile) {
      for_each_key(tile, [=](std::int64_t key) { ++counts[key >> shift]; });
    });
  }

  /// Calls `put(cursors[key >> shift]++, key, row, k)`, with the row within its member.
  template <class Put>
  LACUNA_IMPL_FLATTEN void deal(std::int64_t range, Offset* cursors, int shift,
                                const Put& put) const {
    for_each_tile(range, [&](const Tile<Offset>& tile) {
      HostBuffer<std::uint16_t> buffer;
      number_rows(tile, buffer);
      for_each_member(tile, shape.rows(), [&](const MemberPart& part) {
        const std::int64_t first_row = tile.first_row - part.member * shape.rows();
        const std::int64_t first = tile.first.index;
        const auto key_at = keys_of(tile, part);
        scatter_loop(
            part.begin, part.end, [=](std::int64_t i) { return cursors[key_at(i) >> shift]++; },
            [=, rows = buffer.data()](std::int64_t i, Offset place) {
              put(place, key_at(i), static_cast<Ordinal>(first_row + rows[i]), first + i);
            });
      });
    });
  }

  /// Calls `visit(key, row, k)` for each entry in turn, with the row within its member. That is
  /// faster than `deal` where the stores find their lines in the cache.
  template <class Visit>
  LACUNA_IMPL_FLATTEN void for_each_entry(std::int64_t range, const Visit visit) const {
    // Shorter rows do not pay for a loop each.
    constexpr int least_row = 4;
    for_each_tile(range, [&](const Tile<Offset>& tile) {
      const bool by_rows = tile.size >= least_row * tile.rows && !is_ragged(tile);
      HostBuffer<std::uint16_t> rows;
      if (!by_rows) number_rows(tile, rows);
      for_each_member(tile, shape.rows(), [&](const MemberPart& part) {
        const std::int64_t first_row = tile.first_row - part.member * shape.rows();
        const auto take = [=, key_at = keys_of(tile, part), first = tile.first.index](
                              int row, std::int64_t i) {
          visit(key_at(i), static_cast<Ordinal>(first_row + row), first + i);
        };
        std::int64_t i = part.begin;
        for (int row = part.first_row; by_rows && row < part.end_row; ++row) {
          for (const int end = span_of(tile, row).end; i < end; ++i) take(row, i);
        }
        for (; i < part.end; ++i) take(rows[i], i);
      });
    });
  }

  /// Whether moving each entry straight to its place would miss the cache. A sample of tiles shows
  /// how many neighbourhoods of columns are in use at a time.
  bool is_scattered() const {
    constexpr int samples = 16;
    constexpr int neighbourhood_bits = 4;
    // The lines being written, two for each column, may fit even if the result does not.
    const auto written = min<std::int64_t>(2 * cache_line * shape.cols(),
                                           2 * sizeof(Ordinal) * tiles.entries / shape.batch());
    if (written <= std::int64_t{second_level_cache}) return false;
    std::int64_t excess = 0;
    for (std::int64_t sample = 0; sample < samples; ++sample) {
      const Tile<Offset> tile = tiles[static_cast<int>(sample * tiles.count() / samples)];
      std::bitset<4 * host_tiles.capacity> seen;
      for_each_key(
          tile, [&](std::int64_t key) { seen[(key >> neighbourhood_bits) % seen.size()] = true; });
      excess += 4 * static_cast<std::int64_t>(seen.count()) - tile.size;
    }
    return excess > 0;
  }

  auto keys_of(const Tile<Offset>& tile, const MemberPart& part) const {
    return [first = part.member * shape.cols(), own = columns + tile.first.index](std::int64_t i) {
      return first + static_cast<std::int64_t>(own[i]);
    };
  }

  template <class Visit>
  void for_each_key(const Tile<Offset>& tile, const Visit& visit) const {
    for_each_member(tile, shape.rows(), [&](const MemberPart& part) {
      scatter_loop(part.begin, part.end, keys_of(tile, part),
                   [=](std::int64_t /*i*/, std::int64_t key) { visit(key); });
    });
  }

  template <class Visit>
  void for_each_tile(std::int64_t range, const Visit& visit) const {
    const std::int64_t end = (range + 1) * tiles.count() / count;
    for (std::int64_t i = range * tiles.count() / count; i < end; ++i) {
      visit(tiles[static_cast<int>(i)]);
    }
  }

  Tiles<Offset> tiles;
  const Ordinal* columns;
  Shape shape;
  std::int64_t count;
};

// Transposition of scattered columns on CPU threads. The entries are dealt into buckets of
// neighbouring columns, and each bucket is then sorted within the cache.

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
                min((bucket + 1) << shift, ranges.keys()), to);
  });
}

/// Each thread has a range of tiles, and a cursor into every row of the result.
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
    return keys / ranges.count * block + min(block, keys % ranges.count);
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
  ranges.count = min(ranges.count, 1 + 2 * pattern.nnz() / ranges.keys());
  counting_transpose(exec, ranges, source, to, workspace);
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
