#pragma once

// A team's probe of its tile.

#include <lacuna/linalg/detail/tridiagonal/probe.hpp>
#include <lacuna/linalg/detail/tridiagonal/team_tree.hpp>

#include <cstdint>

namespace lacuna::detail::tridiagonal {

/// The fields of a node that holds a joint or a probe.
inline constexpr int node_fields = max(joint_fields, probe_fields);

/// Returns a tree with the probe of each lane's rows in its root. Every thread
/// brings `count` rows, from `first_row` on, and must be done with the nodes.
template <class Team, class T>
KOKKOS_FORCEINLINE_FUNCTION Tree<Team, T, node_fields> probe_tile(
    const Team& team, const Tiling& tiling, const Seat& seat, const Systems<T>& systems,
    std::int64_t first_row, int count, TreeNodes<T, Team::size, node_fields>& nodes) {
  // Threads beyond the batch repeat its first system.
  const Place place =
      systems.place_of(seat.in_tile && seat.system < tiling.count ? seat.system : 0);
  const Probe<T> leaf = probe_of(systems, place, first_row, first_row + count);
  Tree<Team, T, node_fields> tree(team, tiling, nodes);
  tree.ascend(seat, leaf, [&](int left, int right, int /*part*/) {
    nodes.put(left, joined(nodes.template get<probe_fields>(left),
                           nodes.template get<probe_fields>(right)));
  });
  return tree;
}

}  // namespace lacuna::detail::tridiagonal
