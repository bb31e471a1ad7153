#pragma once

// Kernels for any size, stride, dilation and layout, on any back end.

#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/long_sums.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/common.hpp>
#include <lacuna/nn/detail/sums.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

namespace lacuna::detail::nn {

/// Targets that share a thread, and so each tap's load and index arithmetic.
inline constexpr int general_height = 7;

/// The kernel's sums are plain or wide. Padding is a pixel of zero, unless it is left out.
enum class Summing { plain, wide, wide_without_padding };

/// A thread has a few targets in one column. They are `up` rows apart, so they use the same taps.
/// `Index` holds positions and offsets within a plane.
template <class T, class Index, Summing How>
struct GeneralCorrelation {
  using Sum = Accumulator<T>;
  using Unsigned = std::make_unsigned_t<Index>;
  static constexpr int height = general_height;

  /// The totals of the pieces of wide sums that have ended.
  struct WideTotals {
    /// Few enough wide additions that a GPU which is slow at them hardly notices.
    static constexpr int taps_per_piece = 256;

    KOKKOS_FORCEINLINE_FUNCTION void end_tap(Sum (&sums)[height]) {
      if (++taps < taps_per_piece) return;
      taps = 0;
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < height; ++k) {
        totals[k] += sums[k];
        sums[k] = 0;
      }
    }

    WideSum<Sum> totals[height] = {};
    int taps = 0;
  };

  /// With patches for so many of the target's channels.
  GeneralCorrelation(const Correlation& given, const CorrelationArrays<T>& data,
                     std::int64_t channels)
      : shape(given),
        arrays(data),
        rows(given.target.row.extent, height, given.rows.up),
        patches({given.target.batch.extent, channels, rows.count(), given.target.column.extent},
                given.target),
        rows_up(given.rows.up),
        columns_up(given.columns.up) {}

  /// A position's source along an axis, unless it falls between two.
  struct Reached {
    KOKKOS_FORCEINLINE_FUNCTION Reached(Index reach, const Divider& up) : source(reach) {
      if (up.divisor() == 1) return;
      const auto distance = static_cast<Index>(up.quotient(reach < 0 ? -reach : reach));
      source = reach < 0 ? -distance : distance;
      is_whole = source * static_cast<Index>(up.divisor()) == reach;
    }
    Index source;
    bool is_whole = true;
  };

  KOKKOS_FORCEINLINE_FUNCTION static bool has(const Axis& axis, Index position) {
    return static_cast<Unsigned>(position) < static_cast<Unsigned>(axis.extent);
  }
  /// Meaningless, but harmless, for a position that the axis does not have.
  KOKKOS_FORCEINLINE_FUNCTION static Unsigned offset(const Axis& axis, Index position) {
    return static_cast<Unsigned>(position) * static_cast<Unsigned>(axis.stride);
  }

  KOKKOS_FUNCTION void operator()(std::int64_t number) const { write(patches[number]); }

