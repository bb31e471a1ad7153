#pragma once

// Members of one column: S is its norm, U starts with the column over its norm, and V is 1. No
// product of two entries decides a sign, so none is lost to underflow.

#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/linalg/detail/svd/column_norm.hpp>
#include <lacuna/linalg/detail/svd/problem.hpp>

#include <cstdint>

namespace lacuna::detail::singular {

template <class Scalar>
struct Columns {
  using Real = RealOf<Scalar>;
  using Number = NumberFor<Scalar, double>;

  KOKKOS_FORCEINLINE_FUNCTION Number entry(std::int64_t member, std::int64_t i) const {
    return from_scalar<double>(problem.a(member, i), problem.conjugate);
  }

  /// An entry of U's first column. That of a zero column is the first unit vector.
  KOKKOS_FORCEINLINE_FUNCTION static Number unit(const ColumnNorm<Real>& norm, std::int64_t i,
                                                 const Number& x) {
    return norm.is_zero() && i == 0 ? one<Number>() : norm.divide(x);
  }

  KOKKOS_FORCEINLINE_FUNCTION void write_first_column(std::int64_t member, const Piece& piece,
                                                      const ColumnNorm<Real> norm) const {
    walk(
        piece, [&](std::int64_t i) { return entry(member, i); },
        [&](int /*k*/, std::int64_t i, const Number& x) {
          problem.u(member, i) = to_scalar<Scalar>(norm.divide(x));
        });
    if (norm.is_zero() && piece.first == 0) problem.u(member, 0) = Scalar(1);
  }

  Problem<Scalar> problem;
};

/// One level of a tree of sums. The first reads the column, and the last writes the results.
template <class Scalar>
struct SumColumns : Columns<Scalar> {
  using Real = RealOf<Scalar>;
  using Number = NumberFor<Scalar, double>;
  using Sum = SquareSum<Real>;

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const Pieces::Task task = pieces.task(thread);
    const std::int64_t member = task.line;
    const Sum sum =
        from.data ? join(member, task.piece)
                  : Sum::of(task.piece, [&](std::int64_t i) { return this->entry(member, i); });
    if (pieces.count() > 1) {
      to(member, task.number) = sum;
      return;
    }
    const Problem<Scalar>& result = this->problem;
    const ColumnNorm<Real> norm(sum);
    result.s(member, 0) = norm.value();
    result.status(member, norm.is_finite() ? Status::ok : Status::not_finite);
    if (!result.wants_vectors()) return;
    result.v(member, 0) =
        to_scalar<Scalar>(one<Number>() * (norm.is_finite() ? 1 : not_a_number<double>));
    if (norms) {
      norms[member] = norm;
    } else {
      this->write_first_column(member, task.piece, norm);
    }
  }

  KOKKOS_FUNCTION Sum join(std::int64_t member, const Piece& piece) const {
    Sum sum = from(member, piece.first);
    walk(
        {piece.first + piece.step, piece.step, piece.end},
        [&](std::int64_t i) { return from(member, i); },
        [&](int /*k*/, std::int64_t /*i*/, const Sum& part) { sum = sum + part; });
    return sum;
  }

  Pieces pieces;
  Matrices<Sum> from;
  Matrices<Sum> to;
  /// Null if one thread has a whole thin U to write, and does so at once.
  ColumnNorm<Real>* norms;
};

template <class Scalar>
struct WriteThinFactor : Columns<Scalar> {
  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const Pieces::Task task = pieces.task(thread);
    this->write_first_column(task.line, task.piece, norms[task.line]);
  }
  Pieces pieces;
  const ColumnNorm<RealOf<Scalar>>* norms;
};

/// The other columns are those of the reflector that takes the first, `u`, to the first axis:
/// `I - w w^H / (1 + |u_0|)`, where `w` is `u` with the phase of `u_0` added to its head.
template <class Scalar>
struct WriteFullFactor : Columns<Scalar> {
  using Number = NumberFor<Scalar, double>;

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const Pieces::Task task = pieces.task(thread);
    const std::int64_t member = side.quotient(task.line);
    const std::int64_t line = task.line - member * side.divisor();
    const auto norm = norms[member];
    const Polar<Number> head(this->unit(norm, 0, this->entry(member, 0)));
    const double weight = -1 / (1 + head.magnitude);
    const Number own = this->unit(norm, line, this->entry(member, line));
    const bool is_row = this->problem.u.is_row_major();
    walk(
        task.piece, [&](std::int64_t i) { return this->entry(member, i); },
        [&](int /*k*/, std::int64_t i, const Number& x) {
          const Number other = this->unit(norm, i, x);
          const std::int64_t row = is_row ? line : i;
          const std::int64_t column = is_row ? i : line;
          const Number left = is_row ? own : other;
          const Number weighted = plus_product(row == 0 ? head.phase * weight : Number{}, left,
                                               from_real<Number>(weight));
          const Number reflected = plus_product(row == column ? one<Number>() : Number{}, weighted,
                                                conjugated(is_row ? other : own));
          this->problem.u(member, row, column) = to_scalar<Scalar>(column == 0 ? left : reflected);
        });
  }

  Pieces pieces;
  Divider side;
  const ColumnNorm<RealOf<Scalar>>* norms;
};

}  // namespace lacuna::detail::singular
