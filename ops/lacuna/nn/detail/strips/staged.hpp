#pragma once

// Strips that read and write a stage.

#include <lacuna/detail/base/pack.hpp>
#include <lacuna/nn/detail/strips/correlate_strip.hpp>
#include <lacuna/nn/detail/strips/filter_grad_strip.hpp>
#include <lacuna/nn/detail/strips/stage.hpp>
#include <lacuna/nn/detail/team_sums.hpp>

#include <cstdint>

namespace lacuna::detail::nn {

template <class Team, class T, class Strip>
struct CorrelateStaged {
  using Shared = RawArray<T, stage_size_bytes / sizeof(T)>;
  static constexpr unsigned resident_teams = Strip::resident_teams;

  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const ImageAxes& source = shape.source;
    const ImageAxes& target = shape.target;
    const std::int64_t image = team.number() / groups;
    const std::int64_t first = std::int64_t{team.number() % groups} * stage.lanes;
    const auto planes =
        static_cast<int>(min<std::int64_t>(stage.lanes, target.channel.extent - first));
    const int lane = team.rank() % stage.lanes;
    const int slot = team.rank() / stage.lanes;
    const int slots = Team::size / stage.lanes;
    T* const sources = shared.data();
    T* const targets = sources + stage.lanes * stage.source.pitch();

    stage.source.copy_in(
        team, arrays.source + image * source.batch.stride + first * source.channel.stride, planes,
        sources);
    const std::int64_t channel = first + min(lane, planes - 1);
    const StripFilter<T, Strip> filter(
        arrays.filter + shape.first_tap + channel * shape.filter.channel.stride, shape.filter);
    team.barrier();
    LACUNA_IMPL_NO_UNROLL
    for (int strip = slot; strip < stage.strips && slot < slots && lane < planes; strip += slots) {
      filter.apply(shape, plane_at<const T>(sources + lane * stage.source.pitch(), source),
                   plane_at(targets + lane * stage.target.pitch(), target),
                   stage.rows_of<Strip::width>(strip, target), false);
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
    T* const dy = x + stage.lanes * stage.source.pitch();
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
            shape, plane_at<const T>(x + share.lane * stage.source.pitch(), source),
            plane_at<const T>(dy + share.lane * stage.target.pitch(), target),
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
