#pragma once

// Finds every query's RowStatistics, before the backward passes.

#include <lacuna/detail/algorithm/sort_buffers.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/rows/lanes.hpp>
#include <lacuna/detail/team/team.hpp>
#include <lacuna/sparse/detail/attention/lane_sums.hpp>
#include <lacuna/sparse/detail/attention/operands.hpp>

#include <atomic>
#include <cstdint>

namespace lacuna::detail::attention_impl {

template <class Scalar>
struct StatisticsArguments {
  using Real = Accumulator<Scalar>;

  KOKKOS_FORCEINLINE_FUNCTION Place place_of(std::int64_t number) const {
    const std::int64_t stacked_row = heads.quotient(number);
    const std::int64_t member = rows.quotient(stacked_row);
    return {member, stacked_row - member * rows.divisor(), number - stacked_row * heads.divisor()};
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(const Place& place, Real saved, Real delta) const {
    const auto found = RowStatistics<Real>::template of<Scalar>(saved, delta);
    RowStatistics<Real>& query = *statistics.at(place);
    if (are_found_in_pass && is_coarse<Scalar>(saved)) {
      // Another thread may be writing the rest.
      query.delta = found.delta;
      query.exponent = found.exponent;
    } else {
      query = found;
    }
  }

  /// A group of lanes takes `count` queries, at most `Queries`, and each lane has `Packs` of each
  /// of their vectors in flight.
  template <int Queries, int Packs, int MostLanes, class Group, class PlaceOf>
  KOKKOS_FORCEINLINE_FUNCTION void find_in_lanes(const Group& group, int lanes, int count,
                                                 const PlaceOf& place_of_query) const {
    using Elements = Features<Scalar>;
    Place places[Queries];
    Real saved[Queries];
    LACUNA_IMPL_UNROLL
    for (int q = 0; q < Queries; ++q) {
      places[q] = place_of_query(min(q, count - 1));
      saved[q] = load_constant(log_sum_exp.at(places[q]));
    }
    Real dots[Queries] = {};
    LACUNA_IMPL_NO_UNROLL
    for (int first = group.lane(); first < packs; first += Packs * lanes) {
      const auto read = [&](const Dense<const Scalar>& vectors, int k) {
        const auto* const vector = reinterpret_cast<const Elements*>(vectors.at(places[k / Packs]));
        const int pack = first + k % Packs * lanes;
        return pack < packs ? load_once(vector + pack) : Elements{};
      };
      Elements douts[Queries * Packs];
      Elements outs[Queries * Packs];
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Queries * Packs; ++k) {
        douts[k] = read(dout, k);
        outs[k] = read(out, k);
      }
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Queries * Packs; ++k) add_products(dots[k / Packs], douts[k], outs[k]);
    }
    group.template sum<1, MostLanes>(dots);
    LACUNA_IMPL_UNROLL
    for (int q = 0; q < Queries; ++q) {
      if (group.lane() == 0 && q < count) store(places[q], saved[q], dots[q]);
    }
  }

  Dense<const Scalar> out;
  Dense<const Scalar> dout;
  Dense<const Real> log_sum_exp;
  Dense<RowStatistics<Real>> statistics;
  int packs;
  Divider rows;
  Divider heads;
  /// Whether the teams of the normalising pass find them. On a GPU those would otherwise take about
  /// as long to learn that they have nothing to do.
  bool are_found_in_pass;
};

/// A group of lanes for each query.
template <class Exec, class Scalar>
struct StatisticsKernel {
  using Member = TeamMember<Exec>;
  static constexpr int most_lanes = runs_on_host<Exec> ? 1 : 32;
  /// Packs of each vector in flight in a lane.
  static constexpr int batch = 2;

  KOKKOS_FUNCTION void operator()(const Member& member) const {
    const std::int64_t number =
        std::int64_t{member.league_rank()} * member.team_size() + member.team_rank();
    if (number >= count) return;
    given.template find_in_lanes<1, batch, most_lanes>(
        VectorLanes<Member>(member, lanes), lanes, 1,
        [&](int /*query*/) { return given.place_of(number); });
  }

  StatisticsArguments<Scalar> given;
  std::int64_t count;
  int lanes;
};

/// A CPU has no more than its threads.
template <class Team, class Exec>
int groups_in_team(const Exec& exec, int lanes) {
  static_assert(Team::size <= device_team_size);
  return min(Team::size / lanes, static_cast<int>(exec.concurrency()));
}

template <class Team, class Exec, class Scalar>
void find_statistics_in_teams(const Exec& exec, const char* label,
                              const StatisticsArguments<Scalar>& given) {
  using Kernel = StatisticsKernel<Exec, Scalar>;
  const std::int64_t count = given.statistics.size();
  const int most_lanes = min(+Kernel::most_lanes, sure_lanes(exec));
  const int lanes = 1 << bits_for(min(divide_up(given.packs, Kernel::batch), most_lanes));
  const int groups = groups_in_team<Team>(exec, lanes);
  // 2^31 teams would read terabytes.
  const auto teams = static_cast<int>(divide_up<std::int64_t>(count, groups));
  for_each_team<TeamNeeds<device_team_size>>(exec, label, {teams, groups, lanes},
                                             Kernel{given, count, lanes});
}

inline namespace LACUNA_IMPL_HOST_ABI {

template <class Exec, class Scalar>
bool find_statistics_on_host(const Exec& exec, const char* label,
                             const StatisticsArguments<Scalar>& given) {
  using Real = Accumulator<Scalar>;
  const std::int64_t width = std::int64_t{given.packs} * pack_features<Scalar>;
  std::atomic<bool> has_coarse{false};
  const auto find = [&](std::int64_t number) {
    const Place place = given.place_of(number);
    const Scalar* const dout = given.dout.at(place);
    const Scalar* const out = given.out.at(place);
    const Real saved = *given.log_sum_exp.at(place);
    if (is_coarse<Scalar>(RowStatistics<Real>::pivot_of(saved)) && !has_coarse) has_coarse = true;
    given.store(place, saved,
                dot_on_host<Real>(
                    width, [&](std::int64_t f) { return static_cast<Real>(dout[f]); },
                    [&](std::int64_t f) { return static_cast<Real>(out[f]); }));
  };
  for_each_index(exec, label, given.statistics.size(), find,
                 short_loop / max<std::int64_t>(width, 1));
  return has_coarse;
}

}  // namespace LACUNA_IMPL_HOST_ABI

/// Returns false if it knows that no log-sum-exp is coarse. A GPU would have to wait for that.
template <class Backend, class Exec, class Scalar>
bool find_row_statistics(const Exec& exec, const StatisticsArguments<Scalar>& given) {
  constexpr const char* label = "lacuna::attention_grad::facts";
  if (given.statistics.size() == 0) return false;
  if constexpr (is_host<Backend>) {
    return find_statistics_on_host(exec, label, given);
  } else {
    find_statistics_in_teams<Backend>(exec, label, given);
    return true;
  }
}

}  // namespace lacuna::detail::attention_impl
