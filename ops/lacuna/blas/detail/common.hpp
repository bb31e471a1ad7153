#pragma once

// What the operators of the sparse BLAS share: the types of their arguments, broadcasting, and
// scaling.

#include <lacuna/blas/detail/crs_operand.hpp>
#include <lacuna/blas/operand.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/dense.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

namespace lacuna::detail {

template <class T>
inline constexpr bool is_blas_scalar =
    std::is_same_v<T, float> || std::is_same_v<T, double> ||
    std::is_same_v<T, Kokkos::complex<float>> || std::is_same_v<T, Kokkos::complex<double>>;

/// Products with a dense operand also take 16-bit numbers, which they sum in `float`.
template <class T>
inline constexpr bool is_product_scalar = is_blas_scalar<T> || is_float16<T>;

template <class T>
inline constexpr bool is_csr = false;
template <class Scalar, class Ordinal, class Offset, class MemorySpace>
inline constexpr bool is_csr<CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>> = true;

template <class Scalar, class Ordinal, class Device, class Traits, class Offset>
inline constexpr bool is_csr<KokkosSparse::CrsMatrix<Scalar, Ordinal, Device, Traits, Offset>> =
    true;

/// The scalar of a matrix or a View, wrapped or not.
template <class T>
using ScalarOf = std::remove_const_t<typename MatrixOf<T>::value_type>;

/// The type of a product's sums, and of its `alpha` and `beta`.
template <class T>
using SumOf = Accumulator<ScalarOf<T>>;

template <class T>
using MemoryOf = typename MatrixOf<T>::memory_space;

/// The writable matrix type of a sparse argument, wrapped or not.
template <class T>
using CsrOf = CsrMatrix<ScalarOf<T>, typename WrappedCsr<MatrixOf<T>>::ordinal_type,
                        typename WrappedCsr<MatrixOf<T>>::offset_type, MemoryOf<T>>;

template <class Matrix>
using ConstCsr = CsrMatrix<const typename Matrix::value_type, typename Matrix::ordinal_type,
                           typename Matrix::offset_type, typename Matrix::memory_space>;

template <class Matrix>
using WorkspaceFor = Workspace<typename Matrix::memory_space>;

/// The plan of type `Plan` for matrices of type `Matrix`.
template <template <class, class, class> class Plan, class Matrix>
using PlanFor = Plan<typename Matrix::ordinal_type, typename Matrix::offset_type,
                     typename Matrix::memory_space>;

template <class A, class B>
inline constexpr bool is_blas_pair =
    is_blas_scalar<ScalarOf<A>>&& std::is_same_v<CsrOf<A>, CsrOf<B>>;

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

/// As the caller gave it.
template <class T>
struct DenseArgument {
  /// With the transposition done.
  Dense<T> read(const AxisRule& rule) const {
    return transposes(op) ? rule(view).transposed() : rule(view);
  }
  std::string describe(const AxisRule& rule) const { return rule.describe(name, view); }

  const char* name;
  Tensor<T> view;
  Op op = Op::none;
};

template <class View>
DenseArgument<typename View::const_value_type> dense_input(const char* name,
                                                           const Operand<View>& operand) {
  return {name, read_tensor(operand.matrix()), operand.op()};
}

/// The last step of a product. A conjugated dense operand arrives here, since
/// `a * conj(x) = conj(conj(a) * x)`.
template <class Scalar>
struct Scaling {
  KOKKOS_FUNCTION bool reads_old() const { return beta != Scalar{}; }
  /// `old` must be zero unless it is read.
  KOKKOS_FUNCTION Scalar operator()(Scalar sum, Scalar old) const {
    return scale_add(alpha, conjugate_if(conjugate, sum), scale_add(beta, old, Scalar{}));
  }
  template <class Element>
  KOKKOS_FUNCTION void update(Element& element, Scalar sum) const {
    element = (*this)(sum, reads_old() ? static_cast<Scalar>(element) : Scalar{});
  }

  Scalar alpha;
  Scalar beta;
  bool conjugate;
};

/// What the plan of an operator on two sparse matrices belongs to.
template <class Ordinal, class Offset, class MemorySpace>
struct PatternPair {
  bool is_same_as(const PatternPair& other) const {
    return a.is_same_as(other.a) && b.is_same_as(other.b) &&
           transposes(a_op) == transposes(other.a_op) && transposes(b_op) == transposes(other.b_op);
  }

  CsrPattern<Ordinal, Offset, MemorySpace> a;
  CsrPattern<Ordinal, Offset, MemorySpace> b;
  Op a_op = Op::none;
  Op b_op = Op::none;
};

template <class Matrix>
void require_apart_from_operands(const char* op, const Matrix& c, const ConstCsr<Matrix>& a,
                                 const ConstCsr<Matrix>& b) {
  require_apart(op, "c", c.values(), "a", a.values());
  require_apart(op, "c", c.values(), "b", b.values());
  require_off_patterns(op, "c", c.values(), a.pattern(), b.pattern());
}

/// `rows` rows over `offsets`, in tiles that last as long as the arena's persistent arrays.
template <class Exec, class MemorySpace>
experimental::RowPartition<std::int64_t, MemorySpace> partition_rows(
    Arena<Exec, MemorySpace>& arena, const std::int64_t* offsets, std::int64_t rows,
    std::int64_t entries, std::int64_t longest_row) {
  using Partition = experimental::RowPartition<std::int64_t, MemorySpace>;
  constexpr TileGeometry tiles = tiles_for<MemorySpace>;
  auto* room = arena.template persistent<TileBoundary>(
      Partition::boundary_count(rows, entries, tiles), "lacuna::row_partition::boundaries");
  return {arena.exec(), typename Partition::Offsets(offsets, rows + 1), entries, longest_row, tiles,
          room};
}

}  // namespace lacuna::detail
