#pragma once

// A team joins the segments of its tile in a binary tree, in shared memory. The joins of a level go
// to the lowest ranks, so that whole warps sit idle and none is half used.

#include <lacuna/detail/base/pack.hpp>
#include <lacuna/linalg/detail/tridiagonal/probe.hpp>
#include <lacuna/linalg/detail/tridiagonal/team_tile.hpp>

#include <cstdint>

namespace lacuna::detail::tridiagonal {

/// Each part has a node. That holds its segment, then the joint with its left neighbour, and at
/// last the pair at its start. The first node of a system gets both ends of the tile.
template <class T, int TeamSize, int Fields>
class TreeNodes {
 public:
  template <int Size>
  KOKKOS_FORCEINLINE_FUNCTION Row<T, Size> get(int node, int first_field = 0) {
    Row<T, Size> row;
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Size; ++k) row[k] = field(node, first_field + k);
    return row;
  }
  template <int Size>
  KOKKOS_FORCEINLINE_FUNCTION void put(int node, const Row<T, Size>& row, int first_field = 0) {
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Size; ++k) field(node, first_field + k) = row[k];
  }

  KOKKOS_FORCEINLINE_FUNCTION Segment<T> segment(int node) {
    return {get<5>(node), get<4>(node, 5)};
  }
  KOKKOS_FORCEINLINE_FUNCTION void put(int node, const Segment<T>& segment) {
    put(node, segment.top);
    put(node, segment.bottom, 5);
  }

  /// It follows a segment, and a joint overwrites it.
  KOKKOS_FORCEINLINE_FUNCTION PivotBound<T> bound(int node) {
    const Row<T, 3> row = get<3>(node, segment_fields);
    return {real_part(row[0]), real_part(row[1]), real_part(row[2])};
  }
  KOKKOS_FORCEINLINE_FUNCTION void put(int node, const PivotBound<T>& bound) {
    put(node, Row<T, 3>{{T(bound.ratio), T(bound.feedback), T(bound.through)}}, segment_fields);
  }
  KOKKOS_FORCEINLINE_FUNCTION void join_bounds(int left, int right) {
    PivotBound<T> both = bound(left);
    const PivotBound<T> next = bound(right);
    // Dominant rows pass nothing through, which spares the tree a division at each level.
    if (both.through == 0 && next.through == 0 && both.ratio * next.feedback < 1) {
      field(left, segment_fields) = T(next.ratio);
      return;
    }
    both.join(next);
    put(left, both);
  }

  KOKKOS_FORCEINLINE_FUNCTION Joint<T> joint(int node) { return {get<7>(node), get<6>(node, 7)}; }
  KOKKOS_FORCEINLINE_FUNCTION void put(int node, const Joint<T>& joint) {
    put(node, joint.left);
    put(node, joint.right, 7);
  }

  KOKKOS_FORCEINLINE_FUNCTION Pair<T> pair(int node, int first_field = 0) {
    return {field(node, first_field), field(node, first_field + 1)};
  }
  KOKKOS_FORCEINLINE_FUNCTION void put(int node, const Pair<T>& pair, int first_field = 0) {
    put(node, Row<T, 2>{{pair.left, pair.right}}, first_field);
  }

 private:
  static constexpr int segment_fields = sizeof(Segment<T>) / sizeof(T);
  /// A gap after each 128 bytes spreads nodes that are a power of two apart over the banks.
  static constexpr unsigned run = 128 / sizeof(T);
  static constexpr int padded_size = TeamSize + TeamSize / run;

  KOKKOS_FORCEINLINE_FUNCTION T& field(int node, int k) {
    return fields_[k * padded_size + node + node / run];
  }

  RawArray<T, Fields * padded_size> fields_;
};

/// The fields of a node that holds whole equations.
inline constexpr int joint_fields = sizeof(Joint<float>) / sizeof(float);

template <class Team, class T, int Fields>
class Tree {
 public:
  using Nodes = TreeNodes<T, Team::size, Fields>;

