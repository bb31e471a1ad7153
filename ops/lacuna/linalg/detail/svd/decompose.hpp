#pragma once

// The algorithm: A P = Q R and R^H J = W S give U = Q J and V = P W.

#include <lacuna/linalg/detail/svd/common.hpp>
#include <lacuna/linalg/detail/svd/jacobi.hpp>
#include <lacuna/linalg/detail/svd/work.hpp>
#include <lacuna/status.hpp>

#include <cstdint>

namespace lacuna::detail::svd_impl {

// Between the caller's Views and a thread group's work.

/// The members from `first` on, one in each lane of a Real. Lanes past the batch's end hold zeros.
template <class Scalar, class Real>
class Members {
 public:
  using Number = NumberFor<Scalar, Real>;

  KOKKOS_FORCEINLINE_FUNCTION Members(const Problem<Scalar>& problem, std::int64_t first)
      : problem_(problem),
        first_(first),
        count_(static_cast<int>(min<std::int64_t>(problem.batch - first, lanes_of<Real>))) {}

  /// Fills q with the scaled members. One that is not finite fails, and is replaced by zeros.
  template <class Group, class Work>
  KOKKOS_FORCEINLINE_FUNCTION void load(const Group& group, Work& work) {
    using Matrix = typename Work::Matrix;
    RealOf<typename Matrix::Element> peaks{};
    group.each_cell(work.q.strips, work.cols, problem_.a.is_row_major(), [&](int k, int column) {
      typename Matrix::Strip strip{};
      each_row<Matrix>(k, work.rows, [&](int place, int row) {
        const Number entry = read(row, column);
        if constexpr (!Matrix::has_rows_in_lanes) peaks = max(peaks, peak_of(entry));
        Matrix::set_row(strip, place, entry);
      });
      if constexpr (Matrix::has_rows_in_lanes) peaks = max(peaks, peak_of(strip[0]));
      work.q.strip(k, column) = strip;
    });
    const Real peak = group.reduce_max(Matrix::max_of_rows(peaks));
    status_ = code_of(Status::not_finite);
    each_lane([&](int lane) { set_lane(status_, lane, 0); });
    fail_where(peak > splat<Real>(max_value<LaneOf<Real>>), Status::not_finite);

    scaling_ = Scaling<Real>(peak);
    const auto first = Matrix::broadcast(scaling_.first_factor());
    const auto second = Matrix::broadcast(scaling_.second_factor());
    const MaskOf<Real> kept = are_ok();
    group.each_cell(work.q.strips, work.cols, true, [&](int k, int column) {
      auto strip = work.q.strip(k, column);
      LACUNA_IMPL_UNROLL
      for (int e = 0; e < Matrix::size; ++e) {
        strip[e] = if_else(kept, strip[e] * first * second, typename Matrix::Element{});
      }
      work.q.strip(k, column) = strip;
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION MaskOf<Real> are_ok() const { return status_ == code_of(Status::ok); }
  KOKKOS_FORCEINLINE_FUNCTION void fail_where(const MaskOf<Real>& failed, Status status) {
    status_ = if_else(failed && are_ok(), code_of(status), status_);
  }

  /// Also writes the statuses, so it comes before the vectors.
  template <class Group, class Work>
  KOKKOS_FORCEINLINE_FUNCTION void store_values(const Group& group, Work& work) {
    Real top{};
    group.loop(0, work.cols, [&](int c) { top = max(top, work.norms[c]); });
    fail_where(scaling_.undo(top) > splat<Real>(max_value<LaneOf<Real>>), Status::not_finite);
    group.share(0, work.cols, [&](int c) {
      write(problem_.s, work.places[c], Real{}, scaling_.undo(work.norms[c]));
    });
    if (!group.share.leads()) return;
    each_lane([&](int lane) {
      problem_.status(first_ + lane, static_cast<Status>(static_cast<int>(lane_of(status_, lane))));
    });
  }

  /// V is x, with the pivoting undone.
  template <class Group, class Work>
  KOKKOS_FORCEINLINE_FUNCTION void store_right_vectors(const Group& group, Work& work) const {
    group.each_cell(work.cols, work.cols, problem_.v.is_row_major(), [&](int row, int column) {
      write(problem_.v, work.origins[row], work.places[column], work.x.get(row, column));
    });
  }

  /// U is Q times the rotations.
  template <class Group, class Work>
  KOKKOS_FORCEINLINE_FUNCTION void store_left_vectors(const Group& group, Work& work) const {
    using Matrix = typename Work::Matrix;
    group.each_cell(work.q.strips, work.left_cols, problem_.u.is_row_major(), [&](int k, int c) {
      const bool has_value = c < work.cols;
      const auto strip =
          work.keeps_j && has_value ? strip_of_qj(group, work, k, c) : work.q.strip(k, c);
      const Real column = has_value ? work.places[c] : splat<Real>(c);
      each_row<Matrix>(k, work.rows, [&](int place, int row) {
        write(problem_.u, row, column, Matrix::row_of(strip, place));
      });
    });
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static Real code_of(Status status) {
    return splat<Real>(static_cast<int>(status));
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void each_lane(const Visit& visit) const {
    if constexpr (is_simd<Real>) {
      for (int lane = 0; lane < count_; ++lane) visit(lane);
    } else if (count_ > 0) {
      visit(0);
    }
  }

  template <class Matrix, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION static void each_row(int strip, int rows, const Visit& visit) {
    if constexpr (Matrix::has_rows_in_lanes) {
      // Without a test for each row, a whole strip is moved as a vector.
      if ((strip + 1) * Matrix::height <= rows) {
        for (int place = 0; place < Matrix::height; ++place)
          visit(place, strip * Matrix::height + place);
        return;
      }
    }
    LACUNA_IMPL_UNROLL
    for (int place = 0; place < Matrix::height; ++place) {
      const int row = strip * Matrix::height + place;
      if (row < rows) visit(place, row);
    }
  }

  template <class Group, class Work>
  KOKKOS_FORCEINLINE_FUNCTION static auto strip_of_qj(const Group& group, Work& work, int k,
                                                      int column) {
    using Matrix = typename Work::Matrix;
    typename Matrix::Strip sum{};
    group.loop(0, work.cols, [&](int j) {
      const auto strip = work.q.strip(k, j);
      const auto factor = Matrix::broadcast(work.rotated().get(j, column));
      LACUNA_IMPL_UNROLL
      for (int e = 0; e < Matrix::size; ++e) sum[e] = multiply_add(strip[e], factor, sum[e]);
    });
    return sum;
  }

  KOKKOS_FORCEINLINE_FUNCTION Number read(int row, int column) const {
    Number entry{};
    each_lane([&](int lane) {
      const Scalar given = problem_.a(first_ + lane, row, column);
      set_lane(entry, lane, from_scalar<LaneOf<Real>>(given, problem_.conjugate));
    });
    return entry;
  }

  /// Writes NaN for a member that has failed.
  template <class T, class Row, class Value>
  KOKKOS_FORCEINLINE_FUNCTION void write(const Strided<T, 3>& to, const Row& row,
                                         const Real& column, const Value& value) const {
    const MaskOf<Real> ok = are_ok();
    const auto nan = splat<Real>(nan_value<LaneOf<Real>>);
    const Value result = by_parts([&](const Real& part) { return ok ? part : nan; }, value);
    each_lane([&](int lane) {
      to(first_ + lane, static_cast<int>(lane_of(row, lane)),
         static_cast<int>(lane_of(column, lane))) = to_scalar<T>(lane_of(result, lane));
    });
  }

  const Problem<Scalar>& problem_;
  std::int64_t first_;
  int count_;
  Real status_{};
  Scaling<Real> scaling_;
};

// A P = Q R by Householder reflections. Jacobi's method on R^H takes fewer sweeps than on A, on
// shorter columns, and is not slowed by a deficient rank (Drmač and Veselić).

/// `I - weight v v^H` turns a column into `(diagonal, 0, ...)`, where `v` is the column times
/// `phase / reach` with 1 for its head. For a negligible column it is the identity.
template <class Number>
struct Reflector {
  using Real = RealOf<Number>;

  KOKKOS_FORCEINLINE_FUNCTION Reflector(const Real& square, const Number& head) {
    const auto needed = square >= splat<Real>(negligible_square<Real>);
    const Real norm = sqrt(if_else(needed, square, one<Real>()));
    const Polar<Number> polar(head);
    reach = norm + polar.magnitude;
    weight = if_else(needed, reach / norm, Real{});
    phase = if_else(needed, conjugate_of(polar.phase), Number{});
    diagonal = if_else(needed, -polar.phase * norm, Number{});
  }

  Real weight;
  Real reach;
  Number phase;
  Number diagonal;
};

/// Brings the longest remaining column to place `j`, and returns its reflector. The strips of
/// column `j` were last written by the threads that `group.share` gives them to.
template <class Group, class Work>
KOKKOS_FORCEINLINE_FUNCTION auto take_pivot(const Group& group, Work& work, int j) {
  using Number = typename Work::Number;
  using Real = typename Work::Real;
  group.each_column(
      j, work.cols, [&](int c, const auto& share) { return squared_norm(share, work.q, j, c); },
      [&](int c, const Real& square, const auto& share) {
        if (!share.leads()) return;
        work.norms[c] = square;
        work.heads[c] = work.q.get(j, c);
      });

  Real longest = work.norms[j];
  Number head = work.heads[j];
  auto pivot = splat<Real>(j);
  group.loop(j + 1, work.cols, [&](int c) {
    const auto longer = work.norms[c] > longest;
    longest = if_else(longer, work.norms[c], longest);
    // A copy, or a GPU would branch around the load.
    head = if_else(longer, Number(work.heads[c]), head);
    pivot = if_else(longer, splat<Real>(c), pivot);
  });

  group.loop.where_equal(pivot, j + 1, work.cols, [&](int c, const auto& mask) {
    mix_columns(group.share, work.q, j, j, c, [&](auto& x, auto& y) { swap_where(mask, x, y); });
    group.share(0, j, [&](int row_of_r) {
      Number x = work.x.get(j, row_of_r);
      Number y = work.x.get(c, row_of_r);
      swap_where(mask, x, y);
      work.x.set(j, row_of_r, x);
      work.x.set(c, row_of_r, y);
    });
    if (group.share.leads()) swap_where(mask, work.origins[j], work.origins[c]);
  });
  return Reflector<Number>(longest, head);
}

/// Applies reflector `j` to the later columns of q, up to `last`. Then the thread that has row `j`
/// of each calls `finish(column)`.
template <class Group, class Work, class Finish>
KOKKOS_FORCEINLINE_FUNCTION void reflect(const Group& group, Work& work, int j, int last,
                                         const Finish& finish) {
  const typename Work::Real weight = work.weights[j];
  group.each_column(
      j + 1, last, [&](int c, const auto& share) { return inner_product(share, work.q, j, j, c); },
      [&](int c, const typename Work::Number& product, const auto& share) {
        add_multiple(share, work.q, j, c, product * -weight, j);
        if (share.leads()) finish(c);
      });
}

/// Leaves the reflectors in q and R^H in x. Each row of R leaves zeros behind in q, so that later
/// steps can work on whole strips.
template <class Group, class Work>
KOKKOS_FORCEINLINE_FUNCTION void factor_with_pivoting(const Group& group, Work& work) {
  using Number = typename Work::Number;
  group.share(0, work.cols, [&](int c) { work.origins[c] = splat<typename Work::Real>(c); });
  set_diagonal(group, work.x, 0, work.cols, Number{});
  group.loop(0, work.cols, [&](int j) {
    const Reflector<Number> reflector = take_pivot(group, work, j);
    const auto phase = Work::Matrix::broadcast(reflector.phase);
    const auto reach = Work::Matrix::broadcast(reflector.reach);
    update_column(group.share, work.q, j, j, j,
                  [&](const auto& x, const auto& /*x*/) { return x * phase / reach; });
    if (group.share.leads()) {
      work.q.set(j, j, one<Number>());
      work.x.set(j, j, conjugate_of(reflector.diagonal));
      work.weights[j] = reflector.weight;
    }
    group.barrier();
    reflect(group, work, j, work.cols, [&](int c) {
      work.x.set(c, j, conjugate_of(work.q.get(j, c)));
      work.q.set(j, c, Number{});
    });
  });
}

/// Replaces the reflectors by the first `left_cols` columns of their product.
template <class Group, class Work>
KOKKOS_FORCEINLINE_FUNCTION void multiply_reflectors(const Group& group, Work& work) {
  using Number = typename Work::Number;
  using Real = typename Work::Real;
  if (work.left_cols > work.cols) {
    set_diagonal(group, work.q, work.cols, work.left_cols, one<Number>());
  }
  group.loop.backward(0, work.cols, [&](int j) {
    reflect(group, work, j, work.left_cols, [](int /*column*/) {});
    const Real weight = work.weights[j];
    scale_column(group.share, work.q, j, j, -weight);
    if (group.share.leads()) work.q.set(j, j, from_real<Number>(one<Real>() - weight));
    group.barrier();
  });
}

/// Moves the norms of x's columns to `norms`, and orders them in `places`.
template <class Group, class Work>
KOKKOS_FORCEINLINE_FUNCTION void normalise_columns(const Group& group, Work& work) {
  using Real = typename Work::Real;
  using Matrix = typename Work::Matrix;
  using Element = typename Matrix::Element;
  group.each_column(
      0, work.cols, [&](int c, const auto& share) { return squared_norm(share, work.x, 0, c); },
      [&](int c, const Real& square, const auto& share) {
        const auto counts = square >= splat<Real>(negligible_square<Real>);
        const Real norm = sqrt(square);
        if (share.leads()) work.norms[c] = if_else(counts, norm, Real{});
        if (work.left_cols == 0) return;
        const auto divisor =
            Matrix::broadcast(if_else(counts, norm, splat<Real>(infinity<LaneOf<Real>>)));
        update_column(share, work.x, 0, c, c,
                      [&](const Element& x, const Element& /*x*/) { return x / divisor; });
      });

  group.share(0, work.cols, [&](int c) {
    const Real own = work.norms[c];
    Real place{};
    group.loop(0, work.cols, [&](int other) {
      const auto before = other < c ? work.norms[other] >= own : work.norms[other] > own;
      place += if_else(before, one<Real>(), Real{});
    });
    work.places[c] = place;
  });
  group.barrier();
}

template <class Group, class Work, class Condition>
KOKKOS_FORCEINLINE_FUNCTION Condition run_sweeps(const Group& group, Work& work, Condition active,
                                                 int sweep_limit) {
  if constexpr (Work::Matrix::has_rows_in_lanes) {
    if (work.cols >= least_cols_for_lanes) return orthogonalise_in_lanes(work, active, sweep_limit);
  }
  return orthogonalise(group, work, active, sweep_limit);
}

/// Decomposes member `first`, and in SIMD lanes those that follow it.
template <class Group, class Work, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void decompose(const Group& group, Work& work,
                                           const Problem<Scalar>& problem, std::int64_t first) {
  const bool wants_vectors = work.left_cols > 0;
  Members<Scalar, typename Work::Real> members(problem, first);
  members.load(group, work);
  factor_with_pivoting(group, work);
  if (wants_vectors) multiply_reflectors(group, work);
  if (work.keeps_j) set_diagonal(group, work.rotated(), 0, work.cols, one<typename Work::Number>());

  members.fail_where(run_sweeps(group, work, members.are_ok(), problem.sweep_limit),
                     Status::not_converged);
  normalise_columns(group, work);
  members.store_values(group, work);
  if (!wants_vectors) return;
  complete_basis(group, work, members.are_ok());
  members.store_right_vectors(group, work);
  members.store_left_vectors(group, work);
}

}  // namespace lacuna::detail::svd_impl
