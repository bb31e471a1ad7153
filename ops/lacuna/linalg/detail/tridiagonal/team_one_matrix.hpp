#pragma once

// Many right-hand sides of one matrix on a GPU. One team eliminates the matrix and records its
// steps. The others replay those on the right-hand sides, which takes no division and few
// registers.

#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/linalg/detail/tridiagonal/probe.hpp>
#include <lacuna/linalg/detail/tridiagonal/team_tree.hpp>

#include <cstddef>
#include <cstdint>

namespace lacuna::detail::tridiagonal {

/// A whole cache line of doubles.
template <class T>
inline constexpr int replayed_rows = sizeof(T) > 8 ? 8 : 16;

/// A PivotCheck that also records `Count` steps.
template <class T, int Count>
struct alignas(pack_bytes) Recording {
  template <int Size>
  KOKKOS_FORCEINLINE_FUNCTION void record(const Step<T, Size>& step) {
    exchanges |= unsigned{step.exchanged} << recorded;
    multipliers[recorded++] = step.multiplier;
  }
  KOKKOS_FORCEINLINE_FUNCTION void observe(const T& pivot) { check.observe(pivot); }

  template <bool Pivots>
  KOKKOS_FORCEINLINE_FUNCTION Sides<T> replay(int step, const T& usual, const T& other) const {
    return eliminate_sides(multipliers[step], Pivots && (exchanges >> step & 1) != 0, usual, other);
  }

  T multipliers[Count];
  unsigned exchanges = 0;
  int recorded = 0;
  PivotCheck<T> check;
};

/// The right-hand sides in its rows mean nothing.
template <class T>
struct PartFactors {
  static constexpr int inner_count = replayed_rows<T> - 2;
  /// For wide loads.
  struct alignas(min(2 * sizeof(T), pack_bytes)) Aligned {
    InnerRow<T> row;
  };

  Recording<T, 2 * inner_count> steps;
  Aligned inner[inner_count];
  /// With what precedes the part.
  Recording<T, 4> join_steps;
  Joint<T> joint;
};

template <class T>
struct RootFactors {
  Recording<T, 1> steps;
  Root<T> root;
  int status_bits;
};

template <class Team, bool Pivots, bool MayWrap, class T>
struct FactorMatrix {
  using OwnTree = Tree<Team, T, node_fields>;
  struct Shared {
    typename OwnTree::Nodes nodes;
    int status_bits;
  };

  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const Task task = layout.task(0, team.rank());
    const Seam seam = MayWrap ? seam_of(systems) : Seam::none;
    if (team.rank() == 0) shared.status_bits = no_failure;
    RowPart<Pivots, T, MayWrap, replayed_rows<T>> part(systems, task.in_tile ? 0 : systems.count,
                                                       task.part);
    Recording<T, 2 * PartFactors<T>::inner_count> steps;
    OwnTree tree(team, layout, shared.nodes);
    const Segment<T> leaf = part.reduce(
        steps, true,
        [&](const PivotBound<T>& bound, bool /*is_strict*/) { tree.put_leaf(task, bound); });
    int status_bits = steps.check.status_bits();
    if (task.in_tile) {
      parts[task.part].steps = steps;
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < PartFactors<T>::inner_count; ++k)
        parts[task.part].inner[k] = {part.inner(k)};
    }
    tree.ascend(task, leaf, [&](int left, int right, int number) {
      shared.nodes.join_bounds(left, right);
      Segment<T> segment = shared.nodes.segment(left);
      Recording<T, 4> join_steps;
      parts[number].joint = join<Pivots>(segment, shared.nodes.segment(right), join_steps);
      parts[number].join_steps = join_steps;
      status_bits |= join_steps.check.status_bits();
      shared.nodes.put(left, segment);
    });
    add_status_bits(shared.status_bits, status_bits);
    const bool is_in_doubt = team.any(team.rank() == 0 && shared.nodes.bound(0).is_in_doubt());
    if (team.rank() == 0) {
      Recording<T, 1> last;
      const Root<T> root = eliminate_whole<Pivots>(closed(shared.nodes.segment(0), seam), last);
      *whole = {last, root, shared.status_bits | last.check.status_bits()};
      if (is_in_doubt && seam != Seam::none) whole->status_bits |= in_doubt;
    }
    if (!is_in_doubt || seam != Seam::none) return;
    probe_tile(team, layout, task, systems, task.part * part.rows, part.rows, shared.nodes);
    if (team.rank() == 0)
      whole->status_bits |= check_probe(shared.nodes.template get<probe_fields>(0));
  }

  PackedSystems<T> systems;
  TileLayout layout;
  PartFactors<T>* parts;
  RootFactors<T>* whole;
};

/// Follows extend, join and eliminate_whole step by step. A node's pair is first the right-hand
/// sides of a segment's top and bottom, and then those of a joint.
template <class Team, bool Pivots, bool MayWrap, class T>
struct ReplayFactors {
  static constexpr int count = replayed_rows<T>;
  using OwnTree = Tree<Team, T, 4>;
  /// Leaves a thread the registers to load factors ahead.
  static constexpr unsigned resident_teams = sizeof(T) == 4 ? 4 : 2;

