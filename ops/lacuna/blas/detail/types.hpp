#pragma once

// The types that the arguments of the sparse BLAS must have, and those derived from them.

#include <lacuna/blas/operand.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/dense.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>

#include <type_traits>

namespace lacuna::detail {

template <class T>
inline constexpr bool is_blas_scalar =
    std::is_same_v<T, float> || std::is_same_v<T, double> ||
    std::is_same_v<T, Kokkos::complex<float>> || std::is_same_v<T, Kokkos::complex<double>>;

template <class T>
inline constexpr bool is_csr = false;
template <class Scalar, class Ordinal, class Offset, class MemorySpace>
inline constexpr bool is_csr<CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>> = true;

/// The scalar of a matrix or a View, wrapped or not.
template <class T>
using ScalarOf = std::remove_const_t<typename MatrixOf<T>::value_type>;

template <class T>
using MemoryOf = typename MatrixOf<T>::memory_space;

/// The writable matrix type of a sparse argument, wrapped or not.
template <class T>
using CsrOf = CsrMatrix<ScalarOf<T>, typename MatrixOf<T>::ordinal_type,
                        typename MatrixOf<T>::offset_type, MemoryOf<T>>;

template <class Matrix>
using ConstCsr = CsrMatrix<const typename Matrix::value_type, typename Matrix::ordinal_type,
                           typename Matrix::offset_type, typename Matrix::memory_space>;

/// The plan of type `Plan` for matrices of type `Matrix`.
template <template <class, class, class> class Plan, class Matrix>
using PlanFor = Plan<typename Matrix::ordinal_type, typename Matrix::offset_type,
                     typename Matrix::memory_space>;

/// Whether `T` is, or wraps, a View of `Scalar` whose rank is in the range.
template <class T, class Scalar, int LeastRank, int MostRank>
constexpr bool is_dense_of() {
  if constexpr (is_view<MatrixOf<T>>) {
    constexpr int rank = rank_of<MatrixOf<T>>;
    return std::is_same_v<ScalarOf<T>, Scalar> && rank >= LeastRank && rank <= MostRank;
  } else {
    return false;
  }
}

inline Shape shape_after(Op op, const Shape& shape) {
  return transposes(op) ? transposed_shape(shape) : shape;
}

/// The extent of an axis that two operands share, where 1 stretches to fit the other.
inline std::int64_t broadcast(const char* op, const char* axis, const char* a_name, std::int64_t a,
                              const char* b_name, std::int64_t b) {
  if (a != b && a != 1 && b != 1) {
    throw ShapeError(message(op, a_name, " has ", a, " ", axis, " but ", b_name, " has ", b,
                             "; they must be equal, or one must be 1"));
  }
  return a == 1 ? b : a;
}

/// The shape of a result with the batch that `a` and `b` broadcast to.
inline Shape broadcast_shape(const char* op, const Shape& a, const Shape& b, std::int64_t rows,
                             std::int64_t cols) {
  const std::int64_t batch = broadcast(op, "members", "a", a.batch(), "b", b.batch());
  return a.rank() == 2 && b.rank() == 2 ? Shape(rows, cols) : Shape(batch, rows, cols);
}

}  // namespace lacuna::detail
