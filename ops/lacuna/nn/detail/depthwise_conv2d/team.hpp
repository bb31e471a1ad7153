#pragma once

// Chooses a strip for a small square filter on a GPU, and launches its kernel.

#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/common.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/team_kernels.hpp>
#include <lacuna/nn/detail/depthwise_conv2d/team_strip.hpp>
#include <lacuna/nn/detail/sums.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

namespace lacuna::detail::nn {

/// The filter's taps must fit a thread's registers.
template <class T>
inline constexpr int largest_strip_filter = sizeof(T) < 8 ? 9 : 7;

/// Whether the strip kernels serve `shape`.
inline bool suits_strips(const Correlation& shape, int largest) {
  const std::int64_t size = shape.filter.row.extent;
  const std::int64_t stride = shape.rows.down * shape.rows.up;
  const bool is_dilated = shape.rows.dilation > 1 || shape.columns.dilation > 1;
  return size % 2 == 1 && size >= 3 && size <= largest && shape.filter.column.extent == size &&
         stride <= (is_dilated || size > 7 ? 1 : 2) && shape.columns.down == shape.rows.down &&
         shape.columns.up == shape.rows.up && shape.terms == 1 && shape.has_int_planes();
}

/// Returns `use(TypeIdentity<Strip<T, Size, Down, Up, How>>())`, or false unless `shape` suits
/// strips. Only with `Adjoint` may it have an `up` of 2, and only without a `down` of 2.
template <template <class, int, int, int, Access> class Strip, class T, bool Adjoint, class Use>
bool with_strip(const Correlation& shape, const Use& use) {
  if (!suits_strips(shape, largest_strip_filter<T>)) return false;
  const auto with_size = [&](auto stride, auto how) {
    constexpr int down = Adjoint ? 1 : decltype(stride)::value;
    constexpr int up = Adjoint ? decltype(stride)::value : 1;
    const std::int64_t size = shape.filter.row.extent;
    if (size == 3) return use(TypeIdentity<Strip<T, 3, down, up, decltype(how)::value>>());
    if (size == 5) return use(TypeIdentity<Strip<T, 5, down, up, decltype(how)::value>>());
    if constexpr (down * up == 1 && largest_strip_filter<T> == 9) {
      if (size == 9) return use(TypeIdentity<Strip<T, 9, 1, 1, decltype(how)::value>>());
    }
    return use(TypeIdentity<Strip<T, 7, down, up, decltype(how)::value>>());
  };
  const auto with_stride = [&](auto how) {
    return shape.rows.down * shape.rows.up == 1 ? with_size(std::integral_constant<int, 1>(), how)
                                                : with_size(std::integral_constant<int, 2>(), how);
  };
  if (Stage::suits(shape, sizeof(T))) {
    return with_stride(std::integral_constant<Access, Access::staged>());
  }
  return has_adjacent_columns(shape)
             ? with_stride(std::integral_constant<Access, Access::adjacent>())
             : with_stride(std::integral_constant<Access, Access::strided>());
}

/// Returns false if there are more strips or teams than a launch can number.
template <class Team, class Strip, class Exec, class T>
bool correlate_with_strip(const Exec& exec, const std::string& label, const Correlation& shape,
                          const CorrelationArrays<T>& arrays) {
  const ImageAxes& target = shape.target;
  if constexpr (Strip::access == Access::staged) {
    const Stage stage(shape, sizeof(T), Team::size, Strip::width);
    const auto groups = divide_up<std::int64_t>(target.channel.extent, stage.channels);
    if (groups * target.batch.extent > max_value<int> / 2) return false;
    Team::launch(exec, label + "staged_strips", static_cast<int>(groups * target.batch.extent),
                 CorrelateStaged<Team, T, Strip>{shape, arrays, stage, static_cast<int>(groups)});
  } else {
    const Strips strips(shape, target.channel.extent, Strip::width, Strip::tallest);
    if (!strips.are_countable()) return false;
    Team::launch(
        exec, label + "strips", divide_up(static_cast<int>(strips.count()), +Team::size),
        CorrelateDirectly<Team, T, Strip>{shape, arrays, strips,
                                          has_packed_strips<Strip::width>(arrays.target, target)});
  }
  return true;
}

/// Returns false, having done nothing, unless strips serve `shape`.
template <class Team, bool Adjoint, class Exec, class T>
bool correlate_strips(const Exec& exec, const std::string& label, const Correlation& shape,
                      const CorrelationArrays<T>& arrays) {
  return with_strip<CorrelateStrip, T, Adjoint>(shape, [&](auto tag) {
    return correlate_with_strip<Team, typename decltype(tag)::type>(exec, label, shape, arrays);
  });
}

/// Rows that a thread walks for each tap in a row of the filter, at least, to pay for its part in
/// the team's sum and for the partial sums' way through memory.
inline constexpr std::int64_t least_rows_per_tap = 8;

/// Returns false if there are more strips than the kernel can number.
template <class Team, class T, class Strip, class Exec, class Use>
bool plan_with_strip(const Exec& exec, const Correlation& shape, const Use& use) {
  const ImageAxes& dy = shape.target;
  const std::int64_t least_rows = least_rows_per_tap * Strip::size;
  if constexpr (Strip::access == Access::staged) {
    const Stage stage(shape, sizeof(T), Team::size, Strip::width);
    const SumPlan whole(dy.channel.extent, dy.batch.extent, Team::size, stage.channels);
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
    const SumPlan plan =
        SumPlan(dy.channel.extent, strips.count(), Team::size, channels_per_team(dy))
            .dealt_in_parts(filter_grad_teams, least,
                            most_plain_items(strips.height() * Strip::width));
    use(plan.parts, [&](const FilterGradArrays<T>& arrays) {
      sum_on_teams<Team>(exec, "lacuna::depthwise_conv2d_filter_grad::strips", plan,
                         DirectFilterTerms<T, Strip>{shape, arrays, strips});
    });
  }
  return true;
}

/// As plan_filter_grad, but returns false unless strips serve `shape`.
template <class Team, class T, class Exec, class Use>
bool plan_filter_strips(const Exec& exec, const Correlation& shape, const Use& use) {
  return with_strip<FilterGradStrip, T, false>(shape, [&](auto tag) {
    return plan_with_strip<Team, T, typename decltype(tag)::type>(exec, shape, use);
  });
}

}  // namespace lacuna::detail::nn
