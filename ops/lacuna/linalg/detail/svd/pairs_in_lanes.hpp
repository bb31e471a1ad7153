#pragma once

// Jacobi's method on a CPU, for a member that has its rows in the lanes. Finding a rotation is a
// long chain of dependent steps, so several pairs of columns find theirs together, a pair to a
// lane.

#include <lacuna/linalg/detail/svd/crew.hpp>
#include <lacuna/linalg/detail/svd/jacobi.hpp>

namespace lacuna::detail::singular {

/// Fewer columns leave most of the lanes empty.
inline constexpr int least_cols_for_lanes = 24;

/// Rotates the pairs `(p, sum - p)` for `begin <= p < end`, which have no column in common. Returns
/// whether that calls for another sweep.
template <class Work>
KOKKOS_FORCEINLINE_FUNCTION bool rotate_pairs(Work& work, int sum, int begin, int end) {
  using Element = typename Work::Matrix::Element;
  using Rotation = typename ColumnPair<typename Work::Number>::Rotation;
  Gram<Element> grams{};
  for (int p = begin; p < end; ++p) {
    const auto gram = gram_of(PlainLoop{}, work.x, p, sum - p);
    set_number_in_lane(grams.pq, p - begin, gram.pq);
    set_lane(grams.pp, p - begin, gram.pp);
    set_lane(grams.qq, p - begin, gram.qq);
  }
  const ColumnPair<Element> pairs(grams);
  const LeanLimits<RealOf<Element>> limits(work.cols);
  const auto wanted = pairs.leans_over(limits.noise);
  if (!any_lane(wanted)) return false;
  const auto rotations = pairs.rotation(wanted);
  for (int p = begin; p < end; ++p) {
    if (!lane_of(wanted, p - begin)) continue;
    const Rotation own{number_in_lane(rotations.sine, p - begin),
                       number_in_lane(rotations.half_tangent, p - begin)};
    rotate(PlainLoop{}, work.x, p, sum - p, own);
    if (work.left_cols > 0) rotate(PlainLoop{}, work.turns(), p, sum - p, own);
  }
  return any_lane(wanted && limits.are_passed_by(pairs, rotations));
}

/// As orthogonalise, with the pairs in the same order.
template <class Work>
KOKKOS_FORCEINLINE_FUNCTION bool orthogonalise_in_lanes(Work& work, bool active, int sweep_limit) {
  constexpr int lanes = lane_count<RealOf<typename Work::Matrix::Element>>;
  for (int sweep = 0; sweep < sweep_limit && active; ++sweep) {
    active = false;
    PlainLoop::pairs_together(work.cols, lanes, [&](int sum, int begin, int end) {
      if (rotate_pairs(work, sum, begin, end)) active = true;
    });
  }
  return active;
}

}  // namespace lacuna::detail::singular
