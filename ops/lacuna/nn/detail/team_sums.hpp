#pragma once

// Many long sums at once, on teams, in an order that depends on the shapes alone.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/long_sums.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/team/launch.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

namespace lacuna::detail::nn {

/// Each of `outputs` has a term from each of `items`. A team takes `lanes` consecutive outputs,
/// with `slots` threads for each, and one part of the items.
struct SumPlan {
  /// With all the items in one part.
  SumPlan(std::int64_t output_count, std::int64_t item_count, int team_size, int lane_count)
      : outputs(output_count),
        items(item_count),
        lanes(min(lane_count, team_size)),
        slots(team_size / lanes),
        groups(divide_up<std::int64_t>(outputs, lanes)),
        per_part(items) {}

  /// With parts for up to `teams` teams, but of `least` to `most` items, and in whole `turn`s.
  SumPlan in_parts(std::int64_t teams, std::int64_t least, std::int64_t most,
                   std::int64_t turn) const {
    SumPlan plan = *this;
    const std::int64_t share = divide_up(items, max<std::int64_t>(teams / groups, 1));
    plan.per_part = turn * divide_up(min(max(share, least), most), turn);
    plan.parts = divide_up(items, plan.per_part);
    return plan;
  }

  /// For items that are dealt out to the slots in turn.
  SumPlan dealt_in_parts(std::int64_t teams, std::int64_t least_per_thread,
                         std::int64_t most_per_thread) const {
    return in_parts(teams, least_per_thread * slots, most_per_thread * slots, slots);
  }

  std::int64_t outputs;
  std::int64_t items;
  int lanes;
  int slots;
  std::int64_t groups;
  std::int64_t per_part;
  std::int64_t parts = 1;
};

/// The most items that one plain sum may take, if each adds `terms` to it.
inline std::int64_t most_plain_items(std::int64_t terms) {
  return max<std::int64_t>(longest_plain_sum / terms, 1);
}

/// The lanes for outputs that are adjacent in memory: enough to read whole cache lines, or half as
/// many if over a fifth of those would be idle.
inline int lanes_across(std::int64_t outputs) {
  constexpr std::int64_t widest = 32;
  if (outputs <= widest) return static_cast<int>(outputs);
  const std::int64_t idle = divide_up(outputs, widest) * widest - outputs;
  return idle >= widest / 2 && 4 * idle > outputs ? widest / 2 : widest;
}

/// A team's outputs and items, and one thread's place in it.
struct Share {
  KOKKOS_FUNCTION std::int64_t output() const { return first_output + lane; }
  KOKKOS_FUNCTION bool is_idle() const { return lane >= outputs || slot >= slots; }

  std::int64_t first_output;
  int outputs;
  std::int64_t begin;
  std::int64_t end;
  int lane;
  int slot;
  int slots;
};

/// The shared memory that `Terms` wants for itself.
template <class Terms, class = void>
inline constexpr int stage_bytes_of = 0;
template <class Terms>
inline constexpr int stage_bytes_of<Terms, std::void_t<decltype(Terms::stage_bytes)>> =
    Terms::stage_bytes;

/// `terms.add(share, sums)` adds a thread's items to its `Terms::count` sums; with a stage, the
/// whole team calls `terms.add(team, stage, share, sums)`, which ends in a barrier.
/// `terms.store(part, output, k, total)` takes the team's total of sum `k`.
template <class Team, class Terms>
struct TeamSums {
  using Sum = typename Terms::Sum;
  static constexpr unsigned resident_teams = resident_teams_of<Terms>;
  /// Sums that pass through shared memory together. More would take it from the data cache.
  static constexpr int per_round = min(Terms::count, 13);
  /// Odd, so that the threads that add different sums read different banks.
  static constexpr int pitch = Team::size | 1;
  using Shared = RawArray<Sum, max(per_round* pitch, stage_bytes_of<Terms> / int{sizeof(Sum)})>;

  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const int part = team.number() / group_count;
    const std::int64_t first_output = (first_group + team.number() % group_count) * plan.lanes;
    const Share share{first_output,
                      static_cast<int>(min<std::int64_t>(plan.lanes, plan.outputs - first_output)),
                      part * plan.per_part,
                      min((part + 1) * plan.per_part, plan.items),
                      team.rank() % plan.lanes,
                      team.rank() / plan.lanes,
                      plan.slots};
    Sum sums[Terms::count] = {};
    if constexpr (stage_bytes_of < Terms >> 0) {
      terms.add(team, static_cast<void*>(shared.data()), share, sums);
    } else if (!share.is_idle()) {
      terms.add(share, sums);
    }
    LACUNA_IMPL_UNROLL
    for (int first = 0; first < Terms::count; first += per_round) {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < per_round; ++k) {
        if (first + k < Terms::count) shared[k * pitch + team.rank()] = sums[first + k];
      }
      team.barrier();
      const int totals = min(+per_round, Terms::count - first) * plan.lanes;
      LACUNA_IMPL_NO_UNROLL
      for (int which = team.rank(); which < totals; which += Team::size) {
        const int k = which / plan.lanes;
        const int lane = which % plan.lanes;
        if (lane >= share.outputs) continue;
        Sum total = 0;
        for (int s = 0; s < plan.slots; ++s) total += shared[k * pitch + s * plan.lanes + lane];
        terms.store(part, first_output + lane, first + k, total);
      }
      team.barrier();
    }
  }

  SumPlan plan;
  std::int64_t first_group;
  int group_count;
  Terms terms;
};

template <class Team, class Exec, class Terms>
void sum_on_teams(const Exec& exec, const std::string& label, const SumPlan& plan,
                  const Terms& terms) {
  // A launch numbers its teams in 32 bits.
  const std::int64_t per_launch = (std::int64_t{1} << 30) / plan.parts;
  for (std::int64_t first = 0; first < plan.groups; first += per_launch) {
    const auto groups = static_cast<int>(min(per_launch, plan.groups - first));
    Team::launch(exec, label, static_cast<int>(groups * plan.parts),
                 TeamSums<Team, Terms>{plan, first, groups, terms});
  }
}

}  // namespace lacuna::detail::nn
