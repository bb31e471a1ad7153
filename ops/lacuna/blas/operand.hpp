#pragma once

#include <lacuna/op.hpp>

#include <utility>

namespace lacuna {

/// A CsrMatrix or a View, and an Op to apply to it. Nothing is computed or copied.
///
/// The transpose of a View exchanges its row and feature axes.
template <class Matrix>
class Operand {
 public:
  Operand(Matrix matrix, Op op) : matrix_(std::move(matrix)), op_(op) {}

  const Matrix& matrix() const { return matrix_; }
  Op op() const { return op_; }

 private:
  Matrix matrix_;
  Op op_;
};

namespace detail {

/// One Op after the other.
constexpr Op compose(Op first, Op second) {
  const bool conjugate = conjugates(first) != conjugates(second);
  if (transposes(first) != transposes(second)) return conjugate ? Op::adjoint : Op::transpose;
  return conjugate ? Op::conjugate : Op::none;
}

template <class Matrix>
Operand<Matrix> as_operand(const Matrix& matrix, Op op = Op::none) {
  return {matrix, op};
}
template <class Matrix>
Operand<Matrix> as_operand(const Operand<Matrix>& operand, Op op = Op::none) {
  return {operand.matrix(), compose(operand.op(), op)};
}

template <class T>
struct Unwrapped {
  using type = T;
};
template <class Matrix>
struct Unwrapped<Operand<Matrix>> {
  using type = Matrix;
};

/// The matrix or View that an argument is, or wraps.
template <class T>
using MatrixOf = typename Unwrapped<T>::type;

}  // namespace detail

/// These three take a CsrMatrix, a View or an Operand.
template <class Matrix>
[[nodiscard]] Operand<detail::MatrixOf<Matrix>> transposed(const Matrix& matrix) {
  return detail::as_operand(matrix, Op::transpose);
}

template <class Matrix>
[[nodiscard]] Operand<detail::MatrixOf<Matrix>> conjugated(const Matrix& matrix) {
  return detail::as_operand(matrix, Op::conjugate);
}

/// The conjugate transpose.
template <class Matrix>
[[nodiscard]] Operand<detail::MatrixOf<Matrix>> adjoint(const Matrix& matrix) {
  return detail::as_operand(matrix, Op::adjoint);
}

}  // namespace lacuna
