#pragma once

// spgemm's set-up phase, and the way to an engine.

#include <lacuna/blas/detail/move_values.hpp>
#include <lacuna/blas/detail/pattern_pair.hpp>
#include <lacuna/blas/detail/repeat_pattern.hpp>
#include <lacuna/blas/detail/spgemm/host_product.hpp>
#include <lacuna/blas/detail/spgemm/search_values.hpp>
#include <lacuna/blas/detail/spgemm/sorted_pattern.hpp>
#include <lacuna/blas/detail/types.hpp>
#include <lacuna/detail/rows/transposition.hpp>

#include <cstdint>
#include <optional>
#include <type_traits>

namespace lacuna::detail {

/// Checked arguments with their Ops applied, as an outside engine receives them. `a` has the
/// result's batch and `b` has that or one member. The product is not empty and fits its offsets.
template <class ExecutionSpace, class CsrType>
struct SparseProduct {
  using Exec = ExecutionSpace;
  using Matrix = CsrType;
  /// Empty if the engine had no resources.
  using Result = std::optional<Matrix>;

  const Exec& exec;
  ConstCsr<Matrix> a;
  ConstCsr<Matrix> b;
  Shape shape;
  Workspace<MemoryOf<Matrix>>* workspace;
};

template <class Ordinal, class Offset, class MemorySpace>
struct SpgemmSetUp {
  using Pattern = CsrPattern<Ordinal, Offset, MemorySpace>;
  using Factor = Transposition<Ordinal, Offset, MemorySpace>;

  template <class Exec>
  SpgemmSetUp(const Exec& exec, const PatternPair<Ordinal, Offset, MemorySpace>& inputs,
              const Shape& shape, Scratch<Exec, MemorySpace>* lent,
              Workspace<MemorySpace>* workspace) {
    const auto factor = [&](const Pattern& pattern, Op op) {
      return transposes(op) ? make_transposition(exec, pattern, workspace) : Factor{pattern, {}};
    };
    a = factor(inputs.a, inputs.a_op);
    b = factor(inputs.b, inputs.b_op);
    a.pattern = broadcast_pattern(exec, "spgemm", Pattern(a.pattern), shape.batch());
    if (is_empty()) return;
    if (!runs_on_host<Exec> || affordable_dense_rows(a.pattern, b.pattern) == 0) {
      terms.emplace(exec, a.pattern, b.pattern, lent, workspace);
    } else if constexpr (runs_on_host<Exec>) {
      long_columns = find_long_columns(exec, a.pattern, b.pattern, workspace);
    }
  }

  bool is_empty() const { return a.pattern.nnz() == 0 || b.pattern.nnz() == 0; }