  KOKKOS_FORCEINLINE_FUNCTION void write(const Patch<std::int64_t>& patch) const {
    const Index first_row = rows.first_of(static_cast<Index>(patch.row));
    const auto column = static_cast<Index>(patch.column);
    const ChannelStart start = shape.start_of(patch.channel);
    Sum sums[height] = {};
    WideTotals earlier;
    LACUNA_IMPL_NO_UNROLL
    for (std::int64_t term = 0; term < shape.terms; ++term) {
      add_plane(arrays.source + start.source + patch.image * shape.source.batch.stride +
                    term * shape.source.channel.stride,
                arrays.filter + start.filter + term * shape.filter.multiple.stride, first_row,
                column, sums, earlier);
    }
    const ImageAxes& target = shape.target;
    T* const top = arrays.target + patch.image * target.batch.stride +
                   patch.channel * target.channel.stride + offset(target.column, column);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < height; ++k) {
      const Index row = first_row + k * static_cast<Index>(rows_up.divisor());
      if constexpr (How != Summing::plain) sums[k] = static_cast<Sum>(earlier.totals[k] + sums[k]);
      if (has(target.row, row)) top[offset(target.row, row)] = static_cast<T>(sums[k]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_plane(const T* plane, const T* taps, Index first_row,
                                             Index target_column, Sum (&sums)[height],
                                             [[maybe_unused]] WideTotals& earlier) const {
    const ImageAxes& source = shape.source;
    const FilterAxes& filter = shape.filter;
    LACUNA_IMPL_NO_UNROLL
    for (Index b = 0; b < static_cast<Index>(filter.column.extent); ++b) {
      const Reached column(shape.columns.reach(target_column, b), columns_up);
      if (!column.is_whole) continue;
      const auto readable_rows =
          static_cast<Unsigned>(has(source.column, column.source) ? source.row.extent : 0);
      const Unsigned along = offset(source.column, column.source);
      LACUNA_IMPL_NO_UNROLL
      for (Index a = 0; a < static_cast<Index>(filter.row.extent); ++a) {
        const Reached row(shape.rows.reach(first_row, a), rows_up);
        if (!row.is_whole) continue;
        const T tap = taps[a * filter.row.stride + b * filter.column.stride];
        T pixels[height] = {};
        LACUNA_IMPL_UNROLL
        for (int k = 0; k < height; ++k) {
          const Index own = row.source + k * static_cast<Index>(shape.rows.down);
          const Unsigned place = offset(source.row, own) + along;
          if (static_cast<Unsigned>(own) < readable_rows) pixels[k] = plane[place];
        }
        LACUNA_IMPL_UNROLL
        for (int k = 0; k < height; ++k) {
          if constexpr (How == Summing::wide_without_padding) {
            const Index own = row.source + k * static_cast<Index>(shape.rows.down);
            if (static_cast<Unsigned>(own) >= readable_rows) continue;
          }
          sums[k] = multiply_add(static_cast<Sum>(pixels[k]), static_cast<Sum>(tap), sums[k]);
        }
        if constexpr (How != Summing::plain) earlier.end_tap(sums);
      }
    }
  }

  Correlation shape;
  CorrelationArrays<T> arrays;
  AxisCut rows;
  Patches patches;
  Divider rows_up;
  Divider columns_up;
};

template <class Index, Summing How = Summing::plain, class Exec, class T>
void correlate_generally(const Exec& exec, const std::string& label, const Correlation& shape,
                         const CorrelationArrays<T>& arrays) {
  const GeneralCorrelation<T, Index, How> kernel(shape, arrays, shape.target.channel.extent);
  for_each_index(exec, (label + "general").c_str(), kernel.patches.count(), kernel);
}

/// A thread has one of the `shares` of a channel's patches.
template <class T>
struct RedoNonFiniteChannels {
  /// Nearly every thread ends after the taps, so the kernel's time is their rounds of loads.
  static constexpr int in_flight = 8;

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t channel = shares.quotient(thread);
    if (has_finite_taps(channel)) return;
    for (std::int64_t number = thread - channel * shares.divisor(); number < kernel.patches.count();
         number += shares.divisor()) {
      Patch<std::int64_t> patch = kernel.patches[number];
      patch.channel = channel;
      kernel.write(patch);
    }
  }

  KOKKOS_FUNCTION bool has_finite_taps(std::int64_t channel) const {
    const FilterAxes& filter = kernel.shape.filter;
    const std::int64_t start = kernel.shape.start_of(channel).filter;
    bool all = true;
    for (std::int64_t term = 0; term < kernel.shape.terms; ++term) {
      for (std::int64_t a = 0; a < filter.row.extent; ++a) {
        const std::int64_t row = start + term * filter.multiple.stride + a * filter.row.stride;
        for (std::int64_t first = 0; first < filter.column.extent; first += in_flight) {
          LACUNA_IMPL_UNROLL
          for (int k = 0; k < in_flight; ++k) {
            const std::int64_t b = min(first + k, filter.column.extent - 1);
            const T tap = kernel.arrays.filter[row + b * filter.column.stride];
            all &= math::isfinite(static_cast<Accumulator<T>>(tap));
          }
        }
      }
    }
    return all;
  }

  /// Its patches are those of one channel.
  GeneralCorrelation<T, std::int64_t, Summing::wide_without_padding> kernel;
  Divider shares;
};

/// For a CPU, along the channels, where a filter is usually contiguous.
template <class T>
bool is_finite_filter(const FilterAxes& axes, const T* first_tap) {
  int flaws = 0;
  for (std::int64_t m = 0; m < axes.multiple.extent; ++m) {
    for (std::int64_t a = 0; a < axes.row.extent; ++a) {
      for (std::int64_t b = 0; b < axes.column.extent; ++b) {
        const T* const taps =
            first_tap + (m * axes.multiple.stride + a * axes.row.stride + b * axes.column.stride);
        for (std::int64_t c = 0; c < axes.channel.extent; ++c)
          flaws |= !math::isfinite(static_cast<Accumulator<T>>(taps[c * axes.channel.stride]));
      }
    }
  }
  return flaws == 0;
}

template <class Exec, class T>
void redo_non_finite_channels(const Exec& exec, const std::string& label, const Correlation& shape,
                              const CorrelationArrays<T>& arrays) {
  if (runs_on_host<Exec> && is_finite_filter(shape.filter, arrays.filter + shape.first_tap)) return;
  // As many as any GPU runs at once, so that they all read their taps together.
  constexpr std::int64_t threads = runs_on_host<Exec> ? 1 : 8192;
  const std::int64_t channels = shape.target.channel.extent;
  const std::int64_t shares = divide_up(threads, channels);
  for_each_index(exec, (label + "non_finite_taps").c_str(), channels * shares,
                 RedoNonFiniteChannels<T>{{shape, arrays, 1}, Divider(shares)},
                 short_loop / max<std::int64_t>(shape.filter.taps() * shape.terms, 1));
}

// The filter gradient.

/// Teams that fill a large GPU several times over, so that the last of them leave little idle.
inline constexpr std::int64_t filter_grad_teams = 8192;

/// The channels of a team that reads `dy` in the order of memory.
inline int channels_per_team(const ImageAxes& dy) {
  return dy.is_innermost(dy.channel) ? adjacent_outputs_per_team(dy.channel.extent) : 1;
}

/// An output is a block of 3 x 3 taps of one channel, and an item a piece of a column of `dy`.
struct GeneralFilterGradPlan {
  static constexpr int side = 3;
  /// Rows of an item, which share its index arithmetic.
  static constexpr std::int64_t height = 16;
  /// Items for a thread, to pay for its part in the team's sum.
  static constexpr std::int64_t least_items = 4;

