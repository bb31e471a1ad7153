#pragma once

// A GPU's kernels for small square filters, in which each thread has a strip.

#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/common.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/team_strip.hpp>
#include <lacuna/nn/detail/sums.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail::nn {

/// Strips are made shorter until there are this many, which fill a large GPU.
inline constexpr std::int64_t enough_strips = 1 << 16;
inline constexpr std::int64_t shortest_strip = 4;

inline bool has_adjacent_columns(const Correlation& shape) {
  return shape.source.column.stride == 1 && shape.target.column.stride == 1 &&
         shape.rows.dilation == 1 && shape.columns.dilation == 1;
}

// Strips that read and write the tensors themselves. Neighbouring threads have the strips that are
// neighbours in memory, whichever axis that is, and the data cache serves their overlap.

/// The strips of the target's planes in `channels` channels.
class Strips {
 public:
  Strips(const Correlation& shape, std::int64_t channels, int width, int tallest)
      : columns_(shape.target.column.extent, width, shape.columns.dilation),
        rows_(shape.target.row.extent, height_for(shape, columns_.count(), tallest),
              shape.rows.dilation),
        patches_({shape.target.batch.extent, channels, rows_.count(), columns_.count()},
                 shape.target) {}

  KOKKOS_FUNCTION std::int64_t count() const { return patches_.count(); }
  std::int64_t height() const { return rows_.length(); }
  /// Whether the kernels can number them, with room for the idle threads of the last team.
  bool are_countable() const { return count() <= max_value<int> / 2; }

  KOKKOS_FORCEINLINE_FUNCTION Patch<int> operator[](int number) const { return patches_[number]; }

  KOKKOS_FORCEINLINE_FUNCTION StripRows rows_of(const Patch<int>& patch) const {
    const int row = rows_.first_of(patch.row);
    return {row, rows_.length_from(row), columns_.first_of(patch.column)};
  }

 private:
  static std::int64_t height_for(const Correlation& shape, std::int64_t across, int tallest) {
    const ImageAxes& target = shape.target;
    const std::int64_t rows =
        target.batch.extent * target.channel.extent * across * target.row.extent;
    return even_length(divide_up(target.row.extent, shape.rows.dilation),
                       min<std::int64_t>(max(rows / enough_strips, shortest_strip), tallest));
  }

  AxisCut columns_;
  AxisCut rows_;
  Patches patches_;
};

template <class Team, class T, class Strip>
struct CorrelateDirectly {
  struct Shared {};
  static constexpr unsigned resident_teams = Strip::resident_teams;

  struct Task {
    const T* first_tap;
    Plane<const T> source;
    Plane<T> target;
    StripRows rows;
  };

  KOKKOS_FUNCTION void operator()(const Team& team, Shared& /*shared*/) const {
    const int number = team.number() * Team::size + team.rank();
    if (number >= strips.count()) return;
    const Task task = task_of(number);
    const StripFilter<T, Strip> filter(task.first_tap, shape.filter);
    filter.apply(shape, task.source, task.target, task.rows, is_packed);
    // Asking first would delay the loads of the pixels.
    if (filter.suits(shape)) return;
    const Task again = task_of(afresh(team.number()) * Team::size + afresh(team.rank()));
    filter.apply_inside(again.first_tap, shape, again.source, again.target, again.rows);
  }

  KOKKOS_FORCEINLINE_FUNCTION Task task_of(int number) const {
    const Patch<int> patch = strips[number];
    const ChannelStart start = shape.start_of(patch.channel);
    const ImageAxes& source = shape.source;
    const ImageAxes& target = shape.target;
    return {arrays.filter + start.filter,
            plane_at(arrays.source + start.source + patch.image * source.batch.stride, source),
            plane_at(arrays.target + patch.channel * target.channel.stride +
                         patch.image * target.batch.stride,
                     target),
            strips.rows_of(patch)};
  }

  Correlation shape;
  CorrelationArrays<T> arrays;
  Strips strips;
  bool is_packed;
};

/// An output is a channel of `dy`, and an item one of its strips.
template <class T, class Strip>
struct DirectFilterTerms {
  using Sum = Accumulator<T>;
  static constexpr unsigned resident_teams = Strip::resident_teams;
  static constexpr int count = Strip::size * Strip::size;