  /// Without an order unless transposed.
  Factor a;
  Factor b;
  /// Absent where CPU threads multiply through dense rows.
  std::optional<ProductTerms<Ordinal, Offset, MemorySpace>> terms;
  Pattern c;
  /// Only with `terms`.
  LongRows<MemorySpace> long_rows;
  /// Only without them.
  Kokkos::View<Ordinal*, MemorySpace> long_columns;
};

/// `op(operand)` over `factor.pattern`: its own values, or moved ones in `scratch`.
template <class Exec, class Matrix, class Factor, class MemorySpace>
ConstCsr<CsrOf<Matrix>> factor_values(const Exec& exec, const Operand<Matrix>& operand,
                                      const Factor& factor, Scratch<Exec, MemorySpace>& scratch) {
  const ValueSource<ScalarOf<Matrix>, typename Matrix::offset_type> source{
      operand.matrix().values().data(), factor.order.data(), conjugates(operand.op())};
  return values_over(exec, source, operand.matrix().nnz(), factor.pattern, scratch);
}

template <class Exec, class Ordinal, class Offset, class MemorySpace>
CsrPattern<Ordinal, Offset, MemorySpace> own_product_pattern(
    const Exec& exec, const SpgemmSetUp<Ordinal, Offset, MemorySpace>& set_up, const Shape& shape,
    Workspace<MemorySpace>* workspace) {
  const auto& a = set_up.a.pattern;
  const auto& b = set_up.b.pattern;
  if (set_up.is_empty()) {
    const auto offsets =
        allocate<Offset, MemorySpace>(exec, "lacuna::spgemm::offsets", shape.stacked_rows() + 1);
    fill(exec, "lacuna::spgemm::offsets", offsets.data(), extent_of(offsets), Offset{0});
    return PatternAccess::make(exec, "spgemm", shape, offsets,
                               Kokkos::View<Ordinal*, MemorySpace>(), {});
  }
  if constexpr (runs_on_host<Exec>) {
    if (!set_up.terms) return HostProduct(exec, a, b, workspace).pattern(shape);
  }
  return SortedPattern(exec, a, b, *set_up.terms, workspace).make(shape);
}

template <class Exec, class A, class B, class SetUp, class Matrix, class MemorySpace>
void own_product_values(const Exec& exec, const Operand<A>& a, const Operand<B>& b,
                        const SetUp& set_up, const Matrix& c, SumOrder order,
                        Workspace<MemorySpace>* workspace) {
  if (c.nnz() == 0) return;
  Scratch scratch(exec, workspace);
  const auto left = factor_values(exec, a, set_up.a, scratch);
  const auto right = factor_values(exec, b, set_up.b, scratch);
  if constexpr (runs_on_host<Exec>) {
    if (!set_up.terms) {
      return HostProduct(exec, left.pattern(), right.pattern(), workspace)
          .values(left.values().data(), right.values().data(), set_up.long_columns, c);
    }
  }
  search_values(exec, *set_up.terms, set_up.long_rows, left, right, c,
                runs_on_host<Exec> ? SumOrder::fixed : order, scratch);
}

/// The product by an outside engine, or nothing if that is not up to it. No engine is trusted to
/// notice that its offsets overflow.
template <class Product, class A, class B, class SetUp>
typename Product::Result outside_product(typename Product::Result (*engine)(const Product&),
                                         const typename Product::Exec& exec, const Operand<A>& a,
                                         const Operand<B>& b, const SetUp& set_up,
                                         const Shape& shape, Workspace<MemoryOf<A>>* workspace) {
  if (set_up.is_empty()) return std::nullopt;
  Scratch scratch(exec, workspace);
  auto terms = set_up.terms;
  if (!terms) terms.emplace(exec, set_up.a.pattern, set_up.b.pattern, &scratch, workspace);
  if (terms->count() == 0) return std::nullopt;
  // Their indices are signed, whatever the caller's.
  constexpr std::int64_t most = max_value<std::make_signed_t<typename A::offset_type>>;
  if (terms->count() > most &&
      SortedPattern(exec, set_up.a.pattern, set_up.b.pattern, *terms, workspace).count() > most) {
    return std::nullopt;
  }
  return engine({exec, factor_values(exec, a, set_up.a, scratch),
                 factor_values(exec, b, set_up.b, scratch), shape, workspace});
}

/// Returns the shape of the product.
template <class A, class B>
Shape check_sparse_product(const Operand<A>& a, const Operand<B>& b) {
  constexpr const char* op = "spgemm";
  static_assert(
      is_blas_scalar<ScalarOf<A>> && std::is_same_v<CsrOf<A>, CsrOf<B>>,
      "lacuna::spgemm: a and b must be one type of CsrMatrix, of float, double or complex");
  const Shape left = shape_after(a.op(), a.matrix().shape());
  const Shape right = shape_after(b.op(), b.matrix().shape());
  require_axis(op, "op(b)", "rows", right.rows(), left.cols());
  const Shape shape = broadcast_shape(op, left, right, left.rows(), right.cols());
  require_ordinal_fit<typename A::ordinal_type>(op, shape);
  require_one_set(op, "a", a.matrix());
  require_one_set(op, "b", b.matrix());
  require_canonical(op, "a", a.matrix().pattern());
  require_canonical(op, "b", b.matrix().pattern());
  return shape;
}

}  // namespace lacuna::detail