  GeneralFilterGradPlan(const Correlation& shape, int team_size)
      : patches({shape.target.batch.extent, 1, divide_up(shape.target.row.extent, height),
                 shape.target.column.extent},
                shape.target),
        blocks_across(divide_up<std::int64_t>(shape.filter.column.extent, side)),
        sums(SumPlan(shape.target.channel.extent * blocks_across *
                         divide_up<std::int64_t>(shape.filter.row.extent, side),
                     patches.count(), team_size, channels_per_team(shape.target))
                 .dealt_in_parts(filter_grad_teams, least_items, patches.count())) {}

  /// More parts would shorten the sums too, but each has a partial sum for every tap.
  bool has_long_sums() const { return sums.per_part / sums.slots > most_plain_items(height); }

  Patches patches;
  std::int64_t blocks_across;
  SumPlan sums;
};

template <class T, bool LongSums>
struct GeneralFilterTerms {
  using Sum = Accumulator<T>;
  static constexpr int side = GeneralFilterGradPlan::side;
  static constexpr int count = side * side;

  struct Block {
    std::int64_t channel;
    std::int64_t first_row;
    std::int64_t first_column;
  };

  KOKKOS_FUNCTION Block block_of(std::int64_t output) const {
    const std::int64_t block = channels.quotient(output);
    const std::int64_t row = blocks_across.quotient(block);
    return {output - block * channels.divisor(), row * side,
            (block - row * blocks_across.divisor()) * side};
  }

