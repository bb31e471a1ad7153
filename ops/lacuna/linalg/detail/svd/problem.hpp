#pragma once

// The arguments of an SVD, checked and reduced to tall matrices.

#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/base/status_writer.hpp>
#include <lacuna/detail/base/tensor.hpp>

#include <cstdint>
#include <utility>

namespace lacuna::detail::singular {

template <class Scalar>
struct RealPart {
  using type = Scalar;
};
template <class Real>
struct RealPart<Kokkos::complex<Real>> {
  using type = Real;
};
template <class Scalar>
using RealOf = typename RealPart<Scalar>::type;

/// Several times what any matrix has been seen to need.
inline constexpr int usual_sweep_limit = 40;

/// A batch of matrices with `rows >= cols`.
struct Extents {
  KOKKOS_FUNCTION bool wants_vectors() const { return left_cols > 0; }

  std::int64_t batch;
  std::int64_t rows;
  std::int64_t cols;
  /// The columns of U: `rows` or `cols`, or 0 for values only.
  std::int64_t left_cols;
};

template <class T>
struct Matrices {
  KOKKOS_FUNCTION T& operator()(std::int64_t member, std::int64_t i, std::int64_t j = 0) const {
    return data[member * member_stride + i * row_stride + j * column_stride];
  }
  KOKKOS_FUNCTION bool is_row_major() const { return column_stride < row_stride; }

  T* data;
  std::int64_t member_stride;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

/// A wide matrix is posed as its adjoint, whose U is its V.
template <class Scalar>
struct Problem : Extents {
  Matrices<const Scalar> a;
  bool conjugate;
  Matrices<Scalar> u;
  Matrices<RealOf<Scalar>> s;
  Matrices<Scalar> v;
  StatusWriter status;
  int sweep_limit;
};

/// The axes of an input: `[batch][m][n]` or `[m][n]`.
class InputShape {
 public:
  explicit InputShape(const Axes& axes)
      : batch_(axes.first(axes.rank() - 2)),
        m_(axes[axes.rank() - 2].extent),
        n_(axes[axes.rank() - 1].extent) {}

  bool is_wide() const { return m_ < n_; }
  Extents values_only() const { return {batch_.size(), max(m_, n_), min(m_, n_), 0}; }
  Extents with_vectors(bool full) const {
    Extents extents = values_only();
    extents.left_cols = full ? extents.rows : extents.cols;
    return extents;
  }

  Axes s() const { return appended(batch_, min(m_, n_)); }
  Axes u(bool full) const { return factor(m_, full); }
  Axes v(bool full) const { return factor(n_, full); }

  /// Any argument, whose matrices may have one axis.
  template <class T>
  Matrices<T> matrices(const Tensor<T>& tensor) const {
    const Axes matrix = appended(tensor.axes.from(batch_.rank()), 1);
    return {tensor.data, batch_.rank() > 0 ? tensor.axes[0].stride : 0, matrix[0].stride,
            matrix[1].stride};
  }

 private:
  static Axes appended(Axes axes, std::int64_t extent) {
    axes.push_back({extent, 0});
    return axes;
  }
  Axes factor(std::int64_t rows, bool full) const {
    return appended(appended(batch_, rows), full ? rows : min(m_, n_));
  }

  Axes batch_;
  std::int64_t m_;
  std::int64_t n_;
};

/// Throws ShapeError, ArgumentError.
template <class Scalar, class MemorySpace>
Problem<Scalar> values_problem(const char* op, const Tensor<const Scalar>& a,
                               const Tensor<RealOf<Scalar>>& s,
                               const RecordStatus<MemorySpace>& record) {
  const InputShape shape(a.axes);
  const Extents extents = shape.values_only();
  require_extents(op, "s", s.axes, shape.s(), "the smaller extent of each matrix of a");
  const StatusWriter status = status_writer(op, record, extents.batch);
  const Footprint statuses = footprint_of(status, extents.batch);
  require_apart(op, "s", s, "a", a);
  require_apart(op, "the View of RecordStatus", statuses, "a", a);
  require_apart(op, "the View of RecordStatus", statuses, "s", s);

  auto input = shape.matrices(a);
  if (shape.is_wide()) std::swap(input.row_stride, input.column_stride);
  return {extents, input, shape.is_wide(), {}, shape.matrices(s), {}, status, usual_sweep_limit};
}

/// Throws ShapeError, ArgumentError.
template <class Scalar, class MemorySpace>
Problem<Scalar> factors_problem(const char* op, const Tensor<const Scalar>& a,
                                const Tensor<Scalar>& u, const Tensor<RealOf<Scalar>>& s,
                                const Tensor<Scalar>& v, const RecordStatus<MemorySpace>& record) {
  Problem<Scalar> problem = values_problem(op, a, s, record);
  const InputShape shape(a.axes);
  const Axes& longer = shape.is_wide() ? v.axes : u.axes;
  const bool full = longer[longer.rank() - 1].extent > problem.cols;
  require_extents(op, "u", u.axes, shape.u(full), full ? "a's full factor" : "a's thin factor");
  require_extents(op, "v", v.axes, shape.v(full), full ? "a's full factor" : "a's thin factor");
  const auto require_alone = [&](const char* name, const Footprint& factor) {
    require_apart(op, name, factor, "a", a);
    require_apart(op, name, factor, "s", s);
    require_apart(op, name, factor, "the View of RecordStatus",
                  footprint_of(problem.status, problem.batch));
  };
  require_alone("u", u);
  require_alone("v", v);
  require_apart(op, "v", v, "u", u);

  problem.left_cols = shape.with_vectors(full).left_cols;
  problem.u = shape.matrices(shape.is_wide() ? v : u);
  problem.v = shape.matrices(shape.is_wide() ? u : v);
  return problem;
}

}  // namespace lacuna::detail::singular
