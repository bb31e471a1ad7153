#pragma once

// Chooses the kernel for a convolution or its input gradient.

#include <lacuna/detail/team/team.hpp>
#include <lacuna/nn/detail/general_correlate.hpp>
#include <lacuna/nn/detail/host/correlate_tiles.hpp>
#include <lacuna/nn/detail/non_finite_taps.hpp>
#include <lacuna/nn/detail/strips/direct.hpp>
#include <lacuna/nn/detail/strips/staged.hpp>

#include <cstdint>
#include <string>

namespace lacuna::detail::nn {

/// Returns false if there are more strips or teams than a launch can number.
template <class Team, class Strip, class Exec, class T>
bool correlate_strips(const Exec& exec, const std::string& label, const Correlation& shape,
                      const CorrelationArrays<T>& arrays) {
  const ImageAxes& target = shape.target;
  if constexpr (Strip::access == Access::staged) {
    const Stage stage(shape, sizeof(T), Team::size, Strip::width);
    const auto groups = divide_up<std::int64_t>(target.channel.extent, stage.lanes);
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

/// For a `shape` in memory order, with a source.
template <class Team, bool Adjoint, class Exec, class T>
void correlate_plainly(const Exec& exec, const std::string& label, const Correlation& shape,
                       const CorrelationArrays<T>& arrays) {
  if constexpr (!is_host<Team>) {
    bool is_done = false;
    if (suits_strips(shape)) {
      with_strip<CorrelateStrip, T, Adjoint>(shape, access_for(shape, sizeof(T)), [&](auto tag) {
        is_done = correlate_strips<Team, typename decltype(tag)::type>(exec, label, shape, arrays);
      });
    }
    if (is_done) return;
    if (shape.has_int_planes()) {
      return correlate_generally<int>(exec, (label + "general").c_str(), shape, arrays);
    }
  } else if (const Tiling tiling = tiling_for<T>(shape); tiling.fits) {
    const TileTasks tasks(shape, tiling);
    return for_each_index_dynamic(exec, label + "tiles", tasks.count(), 1,
                                  CorrelateTiles<T>{shape, tiling, tasks, arrays});
  }
  correlate_generally<std::int64_t>(exec, (label + "general").c_str(), shape, arrays);
}

/// `Adjoint` says that `given` is an input gradient. Kernels are labelled `label` and their name.
template <class Team, bool Adjoint, class Exec, class T>
void correlate(const Exec& exec, const std::string& label, const Correlation& given,
               const CorrelationArrays<T>& arrays) {
  if (given.target.size() == 0) return;
  Correlation shape = given.in_memory_order();
  const bool has_source = shape.source.size() > 0;
  if (!has_source) {
    // There is only padding to read, and no array to point into.
    shape.source.batch.stride = 0;
    shape.source.channel.stride = 0;
  }
  const bool has_long_sums =
      has_wide_sum<Accumulator<T>> && shape.filter.taps() * shape.terms > longest_plain_sum;
  if (!has_source || has_long_sums) {
    constexpr Summing how = Adjoint ? Summing::wide_without_padding : Summing::wide;
    return correlate_generally<std::int64_t, how>(exec, (label + "general").c_str(), shape, arrays);
  }
  correlate_plainly<Team, Adjoint>(exec, label, shape, arrays);
  if constexpr (Adjoint) {
    redo_non_finite_channels(exec, (label + "non_finite_taps").c_str(), shape, arrays);
  }
}

}  // namespace lacuna::detail::nn