  KOKKOS_FUNCTION void add(const Share& share, Sum (&sums)[count]) const {
    const Block block = block_of(share.output());
    [[maybe_unused]] WideSum<Sum> totals[count] = {};
    for (std::int64_t item = share.begin + share.slot; item < share.end; item += share.slots) {
      if constexpr (LongSums) {
        Sum own[count] = {};
        add_patch(block, patches[item], own);
        LACUNA_IMPL_UNROLL
        for (int k = 0; k < count; ++k) totals[k] += own[k];
      } else {
        add_patch(block, patches[item], sums);
      }
    }
    if constexpr (LongSums) {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < count; ++k) sums[k] = static_cast<Sum>(totals[k]);
    }
  }

  /// Taps past the edge of the filter get sums too, which `store` drops.
  KOKKOS_FORCEINLINE_FUNCTION void add_patch(const Block& block, const Patch<std::int64_t>& patch,
                                             Sum (&sums)[count]) const {
    const ImageAxes& x = shape.source;
    const ImageAxes& dy = shape.target;
    const std::int64_t plane = shape.start_of(block.channel).source + patch.image * x.batch.stride;
    bool has_column[side];
    std::int64_t column_starts[side];
    LACUNA_IMPL_UNROLL
    for (int b = 0; b < side; ++b) {
      const std::int64_t column = shape.columns.reach(patch.column, block.first_column + b);
      has_column[b] = in_range(column, x.column.extent);
      column_starts[b] = plane + (has_column[b] ? column : 0) * x.column.stride;
    }
    const T* const gradients = arrays.dy + patch.image * dy.batch.stride +
                               block.channel * dy.channel.stride + patch.column * dy.column.stride;
    const std::int64_t begin = patch.row * GeneralFilterGradPlan::height;
    const std::int64_t end = min(begin + GeneralFilterGradPlan::height, dy.row.extent);
    LACUNA_IMPL_NO_UNROLL
    for (std::int64_t i = begin; i < end; ++i) {
      const T gradient = gradients[i * dy.row.stride];
      T pixels[count] = {};
      LACUNA_IMPL_UNROLL
      for (int a = 0; a < side; ++a) {
        const std::int64_t row = shape.rows.reach(i, block.first_row + a);
        const bool has_row = in_range(row, x.row.extent);
        const std::int64_t down = (has_row ? row : 0) * x.row.stride;
        LACUNA_IMPL_UNROLL
        for (int b = 0; b < side; ++b) {
          if (has_row && has_column[b]) pixels[a * side + b] = arrays.x[column_starts[b] + down];
        }
      }
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < count; ++k) {
        sums[k] = multiply_add(static_cast<Sum>(pixels[k]), static_cast<Sum>(gradient), sums[k]);
      }
    }
  }

  KOKKOS_FUNCTION void store(int part, std::int64_t output, int k, Sum total) const {
    const Block block = block_of(output);
    const std::int64_t a = block.first_row + k / side;
    const std::int64_t b = block.first_column + k % side;
    const FilterAxes& filter = shape.filter;
    if (a >= filter.row.extent || b >= filter.column.extent) return;
    arrays.partial_sum(shape, part, a * filter.column.extent + b, block.channel) = total;
  }

  Correlation shape;
  FilterGradArrays<T> arrays;
  Patches patches;
  Divider channels;
  Divider blocks_across;
};

template <class Team, class Exec, class T>
void sum_filter_generally(const Exec& exec, const Correlation& shape,
                          const GeneralFilterGradPlan& plan, const FilterGradArrays<T>& arrays) {
  const auto sum = [&](auto long_sums) {
    sum_on_teams<Team>(exec, "lacuna::depthwise_conv2d_filter_grad::general", plan.sums,
                       GeneralFilterTerms<T, decltype(long_sums)::value>{
                           shape, arrays, plan.patches, Divider(shape.target.channel.extent),
                           Divider(plan.blocks_across)});
  };
  plan.has_long_sums() ? sum(std::bool_constant<has_wide_sum<Accumulator<T>>>{})
                       : sum(std::false_type{});
}

}  // namespace lacuna::detail::nn
