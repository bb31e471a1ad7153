#pragma once

// A filter gradient on CPU threads.

#include <lacuna/detail/host/loops.hpp>
#include <lacuna/experimental/reducers.hpp>
#include <lacuna/nn/detail/host/copy_run.hpp>
#include <lacuna/nn/detail/host/task_blocks.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::nn {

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
  Tiling tiling;
  TileTasks tasks;
  FilterGradArrays<T> arrays;
};

}  // namespace lacuna::detail::nn
