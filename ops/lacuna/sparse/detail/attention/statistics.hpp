#pragma once

// The streaming kernel that finds every query's RowStatistics, before the backward passes.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/rows/lanes.hpp>
#include <lacuna/sparse/detail/attention/operands.hpp>
#include <lacuna/sparse/detail/attention/team.hpp>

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
    *statistics.at(place) = RowStatistics<Real>::template of<Scalar>(saved, delta);
  }

  Dense<const Scalar> out;
  Dense<const Scalar> dout;
  Dense<const Real> log_sum_exp;
  Dense<RowStatistics<Real>> statistics;
  int packs;
  Divider rows;
  Divider heads;
};

/// A group of lanes for each query.
template <class Exec, class Scalar>
struct StatisticsKernel {
  using Member = TeamMember<Exec>;
  using Real = Accumulator<Scalar>;
  using Elements = Features<Scalar>;
  static constexpr int most_lanes = runs_on_host<Exec> ? 1 : 32;
  /// Packs of each vector in flight in a lane.
  static constexpr int batch = 2;

  KOKKOS_FUNCTION void operator()(const Member& member) const {
    const std::int64_t number =
        std::int64_t{member.league_rank()} * member.team_size() + member.team_rank();
    if (number >= count) return;
    const VectorLanes<Member> group(member, lanes);
    const Place place = given.place_of(number);
    const Real saved = load_constant(given.log_sum_exp.at(place));
    const auto read = [&](const Dense<const Scalar>& vectors, int pack) {
      const auto* const first = reinterpret_cast<const Elements*>(vectors.at(place));
      return pack < given.packs ? load_once(first + pack) : Elements{};
    };
    Real dot[1] = {};
    LACUNA_IMPL_NO_UNROLL
    for (int first = group.lane(); first < given.packs; first += batch * lanes) {
      Elements dout[batch];
      Elements out[batch];
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        dout[k] = read(given.dout, first + k * lanes);
        out[k] = read(given.out, first + k * lanes);
      }
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) add_products(dot[0], dout[k], out[k]);
    }
    group.template sum<1, most_lanes>(dot);
    if (group.lane() == 0) given.store(place, saved, dot[0]);
  }

  StatisticsArguments<Scalar> given;
  std::int64_t count;
  int lanes;
};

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
void find_statistics_on_host(const Exec& exec, const char* label,
                             const StatisticsArguments<Scalar>& given) {
  using Real = Accumulator<Scalar>;
  const std::int64_t width = std::int64_t{given.packs} * pack_features<Scalar>;
  const auto find = [&](std::int64_t number) {
    const Place place = given.place_of(number);
    const Scalar* const dout = given.dout.at(place);
    const Scalar* const out = given.out.at(place);
    given.store(place, *given.log_sum_exp.at(place),
                dot_on_host<Real>(
                    width, [&](std::int64_t f) { return static_cast<Real>(dout[f]); },
                    [&](std::int64_t f) { return static_cast<Real>(out[f]); }));
  };
  for_each_index(exec, label, given.statistics.size(), find,
                 short_loop / max<std::int64_t>(width, 1));
}

}  // namespace LACUNA_IMPL_HOST_ABI

template <class Backend, class Exec, class Scalar>
void find_row_statistics(const Exec& exec, const StatisticsArguments<Scalar>& given) {
  constexpr const char* label = "lacuna::attention_grad::facts";
  if (given.statistics.size() == 0) return;
  if constexpr (is_host<Backend>) {
    find_statistics_on_host(exec, label, given);
  } else {
    find_statistics_in_teams<Backend>(exec, label, given);
  }
}

}  // namespace lacuna::detail::attention_impl
