#pragma once

// Partitioned elimination. The unknowns inside a run of rows appear in no other row, so eliminating
// them with row exchanges is Gaussian elimination of the whole matrix with its columns reordered.
// No diagonal block is inverted, and any of them may be singular.
//
// Three rows hold each unknown. Taking the largest of the three as the pivot of both others would
// let the coefficients of the run's first unknowns grow exponentially, even for well-conditioned
// Toeplitz matrices. So rows meet in pairs: first the bottom row and the new one, which never
// enlarges those coefficients, and then the winner and the top row, which at most adds to them.

#include <lacuna/linalg/detail/tridiagonal/elimination.hpp>

namespace lacuna::detail::tridiagonal {

/// The unknowns on both sides of a cut between two rows.
template <class T>
struct Pair {
  T left;
  T right;
};

/// The four unknowns that a run of rows shares with others.
template <class T>
struct Ends {
  Pair<T> start;  // before, first
  Pair<T> end;    // last, after
};

/// The two equations that are left of a run of rows.
template <class T>
struct Segment {
  Row<T, 5> top;     // last, after, first, before, right-hand side
  Row<T, 4> bottom;  // last, after, first, right-hand side
};

/// Two rows, each as lower, main, upper and right-hand side.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Segment<T> segment_of(const Row<T, 4>& a, const Row<T, 4>& b) {
  return {{{a[2], T(0), a[1], a[0], a[3]}}, {{b[1], b[2], b[0], b[3]}}};
}

/// A row past the end of a system. In a periodic one it says that its neighbours are equal, so two
/// such rows pass on the Pair at their start, and one passes it on reversed.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Row<T, 4> padding_row(bool periodic) {
  return {{T(periodic ? 1 : 0), T(periodic ? 0 : 1), T(periodic ? -1 : 0), T(0)}};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Segment<T> padding_segment(bool periodic = false) {
  return segment_of(padding_row<T>(periodic), padding_row<T>(periodic));
}

/// A pivot row, with the inverse of its pivot in that one's place.
template <class T, int Size, class Check>
KOKKOS_FORCEINLINE_FUNCTION Row<T, Size> inverted(Row<T, Size> row, Check& check) {
  check.observe(row[0]);
  row[0] = inverse_of(row[0]);
  return row;
}

template <class T, int Size>
KOKKOS_FORCEINLINE_FUNCTION T substitute(const Row<T, Size>& row, const Row<T, Size - 2>& known) {
  return fused_product(remainder_of(row, known), row[0]);
}

/// Gives an unknown from the next two, the segment's first and the one before that.
template <class T>
using InnerRow = Row<T, 6>;

