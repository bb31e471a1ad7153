#pragma once

// A tile's targets: in the tensor itself, or in a copy that has the channels innermost.

#include <lacuna/nn/detail/host/tile_place.hpp>
#include <lacuna/nn/detail/host/transpose.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace lacuna::detail::nn {

/// `Target` is const if the targets are read, and not written.
template <class Target>
class TargetTile {
  using T = std::remove_const_t<Target>;
  using Sum = Accumulator<T>;
  static constexpr int width = vector_lanes<Sum>;

 public:
  TargetTile(const Correlation& shape, const Tiling& tiling, Target* tensor)
      : shape_(shape), tiling_(tiling), tensor_(tensor) {
    for (int lane = 0; lane < width; ++lane)
      plane_starts_[lane] = lane * shape.target.channel.stride;
  }

  void open(const TilePlace& place) {
    const ImageAxes& axes = shape_.target;
    const std::int64_t top = place.row * shape_.rows.up;
    const std::int64_t left = place.column * shape_.columns.up;
    in_tensor_ = tensor_ + place.image * axes.batch.stride + place.channel * axes.channel.stride +
                 top * axes.row.stride + left * axes.column.stride;
    first = in_tensor_;
    row = {min(tiling_.rows.length * shape_.rows.up, axes.row.extent - top), axes.row.stride};
    column = {min(tiling_.columns.length * shape_.columns.up, axes.column.extent - left),
              axes.column.stride};
    lane_stride = tiling_.is_along_columns()             ? shape_.columns.up * column.stride
                  : tiling_.lane_axis == LaneAxis::batch ? axes.batch.stride
                                                         : axes.channel.stride;
    if constexpr (std::is_same_v<T, Sum>) {
      is_copy_ = tiling_.transposes_targets && box().has_squares();
      if (!is_copy_) return;
      if constexpr (std::is_const_v<Target>) box().transpose(in_tensor_, copy_.data());
      first = copy_.data();
      row.stride = box().pitch;
      column.stride = width;
      lane_stride = 1;
    }
  }

  void close() {
    if constexpr (std::is_same_v<Target, Sum>) {
      if (is_copy_) box().transpose(in_tensor_, &std::as_const(copy_[0]));
    }
  }

  Target* first = nullptr;
  Axis row{};
  Axis column{};
  std::int64_t lane_stride = 0;

 private:
  PixelBox<Sum> box() const {
    const auto columns = static_cast<int>(column.extent);
    return {static_cast<int>(row.extent), columns, shape_.target.row.stride, plane_starts_,
            columns * width};
  }

  const Correlation& shape_;
  const Tiling& tiling_;
  Target* tensor_;
  Target* in_tensor_ = nullptr;
  bool is_copy_ = false;
  std::int64_t plane_starts_[width];
  VectorArray<Sum, tile_vectors> copy_;
};

}  // namespace lacuna::detail::nn
