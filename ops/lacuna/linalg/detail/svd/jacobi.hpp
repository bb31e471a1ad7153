#pragma once

// Hestenes' one-sided Jacobi method: pairs of columns are rotated until all are orthogonal.

#include <lacuna/linalg/detail/svd/common.hpp>
#include <lacuna/linalg/detail/svd/thread_group.hpp>
#include <lacuna/linalg/detail/svd/work.hpp>

namespace lacuna::detail::svd_impl {

/// The inner products of two columns.
template <class Number>
struct alignas(max(alignof(Number), pack_bytes)) Gram {
  KOKKOS_FORCEINLINE_FUNCTION Gram operator+(const Gram& other) const {
    return {pq + other.pq, pp + other.pp, qq + other.qq};
  }

  Number pq;
  RealOf<Number> pp;
  RealOf<Number> qq;
};

/// On a CPU, sums for alternate strips hide the latency of an addition.
template <class Matrix>
KOKKOS_FORCEINLINE_FUNCTION Gram<typename Matrix::Number> gram_in_two_sums(Matrix& matrix, int p,
                                                                           int q) {
  using Sums = Gram<typename Matrix::Element>;
  const auto added = [&](const Sums& sums, int k) {
    const auto x = matrix.strip(k, p)[0];
    const auto y = matrix.strip(k, q)[0];
    return Sums{multiply_add(conjugate_of(x), y, sums.pq), inner_add(x, x, sums.pp),
                inner_add(y, y, sums.qq)};
  };
  Sums even{};
  Sums odd{};
  int k = 0;
  for (; k + 1 < matrix.strips; k += 2) {
    even = added(even, k);
    odd = added(odd, k + 1);
  }
  if (k < matrix.strips) even = added(even, k);
  const Sums all = even + odd;
  return {Matrix::sum_of_rows(all.pq), Matrix::sum_of_rows(all.pp), Matrix::sum_of_rows(all.qq)};
}

template <class Loop, class Matrix>
KOKKOS_FORCEINLINE_FUNCTION Gram<typename Matrix::Number> gram_of(const Loop& share, Matrix& matrix,
                                                                  int p, int q) {
  using Element = typename Matrix::Element;
  if constexpr (is_simd<RealOf<Element>>) {
    // Shorter sums overlap with those of the next pair.
    constexpr int long_column = 16;
    if (matrix.strips >= long_column) return gram_in_two_sums(matrix, p, q);
  }
  Element pq{};
  RealOf<Element> pp{};
  RealOf<Element> qq{};
  read_strips(share, matrix, 0, matrix.strips, p, q, [&](const Element& x, const Element& y) {
    pq = multiply_add(conjugate_of(x), y, pq);
    pp = inner_add(x, x, pp);
    qq = inner_add(y, y, qq);
  });
  return {Matrix::sum_of_rows(pq), Matrix::sum_of_rows(pp), Matrix::sum_of_rows(qq)};
}

/// A Gram matrix over its larger diagonal entry, so that its entries can be squared once more.
template <class Number>
class ColumnPair {
 public:
  using Real = RealOf<Number>;

  KOKKOS_FORCEINLINE_FUNCTION explicit ColumnPair(const Gram<Number>& gram)
      : shorter_(gram.pp < gram.qq ? gram.pp : gram.qq) {
    const auto least = splat<Real>(negligible_square<Real>);
    const Real scale = rough_reciprocal(max(max(gram.pp, gram.qq), least));
    coupling_ = gram.pq * scale;
    half_gap_ = (gram.qq - gram.pp) * scale * splat<Real>(0.5);
    overlap_ = if_else(shorter_ < least, Real{}, inner_add(coupling_, gram.pq, Real{}));
  }

  /// Whether the squared cosine between the columns exceeds `limit`, and neither is negligible.
  KOKKOS_FORCEINLINE_FUNCTION MaskOf<Real> cosine_exceeds(const Real& limit) const {
    return overlap_ > limit * shorter_;
  }

  struct Rotation {
    Number sine;
    Number half_tangent;
  };

  /// The smallest that makes the columns orthogonal; none in the lanes that do not want it.
  KOKKOS_FORCEINLINE_FUNCTION Rotation rotation(const MaskOf<Real>& wanted) const {
    const Real coupling_square = abs_squared(coupling_);
    const Real radius_square =
        if_else(wanted, coupling_square + half_gap_ * half_gap_, one<Real>());
    const Real side = abs(half_gap_) + radius_square * reciprocal_sqrt(radius_square);
    const Real normaliser = reciprocal_sqrt(coupling_square + side * side);
    const Number sine =
        coupling_ * if_else(wanted, if_else(half_gap_ < 0, -normaliser, normaliser), Real{});
    return {sine, sine * quotient(one<Real>(), one<Real>() + side * normaliser)};
  }