  KOKKOS_FUNCTION void add(const Share& share, Sum (&sums)[count]) const {
    const T* const x = arrays.x + shape.start_of(share.output()).source;
    const T* const dy = arrays.dy + share.output() * shape.target.channel.stride;
    const auto end = static_cast<int>(share.end);
    LACUNA_IMPL_NO_UNROLL
    for (int item = static_cast<int>(share.begin) + share.slot; item < end; item += share.slots) {
      const Patch<int> patch = strips[item];
      StripProducts<T, Strip>::add(
          shape, plane_at(x + patch.image * shape.source.batch.stride, shape.source),
          plane_at(dy + patch.image * shape.target.batch.stride, shape.target),
          strips.rows_of(patch), sums);
    }
  }

  KOKKOS_FUNCTION void store(int part, std::int64_t channel, int tap, Sum total) const {
    arrays.partial_sum(shape, part, tap, channel) = total;
  }

  Correlation shape;
  FilterGradArrays<T> arrays;
  Strips strips;
};

// Small planes that lie one after another, in shared memory. Without it a warp's strips would touch
// a little of many cache lines at each step.

/// Lets eight teams share a multiprocessor, so that some copy while others calculate.
inline constexpr int stage_size_bytes = 26 * 1024;
/// From here on a target row fills enough of a cache line, if it can be written in packs.
inline constexpr std::int64_t narrowest_unstaged = 24;
/// With fewer planes than this in a stage, most of a team would be idle.
inline constexpr std::int64_t fewest_staged_planes = 4;

/// Consecutive planes of one tensor in a stage.
class StagedPlanes {
 public:
  explicit StagedPlanes(const ImageAxes& axes) : size_(axes.row.extent * axes.column.extent) {}

  /// Odd, so that threads at one place in different planes use different banks.
  KOKKOS_FUNCTION int pitch() const { return static_cast<int>(size_.divisor()) | 1; }

  template <class Team, class T>
  KOKKOS_FORCEINLINE_FUNCTION void copy_in(const Team& team, const T* from, int planes,
                                           T* stage) const {
    constexpr int in_flight = 13;
    const int count = planes * static_cast<int>(size_.divisor());
    LACUNA_IMPL_NO_UNROLL
    for (int first = team.rank(); first < count; first += in_flight * Team::size) {
      T pixels[in_flight] = {};
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        if (k * Team::size < count - first)
          pixels[k] = load_constant(from + first + k * Team::size);
      }
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        const int place = place_of(first + k * Team::size);
        if (k * Team::size < count - first) stage[place] = pixels[k];
      }
    }
  }

  template <class Team, class T>
  KOKKOS_FORCEINLINE_FUNCTION void copy_out(const Team& team, const T* stage, int planes,
                                            T* to) const {
    const int count = planes * static_cast<int>(size_.divisor());
    for (int i = team.rank(); i < count; i += Team::size) to[i] = stage[place_of(i)];
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION int place_of(int i) const {
    return i + static_cast<int>(size_.quotient(i)) * (pitch() - static_cast<int>(size_.divisor()));
  }

  Divider size_;
};

/// A team has some `channels` of one image at a time. The threads of each share its strips.
struct Stage {
  static bool suits(const Correlation& shape, std::size_t scalar_bytes) {
    const auto is_dense = [](const ImageAxes& axes) {
      return (axes.row.extent == 1 || axes.row.stride == axes.column.extent) &&
             axes.channel.stride == axes.row.extent * axes.column.extent;
    };
    const std::int64_t width = shape.target.column.extent;
    const std::int64_t pixels = shape.source.channel.stride + shape.target.channel.stride + 2;
    return has_adjacent_columns(shape) && is_dense(shape.source) && is_dense(shape.target) &&
           shape.fan_out.divisor() == 1 && (width < narrowest_unstaged || width % 4 != 0) &&
           fewest_staged_planes * pixels <=
               static_cast<std::int64_t>(stage_size_bytes / scalar_bytes);
  }

  Stage(const Correlation& shape, std::size_t scalar_bytes, int team_size, int width)
      : source(shape.source),
        target(shape.target),
        across(divide_up(static_cast<int>(shape.target.column.extent), width)) {
    const int room =
        static_cast<int>(stage_size_bytes / scalar_bytes) / (source.pitch() + target.pitch());
    channels = static_cast<int>(
        even_length(shape.target.channel.extent, min(room, max(team_size / across, 1))));
    const std::int64_t rows = shape.target.row.extent;
    const std::int64_t stacked = max(team_size / channels / across, 1);
    height = static_cast<int>(max(divide_up(rows, stacked), shortest_strip));
    strips = across * divide_up(static_cast<int>(rows), height);
  }

