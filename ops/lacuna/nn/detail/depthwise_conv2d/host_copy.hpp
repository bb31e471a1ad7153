#pragma once

// Brings a tile's sources and targets into a CPU's cache: copied, transposed or prefetched.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/base/walk.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/host/simd.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/common.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/host_tiling.hpp>

#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

namespace lacuna::detail::nn {
inline namespace LACUNA_IMPL_HOST_ABI {

/// Copies the part of `count` that is a sum of `Size` and smaller powers of two.
template <int Size, class T>
inline void copy_remainder(T* to, const T* from, int count) {
  const int taken = count & Size;
  if (taken != 0) std::memcpy(to, from, Size * sizeof(T));
  if constexpr (Size > 1) copy_remainder<Size / 2>(to + taken, from + taken, count);
}

/// Copies and converts a run that is too short for a library call to pay.
template <class To, class From>
inline void copy_run(To* to, std::int64_t to_stride, const From* from, std::int64_t from_stride,
                     int count) {
  if constexpr (std::is_same_v<To, From>) {
    constexpr int lanes = vector_lanes<To>;
    if (to_stride == 1 && from_stride == 1) {
      if (count < lanes) return copy_remainder<lanes / 2>(to, from, count);
      for (int i = 0; i < count - lanes; i += lanes) store_vector(to + i, load_vector(from + i));
      return store_vector(to + count - lanes, load_vector(from + count - lanes));
    }
    if (to_stride == 1 && from_stride == 2) {
      for (int i = 0; i < count; ++i) to[i] = from[2 * i];
      return;
    }
  }
  if (count == vector_lanes<Accumulator<To>>) {
    // A constant count, so that the loop unrolls.
    for (int i = 0; i < vector_lanes<Accumulator<To>>; ++i)
      to[i * to_stride] = static_cast<To>(from[i * from_stride]);
    return;
  }
  for (int i = 0; i < count; ++i) to[i * to_stride] = static_cast<To>(from[i * from_stride]);
}

// Between a plane for each lane and a vector for each pixel, a square of lanes at a time.

/// Some rows of adjacent pixels in each of a vector's planes, and their place among the vectors.
template <class Real>
struct PixelBox {
  static constexpr int width = vector_lanes<Real>;

  /// Rows that follow each other in the planes are one run.
  int run() const { return row_stride == columns ? rows * columns : columns; }
  bool has_squares() const { return run() >= width; }

  /// Copies from whichever is const. The box must have squares.
  template <class InPlanes, class InVectors>
  [[gnu::flatten]] void transpose(InPlanes* planes, InVectors* vectors) const {
    const int length = run();
    for (int row = 0; row < rows; row += length / columns) {
      for (int next = 0; next < length; next += width) {
        // The last square is moved back until it is whole.
        const int first = min(next, length - width);
        int column = first % columns;
        InVectors* pixel = vectors + (row + first / columns) * pitch + column * width;
        InPlanes* const start = planes + row * row_stride + first;
        Vector<Real> square[width];
        if constexpr (std::is_const_v<InPlanes>) {
          unroll<width>([&](int k) { square[k] = load_vector(start + plane_starts[k]); });
          transpose_square<width>(square);
          unroll<width>([&](int k) { store_vector(take(pixel, column), square[k]); });
        } else {
          unroll<width>([&](int k) { square[k] = load_vector(take(pixel, column)); });
          transpose_square<width>(square);
          unroll<width>([&](int k) { store_vector(start + plane_starts[k], square[k]); });
        }
      }
    }
  }

  /// Gives `pixel`, and moves it on to the next.
  template <class InVectors>
  InVectors* take(InVectors*& pixel, int& column) const {
    const bool is_last = ++column == columns;
    if (is_last) column = 0;
    return std::exchange(pixel, pixel + (is_last ? pitch - (columns - 1) * width : width));
  }

  int rows;
  int columns;
  std::int64_t row_stride;
  const std::int64_t* plane_starts;
  /// From one row of vectors to the next.
  int pitch;
};

/// A tile's source, with its padding, in the order that ImageTiling describes.
template <class T>
class TileCopy {
  using Sum = Accumulator<T>;
  static constexpr int width = vector_lanes<Sum>;

 public:
  TileCopy(const Correlation& shape, const ImageTiling& tiling) : shape_(shape), tiling_(tiling) {}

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
  const ImageTiling& tiling_;
};

/// A tile's targets: in the tensor itself, or in a copy that has the channels innermost.
/// `Target` is const if the targets are read, and not written.
template <class Target>
class TargetTile {
  using T = std::remove_const_t<Target>;
  using Sum = Accumulator<T>;
  static constexpr int width = vector_lanes<Sum>;

 public:
  TargetTile(const Correlation& shape, const ImageTiling& tiling, Target* tensor)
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
  const ImageTiling& tiling_;
  Target* tensor_;
  Target* in_tensor_ = nullptr;
  bool is_copy_ = false;
  std::int64_t plane_starts_[width];
  VectorArray<Sum, tile_vectors> copy_;
};

/// Asks for a tensor's part of the next tile, a little at each block of this one. The hardware
/// cannot follow that many rows or planes at once, and memory would idle during the arithmetic.
template <class T>
class TilePrefetcher {
 public:
  /// For tiles of `extents` whose `blocks` are taken in `steps`. It does nothing unless they come
  /// in runs.
  TilePrefetcher(const T* elements, const ImageAxes& axes, const Patch<std::int64_t>& extents,
                 std::int64_t blocks, std::int64_t steps)
      : elements_(elements), axes_(axes) {
    Axes tile = as_axes({{min(extents.image, axes.batch.extent), axes.batch.stride},
                         {min(extents.channel, axes.channel.extent), axes.channel.stride},
                         {min(extents.row, axes.row.extent), axes.row.stride},
                         {min(extents.column, axes.column.extent), axes.column.stride}});
    tile = merged(in_memory_order(SharedAxes<1>{tile}, 0))[0];
    const Axis& run = tile[tile.rank() - 1];
    if (run.stride != 1 || 2 * run.extent < line) return;
    runs_ = Walk<1>({tile.first(tile.rank() - 1)});
    run_lines_ = divide_up(run.extent, line);
    per_step_ = divide_up(run_lines_ * runs_.size(), steps);
    if (divide_up(run_lines_ * runs_.size(), blocks) <= most_per_block)
      run_ = run_count_ = runs_.size();
  }

  void start_at(std::int64_t image, std::int64_t channel, std::int64_t row, std::int64_t column) {
    first_ = image * axes_.batch.stride + channel * axes_.channel.stride +
             max<std::int64_t>(row, 0) * axes_.row.stride +
             max<std::int64_t>(column, 0) * axes_.column.stride;
    run_ = 0;
    lines_left_ = 0;
  }

  void step() {
    if (run_ < run_count_ || lines_left_ > 0) ask();
  }

 private:
  void ask() {
    for (std::int64_t to_do = per_step_; to_do > 0;) {
      if (lines_left_ == 0) {
        if (run_ == run_count_) return;
        next_ = elements_ + first_ + runs_(run_++)[0];
        lines_left_ = run_lines_;
      }
      const std::int64_t lines = min(to_do, lines_left_);
      prefetch(next_, lines * line);
      next_ += lines * line;
      lines_left_ -= lines;
      to_do -= lines;
    }
  }

  static constexpr std::int64_t line = cache_line / sizeof(T);
  /// With more lines for a block, the stride or dilation is so large that most would not be read.
  static constexpr std::int64_t most_per_block = 64;

  const T* elements_;
  const ImageAxes& axes_;
  Walk<1> runs_{SharedAxes<1>{}};
  std::int64_t run_count_ = 0;
  std::int64_t run_lines_ = 0;
  std::int64_t per_step_ = 0;
  std::int64_t first_ = 0;
  std::int64_t run_ = 0;
  const T* next_ = nullptr;
  std::int64_t lines_left_ = 0;
};

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail::nn
