#pragma once

// Walks through a task's tiles, and each tile's blocks of targets.

#include <lacuna/nn/detail/host/blocks.hpp>
#include <lacuna/nn/detail/host/lookahead.hpp>
#include <lacuna/nn/detail/host/target_tile.hpp>
#include <lacuna/nn/detail/host/tasks.hpp>
#include <lacuna/nn/detail/host/tile_copy.hpp>

#include <algorithm>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail::nn {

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

template <class T, class Target>
class TaskBlocks {
  using Sum = Accumulator<T>;

 public:
  TaskBlocks(const Correlation& shape, const Tiling& tiling, const TileTasks& tasks,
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
                      blocks_per_look(), visits_per_look()),
        next_targets_(targets, shape.target,
                      {images(), channels(), tiling.rows.length * shape.rows.up,
                       tiling.columns.length * shape.columns.up},
                      blocks_per_look(), visits_per_look()) {}

  /// Calls `visit(source, target, tap_vector)`. The last is the number of the block's first tap in
  /// the task's TapVectors.
  template <class Visit>
  void for_each(const Visit& visit) {
    const std::int64_t end = min((task_.part + 1) * tasks_.per_part, tasks_.places.count());
    for (std::int64_t first = task_.part * tasks_.per_part; first < end;
         first += tasks_.neighbours) {
      const std::int64_t next = min(first + tasks_.neighbours, end);
      for (int k = 0; k < task_.channel_tiles; k += together_) {
        look_past(first, end, k);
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

  std::int64_t blocks_per_look() const {
    return divide_up(tiling_.rows.length, block_rows) * shape_.rows.up * shape_.columns.up *
           tiling_.columns.length / tiling_.columns_per_vector() * together_ * tasks_.neighbours;
  }

  std::int64_t visits_per_look() const {
    return blocks_per_look() / together_ * divide_up(together_, abreast_);
  }

  /// Aims at what follows the neighbours from `first` in channel tile `k`. They are asked for
  /// together, since each alone has only part of every line.
  void look_past(std::int64_t first, std::int64_t end, int k) {
    if (k + together_ < task_.channel_tiles) {
      look_at(place_of(first), channel_of(k + together_));
    } else if (first + tasks_.neighbours < end) {
      look_at(place_of(first + tasks_.neighbours), channel_of(0));
    } else if (task_.number + 1 < tasks_.count()) {
      // A thread mostly takes consecutive tasks.
      const TileTask later = tasks_[task_.number + 1];
      look_at(place_of(later.part * tasks_.per_part),
              tiling_.first_channel(later.first_channel_tile, shape_.target));
    }
  }

  void look_at(const TilePlace& place, std::int64_t channel) {
    next_sources_.aim_at(place.image, shape_.fan_out.quotient(channel) * shape_.terms,
                         place.source_row, place.source_column);
    // Stores that go straight to the tensor are in order, and hold nothing up.
    if (!tiling_.is_copied && !std::is_const_v<Target>) return;
    next_targets_.aim_at(place.image, channel, place.row * shape_.rows.up,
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
  const Tiling& tiling_;
  const TileTasks& tasks_;
  const TileTask& task_;
  const T* sources_;
  /// Tiles that are not copied go pixel by pixel through all the task's channels, in memory order.
  int together_;
  int abreast_;
  TileCopy<T> copy_;
  TargetTile<Target> targets_;
  Lookahead<T> next_sources_;
  Lookahead<T> next_targets_;
};

}  // namespace lacuna::detail::nn
