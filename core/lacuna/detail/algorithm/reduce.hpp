#pragma once

// One value from a range, for the host. On a GPU it avoids parallel_reduce, whose exchanges within
// a warp are unsynchronised in Kokkos 3.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/team/portable.hpp>

#include <algorithm>
#include <cstdint>

namespace lacuna::detail {

/// The earlier of two positions, where -1 is none.
KOKKOS_INLINE_FUNCTION std::int64_t earlier(std::int64_t a, std::int64_t b) {
  return static_cast<std::uint64_t>(a) < static_cast<std::uint64_t>(b) ? a : b;
}

struct EarliestPosition {
  using value_type = std::int64_t;
  KOKKOS_FUNCTION static std::int64_t identity() { return -1; }
  KOKKOS_FUNCTION static std::int64_t join(std::int64_t a, std::int64_t b) { return earlier(a, b); }
};

/// Leaves one partial result for each team.
template <class Team, class Reducer, class Term>
struct ReduceInTeams {
  using Value = typename Reducer::value_type;
  using Shared = typename Team::template ScanStorage<Value>;

  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const std::int64_t begin = team.number() * share;
    const std::int64_t end = min(begin + share, count);
    Value own = reducer.identity();
    for (std::int64_t i = begin + team.rank(); i < end; i += Team::size) {
      own = reducer.join(own, term(i));
    }
    const Value others = team.join_before(own, {0, false}, reducer, shared);
    if (team.rank() == Team::size - 1) partials[team.number()] = reducer.join(others, own);
  }

  Reducer reducer;
  Term term;
  std::int64_t count;
  std::int64_t share;
  Value* partials;
};

/// Waits, and returns the join of `term(i)` over `0 <= i < count`. The order depends on the number
/// of threads, so this is for integers.
template <class MemorySpace, class Exec, class Reducer, class Term>
typename Reducer::value_type reduce_indices(
    const Exec& exec, const char* label, std::int64_t count, const Reducer& reducer,
    const Term& term, [[maybe_unused]] Workspace<MemorySpace>* workspace = nullptr) {
  using Value = typename Reducer::value_type;
  using Team = StreamingTeam<Exec>;
  // Fewer terms than this are not worth a team.
  constexpr std::int64_t least_share = runs_on_host<Exec> ? short_loop : 1024;
  // Enough to fill a GPU.
  constexpr int most_teams = 1024;
  Value total = reducer.identity();
  if (count <= 0) return total;

  const std::int64_t at_once = std::clamp(exec.concurrency() / Team::size, 1, most_teams);
  const std::int64_t share = divide_up(divide_up(count, at_once), least_share) * least_share;
  const auto teams = static_cast<int>(divide_up(count, share));
  RawArray<Value, most_teams> on_host;
  if constexpr (runs_on_host<Exec>) {
    const auto reduce_share = [&](std::int64_t team) {
      Value own = reducer.identity();
      const std::int64_t end = min((team + 1) * share, count);
      for (std::int64_t i = team * share; i < end; ++i) own = reducer.join(own, term(i));
      on_host[team] = own;
    };
    for_each_index(exec, label, teams, reduce_share);
  } else {
    Scratch scratch(exec, workspace);
    auto* partials = scratch.template take<Value>(teams);
    Team::launch(exec, label, teams,
                 ReduceInTeams<Team, Reducer, Term>{reducer, term, count, share, partials});
    transfer<Kokkos::HostSpace, MemorySpace>(exec, on_host.data(), partials, teams * sizeof(Value));
  }
  for (int team = 0; team < teams; ++team) total = reducer.join(total, on_host[team]);
  return total;
}

}  // namespace lacuna::detail
