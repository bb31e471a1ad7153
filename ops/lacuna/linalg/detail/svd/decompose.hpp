#pragma once

// The algorithm: A P = Q R and R^H J = W S give U = Q J and V = P W.

#include <lacuna/linalg/detail/svd/complete_basis.hpp>
#include <lacuna/linalg/detail/svd/jacobi.hpp>
#include <lacuna/linalg/detail/svd/members.hpp>
#include <lacuna/linalg/detail/svd/pairs_in_lanes.hpp>
#include <lacuna/linalg/detail/svd/pivoted_qr.hpp>

#include <cstdint>

namespace lacuna::detail::singular {

/// Moves the norms of x's columns to `norms`, and orders them in `places`.
template <class Crew, class Work>
KOKKOS_FORCEINLINE_FUNCTION void normalise_columns(const Crew& crew, Work& work) {
  using Real = typename Work::Real;
  using Matrix = typename Work::Matrix;
  using Element = typename Matrix::Element;
  crew.each_column(
      0, work.cols, [&](int c, const auto& share) { return squared_norm(share, work.x, 0, c); },
      [&](int c, const Real& square, const auto& share) {
        const auto counts = square >= in_every_lane<Real>(negligible_square<Real>);
        const Real norm = root(square);
        if (share.leads()) work.norms[c] = choose(counts, norm, Real{});
        if (work.left_cols == 0) return;
        const auto divisor =
            Matrix::spread(choose(counts, norm, in_every_lane<Real>(infinity<Lane<Real>>)));
        update_column(share, work.x, 0, c, c,
                      [&](const Element& x, const Element& /*x*/) { return x / divisor; });
      });

  crew.share(0, work.cols, [&](int c) {
    const Real own = work.norms[c];
    Real place{};
    crew.loop(0, work.cols, [&](int other) {
      const auto before = other < c ? work.norms[other] >= own : work.norms[other] > own;
      place += choose(before, one<Real>(), Real{});
    });
    work.places[c] = place;
  });
  crew.barrier();
}

template <class Crew, class Work, class Condition>
KOKKOS_FORCEINLINE_FUNCTION Condition run_sweeps(const Crew& crew, Work& work, Condition active,
                                                 int sweep_limit) {
  if constexpr (Work::Matrix::has_rows_in_lanes) {
    if (work.cols >= least_cols_for_lanes) return orthogonalise_in_lanes(work, active, sweep_limit);
  }
  return orthogonalise(crew, work, active, sweep_limit);
}

/// Decomposes member `first`, and in SIMD lanes those that follow it.
template <class Crew, class Work, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void decompose(const Crew& crew, Work& work,
                                           const Problem<Scalar>& problem, std::int64_t first) {
  const bool wants_vectors = work.left_cols > 0;
  Members<Scalar, typename Work::Real> members(problem, first);
  members.load(crew, work);
  factor_with_pivoting(crew, work);
  if (wants_vectors) multiply_reflectors(crew, work);
  if (work.has_turns) set_diagonal(crew, work.turns(), 0, work.cols, one<typename Work::Number>());

  members.fail_where(run_sweeps(crew, work, members.are_ok(), problem.sweep_limit),
                     Status::not_converged);
  normalise_columns(crew, work);
  members.store_values(crew, work);
  if (!wants_vectors) return;
  complete_basis(crew, work, members.are_ok());
  members.store_right_vectors(crew, work);
  members.store_left_vectors(crew, work);
}

}  // namespace lacuna::detail::singular
