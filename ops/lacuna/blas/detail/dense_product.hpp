#pragma once

// `y = alpha * op(a) * op(x) + beta * y` for a sparse `a`, as every engine receives it.

#include <lacuna/blas/detail/dense.hpp>
#include <lacuna/blas/detail/move_values.hpp>
#include <lacuna/blas/detail/types.hpp>
#include <lacuna/blas/product_plan.hpp>
#include <lacuna/detail/multiply_add.hpp>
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
    return multiply_add(alpha, conjugate_if(conjugate, sum), multiply_add(beta, old, Scalar{}));
  }
  KOKKOS_FUNCTION void update(Scalar& element, Scalar sum) const {
    element = (*this)(sum, reads_old() ? element : Scalar{});
  }

  Scalar alpha;
  Scalar beta;
  bool conjugate;
};

/// Checked, and with the transposition done. Nothing in it is empty, and `alpha` is not 0.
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
  ValueSource<Scalar, Offset> values;
  int sets;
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
template <class Scalar, class Ordinal, class Offset>
struct ProductArrays {
  template <class Product>
  ProductArrays(const Product& product, const Dense<const Scalar>& from, const Dense<Scalar>& to,
                Scalar beta)
      : columns(product.pattern.columns().data()),
        values{product.values.values, product.values.order,
               product.values.conjugate != product.conjugate_x},
        set_stride(product.sets > 1 ? product.pattern.nnz() : 0),
        x(from),
        y(to),
        stacking(product.pattern.shape().rows(), to.head.extent),
        is_single(to.member.extent == 1 && to.head.extent == 1),
        scaling{product.alpha, beta, product.conjugate_x} {}

  KOKKOS_FUNCTION Scalar* target(int set, std::int64_t row) const {
    return is_single ? y.data + row * y.row.stride : y.at(stacking(set, row));
  }

  /// The values of a row's set, and the first vector of its member and head in `x`.
  struct Inputs {
    ValueSource<Scalar, Offset> values;
    const Scalar* x;
  };
  KOKKOS_FUNCTION Inputs inputs(int set, std::int64_t row) const {
    if (is_single) return {values, x.data};
    const Place place = stacking(set, row);
    return {values.shifted(place.head * set_stride), x.at({place.member, 0, place.head})};
  }

  const Ordinal* columns;
  ValueSource<Scalar, Offset> values;
  std::int64_t set_stride;
  Dense<const Scalar> x;
  Dense<Scalar> y;
  Stacking stacking;
  bool is_single;
  Scaling<Scalar> scaling;
};

template <class Matrix>
using ArraysOf = ProductArrays<typename Matrix::value_type, typename Matrix::ordinal_type,
                               typename Matrix::offset_type>;

}  // namespace lacuna::detail
