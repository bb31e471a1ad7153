#pragma once

// What spmv and spmm share: the checks, the set-up, and the way to an engine.

#include <lacuna/blas/detail/column_runs/find_runs.hpp>
#include <lacuna/blas/detail/column_runs/sum_runs.hpp>
#include <lacuna/blas/detail/column_windows/find_windows.hpp>
#include <lacuna/blas/detail/column_windows/sum_windows.hpp>
#include <lacuna/blas/detail/dense_product.hpp>
#include <lacuna/blas/detail/move_values.hpp>
#include <lacuna/blas/detail/spmm_kernels.hpp>
#include <lacuna/blas/detail/spmv_kernels.hpp>
#include <lacuna/blas/engine.hpp>
#include <lacuna/blas/operand.hpp>
#include <lacuna/blas/product_plan.hpp>
#include <lacuna/detail/algorithm/copy.hpp>
#include <lacuna/detail/base/options.hpp>

#include <cstdint>
#include <memory>
#include <utility>

namespace lacuna::detail {

template <class Exec, class Matrix, int Rank>
using ProductSettings = Options<EngineChoice<DenseProduct<Exec, Matrix, Rank>>, SumOrder,
                                PlanFor<ProductPlan, Matrix>&, Workspace<MemoryOf<Matrix>>&>;

/// How the caller knows the arguments and the dense ones' axes.
struct ProductNames {
  /// As it was passed; the next three are after their Ops.
  const char* matrix;
  const char* sparse;
  const char* dense;
  const char* result;
  const char* rows = "rows";
  const char* features = "columns";
};

template <class Matrix, class Scalar>
void check_product_extents(const char* op, const ProductNames& names, const Matrix& a, Op a_op,
                           const AxisRule& rule, const DenseArgument<const Scalar>& from,
                           const DenseArgument<Scalar>& to) {
  const Shape shape = shape_after(a_op, a.shape());
  const auto check = [&](const AxisRule& reading) {
    const auto x = from.read(reading);
    const auto y = to.read(reading);
    require_axis(op, names.dense, names.rows, x.row.extent, shape.cols());
    require_axis(op, names.result, names.rows, y.row.extent, shape.rows());
    require_axis(op, names.result, names.features, y.feature.extent, x.feature.extent);
    require_axis(
        op, names.result, "members", y.member.extent,
        broadcast(op, "members", names.sparse, shape.batch(), names.dense, x.member.extent));
    require_axis(
        op, names.result, "heads", y.head.extent,
        broadcast(op, "value sets or heads", names.sparse, a.sets(), names.dense, x.head.extent));
  };
  const auto explain = [&] {
    const bool suits_spmm = !rule.has_features && from.view.axes.rank() > 1 &&
                            to.view.axes.rank() > 1 && fits({rule.is_batched, true}, check);
    return concat(describe_sparse(names.matrix, a.shape(), a.sets()), ", ", from.describe(rule),
                  " and ", to.describe(rule), batch_remedy(names.matrix, rule, check),
                  suits_spmm ? "; if the last axis holds features, call lacuna::spmm" : "");
  };
  explain_shape_error([&] { check(rule); }, explain);
}

template <class Matrix, class Scalar>
void check_product(const char* op, const ProductNames& names, const Matrix& a,
                   const Dense<const Scalar>& x, const Dense<Scalar>& y) {
  const std::int64_t members = a.shape().batch() == 1 ? y.member.extent : 1;
  if (y.size() > 0 && y.head.extent * members > max_value<int>) {
    throw OverflowError(message(op, names.sparse, " would serve over 2^31 members and heads"));
  }
  require_no_shared_elements(op, names.result, y, names.dense, x);
  require_no_shared_elements(op, names.result, y, names.sparse, dense_of<false>(a.values(), {}));
  require_off_patterns(op, names.result, footprint_of(y), a.pattern());
}

template <bool MayBeWide, class Product>
void run_own_product(const Product& product) {
  if constexpr (MayBeWide) {
    if (product.y.feature.extent > 1) return balanced_spmm(product);
  }
  balanced_spmv(product);
}

/// In a fixed order, which the first call finds.
template <class Product, class SetUp, class MemorySpace>
void run_transposed_spmv(const Product& product, SetUp& set_up,
                         Workspace<MemorySpace>* for_set_up) {
  if constexpr (runs_on_host<typename Product::Exec>) {
    auto& windows = set_up.column_windows;
    if (!windows) windows = find_column_windows(product.exec, product.pattern, for_set_up);
    spmv_by_column_windows(product, *windows);
  } else {
    auto& runs = set_up.column_runs;
    if (!runs) runs = find_column_runs(product.exec, product.pattern, for_set_up);
    spmv_by_column_runs(product, *runs);
  }
}

/// `MayBeWide` is false where `y` can only be one vector, which spares compiling spmm's kernels.
template <int Rank, bool MayBeWide, class Exec, class Matrix, class Scalar>
void multiply_dense(const Exec& exec, const ProductNames& names, Scalar alpha,
                    const ConstCsr<Matrix>& a, Op a_op, const DenseArgument<const Scalar>& from,
                    Scalar beta, const DenseArgument<Scalar>& to,
                    const ProductSettings<Exec, Matrix, Rank>& options) {
  using Product = DenseProduct<Exec, Matrix, Rank>;
  using Plan = PlanFor<ProductPlan, Matrix>;
  constexpr const char* op = Product::op;
  const Region region(Rank == 1 ? "lacuna::spmv" : "lacuna::spmm");
  const AxisRule rule = axis_rule(a.shape(), Rank == 2);
  check_product_extents(op, names, a, a_op, rule, from, to);
  auto x = from.read(rule);
  auto y = to.read(rule);
  check_product(op, names, a, x, y);
  if (a.sets() == 1 && y.feature.extent == 1) {
    // Vectors that share the values are the columns of a matrix: one pass serves them all.
    std::swap(x.head, x.feature);
    std::swap(y.head, y.feature);
  }
  const auto engine = options.template get<EngineChoice<Product>>();
  const auto order = options.template get<SumOrder>();
  auto* workspace = options.template get<Workspace<MemoryOf<Matrix>>>();
  Plan* given = options.template get<Plan>();
  // Lacuna's own product of a transpose with a vector needs no transposed pattern.
  const bool by_columns = transposes(a_op) && y.feature.extent == 1 && !engine.outside;
  const bool scatters = by_columns && !runs_on_host<Exec> && order == SumOrder::any && !given;
  const bool in_order = by_columns && !scatters;
  const bool transposing = transposes(a_op) && !by_columns;

  PlanForCall plan(exec, given);
  PlanFor<ProductSetUp, Matrix>* set_up = nullptr;
  if (given || in_order || transposing || engine.outside) {
    const auto make = [] { return std::make_unique<PlanFor<ProductSetUp, Matrix>>(); };
    set_up = PlanAccess::prepare(op, *plan, a.pattern(), make).get();
  }
  // A plan's own workspace would keep the scratch of the sort for good.
  Workspace<MemoryOf<Matrix>>* const for_set_up = workspace;
  if (given && !workspace) workspace = &set_up->workspace;
  if (y.size() == 0) return;
  if (alpha == Scalar{} || a.nnz() == 0) {
    return copy_dense(exec, Rank == 1 ? "lacuna::spmv::scale" : "lacuna::spmm::scale", {}, y, beta);
  }
  if (transposing && !set_up->transposition) {
    set_up->transposition = make_transposition(exec, a.pattern(), for_set_up);
  }

  Scratch scratch(exec, workspace);
  const Scalar* values = a.values().data();
  if (transposing) {
    // In a pass of their own: gathered inside the product, they would crowd `x` out of the cache.
    auto* moved = scratch.template take<Scalar>(extent_of(a.values()));
    move_values(exec, "lacuna::transpose::values",
                ValueSource<Scalar, typename Matrix::offset_type>{
                    values, set_up->transposition->order.data(), false},
                a.nnz(), a.sets(), moved, a.sets());
    values = moved;
  }
  const Product product{
      exec,
      transposing ? set_up->transposition->pattern : a.pattern(),
      values,
      a.sets(),
      conjugates(a_op),
      x,
      conjugates(from.op),
      y,
      alpha,
      beta,
      order,
      engine.outside ? (transposing ? &set_up->transposed : &set_up->plain) : nullptr,
      workspace};
  if constexpr (!runs_on_host<Exec>) {
    if (scatters) return scattering_spmv(product);
  }
  if (in_order) return run_transposed_spmv(product, *set_up, for_set_up);
  if (!engine.outside || !engine.outside(product)) run_own_product<MayBeWide>(product);
}

}  // namespace lacuna::detail