  template <int Width>
  KOKKOS_FORCEINLINE_FUNCTION StripRows rows_of(int strip, const ImageAxes& axes) const {
    const int row = strip / across * height;
    return {row, min(height, static_cast<int>(axes.row.extent) - row), strip % across * Width};
  }

  StagedPlanes source;
  StagedPlanes target;
  int across;
  int channels;
  int height;
  int strips;
};

// Strips that read and write a stage.

template <class Team, class T, class Strip>
struct CorrelateStaged {
  using Shared = RawArray<T, stage_size_bytes / sizeof(T)>;
  static constexpr unsigned resident_teams = Strip::resident_teams;

  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const ImageAxes& source = shape.source;
    const ImageAxes& target = shape.target;
    const std::int64_t image = team.number() / groups;
    const std::int64_t first = std::int64_t{team.number() % groups} * stage.channels;
    const auto planes =
        static_cast<int>(min<std::int64_t>(stage.channels, target.channel.extent - first));
    const int plane = team.rank() % stage.channels;
    const int slot = team.rank() / stage.channels;
    const int slots = Team::size / stage.channels;
    T* const sources = shared.data();
    T* const targets = sources + stage.channels * stage.source.pitch();

    stage.source.copy_in(
        team, arrays.source + image * source.batch.stride + first * source.channel.stride, planes,
        sources);
    const std::int64_t channel = first + min(plane, planes - 1);
    const T* const first_tap =
        arrays.filter + shape.first_tap + channel * shape.filter.channel.stride;
    const StripFilter<T, Strip> filter(first_tap, shape.filter);
    team.barrier();
    const auto from = plane_at<const T>(sources + plane * stage.source.pitch(), source);
    const auto to = plane_at(targets + plane * stage.target.pitch(), target);
    const auto for_own_strips = [&](const auto& write) {
      LACUNA_IMPL_NO_UNROLL
      for (int strip = slot; strip < stage.strips && slot < slots && plane < planes; strip += slots)
        write(stage.rows_of<Strip::width>(strip, target));
    };
    if (filter.suits(shape)) {
      for_own_strips([&](const StripRows& rows) { filter.apply(shape, from, to, rows, false); });
    } else {
      for_own_strips(
          [&](const StripRows& rows) { filter.apply_inside(first_tap, shape, from, to, rows); });
    }
    team.barrier();
    stage.target.copy_out(
        team, targets, planes,
        arrays.target + image * target.batch.stride + first * target.channel.stride);
    // The next team may have the same threads and memory.
    team.barrier();
  }

  Correlation shape;
  CorrelationArrays<T> arrays;
  Stage stage;
  int groups;
};

/// An output is a channel, and an item an image.
template <class T, class Strip>
struct StagedFilterTerms {
  using Sum = Accumulator<T>;
  static constexpr unsigned resident_teams = Strip::resident_teams;
  static constexpr int count = Strip::size * Strip::size;
  static constexpr int stage_bytes = stage_size_bytes;

  template <class Team>
  KOKKOS_FUNCTION void add(const Team& team, void* memory, const Share& share,
                           Sum (&sums)[count]) const {
    const ImageAxes& source = shape.source;
    const ImageAxes& target = shape.target;
    T* const x = static_cast<T*>(memory);
    T* const dy = x + stage.channels * stage.source.pitch();
    LACUNA_IMPL_NO_UNROLL
    for (std::int64_t image = share.begin; image < share.end; ++image) {
      stage.source.copy_in(
          team, arrays.x + image * source.batch.stride + share.first_output * source.channel.stride,
          share.outputs, x);
      stage.target.copy_in(
          team,
          arrays.dy + image * target.batch.stride + share.first_output * target.channel.stride,
          share.outputs, dy);
      team.barrier();
      LACUNA_IMPL_NO_UNROLL
      for (int strip = share.slot; strip < stage.strips && !share.is_idle(); strip += share.slots) {
        StripProducts<T, Strip>::add(
            shape, plane_at<const T>(x + share.own * stage.source.pitch(), source),
            plane_at<const T>(dy + share.own * stage.target.pitch(), target),
            stage.rows_of<Strip::width>(strip, target), sums);
      }
      team.barrier();
    }
  }

  KOKKOS_FUNCTION void store(int part, std::int64_t channel, int tap, Sum total) const {
    arrays.partial_sum(shape, part, tap, channel) = total;
  }

  Correlation shape;
  FilterGradArrays<T> arrays;
  Stage stage;
};

}  // namespace lacuna::detail::nn
