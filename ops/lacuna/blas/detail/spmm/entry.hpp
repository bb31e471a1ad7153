#pragma once

// spmv and spmm: the choice of kernel, the checks, the set-up, and the way to an engine.

#include <lacuna/blas/detail/blocks/kernels.hpp>
#include <lacuna/blas/detail/move_values.hpp>
#include <lacuna/blas/detail/spmm/automatic.hpp>
#include <lacuna/blas/detail/spmm/column_runs.hpp>
#include <lacuna/blas/detail/spmm/column_windows.hpp>
#include <lacuna/blas/detail/spmm/common.hpp>
#include <lacuna/blas/detail/spmm/host.hpp>
#include <lacuna/blas/detail/spmm/team.hpp>
#include <lacuna/blas/detail/spmm/vectors.hpp>
#include <lacuna/blas/engine.hpp>
#include <lacuna/blas/product_plan.hpp>
#include <lacuna/detail/algorithm/copy.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/scratch.hpp>
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
#include <lacuna/blas/detail/spmm/short_rows.hpp>
#endif

#include <cstdint>
#include <optional>
#include <utility>

namespace lacuna::detail {

template <class Backend, class Product>
void balanced_spmv(const Product& product) {
  const ArraysOf<typename Product::Matrix> arrays(product, product.x, product.y, product.beta);
  if constexpr (is_float16<typename Product::Scalar>) {
    reduce_terms<Backend>(product, arrays, AnyTerm<decltype(arrays)>{arrays});
  } else if constexpr (is_host<Backend>) {
    host_spmv(product, arrays);
  } else {
    tiled_spmv<Backend>(product, arrays);
  }
}

/// In a fixed order, which the first call finds.
template <class Backend, class Product, class SetUp, class MemorySpace>
void transposed_spmv(const Product& product, SetUp& set_up, Workspace<MemorySpace>* for_set_up) {
  if constexpr (is_host<Backend>) {
    auto& windows = set_up.column_windows;
    constexpr bool spills = has_wide_sum<typename Product::Scalar>;
    if (!windows || (spills && !windows->has_spills)) {
      windows = find_column_windows(product.exec, product.pattern, spills, for_set_up);
    }
    spmv_by_column_windows(product, *windows);
  } else {
    auto& runs = set_up.column_runs;
    if (!runs) runs = find_column_runs<Backend>(product.exec, product.pattern, for_set_up);
    spmv_by_column_runs<Backend>(product, *runs);
  }
}

template <class Exec, class Matrix, int Rank>
using ProductOptions = Options<EngineChoice<DenseProduct<Exec, Matrix>, Rank>, RecordEngine,
                               SumOrder, PlanFor<ProductPlan, Matrix>&, WorkspaceFor<Matrix>&>;

/// The options of either operator, so that the two have one entry.
template <class Exec, class Matrix>
struct ProductSettings {
  template <int Rank>
  explicit ProductSettings(const ProductOptions<Exec, Matrix, Rank>& options)
      : is_spmv(Rank == 1),
        engine(options.template get<EngineChoice<DenseProduct<Exec, Matrix>, Rank>>().outside),
        engine_kind(options.template get<EngineChoice<DenseProduct<Exec, Matrix>, Rank>>().kind),
        record(options.template get<RecordEngine>()),
        order(options.template get<SumOrder>()),
        plan(options.template get<PlanFor<ProductPlan, Matrix>>()),
        workspace(options.template get<WorkspaceFor<Matrix>>()) {}

