#pragma once

// Hestenes' one-sided Jacobi method: pairs of columns are rotated until all are orthogonal.

#include <lacuna/linalg/detail/svd/columns.hpp>
#include <lacuna/linalg/detail/svd/scaling.hpp>

namespace lacuna::detail::singular {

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
    return Sums{plus_product(sums.pq, conjugated(x), y), plus_inner(sums.pp, x, x),
                plus_inner(sums.qq, y, y)};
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
  return {Matrix::fold(all.pq), Matrix::fold(all.pp), Matrix::fold(all.qq)};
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
    pq = plus_product(pq, conjugated(x), y);
    pp = plus_inner(pp, x, x);
    qq = plus_inner(qq, y, y);
  });
  return {Matrix::fold(pq), Matrix::fold(pp), Matrix::fold(qq)};
}

/// A Gram matrix over its larger diagonal entry, so that its entries can be squared once more.
template <class Number>
class ColumnPair {
 public:
  using Real = RealOf<Number>;

  KOKKOS_FORCEINLINE_FUNCTION explicit ColumnPair(const Gram<Number>& gram)
      : shorter_(gram.pp < gram.qq ? gram.pp : gram.qq) {
    const auto least = in_every_lane<Real>(negligible_square<Real>);
    const Real scale = rough_reciprocal(greater_of(greater_of(gram.pp, gram.qq), least));
    coupling_ = gram.pq * scale;
    half_gap_ = (gram.qq - gram.pp) * scale * in_every_lane<Real>(0.5);
    overlap_ = choose(shorter_ < least, Real{}, plus_inner(Real{}, coupling_, gram.pq));
  }

  /// Whether the squared cosine between the columns exceeds `limit`, and neither is negligible.
  KOKKOS_FORCEINLINE_FUNCTION Mask<Real> leans_over(const Real& limit) const {
    return overlap_ > limit * shorter_;
  }

  struct Rotation {
    Number sine;
    Number half_tangent;
  };

  /// The smallest that makes the columns orthogonal; none in the lanes that do not want it.
  KOKKOS_FORCEINLINE_FUNCTION Rotation rotation(const Mask<Real>& wanted) const {
    const Real coupling_square = squared(coupling_);
    const Real radius_square = choose(wanted, coupling_square + half_gap_ * half_gap_, one<Real>());
    const Real side = absolute(half_gap_) + radius_square * reciprocal_root(radius_square);
    const Real normaliser = reciprocal_root(coupling_square + side * side);
    const Number sine =
        coupling_ * choose(wanted, choose(half_gap_ < 0, -normaliser, normaliser), Real{});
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
  const Element outer = Matrix::spread(-conjugated(rotation.half_tangent));
  const Element inner = Matrix::spread(rotation.sine);
  mix_columns(share, matrix, 0, p, q, [&](Element& x, Element& y) {
    x = plus_product(x, outer, y);
    y = plus_product(y, inner, x);
    x = plus_product(x, outer, y);
  });
}

/// Squared cosines between columns of a given length.
template <class Real>
struct LeanLimits {
  KOKKOS_FORCEINLINE_FUNCTION explicit LeanLimits(int length)
      : noise(in_every_lane<Real>(max(length, 4) * epsilon<Real> * epsilon<Real>)),
        slight(in_every_lane<Real>(epsilon<Real> / length)) {}

  /// Whether a pair's rotation calls for another sweep.
  template <class Pair>
  KOKKOS_FORCEINLINE_FUNCTION Mask<Real> are_passed_by(
      const Pair& pair, const typename Pair::Rotation& rotation) const {
    return pair.leans_over(slight) || squared(rotation.sine) > slight;
  }

  /// A cosine cannot be told from zero below this.
  Real noise;
  /// A sweep whose squared cosines and sines are all below this leaves only noise, so no further
  /// sweep is needed to see that.
  Real slight;
};

/// Makes the columns of x orthogonal, and rotates `turns()` alike if vectors are wanted. Returns
/// where `sweep_limit` sweeps were too few. A member that has converged is left alone, so its
/// result does not depend on its neighbours.
template <class Crew, class Work, class Condition>
KOKKOS_FORCEINLINE_FUNCTION Condition orthogonalise(const Crew& crew, Work& work, Condition active,
                                                    int sweep_limit) {
  using Number = typename Work::Number;
  using Real = typename Work::Real;
  const LeanLimits<Real> limits(work.cols);

  LACUNA_IMPL_NO_UNROLL
  for (int sweep = 0; sweep < sweep_limit && crew.any(active); ++sweep) {
    Real unsettled{};
    crew.each_pair(
        work.cols, [&](int p, int q, const auto& share) { return gram_of(share, work.x, p, q); },
        [&](int p, int q, const Gram<Number>& gram, const auto& share) {
          const ColumnPair<Number> pair(gram);
          const Condition wanted = active && pair.leans_over(limits.noise);
          if (!any_lane(wanted)) return;
          const auto rotation = pair.rotation(wanted);
          rotate(share, work.x, p, q, rotation);
          if (work.left_cols > 0) rotate(share, work.turns(), p, q, rotation);
          const Condition large = limits.are_passed_by(pair, rotation);
          unsettled = choose(wanted && large, one<Real>(), unsettled);
        });
    active = crew.greatest(unsettled) > 0;
  }
  return active;
}

}  // namespace lacuna::detail::singular