  KOKKOS_FORCEINLINE_FUNCTION Tree(const Team& team, const TileLayout& layout, Nodes& nodes)
      : team_(team),
        nodes_(nodes),
        parts_(layout.parts),
        width_(layout.width),
        local_(team.rank() % static_cast<unsigned>(width_)),
        turn_(team.rank() / static_cast<unsigned>(width_)) {}

  /// The system that this thread works for in the tree, which need not be that of its task. It is
  /// also the node of that system's root.
  KOKKOS_FORCEINLINE_FUNCTION int local() const { return local_; }
  KOKKOS_FORCEINLINE_FUNCTION bool has_root() const { return turn_ == 0; }
  KOKKOS_FORCEINLINE_FUNCTION int last_leaf() const { return node(local_, parts_ - 1); }

  template <class Leaf>
  KOKKOS_FORCEINLINE_FUNCTION void put_leaf(const Task& task, const Leaf& leaf) {
    if (task.in_tile) nodes_.put(node(task.local, task.part), leaf);
  }

  /// Calls `join(left node, right node, right part)`. Afterwards a thread may read its root.
  template <class Leaf, class Join>
  KOKKOS_FORCEINLINE_FUNCTION void ascend(const Task& task, const Leaf& leaf, const Join& join) {
    put_leaf(task, leaf);
    for (; span_ < parts_; span_ *= 2) {
      team_.barrier();
      const int left = 2 * span_ * turn_;
      if (left + span_ < parts_) join(node(local_, left), node(local_, left + span_), left + span_);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void set_root(const Ends<T>& ends) {
    nodes_.put(local_, ends.start);
    nodes_.put(local_, ends.end, 2);
  }

  /// The ends of the task's part, given `joint_of(right node, right part)`.
  template <class JointOf>
  KOKKOS_FORCEINLINE_FUNCTION Ends<T> descend(const Task& task, const JointOf& joint_of) {
    while (span_ > 1) {
      span_ /= 2;
      const int left = 2 * span_ * turn_;
      if (left + span_ < parts_) {
        const int right = node(local_, left + span_);
        nodes_.put(right,
                   pair_between(joint_of(right, left + span_), ends(local_, left, 2 * span_)));
      }
      team_.barrier();
    }
    return task.in_tile ? ends(task.local, task.part, 1) : Ends<T>{};
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION int node(int local, int part) const { return part * width_ + local; }

  KOKKOS_FORCEINLINE_FUNCTION Ends<T> ends(int local, int first, int count) {
    const bool is_last = first + count >= parts_;
    return {nodes_.pair(node(local, first)),
            nodes_.pair(node(local, is_last ? 0 : first + count), is_last ? 2 : 0)};
  }

  const Team& team_;
  Nodes& nodes_;
  int parts_;
  int width_;
  int local_;
  int turn_;
  int span_ = 1;
};

/// The fields of a node that holds a joint or a probe.
inline constexpr int node_fields = max(joint_fields, probe_fields);

/// Returns a tree with the probe of each system's rows in its root. Every thread
/// brings `count` rows, from `first_row` on, and must be done with the nodes.
template <class Team, class T>
KOKKOS_FORCEINLINE_FUNCTION Tree<Team, T, node_fields> probe_tile(
    const Team& team, const TileLayout& layout, const Task& task, const Systems<T>& systems,
    std::int64_t first_row, int count, TreeNodes<T, Team::size, node_fields>& nodes) {
  // Threads beyond the batch repeat its first system.
  const Place place =
      systems.place_of(task.in_tile && task.system < layout.count ? task.system : 0);
  const Probe<T> leaf = probe_of(systems, place, first_row, first_row + count);
  Tree<Team, T, node_fields> tree(team, layout, nodes);
  tree.ascend(task, leaf, [&](int left, int right, int /*part*/) {
    nodes.put(left, joined(nodes.template get<probe_fields>(left),
                           nodes.template get<probe_fields>(right)));
  });
  return tree;
}

}  // namespace lacuna::detail::tridiagonal
