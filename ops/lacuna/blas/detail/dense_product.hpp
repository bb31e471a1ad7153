#pragma once

// `y = alpha * op(a) * op(x) + beta * y` for a sparse `a`, as every engine receives it.

#include <lacuna/blas/detail/dense_operands.hpp>
#include <lacuna/blas/detail/types.hpp>
#include <lacuna/blas/product_plan.hpp>
#include <lacuna/detail/base/complex.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/workspace.hpp>

#include <cstdint>

namespace lacuna::detail {

/// The last step of a product. A conjugated dense operand arrives here, since
/// `a * conj(x) = conj(conj(a) * x)`.
template <class Scalar>
struct Scaling {
  KOKKOS_FUNCTION bool reads_old() const { return beta != Scalar{}; }
  /// `old` must be zero unless it is read.
  KOKKOS_FUNCTION Scalar operator()(Scalar sum, Scalar old) const {
    return scale_add(alpha, conjugate_if(conjugate, sum), scale_add(beta, old, Scalar{}));
  }
  KOKKOS_FUNCTION void update(Scalar& element, Scalar sum) const {
    element = (*this)(sum, reads_old() ? element : Scalar{});
  }

  Scalar alpha;
  Scalar beta;
  bool conjugate;
};

/// Checked, and with the transposition done. Nothing in it is empty, and `alpha` is not 0.
/// `DenseRank` is 1 for spmv, whose several vectors arrive as features if they share the values.
template <class ExecutionSpace, class CsrType, int DenseRank>
struct DenseProduct {
  using Exec = ExecutionSpace;
  using Matrix = CsrType;
  using Scalar = typename Matrix::value_type;
  using Offset = typename Matrix::offset_type;
  using MemorySpace = typename Matrix::memory_space;
  using ForEngine = typename PlanFor<ProductSetUp, Matrix>::ForEngine;
  /// Whether the engine has done the work; if not, it had no resources and has written nothing.
  using Result = bool;
  static constexpr int rank = DenseRank;
  static constexpr const char* op = rank == 1 ? "spmv" : "spmm";

  /// How often the pattern is used: for each head, and each member that a single matrix serves.
  int copies() const {
    return static_cast<int>(y.head.extent * (pattern.shape().batch() == 1 ? y.member.extent : 1));
  }

  const Exec& exec;
  const typename Matrix::pattern_type& pattern;
  const Scalar* values;
  int sets;
  bool conjugate_a;
  Dense<const Scalar> x;
  bool conjugate_x;
  Dense<Scalar> y;
  Scalar alpha;
  Scalar beta;
  SumOrder order;
  /// Null for Lacuna's own kernels.
  ForEngine* kept;
  Workspace<MemorySpace>* workspace;
};

/// What Lacuna's kernels read and write for one row of a product.
template <class Scalar, class Ordinal>
struct ProductArrays {
  template <class Product>
  ProductArrays(const Product& product, const Dense<const Scalar>& from, const Dense<Scalar>& to,
                Scalar beta)
      : columns(product.pattern.columns().data()),
        values(product.values),
        set_stride(product.sets > 1 ? product.pattern.nnz() : 0),
        x(from),
        y(to),
        stacking(product.pattern.shape().rows(), to.head.extent),
        is_plain(product.copies() == 1 &&
                 (to.member.extent == 1 || to.member.stride == to.row.extent * to.row.stride)),
        conjugate(product.conjugate_a != product.conjugate_x),
        scaling{product.alpha, beta, product.conjugate_x} {}

  KOKKOS_FUNCTION Scalar* target(int set, std::int64_t row) const {
    return is_plain ? y.data + row * y.row.stride : y.at(stacking(set, row));
  }

  /// The values of a row's set, and the first vector of its member and head in `x`.
  struct Inputs {
    const Scalar* values;
    const Scalar* x;
  };
  KOKKOS_FUNCTION Inputs plain_inputs(std::int64_t row) const {
    return {values,
            x.member.stride == 0 ? x.data : x.data + stacking.member(row) * x.member.stride};
  }
  KOKKOS_FUNCTION Inputs inputs(int set, std::int64_t row) const {
    if (is_plain) return plain_inputs(row);
    const Place place = stacking(set, row);
    return {values + place.head * set_stride, x.at({place.member, 0, place.head})};
  }

  const Ordinal* columns;
  const Scalar* values;
  std::int64_t set_stride;
  Dense<const Scalar> x;
  Dense<Scalar> y;
  Stacking stacking;
  /// Whether the pattern is used once, and `y` has its stacked rows at one stride.
  bool is_plain;
  /// Whether the values are to be conjugated.
  bool conjugate;
  Scaling<Scalar> scaling;
};

template <class Matrix>
using ArraysOf = ProductArrays<typename Matrix::value_type, typename Matrix::ordinal_type>;

}  // namespace lacuna::detail
