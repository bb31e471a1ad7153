#pragma once

#include <lacuna/nn/detail/host/tiling.hpp>

#include <cstdint>

namespace lacuna::detail::nn {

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
  TilePlace(const Correlation& shape, const Tiling& tiling, const Patch<std::int64_t>& patch)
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

}  // namespace lacuna::detail::nn
