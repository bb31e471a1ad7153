#pragma once

// A correlation on CPU threads.

#include <lacuna/nn/detail/host/copy_run.hpp>
#include <lacuna/nn/detail/host/task_blocks.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::nn {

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
  Tiling tiling;
  TileTasks tasks;
  CorrelationArrays<T> arrays;
};

}  // namespace lacuna::detail::nn