 private:
  Real shorter_;
  Number coupling_;
  Real half_gap_;
  Real overlap_;
};

/// As three shears. They take three operations instead of four, and have no cosine, whose rounding
/// to 1 at small angles would make the columns grow.
template <class Loop, class Matrix, class Rotation>
KOKKOS_FORCEINLINE_FUNCTION void rotate(const Loop& share, Matrix& matrix, int p, int q,
                                        const Rotation& rotation) {
  using Element = typename Matrix::Element;
  const Element outer = Matrix::broadcast(-conjugate_of(rotation.half_tangent));
  const Element inner = Matrix::broadcast(rotation.sine);
  mix_columns(share, matrix, 0, p, q, [&](Element& x, Element& y) {
    x = multiply_add(outer, y, x);
    y = multiply_add(inner, x, y);
    x = multiply_add(outer, y, x);
  });
}

/// Squared cosines between columns of a given length.
template <class Real>
struct CosineLimits {
  KOKKOS_FORCEINLINE_FUNCTION explicit CosineLimits(int length)
      : noise(splat<Real>(max(length, 4) * epsilon<LaneOf<Real>> * epsilon<LaneOf<Real>>)),
        slight(splat<Real>(epsilon<LaneOf<Real>> / length)) {}

  /// Whether a pair's rotation calls for another sweep.
  template <class Pair>
  KOKKOS_FORCEINLINE_FUNCTION MaskOf<Real> need_another_sweep(
      const Pair& pair, const typename Pair::Rotation& rotation) const {
    return pair.cosine_exceeds(slight) || abs_squared(rotation.sine) > slight;
  }

  /// A cosine cannot be told from zero below this.
  Real noise;
  /// A sweep whose squared cosines and sines are all below this leaves only noise, so no further
  /// sweep is needed to see that.
  Real slight;
};

/// Makes the columns of x orthogonal, and `work.rotated()` follows if vectors are wanted. Returns
/// where `sweep_limit` sweeps were too few. A member that has converged is left alone, so its
/// result does not depend on its neighbours.
template <class Group, class Work, class Condition>
KOKKOS_FORCEINLINE_FUNCTION Condition orthogonalise(const Group& group, Work& work,
                                                    Condition active, int sweep_limit) {
  using Number = typename Work::Number;
  using Real = typename Work::Real;
  const CosineLimits<Real> limits(work.cols);

  LACUNA_IMPL_NO_UNROLL
  for (int sweep = 0; sweep < sweep_limit && group.any(active); ++sweep) {
    Real unconverged{};
    group.each_pair(
        work.cols, [&](int p, int q, const auto& share) { return gram_of(share, work.x, p, q); },
        [&](int p, int q, const Gram<Number>& gram, const auto& share) {
          const ColumnPair<Number> pair(gram);
          const Condition wanted = active && pair.cosine_exceeds(limits.noise);
          if (!any_lane(wanted)) return;
          const auto rotation = pair.rotation(wanted);
          rotate(share, work.x, p, q, rotation);
          if (work.left_cols > 0) rotate(share, work.rotated(), p, q, rotation);
          const Condition large = limits.need_another_sweep(pair, rotation);
          unconverged = if_else(wanted && large, one<Real>(), unconverged);
        });
    active = group.reduce_max(unconverged) > 0;
  }
  return active;
}

// Jacobi's method on a CPU, for a member that has its rows in the lanes. Finding a rotation is a
// long chain of dependent steps, so several pairs of columns find theirs together, a pair to a
// lane.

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
    set_lane(grams.pq, p - begin, gram.pq);
    set_lane(grams.pp, p - begin, gram.pp);
    set_lane(grams.qq, p - begin, gram.qq);
  }
  const ColumnPair<Element> pairs(grams);
  const CosineLimits<RealOf<Element>> limits(work.cols);
  const auto wanted = pairs.cosine_exceeds(limits.noise);
  if (!any_lane(wanted)) return false;
  const auto rotations = pairs.rotation(wanted);
  for (int p = begin; p < end; ++p) {
    if (!lane_of(wanted, p - begin)) continue;
    const Rotation own{lane_of(rotations.sine, p - begin),
                       lane_of(rotations.half_tangent, p - begin)};
    rotate(PlainLoop{}, work.x, p, sum - p, own);
    if (work.left_cols > 0) rotate(PlainLoop{}, work.rotated(), p, sum - p, own);
  }
  return any_lane(wanted && limits.need_another_sweep(pairs, rotations));
}

