#pragma once

// Small planes that lie one after another, in shared memory. Without it a warp's strips would touch
// a little of many cache lines at each step.

#include <lacuna/nn/detail/patches.hpp>
#include <lacuna/nn/detail/strips/tuning.hpp>

#include <cstddef>
#include <cstdint>

namespace lacuna::detail::nn {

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

/// A team has `lanes` channels of one image at a time. The threads of a lane share its strips.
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
    lanes = static_cast<int>(
        even_length(shape.target.channel.extent, min(room, max(team_size / across, 1))));
    const std::int64_t rows = shape.target.row.extent;
    const std::int64_t stacked = max(team_size / lanes / across, 1);
    height = static_cast<int>(max(divide_up(rows, stacked), shortest_strip));
    strips = across * divide_up(static_cast<int>(rows), height);
  }

  template <int Width>
  KOKKOS_FORCEINLINE_FUNCTION Rows rows_of(int strip, const ImageAxes& axes) const {
    const int row = strip / across * height;
    return {row, min(height, static_cast<int>(axes.row.extent) - row), strip % across * Width};
  }

  StagedPlanes source;
  StagedPlanes target;
  int across;
  int lanes;
  int height;
  int strips;
};

inline Access access_for(const Correlation& shape, std::size_t scalar_bytes) {
  if (Stage::suits(shape, scalar_bytes)) return Access::staged;
  return has_adjacent_columns(shape) ? Access::adjacent : Access::strided;
}

}  // namespace lacuna::detail::nn