  bool is_spmv;
  OutsideEngine<DenseProduct<Exec, Matrix>> engine;
  EngineKind engine_kind;
  RecordEngine record;
  SumOrder order;
  PlanFor<ProductPlan, Matrix>* plan;
  WorkspaceFor<Matrix>* workspace;
};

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

/// Tests have their own `choose`.
template <class Chosen = void, class Exec, class Matrix>
void multiply_dense(const Exec& exec, const ProductNames& names, SumOf<Matrix> alpha,
                    const ConstCsr<Matrix>& a, Op a_op,
                    const DenseArgument<const ScalarOf<Matrix>>& from, SumOf<Matrix> beta,
                    const DenseArgument<ScalarOf<Matrix>>& to,
                    const ProductSettings<Exec, Matrix>& settings,
                    ChooseProductKernels<Exec, SpmmBlocks<ScalarOf<Matrix>>> choose =
                        product_kernels<Exec, ScalarOf<Matrix>, true>) {
  using Backend = BackendFor<Exec, Chosen>;
  using Scalar = ScalarOf<Matrix>;
  auto [is_spmv, engine, engine_kind, record, order, given, workspace] = settings;
  const char* const op = is_spmv ? "spmv" : "spmm";
  const Region region(is_spmv ? "lacuna::spmv" : "lacuna::spmm");
  const AxisRule rule = axis_rule(a.shape(), !is_spmv);
  check_product_extents(op, names, a, a_op, rule, from, to);
  auto x = from.read(rule);
  auto y = to.read(rule);
  check_product(op, names, a, x, y);
  if (a.sets() == 1 && y.feature.extent == 1) {
    // Vectors that share the values are the columns of a matrix: one pass serves them all.
    std::swap(x.head, x.feature);
    std::swap(y.head, y.feature);
  }
  // Lacuna's own product of a transpose with a vector needs no transposed pattern, but
  // it adds into `y`, which 16 bits would round each time.
  const bool by_columns =
      transposes(a_op) && y.feature.extent == 1 && !engine && !is_float16<Scalar>;
  const bool scatters = by_columns && !is_host<Backend> && order == SumOrder::any && !given;
  const bool in_order = by_columns && !scatters;
  const bool transposing = transposes(a_op) && !by_columns;

  PlanForCall plan(exec, given);
  PlanFor<ProductSetUp, Matrix>* set_up = nullptr;
  if (given || in_order || transposing || engine) set_up = &set_up_of(op, *plan, a.pattern());
  // A plan's own workspace would keep the scratch of the sort for good.
  auto* const for_set_up = workspace;
  if (given && !workspace) workspace = &set_up->workspace;
  const bool is_bare = PatternAccess::facts(a.pattern()).is_bare;
  const bool is_checked = is_bare && (given || engine);
  if (is_checked && !set_up->checked)
    set_up->checked = PatternAccess::checked(exec, op, a.pattern(), for_set_up);
  record(EngineKind::lacuna);
  if (y.size() == 0) return;
  if (alpha == SumOf<Matrix>{} || a.nnz() == 0) {
    return copy_dense(exec, is_spmv ? "lacuna::spmv::scale" : "lacuna::spmm::scale", {}, y, beta);
  }
  if constexpr (is_host<Backend> && has_kernels_product<Exec, Matrix>) {
    if (engine_kind == EngineKind::automatic && !transposes(a_op) &&
        suits_kokkos_kernels(alpha, a, x, y) &&
        kernels_product<Exec, Matrix>(op, exec, alpha, a, x, beta, y)) {
      return record(EngineKind::kokkos_kernels);
    }
  }

  constexpr bool has_short_rows = uses_cuda_schedule<Exec> && !is_float16<Scalar>;
  bool needs_tiles = is_bare;
  if constexpr (has_short_rows) {
    if (is_bare && !is_checked && !transposes(a_op)) needs_tiles = !short_rows_of(a.pattern(), y);
  }
  Scratch scratch(exec, workspace);
  std::optional<typename Matrix::pattern_type> tiled;
  if (needs_tiles)
    tiled = is_checked ? *set_up->checked : PatternAccess::tiled(exec, a.pattern(), scratch);
  const auto& pattern = tiled ? *tiled : a.pattern();
  if (transposing && !set_up->transposition) {
    set_up->transposition = make_transposition(exec, pattern, for_set_up);
  }
  const Scalar* values = a.values().data();
  if (transposing) {
    // In a pass of their own: gathered inside the product, they would crowd `x` out of the cache.
    auto* moved = scratch.template take<Scalar>(extent_of(a.values()));
    move_values(exec, "lacuna::transpose::values",
                ValuesOf<Matrix>{values, set_up->transposition->order.data(), false}, a.nnz(),
                a.sets(), moved, a.sets());
    values = moved;
  }
  const DenseProduct<Exec, Matrix> product{
      op,
      exec,
      transposing ? set_up->transposition->pattern : pattern,
      values,
      a.sets(),
      conjugates(a_op),
      x,
      conjugates(from.op),
      y,
      alpha,
      beta,
      order,
      engine ? (transposing ? &set_up->transposed : &set_up->plain) : nullptr,
      workspace};
  if constexpr (!is_float16<Scalar>) {
    if constexpr (!is_host<Backend>) {
      if (scatters) return scattering_spmv<Backend>(product);
    }
    if (in_order) return transposed_spmv<Backend>(product, *set_up, for_set_up);
  }
  if (engine && engine(product)) return record(engine_kind);
  if constexpr (has_short_rows) {
    if (const auto dealt = short_rows_of(product.pattern, y))
      return sum_short_rows(product, *dealt);
  }
  if (y.feature.extent == 1) return balanced_spmv<Backend>(product);
  // Windows do not repay their making in one call.
  auto* const kept = !given        ? nullptr
                     : transposing ? &set_up->transposed_windows
                                   : &set_up->windows;
  balanced_spmm<Backend>(product, {exec, op, product.pattern, product.copies(), x, kept, choose});
}

#define LACUNA_IMPL_SPMM(...) \
  LACUNA_IMPL_ENTRY(multiply_dense<void, DefaultExec, CsrMatrix<__VA_ARGS__>>)
LACUNA_IMPL_FOR_BLAS_MATRICES(LACUNA_IMPL_SPMM)
LACUNA_IMPL_FOR_HALF_MATRICES(LACUNA_IMPL_SPMM)

}  // namespace lacuna::detail
