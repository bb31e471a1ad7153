#pragma once

// A filter gradient of any size, stride, dilation and layout.

#include <lacuna/detail/base/complex.hpp>
#include <lacuna/nn/detail/correlation.hpp>
#include <lacuna/nn/detail/patches.hpp>
#include <lacuna/nn/detail/team_sums.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail::nn {

/// Teams that fill a large GPU several times over, so that the last of them leave little idle.
inline constexpr std::int64_t filter_grad_teams = 8192;

/// The lanes of a team that reads `dy` in the order of memory.
inline int channel_lanes(const ImageAxes& dy) {
  return dy.is_innermost(dy.channel) ? lanes_across(dy.channel.extent) : 1;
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
                     patches.count(), team_size, channel_lanes(shape.target))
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
