#pragma once

#include <lacuna/detail/base/walk.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/nn/detail/correlation.hpp>
#include <lacuna/nn/detail/patches.hpp>

#include <cstdint>

namespace lacuna::detail::nn {

/// Asks for a tensor's part of the next tile, a little at each block of this one. The hardware
/// cannot follow that many rows or planes at once, and memory would idle during the arithmetic.
template <class T>
class Lookahead {
 public:
  /// For tiles of `extents` whose `blocks` are taken in `steps`. It does nothing unless they come
  /// in runs.
  Lookahead(const T* elements, const ImageAxes& axes, const Patch<std::int64_t>& extents,
            std::int64_t blocks, std::int64_t steps)
      : elements_(elements), axes_(axes) {
    Axes tile;
    tile.push_back({min(extents.image, axes.batch.extent), axes.batch.stride});
    tile.push_back({min(extents.channel, axes.channel.extent), axes.channel.stride});
    tile.push_back({min(extents.row, axes.row.extent), axes.row.stride});
    tile.push_back({min(extents.column, axes.column.extent), axes.column.stride});
    tile = merged(in_memory_order(SharedAxes<1>{tile}, 0))[0];
    const Axis& run = tile[tile.rank() - 1];
    if (run.stride != 1 || 2 * run.extent < line) return;
    runs_ = Walk<1>({tile.first(tile.rank() - 1)});
    run_lines_ = divide_up(run.extent, line);
    per_step_ = divide_up(run_lines_ * runs_.size(), steps);
    if (divide_up(run_lines_ * runs_.size(), blocks) <= most_per_block)
      run_ = run_count_ = runs_.size();
  }

  void aim_at(std::int64_t image, std::int64_t channel, std::int64_t row, std::int64_t column) {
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

}  // namespace lacuna::detail::nn
