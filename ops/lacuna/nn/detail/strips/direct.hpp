#pragma once

// Strips that read and write the tensors themselves. Neighbouring threads have the strips that are
// neighbours in memory, whichever axis that is, and the data cache serves their overlap.

#include <lacuna/nn/detail/patches.hpp>
#include <lacuna/nn/detail/strips/correlate_strip.hpp>
#include <lacuna/nn/detail/strips/filter_grad_strip.hpp>
#include <lacuna/nn/detail/strips/tuning.hpp>
#include <lacuna/nn/detail/team_sums.hpp>

#include <cstdint>

namespace lacuna::detail::nn {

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

  KOKKOS_FORCEINLINE_FUNCTION Rows rows_of(const Patch<int>& patch) const {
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

  KOKKOS_FUNCTION void operator()(const Team& team, Shared& /*shared*/) const {
    const int number = team.number() * Team::size + team.rank();
    if (number >= strips.count()) return;
    const Patch<int> patch = strips[number];
    const ChannelStart start = shape.start_of(patch.channel);
    const ImageAxes& source = shape.source;
    const ImageAxes& target = shape.target;
    StripFilter<T, Strip>(arrays.filter + start.filter, shape.filter)
        .apply(shape,
               plane_at(arrays.source + start.source + patch.image * source.batch.stride, source),
               plane_at(arrays.target + patch.channel * target.channel.stride +
                            patch.image * target.batch.stride,
                        target),
               strips.rows_of(patch), is_packed);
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

}  // namespace lacuna::detail::nn