/// Adds a row to a segment, whose last unknown thereby becomes an inner one.
template <bool Pivots, class T, class Check>
KOKKOS_FORCEINLINE_FUNCTION InnerRow<T> extend(Segment<T>& segment, const Row<T, 4>& row,
                                               Check& check) {
  const T zero(0);
  const Row<T, 5> t = segment.top;
  const Row<T, 4> b = segment.bottom;
  // last, after, new after, first, [before,] right-hand side
  const auto low = eliminate<Pivots>(Row<T, 5>{{b[0], b[1], zero, b[2], b[3]}},
                                     Row<T, 5>{{row[0], row[1], row[2], zero, row[3]}});
  const Row<T, 5>& p = low.pivot;
  const auto high = eliminate<Pivots>(Row<T, 6>{{p[0], p[1], p[2], p[3], zero, p[4]}},
                                      Row<T, 6>{{t[0], t[1], zero, t[2], t[3], t[4]}});
  check.record(low);
  check.record(high);
  segment = {high.rest, low.rest};
  if constexpr (!Pivots) {
    // These never change, which the compiler cannot know.
    segment.top[1] = zero;
    segment.top[3] = t[3];
    segment.bottom[1] = row[2];
  }
  return inverted(high.pivot, check);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T inner_unknown(const InnerRow<T>& row, const Pair<T>& next,
                                            const Pair<T>& start) {
  return substitute(row, {{next.left, next.right, start.right, start.left}});
}

/// Gives the pair between two joined segments from the ends of both together.
template <class T>
struct Joint {
  Row<T, 7> left;   // left, right, last, after, first, before, right-hand side
  Row<T, 6> right;  // the same without left
};

/// Makes `segment` cover `next` too.
template <bool Pivots, class T, class Check>
KOKKOS_FORCEINLINE_FUNCTION Joint<T> join(Segment<T>& segment, const Segment<T>& next,
                                          Check& check) {
  const T zero(0);
  const Row<T, 5> t = segment.top;
  const Row<T, 4> b = segment.bottom;
  const Row<T, 5>& u = next.top;
  const Row<T, 4>& c = next.bottom;
  const auto low_left = eliminate<Pivots>(Row<T, 6>{{b[0], b[1], zero, zero, b[2], b[3]}},
                                          Row<T, 6>{{u[3], u[2], u[0], u[1], zero, u[4]}});
  const auto low_right =
      eliminate<Pivots>(low_left.rest, Row<T, 5>{{c[2], c[0], c[1], zero, c[3]}});
  const Row<T, 6>& p = low_left.pivot;
  const Row<T, 5>& q = low_right.pivot;
  const auto high_left = eliminate<Pivots>(Row<T, 7>{{p[0], p[1], p[2], p[3], p[4], zero, p[5]}},
                                           Row<T, 7>{{t[0], t[1], zero, zero, t[2], t[3], t[4]}});
  const auto high_right =
      eliminate<Pivots>(Row<T, 6>{{q[0], q[1], q[2], q[3], zero, q[4]}}, high_left.rest);
  check.record(low_left);
  check.record(low_right);
  check.record(high_left);
  check.record(high_right);
  segment = {high_right.rest, low_right.rest};
  return {inverted(high_left.pivot, check), inverted(high_right.pivot, check)};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Pair<T> pair_between(const Joint<T>& joint, const Ends<T>& ends) {
  const T right = inner_unknown(joint.right, ends.end, ends.start);
  return {substitute(joint.left,
                     {{right, ends.end.left, ends.end.right, ends.start.right, ends.start.left}}),
          right};
}

/// How the end of a whole system, with its padding, meets its start.
enum class Seam { none, straight, reversed };

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Seam seam_of(const Systems<T>& systems) {
  return !systems.periodic ? Seam::none : systems.rows % 2 == 0 ? Seam::straight : Seam::reversed;
}

/// A periodic system has only two unknowns at its ends: the first, and the one before it, which
/// takes the place of the last.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Segment<T> closed(Segment<T> whole, Seam seam) {
  if (seam == Seam::none) return whole;
  auto& t = whole.top;
  auto& b = whole.bottom;
  const bool reversed = seam == Seam::reversed;
  t[2] += reversed ? t[0] : t[1];
  t[0] = t[3] + (reversed ? t[1] : t[0]);
  b[2] += reversed ? b[0] : b[1];
  b[0] = reversed ? b[1] : b[0];
  return whole;
}

/// Gives the ends of a whole system.
template <class T>
struct Root {
  Row<T, 3> first;  // first, last, right-hand side
  Row<T, 2> last;
};

template <bool Pivots, class T, class Check>
KOKKOS_FORCEINLINE_FUNCTION Root<T> eliminate_whole(const Segment<T>& whole, Check& check) {
  const Row<T, 5>& t = whole.top;
  const Row<T, 4>& b = whole.bottom;
  const auto step = eliminate<Pivots>(Row<T, 3>{{t[2], t[0], t[4]}}, Row<T, 3>{{b[2], b[0], b[3]}});
  check.record(step);
  return {inverted(step.pivot, check), inverted(step.rest, check)};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Ends<T> ends_of(const Root<T>& root, Seam seam = Seam::none) {
  const T last = fused_product(root.last[1], root.last[0]);
  const T first = substitute(root.first, {{last}});
  if (seam == Seam::none) return {{T(0), first}, {last, T(0)}};
  return {{last, first}, seam == Seam::reversed ? Pair<T>{first, last} : Pair<T>{last, first}};
}

}  // namespace lacuna::detail::tridiagonal
