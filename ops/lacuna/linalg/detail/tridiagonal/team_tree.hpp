#pragma once

// A team joins the segments of its tile in a binary tree, in shared memory. The joins of a level go
// to the lowest ranks, so that whole warps sit idle and none is half used.

#include <lacuna/detail/base/pack.hpp>
#include <lacuna/linalg/detail/tridiagonal/segments.hpp>
#include <lacuna/linalg/detail/tridiagonal/team_tiling.hpp>

namespace lacuna::detail::tridiagonal {

/// Each part has a node. That holds its segment, then the joint with its left neighbour, and at
/// last the pair at its start. The first node of a lane gets both ends of the tile.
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

  KOKKOS_FORCEINLINE_FUNCTION Tree(const Team& team, const Tiling& tiling, Nodes& nodes)
      : team_(team),
        nodes_(nodes),
        parts_(tiling.parts),
        lanes_(tiling.lanes),
        lane_(team.rank() % static_cast<unsigned>(lanes_)),
        turn_(team.rank() / static_cast<unsigned>(lanes_)) {}

  /// The lane that this thread works for in the tree, which need not be that of its seat. It is
  /// also the node of that lane's root.
  KOKKOS_FORCEINLINE_FUNCTION int lane() const { return lane_; }
  KOKKOS_FORCEINLINE_FUNCTION bool has_root() const { return turn_ == 0; }

  /// Calls `join(left node, right node, right part)`. Afterwards a thread may read its root.
  template <class Leaf, class Join>
  KOKKOS_FORCEINLINE_FUNCTION void ascend(const Seat& seat, const Leaf& leaf, const Join& join) {
    if (seat.in_tile) nodes_.put(node(seat.lane, seat.part), leaf);
    for (; span_ < parts_; span_ *= 2) {
      team_.barrier();
      const int left = 2 * span_ * turn_;
      if (left + span_ < parts_) join(node(lane_, left), node(lane_, left + span_), left + span_);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void set_root(const Ends<T>& ends) {
    nodes_.put(lane_, ends.start);
    nodes_.put(lane_, ends.end, 2);
  }

  /// The ends of the seat's part, given `joint_of(right node, right part)`.
  template <class JointOf>
  KOKKOS_FORCEINLINE_FUNCTION Ends<T> descend(const Seat& seat, const JointOf& joint_of) {
    while (span_ > 1) {
      span_ /= 2;
      const int left = 2 * span_ * turn_;
      if (left + span_ < parts_) {
        const int right = node(lane_, left + span_);
        nodes_.put(right,
                   pair_between(joint_of(right, left + span_), ends(lane_, left, 2 * span_)));
      }
      team_.barrier();
    }
    return seat.in_tile ? ends(seat.lane, seat.part, 1) : Ends<T>{};
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION int node(int lane, int part) const { return part * lanes_ + lane; }

  KOKKOS_FORCEINLINE_FUNCTION Ends<T> ends(int lane, int first, int count) {
    const bool is_last = first + count >= parts_;
    return {nodes_.pair(node(lane, first)),
            nodes_.pair(node(lane, is_last ? 0 : first + count), is_last ? 2 : 0)};
  }

  const Team& team_;
  Nodes& nodes_;
  int parts_;
  int lanes_;
  int lane_;
  int turn_;
  int span_ = 1;
};

}  // namespace lacuna::detail::tridiagonal
