#pragma once

// Chooses the kernel for a filter gradient, which leaves partial sums, and adds those up.

#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/team/team.hpp>
#include <lacuna/nn/detail/general_filter_grad.hpp>
#include <lacuna/nn/detail/host/filter_grad_tiles.hpp>
#include <lacuna/nn/detail/partial_sums.hpp>
#include <lacuna/nn/detail/strips/direct.hpp>
#include <lacuna/nn/detail/strips/staged.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

namespace lacuna::detail::nn {

/// Rows that a thread walks for each tap in a row of the filter, at least, to pay for its part in
/// the team's sum and for the partial sums' way through memory.
inline constexpr std::int64_t least_rows_per_tap = 8;

/// Returns false if there are more strips than the kernel can number.
template <class Team, class T, class Strip, class Exec, class Use>
bool choose_filter_strips(const Exec& exec, const Correlation& shape, const Use& use) {
  const ImageAxes& dy = shape.target;
  const std::int64_t least_rows = least_rows_per_tap * Strip::size;
  if constexpr (Strip::access == Access::staged) {
    const Stage stage(shape, sizeof(T), Team::size, Strip::width);
    const SumPlan whole(dy.channel.extent, dy.batch.extent, Team::size, stage.lanes);
    const auto rows_per_image = divide_up<std::int64_t>(stage.strips, whole.slots) * stage.height;
    const SumPlan plan =
        whole.in_parts(filter_grad_teams, max<std::int64_t>(least_rows / stage.height, 1),
                       most_plain_items(rows_per_image * Strip::width), 1);
    use(plan.parts, [&](const FilterGradArrays<T>& arrays) {
      sum_on_teams<Team>(exec, "lacuna::depthwise_conv2d_filter_grad::staged_strips", plan,
                         StagedFilterTerms<T, Strip>{shape, arrays, stage});
    });
  } else {
    const Strips strips(shape, 1, Strip::width, Strip::tallest);
    if (!strips.are_countable()) return false;
    const std::int64_t affordable = strips.count() * dy.channel.extent / enough_strips;
    const auto least = max<std::int64_t>(min(least_rows / strips.height(), affordable), 1);
    const SumPlan plan = SumPlan(dy.channel.extent, strips.count(), Team::size, channel_lanes(dy))
                             .dealt_in_parts(filter_grad_teams, least,
                                             most_plain_items(strips.height() * Strip::width));
    use(plan.parts, [&](const FilterGradArrays<T>& arrays) {
      sum_on_teams<Team>(exec, "lacuna::depthwise_conv2d_filter_grad::strips", plan,
                         DirectFilterTerms<T, Strip>{shape, arrays, strips});
    });
  }
  return true;
}

/// Calls `use(parts, launch)`, where `launch(arrays)` fills that many parts of partial sums. The
/// choice depends on extents and strides alone.
template <class Team, class T, class Exec, class Use>
void choose_filter_kernel(const Exec& exec, Correlation shape, const Use& use) {
  if (shape.source.size() == 0) {
    // There is only padding to read, and no array to point into.
    shape.source.batch.stride = 0;
    shape.source.channel.stride = 0;
  } else if constexpr (!is_host<Team>) {
    bool is_done = false;
    if (suits_strips(shape)) {
      with_strip<FilterGradStrip, T, false>(shape, access_for(shape, sizeof(T)), [&](auto tag) {
        is_done = choose_filter_strips<Team, T, typename decltype(tag)::type>(exec, shape, use);
      });
    }
    if (is_done) return;
  } else if (const Tiling tiling = tiling_for<T>(shape); tiling.fits) {
    const TileTasks tasks(shape, tiling);
    return use(tasks.parts, [&](const FilterGradArrays<T>& arrays) {
      for_each_index_dynamic(exec, "lacuna::depthwise_conv2d_filter_grad::tiles", tasks.count(), 1,
                             FilterGradTiles<T>{shape, tiling, tasks, arrays});
    });
  }
  using AnyTeam = std::conditional_t<!is_host<Team>, Team, PortableTeam<Exec, 1>>;
  const GeneralFilterGradPlan plan(shape, AnyTeam::size);
  use(plan.sums.parts, [&](const FilterGradArrays<T>& arrays) {
    sum_filter_generally<AnyTeam>(exec, shape, plan, arrays);
  });
}

inline PartialShape filter_partials(const Correlation& shape, std::int64_t parts) {
  return {parts, shape.filter.taps() * shape.target.channel.extent, 1};
}

template <class Team, class T, class Exec>
std::size_t filter_grad_bytes(const Exec& exec, const Correlation& shape) {
  std::size_t bytes = 0;
  if (shape.target.size() == 0) return bytes;
  choose_filter_kernel<Team, T>(
      exec, shape.in_memory_order(), [&](std::int64_t parts, const auto& /*launch*/) {
        bytes = scratch_bytes<Accumulator<T>>(filter_partials(shape, parts).size());
      });
  return bytes;
}

template <class Team, class Exec, class T, class MemorySpace>
void filter_grad(const Exec& exec, const Correlation& given, const T* x, const T* dy, T* dfilter,
                 Workspace<MemorySpace>* workspace) {
  if (given.target.channel.extent == 0) return;
  const Correlation shape = given.in_memory_order();
  Scratch scratch(exec, workspace);
  Accumulator<T>* partial_sums = nullptr;
  std::int64_t parts = 0;
  if (shape.target.size() > 0) {
    choose_filter_kernel<Team, T>(exec, shape, [&](std::int64_t count, const auto& launch) {
      parts = count;
      partial_sums = scratch.template take<Accumulator<T>>(filter_partials(shape, parts).size());
      launch(FilterGradArrays<T>{x, dy, partial_sums});
    });
  }
  Tensor<T> result{dfilter, {}};
  result.axes.push_back(shape.filter.row);
  result.axes.push_back(shape.filter.column);
  result.axes.push_back(shape.filter.channel);
  result.axes.push_back(shape.filter.multiple);
  finish_sums<Team>(exec, "lacuna::depthwise_conv2d_filter_grad::finish", partial_sums,
                    filter_partials(shape, parts), result);
}

}  // namespace lacuna::detail::nn
