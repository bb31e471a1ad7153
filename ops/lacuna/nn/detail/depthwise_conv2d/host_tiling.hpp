#pragma once

// How a CPU thread cuts a correlation into tiles, in which every tap of every vector of targets is
// one load. Unless the source is like that already, a tile is a padded copy of it.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/long_sums.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/host/simd.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/common.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail::nn {
inline namespace LACUNA_IMPL_HOST_ABI {

/// A copy is on the stack, and about the size of a first-level cache.
inline constexpr int tile_vectors = 64 * 1024 / vector_bytes;
/// So is a vector for each tap of at least two tiles.
inline constexpr int most_tile_taps = 512;
inline constexpr int most_phases = 64;
/// With more, a copy of the targets would leave a tile too few sources.
inline constexpr int most_transposed_phases = 4;
/// Target rows in registers together. With 7 taps and a pixel, they fit the 16 of AVX2.
inline constexpr int block_rows = 7;
/// What is left of a tile goes in blocks of this many rows, and then row by row.
inline constexpr int short_block_rows = 3;

/// A row of a tile that is not copied has about this many vectors of sources, so that the next tile
/// is not asked for too early; and enough columns that few sources are also another tile's.
inline constexpr std::int64_t row_vectors_in_place = 128;
inline constexpr std::int64_t narrowest_in_place = 7;

/// The axis along which a vector has its lanes.
enum class LaneAxis { channel, batch, column };

/// The targets `phase + up * i` along an axis all use the same taps, and read the source at
/// `down * i` plus an offset for each tap. Tiles are cut in `i`.
struct TiledAxis {
  TiledAxis(const Sweep& sweep, std::int64_t taps, std::int64_t targets)
      : down(sweep.down),
        extent(divide_up(targets, sweep.up)),
        least_offset(floor_quotient(sweep.reach<std::int64_t>(0, 0), sweep.up)),
        span(floor_quotient(sweep.reach(sweep.up - 1, taps - 1), sweep.up) - least_offset + 1) {}

  std::int64_t sources_of(std::int64_t targets) const { return (targets - 1) * down + span; }
  std::int64_t targets_of(std::int64_t sources) const {
    return sources < span ? 0 : (sources - span) / down + 1;
  }

  static std::int64_t floor_quotient(std::int64_t a, std::int64_t b) {
    return a / b - (a % b < 0 ? 1 : 0);
  }

  std::int64_t down;
  std::int64_t extent;
  std::int64_t least_offset;
  std::int64_t span;
  /// Of a tile.
  int length = 0;
};

struct TileTap {
  std::int64_t in_source;
  std::int64_t in_filter;
  /// From the source that the first tap reads.
  int row;
  int column;
  int number;
};

/// A copy is `[term][row][pitch]`. A row has a vector for each column; or, with lanes along the
/// columns, a strand for each remainder of the column modulo `down`.
struct ImageTiling {
  /// `is_widened` says that the tensors' type is not that of the sums, which have `sum_bytes`.
  ImageTiling(const Correlation& shape, std::size_t sum_bytes, bool is_widened)
      : lanes(vector_bytes / static_cast<int>(sum_bytes)),
        rows(shape.rows, shape.filter.row.extent, shape.target.row.extent),
        columns(shape.columns, shape.filter.column.extent, shape.target.column.extent) {
    const std::int64_t phases = shape.rows.up * shape.columns.up;
    if (shape.filter.taps() > most_tile_taps / shape.terms || phases > most_phases ||
        max(max(rows.span, rows.down), max(columns.span, columns.down)) > tile_vectors) {
      return;
    }
    lane_axis = lane_axis_of(shape);
    const bool has_plain_channels = lane_axis == LaneAxis::channel && !is_widened;
    const bool has_target_vectors = shape.target.channel.stride == 1;
    is_copied = !has_plain_channels || !has_target_vectors || shape.source.channel.stride != 1 ||
                shape.terms * shape.fan_out.divisor() != 1;
    transposes_targets = has_plain_channels && !has_target_vectors &&
                         shape.target.column.stride == 1 && phases <= most_transposed_phases;
    fits = !is_copied ||
           fit_copy(tile_vectors / shape.terms, tile_vectors / (transposes_targets ? phases : 1));
    if (!fits) return;
    if (!is_copied) {
      rows.length = block_rows;
      const std::int64_t per_target = shape.target.channel.extent / lanes * columns.down;
      columns.length = static_cast<int>(
          even_length(columns.extent, max(row_vectors_in_place / per_target, narrowest_in_place)));
      pitch = shape.source.row.stride;
      column_pitch = columns.down * shape.source.column.stride;
    }
    list_taps(shape);
  }

  bool is_along_columns() const { return lane_axis == LaneAxis::column; }
  int columns_per_vector() const { return is_along_columns() ? lanes : 1; }
  int images_per_tile() const { return lane_axis == LaneAxis::batch ? lanes : 1; }
  int channels_per_tile() const { return lane_axis == LaneAxis::channel ? lanes : 1; }

  /// The last vector of channels is moved back until it is whole.
  std::int64_t first_channel(std::int64_t tile, const ImageAxes& target) const {
    return min(tile * channels_per_tile(), target.channel.extent - channels_per_tile());
  }

  Patch<std::int64_t> counts(const ImageAxes& target) const {
    return {divide_up<std::int64_t>(target.batch.extent, images_per_tile()),
            divide_up<std::int64_t>(target.channel.extent, channels_per_tile()),
            divide_up<std::int64_t>(rows.extent, rows.length),
            divide_up<std::int64_t>(columns.extent, columns.length)};
  }

  int lanes;
  TiledAxis rows;
  TiledAxis columns;
  LaneAxis lane_axis = LaneAxis::column;
  bool is_copied = true;
  /// Whether a tile's targets have a copy too, with a vector for each.
  bool transposes_targets = false;
  bool fits = false;
  int strand = 0;
  /// From one source row to the next.
  std::int64_t pitch = 0;
  /// From one target column's source to the next one's.
  std::int64_t column_pitch = 0;
  int term_pitch = 0;
  /// Taps that follow each other down a column, in the list and in the tile, and share their loads.
  int run = 1;
  /// By phase, then column, then term, then row.
  TileTap taps[most_tile_taps];
  int tap_count = 0;
  int phase_starts[most_phases + 1];

 private:
  LaneAxis lane_axis_of(const Correlation& shape) const {
    const ImageAxes& target = shape.target;
    // Short rows, and targets that take turns along a row, cost more than transposing them does.
    const bool is_awkward = (target.column.extent <= 2 * lanes || shape.columns.up > 1) &&
                            !target.is_innermost(target.batch);
    const bool has_room =
        4 * rows.sources_of(block_rows) * columns.span * shape.terms <= tile_vectors;
    if (target.channel.extent >= lanes &&
        (target.is_innermost(target.channel) || (is_awkward && has_room))) {
      return LaneAxis::channel;
    }
    const bool is_batch = target.is_innermost(target.batch) && 2 * target.batch.extent >= lanes;
    return is_batch ? LaneAxis::batch : LaneAxis::column;
  }

  /// As wide as a block of rows can be in `room` vectors, and then as tall as that width can be.
  /// Each phase may have `target_room` vectors of targets.
  bool fit_copy(std::int64_t room, std::int64_t target_room) {
    const auto least_rows = min<std::int64_t>(rows.extent, block_rows);
    const std::int64_t row_room = room / rows.sources_of(least_rows);
    const auto overhang = divide_up<std::int64_t>((columns.span - 1) / columns.down, lanes);
    const std::int64_t widest =
        min(is_along_columns() ? row_room / columns.down - overhang : columns.targets_of(row_room),
            target_room / least_rows);
    if (widest < 1) return false;
    const std::int64_t vectors =
        even_length(divide_up<std::int64_t>(columns.extent, columns_per_vector()), widest);
    columns.length = static_cast<int>(vectors * columns_per_vector());
    strand = static_cast<int>((vectors + overhang) * lanes);
    pitch = is_along_columns() ? columns.down * strand : columns.sources_of(vectors) * lanes;
    const std::int64_t tallest = min(rows.targets_of(room * lanes / pitch), target_room / vectors);
    rows.length =
        static_cast<int>(tallest >= rows.extent ? rows.extent : tallest - tallest % block_rows);
    column_pitch = is_along_columns() ? 1 : columns.down * lanes;
    term_pitch = static_cast<int>(rows.sources_of(rows.length) * pitch);
    return true;
  }

  void list_taps(const Correlation& shape) {
    const FilterAxes& filter = shape.filter;
    const std::int64_t height = filter.row.extent;
    if (shape.rows.dilation == 1 && shape.rows.up == 1 && rows.down <= 2) {
      for (const int length : {3, 5, 7}) {
        if (height % length == 0) run = length;
      }
    }
    for (int phase = 0; phase < shape.rows.up * shape.columns.up; ++phase) {
      phase_starts[phase] = tap_count;
      for (std::int64_t b = 0; b < filter.column.extent; ++b) {
        const std::int64_t across = shape.columns.reach(phase % shape.columns.up, b);
        if (across % shape.columns.up != 0) continue;
        const std::int64_t column = across / shape.columns.up - columns.least_offset;
        const std::int64_t in_row =
            is_copied ? place_in_row(column) : column * shape.source.column.stride;
        for (std::int64_t term = 0; term < shape.terms; ++term) {
          for (std::int64_t a = 0; a < height; ++a) {
            const std::int64_t down = shape.rows.reach(phase / shape.columns.up, a);
            if (down % shape.rows.up != 0) continue;
            const std::int64_t row = down / shape.rows.up - rows.least_offset;
            taps[tap_count++] = {
                term * term_pitch + row * pitch + in_row,
                a * filter.row.stride + b * filter.column.stride + term * filter.multiple.stride,
                static_cast<int>(row), static_cast<int>(column),
                static_cast<int>(a * filter.column.extent + b)};
          }
        }
      }
      phase_starts[phase + 1] = tap_count;
    }
  }

  std::int64_t place_in_row(std::int64_t column) const {
    return is_along_columns() ? column % columns.down * strand + column / columns.down
                              : column * lanes;
  }
};

template <class T>
ImageTiling tiling_for(const Correlation& shape) {
  return {shape, sizeof(Accumulator<T>), !std::is_same_v<T, Accumulator<T>>};
}

/// The `k < count` for which `0 <= first + k * step < extent`.
struct Inside {
  Inside(std::int64_t first, std::int64_t step, int count, std::int64_t extent)
      : begin(steps_to(-first, step, count)), end(steps_to(extent - first, step, count)) {}
  int count() const { return end - begin; }
  static int steps_to(std::int64_t distance, std::int64_t step, int most) {
    if (distance <= 0) return 0;
    return static_cast<int>(min<std::int64_t>(
        step <= 2 ? (distance + step - 1) >> (step - 1) : divide_up(distance, step), most));
  }
  int begin;
  int end;
};

/// Where a tile starts.
struct TilePlace {
  TilePlace(const Correlation& shape, const ImageTiling& tiling, const Patch<std::int64_t>& patch)
      : image(patch.image * tiling.images_per_tile()),
        channel(tiling.first_channel(patch.channel, shape.target)),
        row(patch.row * tiling.rows.length),
        column(patch.column * tiling.columns.length),
        source_row(row * tiling.rows.down + tiling.rows.least_offset),
        source_column(column * tiling.columns.down + tiling.columns.least_offset),
        lanes(tiling.lane_axis == LaneAxis::batch
                  ? static_cast<int>(
                        min<std::int64_t>(tiling.lanes, shape.target.batch.extent - image))
                  : tiling.lanes) {}

  std::int64_t image;
  std::int64_t channel;
  std::int64_t row;
  std::int64_t column;
  std::int64_t source_row;
  std::int64_t source_column;
  /// Those that have a channel or an image.
  int lanes;
};

// Shares the tiles out among tasks.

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

  TileTasks(const Correlation& shape, const ImageTiling& tiling)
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

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail::nn
