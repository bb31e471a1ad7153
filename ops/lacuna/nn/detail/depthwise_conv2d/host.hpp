#pragma once

// A correlation and a filter gradient on CPU threads.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/host/simd.hpp>
#include <lacuna/experimental/reducers.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/host_block.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/host_copy.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/host_tiling.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <type_traits>

namespace lacuna::detail::nn {
inline namespace LACUNA_IMPL_HOST_ABI {

/// Up to `block_rows` vectors of targets, one under the other.
template <class Target>
struct TargetBlock {
  Target* first;
  int rows;
  int lanes;
  std::int64_t row_stride;
  std::int64_t lane_stride;
  /// Such blocks side by side, in consecutive channels. Over 1 only if the tile is not copied.
  int abreast;
};

/// Blocks that are written in place share the work of finding them. More would make the requests
/// for the next tile come in bursts. So would any at a stride, whose blocks read more.
inline constexpr int most_abreast = 6;

/// Walks through a task's tiles, and each tile's blocks of targets.
template <class T, class Target>
class TaskBlocks {
  using Sum = Accumulator<T>;

 public:
  TaskBlocks(const Correlation& shape, const ImageTiling& tiling, const TileTasks& tasks,
             const TileTask& task, const T* sources, Target* targets)
      : shape_(shape),
        tiling_(tiling),
        tasks_(tasks),
        task_(task),
        sources_(sources),
        together_(tiling.is_copied ? 1 : task.channel_tiles),
        abreast_(std::is_const_v<Target> || tiling.rows.down * tiling.columns.down > 1
                     ? 1
                     : most_abreast),
        copy_(shape, tiling),
        targets_(shape, tiling, targets),
        next_sources_(sources, shape.source,
                      {images(), divide_up(channels(), shape.fan_out.divisor()) * shape.terms,
                       tiling.rows.sources_of(tiling.rows.length),
                       tiling.columns.sources_of(tiling.columns.length)},
                      blocks_per_prefetch(), visits_per_prefetch()),
        next_targets_(targets, shape.target,
                      {images(), channels(), tiling.rows.length * shape.rows.up,
                       tiling.columns.length * shape.columns.up},
                      blocks_per_prefetch(), visits_per_prefetch()) {}

  /// Calls `visit(source, target, tap_vector)`. The last is the number of the block's first tap in
  /// the task's TapVectors.
  template <class Visit>
  void for_each(const Visit& visit) {
    const std::int64_t end = min((task_.part + 1) * tasks_.per_part, tasks_.places.count());
    for (std::int64_t first = task_.part * tasks_.per_part; first < end;
         first += tasks_.neighbours) {
      const std::int64_t next = min(first + tasks_.neighbours, end);
      for (int k = 0; k < task_.channel_tiles; k += together_) {
        prefetch_after(first, end, k);
        for (std::int64_t number = first; number < next; ++number) {
          TilePlace place = place_of(number);
          place.channel = channel_of(k);
          targets_.open(place);
          visit_tile(place, k, visit);
          targets_.close();
        }
      }
    }
  }

 private:
  TilePlace place_of(std::int64_t number) const { return {shape_, tiling_, tasks_.places[number]}; }

  std::int64_t channel_of(int k) const {
    return tiling_.first_channel(task_.first_channel_tile + k, shape_.target);
  }

  std::int64_t images() const { return tiling_.images_per_tile() * tasks_.neighbours; }
  std::int64_t channels() const { return std::int64_t{together_} * tiling_.channels_per_tile(); }

  std::int64_t blocks_per_prefetch() const {
    return divide_up(tiling_.rows.length, block_rows) * shape_.rows.up * shape_.columns.up *
           tiling_.columns.length / tiling_.columns_per_vector() * together_ * tasks_.neighbours;
  }

  std::int64_t visits_per_prefetch() const {
    return blocks_per_prefetch() / together_ * divide_up(together_, abreast_);
  }

  /// Prefetches what follows the neighbours from `first` in channel tile `k`. They are asked for
  /// together, since each alone has only part of every line.
  void prefetch_after(std::int64_t first, std::int64_t end, int k) {
    if (k + together_ < task_.channel_tiles) {
      prefetch_tile(place_of(first), channel_of(k + together_));
    } else if (first + tasks_.neighbours < end) {
      prefetch_tile(place_of(first + tasks_.neighbours), channel_of(0));
    } else if (task_.number + 1 < tasks_.count()) {
      // A thread mostly takes consecutive tasks.
      const TileTask later = tasks_[task_.number + 1];
      prefetch_tile(place_of(later.part * tasks_.per_part),
                    tiling_.first_channel(later.first_channel_tile, shape_.target));
    }
  }

  void prefetch_tile(const TilePlace& place, std::int64_t channel) {
    next_sources_.start_at(place.image, shape_.fan_out.quotient(channel) * shape_.terms,
                           place.source_row, place.source_column);
    // Stores that go straight to the tensor are in order, and hold nothing up.
    if (!tiling_.is_copied && !std::is_const_v<Target>) return;
    next_targets_.start_at(place.image, channel, place.row * shape_.rows.up,
                           place.column * shape_.columns.up);
  }

  /// The source of the tile's first target.
  BlockSource<Sum> origin_of(const TilePlace& place) {
    BlockSource<Sum> origin{};
    origin.row_step = tiling_.run == 1 ? tiling_.rows.down : 1;
    origin.place_step = origin.row_step * tiling_.pitch;
    if (tiling_.is_copied) {
      origin.array = copy_.load(place, sources_);
      origin.rows = origin.columns = max_value<std::int64_t>;
    } else if constexpr (std::is_same_v<T, Sum>) {
      const ImageAxes& axes = shape_.source;
      origin.array = sources_ + place.image * axes.batch.stride + place.channel;
      origin.row = place.source_row;
      origin.column = place.source_column;
      origin.rows = axes.row.extent;
      origin.columns = axes.column.extent;
      origin.place = origin.row * axes.row.stride + origin.column * axes.column.stride;
    }
    return origin;
  }

  template <class Visit>
  void visit_tile(const TilePlace& place, int k, const Visit& visit) {
    const BlockSource<Sum> origin = origin_of(place);
    const auto rows_up = static_cast<int>(shape_.rows.up);
    const auto columns_up = static_cast<int>(shape_.columns.up);
    const int per_vector = tiling_.columns_per_vector();
    const int together = together_;
    const int abreast = abreast_;
    const int tap_count = tiling_.tap_count;
    const auto furthest = static_cast<int>(channel_of(k + together - 1) - place.channel);
    const Axis row = targets_.row;
    const Axis column = targets_.column;
    TargetBlock<Target> target{nullptr, 0, place.lanes, rows_up * row.stride, targets_.lane_stride,
                               1};
    // A vector that was moved back is not beside the others.
    const int unmoved = furthest / vector_lanes<Sum> + 1;
    BlockSource<Sum> source = origin;
    const int* phase = tiling_.phase_starts;
    for (int top = 0; top < rows_up; ++top, phase += columns_up) {
      const int rows = Inside(top, rows_up, tiling_.rows.length, row.extent).end;
      for (int i = 0; i < rows; i += target.rows) {
        target.rows = block_height(rows - i);
        source.row = origin.row + i * tiling_.rows.down;
        for (int j = 0; j < tiling_.columns.length; j += per_vector) {
          source.column = origin.column + j * tiling_.columns.down;
          source.place =
              origin.place + i * tiling_.rows.down * tiling_.pitch + j * tiling_.column_pitch;
          for (int side = 0; side < columns_up; ++side) {
            const std::int64_t own = j * columns_up + side;
            if (own >= column.extent) break;
            if (per_vector > 1)
              target.lanes = Inside(own, columns_up, per_vector, column.extent).end;
            source.taps = tiling_.taps + phase[side];
            source.tap_count = phase[side + 1] - phase[side];
            Target* const pixel =
                targets_.first + top * row.stride + i * target.row_stride + own * column.stride;
            const int tap_vector = k * tap_count + phase[side];
            for (int next = 0; next < together; next += target.abreast) {
              target.abreast = std::clamp(unmoved - next, 1, abreast);
              const int further = min(next * vector_lanes<Sum>, furthest);
              source.array = origin.array + further;
              target.first = pixel + further;
              next_sources_.step();
              next_targets_.step();
              visit(source, target, tap_vector + next * tap_count);
            }
          }
        }
      }
    }
  }

  const Correlation& shape_;
  const ImageTiling& tiling_;
  const TileTasks& tasks_;
  const TileTask& task_;
  const T* sources_;
  /// Tiles that are not copied go pixel by pixel through all the task's channels, in memory order.
  int together_;
  int abreast_;
  TileCopy<T> copy_;
  TargetTile<Target> targets_;
  TilePrefetcher<T> next_sources_;
  TilePrefetcher<T> next_targets_;
};

template <class T>
struct CorrelateTiles {
  using Sum = Accumulator<T>;
  static constexpr int width = vector_lanes<Sum>;

  void operator()(std::int64_t number) const {
    const TileTask task = tasks[number];
    const BlockFunctions<Sum, decltype(&Block<Sum, 1, 1, 1>::correlate)> functions(
        tiling, [](auto block) { return &decltype(block)::correlate; });
    TapVectors<Sum> weights;
    load_weights(task, weights.data());
    VectorArray<Sum, block_rows> results;
    const auto visit = [&](const BlockSource<Sum>& source, const TargetBlock<T>& block,
                           int tap_vector) {
      const auto correlate_into = [&](Sum* target, std::int64_t row_stride) {
        functions[block.rows](source, block.abreast, &weights[tap_vector * width], tiling.tap_count,
                              target, row_stride);
      };
      if constexpr (std::is_same_v<T, Sum>) {
        if (block.lanes == width && block.lane_stride == 1) {
          return correlate_into(block.first, block.row_stride);
        }
      }
      correlate_into(results.data(), width);
      for (int i = 0; i < block.rows; ++i) {
        copy_run(block.first + i * block.row_stride, block.lane_stride, &results[i * width], 1,
                 block.lanes);
      }
    };
    TaskBlocks<T, T>(shape, tiling, tasks, task, arrays.source, arrays.target).for_each(visit);
  }

  void load_weights(const TileTask& task, Sum* weights) const {
    const int lane_step = tiling.lane_axis == LaneAxis::channel ? 1 : 0;
    for (int k = 0; k < task.channel_tiles; ++k) {
      const std::int64_t channel = tiling.first_channel(task.first_channel_tile + k, shape.target);
      std::int64_t starts[width];
      for (int lane = 0; lane < width; ++lane)
        starts[lane] = shape.start_of(channel + lane * lane_step).filter;
      for (int tap = 0; tap < tiling.tap_count; ++tap, weights += width) {
        for (int lane = 0; lane < width; ++lane) {
          weights[lane] =
              static_cast<Sum>(arrays.filter[starts[lane] + tiling.taps[tap].in_filter]);
        }
      }
    }
  }

  Correlation shape;
  ImageTiling tiling;
  TileTasks tasks;
  CorrelationArrays<T> arrays;
};

/// Returns false, having done nothing, if the filter's window does not fit a tile.
template <class Exec, class T>
bool correlate_tiles(const Exec& exec, const std::string& label, const Correlation& shape,
                     const CorrelationArrays<T>& arrays) {
  const ImageTiling tiling = tiling_for<T>(shape);
  if (!tiling.fits) return false;
  const TileTasks tasks(shape, tiling);
  for_each_index_dynamic(exec, label + "tiles", tasks.count(), 1,
                         CorrelateTiles<T>{shape, tiling, tasks, arrays});
  return true;
}

template <class T>
struct FilterGradTiles {
  using Sum = Accumulator<T>;
  static constexpr int width = vector_lanes<Sum>;

  void operator()(std::int64_t number) const {
    const TileTask task = tasks[number];
    const BlockFunctions<Sum, decltype(&Block<Sum, 1, 1, 1>::add_products)> functions(
        tiling, [](auto block) { return &decltype(block)::add_products; });
    TapVectors<Sum> totals;
    for (int k = 0; k < task.channel_tiles * shape.filter.taps(); ++k)
      store_vector(&totals[k * width], Vector<Sum>{});
    VectorArray<Sum, block_rows> gradients{};
    const auto visit = [&](const BlockSource<Sum>& source, const TargetBlock<const T>& dy,
                           int tap_vector) {
      Sum* const own = &totals[tap_vector * width];
      if constexpr (std::is_same_v<T, Sum>) {
        if (dy.lanes == width && dy.lane_stride == 1) {
          return functions[dy.rows](source, dy.first, dy.row_stride, width, own);
        }
      }
      for (int i = 0; i < dy.rows; ++i) {
        copy_run(&gradients[i * width], 1, dy.first + i * dy.row_stride, dy.lane_stride, dy.lanes);
      }
      functions[dy.rows](source, gradients.data(), width, dy.lanes, own);
    };
    TaskBlocks<T, const T>(shape, tiling, tasks, task, arrays.x, arrays.dy).for_each(visit);
    store(task, totals.data());
  }

  void store(const TileTask& task, const Sum* totals) const {
    for (int k = 0; k < task.channel_tiles; ++k) {
      const std::int64_t channel = tiling.first_channel(task.first_channel_tile + k, shape.target);
      for (std::int64_t tap = 0; tap < shape.filter.taps(); ++tap, totals += width) {
        Sum& to = arrays.partial_sum(shape, task.part, tiling.taps[tap].number, channel);
        if (tiling.lane_axis == LaneAxis::channel) {
          store_vector(&to, load_vector(totals));
        } else {
          to = join_lanes<width>(experimental::Sum<Sum>(), totals);
        }
      }
    }
  }

  Correlation shape;
  ImageTiling tiling;
  TileTasks tasks;
  FilterGradArrays<T> arrays;
};

/// As plan_filter_grad, but returns false if the filter's window does not fit a tile.
template <class T, class Exec, class Use>
bool plan_filter_tiles(const Exec& exec, const Correlation& shape, const Use& use) {
  const ImageTiling tiling = tiling_for<T>(shape);
  if (!tiling.fits) return false;
  const TileTasks tasks(shape, tiling);
  use(tasks.parts, [&](const FilterGradArrays<T>& arrays) {
    for_each_index_dynamic(exec, "lacuna::depthwise_conv2d_filter_grad::tiles", tasks.count(), 1,
                           FilterGradTiles<T>{shape, tiling, tasks, arrays});
  });
  return true;
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail::nn
