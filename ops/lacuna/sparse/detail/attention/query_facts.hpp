#pragma once

// One streaming kernel finds the QueryFacts of every query.

#include <lacuna/detail/algorithm/sort_buffers.hpp>
#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/rows/lanes.hpp>
#include <lacuna/detail/rows/tiles.hpp>
#include <lacuna/detail/team/launch.hpp>
#include <lacuna/sparse/detail/attention/sweep.hpp>

#include <cstdint>

namespace lacuna::detail::attend {

template <class Scalar>
struct FactFinding {
  using Real = Accumulator<Scalar>;

  KOKKOS_FORCEINLINE_FUNCTION Place place_of(std::int64_t number) const {
    const std::int64_t stacked_row = heads.quotient(number);
    const std::int64_t member = rows.quotient(stacked_row);
    return {member, stacked_row - member * rows.divisor(), number - stacked_row * heads.divisor()};
  }

  KOKKOS_FORCEINLINE_FUNCTION Real pivot_of(const Place& place) const {
    const Real saved = load_constant(log_sum_exp.at(place));
    // In a row that is all masked, any finite pivot gives probabilities of 0.
    return saved == -infinity<Real> ? 0 : saved;
  }

  Dense<const Scalar> out;
  Dense<const Scalar> dout;
  Dense<const Real> log_sum_exp;
  Dense<QueryFacts<Real>> facts;
  int packs;
  Divider rows;
  Divider heads;
};

/// A group of lanes for each query.
template <class Exec, class Scalar>
struct FindFactsInLanes {
  using Member = TeamMember<Exec>;
  using Real = Accumulator<Scalar>;
  using Elements = Pack<Scalar, pack_features<Scalar>>;
  static constexpr int most_lanes = 32;
  /// Packs of each vector in flight in a lane.
  static constexpr int batch = 2;

  KOKKOS_FUNCTION void operator()(const Member& member) const {
    const std::int64_t number =
        std::int64_t{member.league_rank()} * member.team_size() + member.team_rank();
    if (number >= count) return;
    const VectorLanes<Member> group(member, lanes);
    const Place place = finding.place_of(number);
    const Real pivot = finding.pivot_of(place);
    const auto read = [&](const Dense<const Scalar>& vectors, int pack) {
      const auto* const first = reinterpret_cast<const Elements*>(vectors.at(place));
      return pack < finding.packs ? load_once(first + pack) : Elements{};
    };
    Real dot[1] = {};
    LACUNA_IMPL_NO_UNROLL
    for (int first = group.lane(); first < finding.packs; first += batch * lanes) {
      Elements dout[batch];
      Elements out[batch];
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        dout[k] = read(finding.dout, first + k * lanes);
        out[k] = read(finding.out, first + k * lanes);
      }
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) add_products(dot[0], dout[k], out[k]);
    }
    group.template sum<1, most_lanes>(dot);
    if (group.lane() == 0) *finding.facts.at(place) = {pivot, 1, dot[0], 0};
  }

  FactFinding<Scalar> finding;
  std::int64_t count;
  int lanes;
};

template <class Exec, class Scalar>
void find_query_facts(const Exec& exec, const FactFinding<Scalar>& finding) {
  using Real = Accumulator<Scalar>;
  constexpr const char* label = "lacuna::attention_grad::facts";
  const std::int64_t count = finding.facts.size();
  if (count == 0) return;
  if constexpr (runs_on_host<Exec>) {
    const std::int64_t width = std::int64_t{finding.packs} * pack_features<Scalar>;
    const auto find = [&](std::int64_t number) {
      const Place place = finding.place_of(number);
      const Scalar* const dout = finding.dout.at(place);
      const Scalar* const out = finding.out.at(place);
      *finding.facts.at(place) = {
          finding.pivot_of(place), 1,
          dot_on_host<Real>(
              width, [&](std::int64_t f) { return static_cast<Real>(dout[f]); },
              [&](std::int64_t f) { return static_cast<Real>(out[f]); }),
          0};
    };
    for_each_index(exec, label, count, find, short_loop / max<std::int64_t>(width, 1));
  } else {
    using Kernel = FindFactsInLanes<Exec, Scalar>;
    const int lanes =
        1 << bits_for(min(divide_up(finding.packs, Kernel::batch), +Kernel::most_lanes));
    const int groups = device_team_size / lanes;
    // 2^31 teams would read terabytes.
    const auto teams = static_cast<int>(divide_up<std::int64_t>(count, groups));
    for_each_team<TeamNeeds<device_team_size>>(exec, label, {teams, groups, lanes},
                                               Kernel{finding, count, lanes});
  }
}

}  // namespace lacuna::detail::attend