  struct Shared {
    typename OwnTree::Nodes nodes;
    int status_bits[Team::size];
  };

  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const Task task = layout.task(team.number(), team.rank());
    const std::int64_t system = task.in_tile ? task.system : systems.count;
    const RowAccess<T, count> access(systems, system, task.part * count);
    Row<T, count> x = access.load_side();
    shared.status_bits[team.rank()] = whole->status_bits;
    const PartFactors<T>& own = parts[task.in_tile ? task.part : 0];
    OwnTree tree(team, layout, shared.nodes);
    tree.ascend(task, reduce(own, x), [&](int left, int right, int number) {
      join_sides(parts[number].join_steps, shared.nodes, left, right);
    });
    if (tree.has_root()) {
      const Pair<T> sides = shared.nodes.pair(tree.local());
      const Sides<T> last = whole->steps.template replay<Pivots>(0, sides.left, sides.right);
      tree.set_root(ends_of<T>(
          {with_side(whole->root.first, last.pivot), with_side(whole->root.last, last.rest)},
          MayWrap ? seam_of(systems) : Seam::none));
    }
    const Ends<T> ends = tree.descend(task, [&](int node, int number) {
      const Pair<T> sides = shared.nodes.pair(node);
      const Joint<T>& joint = parts[number].joint;
      return Joint<T>{with_side(joint.left, sides.left), with_side(joint.right, sides.right)};
    });
    const int status_bits = substitute_part(ends, x, [&](int k) {
      const auto inner = own.inner[k - 1];
      return with_side(inner.row, x[k]);
    });
    if (task.in_tile) add_status_bits(shared.status_bits[task.local], status_bits);
    team.barrier();
    const int found = shared.status_bits[task.local];
    access.store(x, found);
    if (system < systems.count && task.part == 0) status(access.member(), status_of(found));
  }

  /// Leaves the right-hand side of each inner row in `x`.
  KOKKOS_FORCEINLINE_FUNCTION static Pair<T> reduce(const PartFactors<T>& own, Row<T, count>& x) {
    const auto steps = own.steps;
    Pair<T> sides{x[0], x[1]};
    LACUNA_IMPL_UNROLL
    for (int k = 2; k < count; ++k) {
      const Sides<T> low = steps.template replay<Pivots>(2 * k - 4, sides.right, x[k]);
      const Sides<T> high = steps.template replay<Pivots>(2 * k - 3, low.pivot, sides.left);
      sides = {high.rest, low.rest};
      x[k - 1] = high.pivot;
    }
    return sides;
  }

  KOKKOS_FORCEINLINE_FUNCTION static void join_sides(const Recording<T, 4>& steps,
                                                     typename OwnTree::Nodes& nodes, int left,
                                                     int right) {
    const Pair<T> own = nodes.pair(left);
    const Pair<T> next = nodes.pair(right);
    const Sides<T> low_left = steps.template replay<Pivots>(0, own.right, next.left);
    const Sides<T> low_right = steps.template replay<Pivots>(1, low_left.rest, next.right);
    const Sides<T> high_left = steps.template replay<Pivots>(2, low_left.pivot, own.left);
    const Sides<T> high_right = steps.template replay<Pivots>(3, low_right.pivot, high_left.rest);
    nodes.put(left, Pair<T>{high_right.rest, low_right.rest});
    nodes.put(right, Pair<T>{high_left.pivot, high_right.pivot});
  }

  template <int Size>
  KOKKOS_FORCEINLINE_FUNCTION static Row<T, Size> with_side(Row<T, Size> row, const T& side) {
    row[Size - 1] = side;
    return row;
  }

  PackedSystems<T> systems;
  TileLayout layout;
  const PartFactors<T>* parts;
  const RootFactors<T>* whole;
  StatusWriter status;
};

template <class Team, class T>
struct OneMatrixSolver {
  static std::int64_t parts_in(std::int64_t rows) {
    return divide_up<std::int64_t>(rows, replayed_rows<T>);
  }

  /// A team must hold a few systems to read interleaved ones well. Fewer unknowns would not fill a
  /// large GPU once, and so not pay for the second launch.
  static bool pays(std::int64_t rows, std::int64_t count) {
    return rows > 8 && 4 * parts_in(rows) <= Team::size && rows * count >= 1 << 19;
  }

  static std::size_t workspace_bytes(std::int64_t rows) {
    return scratch_bytes<PartFactors<T>>(parts_in(rows)) + scratch_bytes<RootFactors<T>>(1);
  }

  /// For up to `Team::size` parts.
  template <bool Pivots, class Exec, class MemorySpace>
  static void solve(const Exec& exec, const Systems<T>& given, const StatusWriter& status,
                    Scratch<Exec, MemorySpace>& scratch) {
    const PackedSystems<T> systems(given);
    const std::int64_t count = parts_in(systems.rows);
    const TileLayout layout(Team::size, systems.count, count, Team::size, false,
                            sector_elements<T>);
    auto* const parts = scratch.template take<PartFactors<T>>(count);
    auto* const whole = scratch.template take<RootFactors<T>>(1);
    const TileLayout one_system(static_cast<int>(count), 1, count, Team::size, true);
    with_wrapping<Pivots>(systems, [&](auto wraps) {
      constexpr bool may_wrap = decltype(wraps)::value;
      Team::launch(exec, "lacuna::tridiagonal_solve::factor", 1,
                   FactorMatrix<Team, Pivots, may_wrap, T>{systems, one_system, parts, whole});
      Team::launch(exec, "lacuna::tridiagonal_solve::replay", layout.teams(),
                   ReplayFactors<Team, Pivots, may_wrap, T>{systems, layout, parts, whole, status});
    });
  }
};

}  // namespace lacuna::detail::tridiagonal