/// As orthogonalise, with the pairs in the same order.
template <class Work>
KOKKOS_FORCEINLINE_FUNCTION bool orthogonalise_in_lanes(Work& work, bool active, int sweep_limit) {
  constexpr int lanes = lanes_of<RealOf<typename Work::Matrix::Element>>;
  for (int sweep = 0; sweep < sweep_limit && active; ++sweep) {
    active = false;
    PlainLoop::pairs_together(work.cols, lanes, [&](int sum, int begin, int end) {
      if (rotate_pairs(work, sum, begin, end)) active = true;
    });
  }
  return active;
}

// A singular value of zero has no column to give its vector, so one is constructed.

/// Sets `spare` to the unit vector that lies least within the columns of x. At least `1 / cols` of
/// its square is outside them.
template <class Group, class Work>
KOKKOS_FORCEINLINE_FUNCTION void pick_unit_vector(const Group& group, Work& work) {
  using Number = typename Work::Number;
  using Real = typename Work::Real;
  group.share(0, work.cols, [&](int i) {
    Real within{};
    group.loop(0, work.cols, [&](int c) { within += abs_squared(work.x.get(i, c)); });
    work.weights[i] = within;
  });
  group.barrier();
  Real least = work.weights[0];
  Real row{};
  group.loop(1, work.cols, [&](int i) {
    const auto less = work.weights[i] < least;
    least = if_else(less, work.weights[i], least);
    row = if_else(less, splat<Real>(i), row);
  });
  group.share(0, work.cols, [&](int i) {
    work.spare[i] = if_else(row == splat<Real>(i), one<Number>(), Number{});
  });
  group.barrier();
}

/// Takes from `spare` its projection on the columns of x.
template <class Group, class Work>
KOKKOS_FORCEINLINE_FUNCTION void project_out(const Group& group, Work& work) {
  using Number = typename Work::Number;
  group.share(0, work.cols, [&](int c) {
    Number along{};
    group.loop(0, work.cols, [&](int i) {
      along = multiply_add(conjugate_of(work.x.get(i, c)), work.spare[i], along);
    });
    work.heads[c] = -along;
  });
  group.barrier();
  group.share(0, work.cols, [&](int i) {
    Number rest = work.spare[i];
    group.loop(0, work.cols,
               [&](int c) { rest = multiply_add(work.x.get(i, c), work.heads[c], rest); });
    work.spare[i] = rest;
  });
  group.barrier();
}

/// The columns of x are orthonormal, or zero where `norms` is. Makes them all orthonormal.
template <class Group, class Work, class Condition>
KOKKOS_FORCEINLINE_FUNCTION void complete_basis(const Group& group, Work& work,
                                                const Condition& wanted) {
  using Real = typename Work::Real;
  Real missing{};
  group.loop(0, work.cols,
             [&](int c) { missing += if_else(wanted && work.norms[c] == 0, one<Real>(), Real{}); });

  LACUNA_IMPL_NO_UNROLL
  while (group.any(missing > 0)) {
    pick_unit_vector(group, work);
    // The second pass removes what the cancellation in the first has left.
    LACUNA_IMPL_NO_UNROLL
    for (int pass = 0; pass < 2; ++pass) project_out(group, work);

    Real square{};
    Real zeros{};
    auto column = -one<Real>();
    group.loop(0, work.cols, [&](int i) {
      square += abs_squared(work.spare[i]);
      const auto is_zero = work.norms[i] == 0;
      zeros += if_else(is_zero, one<Real>(), Real{});
      column = if_else(is_zero && zeros == missing, splat<Real>(i), column);
    });
    const Real norm = sqrt(if_else(missing > 0, square, one<Real>()));
    group.loop.where_equal(column, 0, work.cols, [&](int c, const auto& mask) {
      group.share(0, work.cols, [&](int i) {
        work.x.set(i, c, if_else(mask, work.spare[i] / norm, work.x.get(i, c)));
      });
    });
    group.barrier();
    missing -= one<Real>();
  }
}

}  // namespace lacuna::detail::svd_impl
