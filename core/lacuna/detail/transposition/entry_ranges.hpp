#pragma once

// A pattern's entries as a CPU's transpositions see them: in one range for each thread, and with
// their stacked columns as keys.

#include <lacuna/detail/host/prefetch.hpp>
#include <lacuna/detail/host/scatter_loop.hpp>
#include <lacuna/detail/host/tile_rows.hpp>
#include <lacuna/shape.hpp>

#include <bitset>
#include <cstdint>

namespace lacuna::detail {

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
    const auto written = smaller<std::int64_t>(2 * cache_line * shape.cols(),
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

}  // namespace lacuna::detail
