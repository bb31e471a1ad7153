#pragma once

// Many long sums at once, in an order that depends on the shapes alone.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/long_sums.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/detail/base/walk.hpp>
#include <lacuna/detail/team/launch.hpp>
#include <lacuna/detail/team/team.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

namespace lacuna::detail::nn {

/// Each of `outputs` has a term from each of `items`. A team takes `per_team` consecutive outputs,
/// with `slots` threads for each, and one part of the items.
struct SumPlan {
  /// With all the items in one part.
  SumPlan(std::int64_t output_count, std::int64_t item_count, int team_size, int outputs_per_team)
      : outputs(output_count),
        items(item_count),
        per_team(min(outputs_per_team, team_size)),
        slots(team_size / per_team),
        groups(divide_up<std::int64_t>(outputs, per_team)),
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
  int per_team;
  int slots;
  std::int64_t groups;
  std::int64_t per_part;
  std::int64_t parts = 1;
};

/// The most items that one plain sum may take, if each adds `terms` to it.
inline std::int64_t most_plain_items(std::int64_t terms) {
  return max<std::int64_t>(longest_plain_sum / terms, 1);
}

/// A team's outputs, if they are adjacent in memory: enough to read whole cache lines, or half as
/// many if over a fifth of those would be idle.
inline int adjacent_outputs_per_team(std::int64_t outputs) {
  constexpr std::int64_t widest = 32;
  if (outputs <= widest) return static_cast<int>(outputs);
  const std::int64_t idle = divide_up(outputs, widest) * widest - outputs;
  return idle >= widest / 2 && 4 * idle > outputs ? widest / 2 : widest;
}

/// A team's outputs and items, and one thread's place in it.
struct Share {
  KOKKOS_FUNCTION std::int64_t output() const { return first_output + own; }
  KOKKOS_FUNCTION bool is_idle() const { return own >= outputs || slot >= slots; }

  std::int64_t first_output;
  int outputs;
  std::int64_t begin;
  std::int64_t end;
  /// This thread's output, among the team's.
  int own;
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
    const std::int64_t first_output = (first_group + team.number() % group_count) * plan.per_team;
    const Share share{
        first_output,
        static_cast<int>(min<std::int64_t>(plan.per_team, plan.outputs - first_output)),
        part * plan.per_part,
        min((part + 1) * plan.per_part, plan.items),
        team.rank() % plan.per_team,
        team.rank() / plan.per_team,
        plan.slots};
    Sum sums[Terms::count] = {};
    if constexpr (stage_bytes_of<Terms> != 0) {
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
      const int totals = min(+per_round, Terms::count - first) * plan.per_team;
      LACUNA_IMPL_NO_UNROLL
      for (int which = team.rank(); which < totals; which += Team::size) {
        const int k = which / plan.per_team;
        const int own = which % plan.per_team;
        if (own >= share.outputs) continue;
        Sum total = 0;
        for (int s = 0; s < plan.slots; ++s) total += shared[k * pitch + s * plan.per_team + own];
        terms.store(part, first_output + own, first + k, total);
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

// The second step of both reductions: adds up what the parts have left in scratch memory.

/// An array `[rows][outputs][run]`, to be summed over its first and last axes.
struct PartialShape {
  std::int64_t size() const { return rows * outputs * run; }

  std::int64_t rows;
  std::int64_t outputs;
  std::int64_t run;
};

template <class T>
struct PartialTerms {
  using Sum = Accumulator<T>;
  static constexpr int count = 1;
  /// The kernel is short, and its time is the latency of its rounds of loads.
  static constexpr int in_flight = 8;

  KOKKOS_FUNCTION void add(const Share& share, Sum (&sums)[1]) const {
    const std::int64_t own = share.output() * run.divisor();
    WideSum<Sum> total = 0;
    for (std::int64_t first = share.slot; first < share.end; first += in_flight * share.slots) {
      Sum terms[in_flight];
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        const std::int64_t item = first + k * share.slots;
        terms[k] = item < share.end ? partial_sums[own + item + run.quotient(item) * row_gap] : 0;
      }
      Sum sum = 0;
      LACUNA_IMPL_UNROLL
      for (const Sum term : terms) sum += term;
      total += sum;
    }
    sums[0] = static_cast<Sum>(total);
  }

  KOKKOS_FUNCTION void store(int /*part*/, std::int64_t output, int /*k*/, Sum total) const {
    result[places(output)[0]] = static_cast<T>(total);
  }

  /// Without a team, one thread adds all of an output's items.
  KOKKOS_FUNCTION void operator()(std::int64_t output) const {
    const std::int64_t length = run.divisor();
    const Sum* row = partial_sums + output * length;
    WideSum<Sum> sum = 0;
    for (std::int64_t done = 0; done < items; done += length) {
      if (done > 0) row += length + row_gap;
      // Four at a time, or each addition would wait for the last.
      std::int64_t k = 0;
      for (; k + 4 <= length; k += 4) sum += (row[k] + row[k + 1]) + (row[k + 2] + row[k + 3]);
      for (; k < length; ++k) sum += row[k];
    }
    store(0, output, 0, static_cast<Sum>(sum));
  }

  const Sum* partial_sums;
  std::int64_t items;
  Divider run;
  std::int64_t row_gap;
  T* result;
  Walk<1> places;
};

/// The outputs are the elements of `result`, in row-major order. Without rows they are zero.
template <class Backend, class Exec, class T>
void finish_sums(const Exec& exec, const char* label, const Accumulator<T>* partial_sums,
                 const PartialShape& shape, const Tensor<T>& result) {
  const std::int64_t items = shape.rows * shape.run;
  const PartialTerms<T> terms{partial_sums,       items,
                              Divider(shape.run), (shape.outputs - 1) * shape.run,
                              result.data,        Walk<1>({result.axes})};
  if constexpr (!is_host<Backend>) {
    // Enough slots that each has one round of loads, if a team has that many.
    int per_team = Backend::size;
    while (per_team > 1 && Backend::size / per_team * terms.in_flight < items) per_team /= 2;
    sum_on_teams<Backend>(exec, label, SumPlan(shape.outputs, items, Backend::size, per_team),
                          terms);
  } else if (items == 1 && result.axes.rank() == 1 && result.axes[0].stride == 1) {
    // The outputs may be nearly as many as the inputs, too many to find each one's place.
    copy(exec, label, result.data, shape.outputs, partial_sums);
  } else {
    for_each_index(exec, label, shape.outputs, terms);
  }
}

}  // namespace lacuna::detail::nn
