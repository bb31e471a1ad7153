#pragma once

// A tile's source, with its padding, in the order that Tiling describes.

#include <lacuna/nn/detail/host/copy_run.hpp>
#include <lacuna/nn/detail/host/tile_place.hpp>
#include <lacuna/nn/detail/host/transpose.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::nn {

template <class T>
class TileCopy {
  using Sum = Accumulator<T>;
  static constexpr int width = vector_lanes<Sum>;

 public:
  TileCopy(const Correlation& shape, const Tiling& tiling) : shape_(shape), tiling_(tiling) {}

  const Sum* load(const TilePlace& place, const T* source) {
    const ImageAxes& axes = shape_.source;
    const auto pitch = static_cast<int>(tiling_.pitch);
    const auto rows = static_cast<int>(tiling_.rows.sources_of(
        min<std::int64_t>(tiling_.rows.length, tiling_.rows.extent - place.row)));
    const Inside inside(place.source_row, 1, rows, axes.row.extent);
    const std::int64_t first = place.image * axes.batch.stride +
                               shape_.start_of(place.channel).source +
                               (place.source_row + inside.begin) * axes.row.stride;
    for (std::int64_t term = 0; term < shape_.terms; ++term) {
      Sum* const to = buffer_.data() + term * tiling_.term_pitch;
      clear(to, inside.begin * pitch);
      clear(to + inside.end * pitch, (rows - inside.end) * pitch);
      if (inside.count() == 0) continue;
      const T* const from = source + first + term * axes.channel.stride;
      if (tiling_.is_along_columns()) {
        load_strands(to + inside.begin * pitch, from, inside.count(), place);
      } else {
        load_vectors(to + inside.begin * pitch, from, inside.count(), place);
      }
    }
    return buffer_.data();
  }

 private:
  static void clear(Sum* to, int count) {
    for (int i = 0; i < count; i += width) store_vector(to + i, Vector<Sum>{});
  }

  void load_strands(Sum* to, const T* from, int rows, const TilePlace& place) const {
    const ImageAxes& axes = shape_.source;
    const std::int64_t down = tiling_.columns.down;
    const auto pitch = static_cast<int>(tiling_.pitch);
    clear(to, rows * pitch);
    for (std::int64_t strand = 0; strand < down; ++strand) {
      const std::int64_t first = place.source_column + strand;
      const Inside inside(first, down, tiling_.strand, axes.column.extent);
      Sum* const own = to + strand * tiling_.strand + inside.begin;
      const std::int64_t start = (first + inside.begin * down) * axes.column.stride;
      const std::int64_t stride = down * axes.column.stride;
      const std::int64_t row_stride = axes.row.stride;
      for (int row = 0; row < rows && inside.count() > 0; ++row) {
        copy_run(own + row * pitch, 1, from + start + row * row_stride, stride, inside.count());
      }
    }
  }

  void load_vectors(Sum* to, const T* from, int rows, const TilePlace& place) const {
    const ImageAxes& axes = shape_.source;
    const auto pitch = static_cast<int>(tiling_.pitch);
    const Inside inside(place.source_column, 1, pitch / width, axes.column.extent);
    const int lanes = place.lanes;
    for (int row = 0; row < rows; ++row) {
      clear(to + row * pitch, lanes < width ? pitch : inside.begin * width);
      clear(to + row * pitch + inside.end * width, pitch - inside.end * width);
    }
    if (inside.count() == 0) return;
    to += inside.begin * width;
    from += (place.source_column + inside.begin) * axes.column.stride;

    const bool is_batch = tiling_.lane_axis == LaneAxis::batch;
    const bool has_repeats = !is_batch && shape_.fan_out.divisor() > 1;
    const std::int64_t lane_stride =
        is_batch ? axes.batch.stride : shape_.terms * axes.channel.stride;
    std::int64_t lane_starts[width] = {};
    for (int lane = 0; lane < lanes; ++lane) {
      lane_starts[lane] = has_repeats ? shape_.start_of(place.channel + lane).source -
                                            shape_.start_of(place.channel).source
                                      : lane * lane_stride;
    }
    if constexpr (std::is_same_v<T, Sum>) {
      const PixelBox<Sum> box{rows, inside.count(), axes.row.stride, lane_starts, pitch};
      if (axes.column.stride == 1 && lanes == width && box.has_squares()) {
        return box.transpose(from, to);
      }
    }
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < inside.count(); ++column) {
        const T* const pixel = from + (row * axes.row.stride + column * axes.column.stride);
        Sum* const vector = to + row * pitch + column * width;
        if (has_repeats) {
          for (int lane = 0; lane < width; ++lane) {
            vector[lane] = static_cast<Sum>(pixel[lane_starts[lane]]);
          }
        } else {
          copy_run(vector, 1, pixel, lane_stride, lanes);
        }
      }
    }
  }

  VectorArray<Sum, tile_vectors> buffer_;
  const Correlation& shape_;
  const Tiling& tiling_;
};

}  // namespace lacuna::detail::nn
