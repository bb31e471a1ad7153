#pragma once

// Between the caller's Views and a crew's work.

#include <lacuna/linalg/detail/svd/columns.hpp>
#include <lacuna/linalg/detail/svd/problem.hpp>
#include <lacuna/linalg/detail/svd/scaling.hpp>
#include <lacuna/status.hpp>

#include <cstdint>

namespace lacuna::detail::singular {

/// The members from `first` on, one in each lane of a Real. Lanes past the batch's end hold zeros.
template <class Scalar, class Real>
class Members {
 public:
  using Number = NumberFor<Scalar, Real>;

  KOKKOS_FORCEINLINE_FUNCTION Members(const Problem<Scalar>& problem, std::int64_t first)
      : problem_(problem),
        first_(first),
        count_(static_cast<int>(min<std::int64_t>(problem.batch - first, lane_count<Real>))) {}

  /// Fills q with the scaled members. One that is not finite fails, and is replaced by zeros.
  template <class Crew, class Work>
  KOKKOS_FORCEINLINE_FUNCTION void load(const Crew& crew, Work& work) {
    using Matrix = typename Work::Matrix;
    RealOf<typename Matrix::Element> peaks{};
    crew.each_cell(work.q.strips, work.cols, problem_.a.is_row_major(), [&](int k, int column) {
      typename Matrix::Strip strip{};
      each_row<Matrix>(k, work.rows, [&](int place, int row) {
        const Number entry = read(row, column);
        if constexpr (!Matrix::has_rows_in_lanes) peaks = greater_of(peaks, peak_of(entry));
        Matrix::set_row(strip, place, entry);
      });
      if constexpr (Matrix::has_rows_in_lanes) peaks = greater_of(peaks, peak_of(strip[0]));
      work.q.strip(k, column) = strip;
    });
    const Real peak = crew.greatest(Matrix::greatest(peaks));
    status_ = code_of(Status::not_finite);
    each_lane([&](int lane) { set_lane(status_, lane, 0); });
    fail_where(peak > in_every_lane<Real>(max_value<Lane<Real>>), Status::not_finite);

    scaling_ = Scaling<Real>(peak);
    const auto first = Matrix::spread(scaling_.first_factor());
    const auto second = Matrix::spread(scaling_.second_factor());
    const Mask<Real> kept = are_ok();
    crew.each_cell(work.q.strips, work.cols, true, [&](int k, int column) {
      auto strip = work.q.strip(k, column);
      LACUNA_IMPL_UNROLL
      for (int e = 0; e < Matrix::size; ++e) {
        strip[e] = choose(kept, strip[e] * first * second, typename Matrix::Element{});
      }
      work.q.strip(k, column) = strip;
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION Mask<Real> are_ok() const { return status_ == code_of(Status::ok); }
  KOKKOS_FORCEINLINE_FUNCTION void fail_where(const Mask<Real>& failed, Status status) {
    status_ = choose(failed && are_ok(), code_of(status), status_);
  }

  /// Also settles the statuses, so it comes before the vectors.
  template <class Crew, class Work>
  KOKKOS_FORCEINLINE_FUNCTION void store_values(const Crew& crew, Work& work) {
    Real top{};
    crew.loop(0, work.cols, [&](int c) { top = greater_of(top, work.norms[c]); });
    fail_where(scaling_.undo(top) > in_every_lane<Real>(max_value<Lane<Real>>), Status::not_finite);
    crew.share(0, work.cols, [&](int c) {
      write(problem_.s, work.places[c], Real{}, scaling_.undo(work.norms[c]));
    });
    if (!crew.share.leads()) return;
    each_lane([&](int lane) {
      problem_.status(first_ + lane, static_cast<Status>(static_cast<int>(lane_of(status_, lane))));
    });
  }

  /// V is x, with the pivoting undone.
  template <class Crew, class Work>
  KOKKOS_FORCEINLINE_FUNCTION void store_right_vectors(const Crew& crew, Work& work) const {
    crew.each_cell(work.cols, work.cols, problem_.v.is_row_major(), [&](int row, int column) {
      write(problem_.v, work.origins[row], work.places[column], work.x.get(row, column));
    });
  }

  /// U is Q times the rotations.
  template <class Crew, class Work>
  KOKKOS_FORCEINLINE_FUNCTION void store_left_vectors(const Crew& crew, Work& work) const {
    using Matrix = typename Work::Matrix;
    crew.each_cell(work.q.strips, work.left_cols, problem_.u.is_row_major(), [&](int k, int c) {
      const bool has_value = c < work.cols;
      const auto strip =
          work.has_turns && has_value ? turned(crew, work, k, c) : work.q.strip(k, c);
      const Real column = has_value ? work.places[c] : in_every_lane<Real>(c);
      each_row<Matrix>(k, work.rows, [&](int place, int row) {
        write(problem_.u, row, column, Matrix::row_of(strip, place));
      });
    });
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static Real code_of(Status status) {
    return in_every_lane<Real>(static_cast<int>(status));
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

  template <class Crew, class Work>
  KOKKOS_FORCEINLINE_FUNCTION static auto turned(const Crew& crew, Work& work, int k, int column) {
    using Matrix = typename Work::Matrix;
    typename Matrix::Strip sum{};
    crew.loop(0, work.cols, [&](int j) {
      const auto strip = work.q.strip(k, j);
      const auto factor = Matrix::spread(work.turns().get(j, column));
      LACUNA_IMPL_UNROLL
      for (int e = 0; e < Matrix::size; ++e) sum[e] = plus_product(sum[e], strip[e], factor);
    });
    return sum;
  }

  KOKKOS_FORCEINLINE_FUNCTION Number read(int row, int column) const {
    Number entry{};
    each_lane([&](int lane) {
      const Scalar given = problem_.a(first_ + lane, row, column);
      set_number_in_lane(entry, lane, from_scalar<Lane<Real>>(given, problem_.conjugate));
    });
    return entry;
  }

  /// Writes NaN for a member that has failed.
  template <class T, class Row, class Value>
  KOKKOS_FORCEINLINE_FUNCTION void write(const Matrices<T>& to, const Row& row, const Real& column,
                                         const Value& value) const {
    const Mask<Real> ok = are_ok();
    const auto nan = in_every_lane<Real>(not_a_number<Real>);
    const Value result = by_parts([&](const Real& part) { return ok ? part : nan; }, value);
    each_lane([&](int lane) {
      to(first_ + lane, static_cast<int>(lane_of(row, lane)),
         static_cast<int>(lane_of(column, lane))) = to_scalar<T>(number_in_lane(result, lane));
    });
  }

  const Problem<Scalar>& problem_;
  std::int64_t first_;
  int count_;
  Real status_{};
  Scaling<Real> scaling_;
};

}  // namespace lacuna::detail::singular
