#pragma once

// Shares the tiles out among tasks.

#include <lacuna/detail/base/long_sums.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/nn/detail/host/tiling.hpp>

#include <cstdint>

namespace lacuna::detail::nn {

/// A vector for each tap of each of a task's tiles of channels.
template <class Sum>
using TapVectors = VectorArray<Sum, 2 * most_tile_taps>;

struct TileTask {
  std::int64_t number;
  std::int64_t part;
  std::int64_t first_channel_tile;
  int channel_tiles;
};

/// A task has one part of the places in a group of channels. Their number does not depend on the
/// threads', so neither does the order of a sum.
struct TileTasks {
  /// Enough for a large CPU.
  static constexpr std::int64_t wanted = 256;
  /// Channels are kept together, for the sake of long reads, unless that leaves fewer tasks.
  static constexpr std::int64_t fewest = 32;
  /// Vectors of targets in a part of one channel, at least, to pay for its taps or partial sums.
  static constexpr std::int64_t least_vectors = 256;
  static constexpr std::int64_t most_neighbours = 2 * cache_line / vector_bytes;

  TileTasks(const Correlation& shape, const Tiling& tiling)
      : channel_tiles(tiling.counts(shape.target).channel),
        places(without_channels(tiling.counts(shape.target)), shape.target) {
    const std::int64_t vectors =
        tiling.rows.length * tiling.columns.length / tiling.columns_per_vector();
    if (tiling.lane_axis == LaneAxis::batch) {
      neighbours = min(tiling.counts(shape.target).image, most_neighbours);
    }
    const auto least = max(least_vectors / vectors, neighbours);
    // A tile that was moved back writes some channels of the one before, so they share a task.
    const std::int64_t whole = shape.target.channel.extent / tiling.channels_per_tile();
    const std::int64_t room = 2 * most_tile_taps / (shape.filter.taps() * shape.terms) - 1;
    const std::int64_t least_groups = divide_up(fewest, divide_up(places.count(), least));
    per_group = even_length(whole, min(room, divide_up(whole, least_groups)));
    groups = divide_up(whole, per_group);
    // A filter gradient adds each block of a part to one sum.
    const auto blocks = divide_up<std::int64_t>(vectors, min(tiling.rows.length, short_block_rows));
    const std::int64_t share = divide_up(places.count(), divide_up(wanted, groups));
    per_part = max(min(share, longest_plain_sum / blocks), least);
    per_part = divide_up(per_part, neighbours) * neighbours;
    parts = divide_up(places.count(), per_part);
  }

  std::int64_t count() const { return groups * parts; }

  TileTask operator[](std::int64_t number) const {
    const std::int64_t group = number % groups;
    const std::int64_t first = group * per_group;
    return {number, number / groups, first,
            static_cast<int>(group + 1 < groups ? per_group : channel_tiles - first)};
  }

  static Patch<std::int64_t> without_channels(Patch<std::int64_t> counts) {
    counts.channel = 1;
    return counts;
  }

  std::int64_t channel_tiles;
  Patches places;
  /// With lanes across the batch, consecutive places share their cache lines. So many are taken
  /// together, before the next channel.
  std::int64_t neighbours = 1;
  std::int64_t per_group;
  std::int64_t groups;
  std::int64_t per_part;
  std::int64_t parts;
};

}  // namespace lacuna::detail::nn
