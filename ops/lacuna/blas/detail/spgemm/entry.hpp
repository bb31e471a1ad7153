#pragma once

// spgemm's set-up phase, its checks, and the way to an engine.

#include <lacuna/blas/detail/canonical_pair.hpp>
#include <lacuna/blas/detail/common.hpp>
#include <lacuna/blas/detail/move_values.hpp>
#include <lacuna/blas/detail/repeat_pattern.hpp>
#include <lacuna/blas/detail/spgemm/host.hpp>
#include <lacuna/blas/detail/spgemm/search_values.hpp>
#include <lacuna/blas/detail/spgemm/sorted_pattern.hpp>
#include <lacuna/blas/engine.hpp>
#include <lacuna/detail/rows/transposition.hpp>

#include <cstdint>
#include <optional>
#include <type_traits>

namespace lacuna::detail {

/// Checked arguments with their Ops applied, as an outside engine receives them. `a` has the
/// result's batch and `b` has that or one member. The product is not empty and fits its offsets.
template <class Exec, class Matrix>
struct SparseProduct {
  /// Empty if the engine had no resources.
  using Result = std::optional<Matrix>;

  const Exec& exec;
  ConstCsr<Matrix> a;
  ConstCsr<Matrix> b;
  Shape shape;
  WorkspaceFor<Matrix>* workspace;
};

template <class Ordinal, class Offset, class MemorySpace>
struct SpgemmSetUp {
  bool is_empty() const { return a.pattern.nnz() == 0 || b.pattern.nnz() == 0; }

  CanonicalPair<Ordinal, Offset, MemorySpace> operands;
  /// Without an order unless transposed.
  Transposition<Ordinal, Offset, MemorySpace> a;
  Transposition<Ordinal, Offset, MemorySpace> b;
  /// Absent where CPU threads multiply through dense rows.
  std::optional<ProductTerms<Ordinal, Offset, MemorySpace>> terms;
  CsrPattern<Ordinal, Offset, MemorySpace> c;
  /// Only with `terms`.
  LongRows<MemorySpace> long_rows;
  /// Only without them.
  Kokkos::View<Ordinal*, MemorySpace> long_columns;
  Blocks<MemorySpace> memory;
};

template <class Ordinal, class Offset, class MemorySpace>
using SpgemmPlanBase =
    Plan<PatternPair<Ordinal, Offset, MemorySpace>, SpgemmSetUp<Ordinal, Offset, MemorySpace>>;

/// Fills the parts of `set_up` that do not follow from `c`.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
void set_up_factors(Arena<Exec, MemorySpace>& arena,
                    const PatternPair<Ordinal, Offset, MemorySpace>& inputs, std::int64_t batch,
                    SpgemmSetUp<Ordinal, Offset, MemorySpace>& set_up) {
  using Factor = Transposition<Ordinal, Offset, MemorySpace>;
  const Exec& exec = arena.exec();
  const auto factor = [&](const auto& pattern, Op op) {
    return transposes(op) ? make_transposition(exec, pattern, arena.workspace())
                          : Factor{pattern, {}};
  };
  set_up.operands = {exec, "spgemm", inputs, arena.workspace()};
  set_up.a = factor(set_up.operands.a.pattern, inputs.a_op);
  set_up.b = factor(set_up.operands.b.pattern, inputs.b_op);
  auto& a = set_up.a.pattern;
  const auto& b = set_up.b.pattern;
  a = broadcast_pattern(exec, "spgemm", a, batch);
  if (set_up.is_empty()) return;
  if (!runs_on_host<Exec> || affordable_dense_rows(a, b) == 0) {
    set_up.terms = number_terms(arena, a, b);
  } else if constexpr (runs_on_host<Exec>) {
    set_up.long_columns = find_long_columns(exec, a, b, arena.workspace());
  }
}

/// Whether the product has entries, and not too many: no engine is trusted to notice that its
/// offsets overflow.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
bool suits_outside_engine(const Exec& exec, const SpgemmSetUp<Ordinal, Offset, MemorySpace>& set_up,
                          Workspace<MemorySpace>* workspace) {
  if (set_up.is_empty()) return false;
  const auto& a = set_up.a.pattern;
  const auto& b = set_up.b.pattern;
  Arena arena(exec, workspace);
  const auto terms = set_up.terms ? *set_up.terms : number_terms(arena, a, b);
  // Their indices are signed, whatever the caller's.
  constexpr std::int64_t most = max_value<std::make_signed_t<Offset>>;
  if (terms.count() <= most) return terms.count() > 0;
  return SortedPattern(exec, a, b, terms, workspace).count() <= most;
}

template <class Exec, class Ordinal, class Offset, class MemorySpace>
CsrPattern<Ordinal, Offset, MemorySpace> product_pattern(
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

#define LACUNA_IMPL_SPGEMM_PATTERN(Ordinal, Offset)                                         \
  LACUNA_IMPL_ENTRY(set_up_factors<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)       \
  LACUNA_IMPL_ENTRY(suits_outside_engine<DefaultExec, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(product_pattern<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)      \
  LACUNA_IMPL_ENTRY(find_long_rows<DefaultExec, CsrPattern<Ordinal, Offset>, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_SPGEMM_PATTERN)

/// As the caller gave them.
template <class Matrix>
struct SpgemmOperands {
  template <class A, class B>
  SpgemmOperands(const Operand<A>& left, const Operand<B>& right)
      : a(left.matrix()),
        b(right.matrix()),
        patterns{a.pattern(), b.pattern(), left.op(), right.op()} {}

  /// Returns the shape of the product.
  Shape check() const {
    constexpr const char* op = "spgemm";
    const Shape left = shape_after(patterns.a_op, a.shape());
    const Shape right = shape_after(patterns.b_op, b.shape());
    require_axis(op, "op(b)", "rows", right.rows(), left.cols());
    const Shape shape = broadcast_shape(op, left, right, left.rows(), right.cols());
    require_ordinal_fit<typename Matrix::ordinal_type>(op, shape);
    require_one_set(op, "a", a);
    require_one_set(op, "b", b);
    return shape;
  }

  /// With the Ops applied, over the patterns of `set_up`. Values that must move go to `scratch`.
  template <class Exec>
  SparseProduct<Exec, Matrix> applied(const Exec& exec, const PlanFor<SpgemmSetUp, Matrix>& set_up,
                                      const Shape& shape, Scratch<Exec, MemoryOf<Matrix>>& scratch,
                                      WorkspaceFor<Matrix>* workspace) const {
    const auto apply = [&](const ConstCsr<Matrix>& given, const auto& assembly, Op op,
                           const auto& factor) {
      const auto matrix = assembled(exec, assembly, given, scratch, workspace);
      const ValuesOf<Matrix> source{matrix.values().data(), factor.order.data(), conjugates(op)};
      return values_over(exec, source, matrix.nnz(), factor.pattern, scratch);
    };
    return {exec, apply(a, set_up.operands.a, patterns.a_op, set_up.a),
            apply(b, set_up.operands.b, patterns.b_op, set_up.b), shape, workspace};
  }

  ConstCsr<Matrix> a;
  ConstCsr<Matrix> b;
  PlanFor<PatternPair, Matrix> patterns;
};

template <class Exec, class Matrix>
void product_values(const Exec& exec, const SpgemmOperands<Matrix>& factors,
                    const PlanFor<SpgemmSetUp, Matrix>& set_up, const Matrix& c, SumOrder order,
                    WorkspaceFor<Matrix>* workspace) {
  if (c.nnz() == 0) return;
  Scratch scratch(exec, workspace);
  const auto product = factors.applied(exec, set_up, c.shape(), scratch, workspace);
  if constexpr (runs_on_host<Exec>) {
    if (!set_up.terms) {
      return HostProduct(exec, product.a.pattern(), product.b.pattern(), workspace)
          .values(product.a.values().data(), product.b.values().data(), set_up.long_columns, c);
    }
  }
  search_values(exec, *set_up.terms, set_up.long_rows, product.a, product.b, c,
                runs_on_host<Exec> ? SumOrder::fixed : order, scratch);
}

template <class Exec, class Matrix>
void run_spgemm_values(const Exec& exec, const NonDeduced<SpgemmOperands<Matrix>>& factors,
                       const Matrix& c, const PlanFor<SpgemmPlanBase, Matrix>& plan, SumOrder order,
                       WorkspaceFor<Matrix>* workspace) {
  constexpr const char* op = "spgemm";
  const Region region("lacuna::spgemm");
  factors.check();
  const auto& set_up = PlanAccess::reuse(op, plan, factors.patterns);
  require_planned_output(op, "c", c, set_up.c, 1);
  require_apart_from_operands(op, c, factors.a, factors.b);
  product_values(exec, factors, set_up, c, order, workspace);
}

template <class Exec, class Matrix>
Matrix run_spgemm(const Exec& exec, const NonDeduced<SpgemmOperands<Matrix>>& factors,
                  EngineChoice<SparseProduct<Exec, Matrix>> engine, RecordEngine record,
                  SumOrder order, PlanFor<SpgemmPlanBase, Matrix>* given,
                  WorkspaceFor<Matrix>* workspace) {
  constexpr const char* op = "spgemm";
  const Region region("lacuna::spgemm");
  const Shape shape = factors.check();
  if (engine.outside && order == SumOrder::fixed) {
    throw ArgumentError(message(op, "only Engine::lacuna offers SumOrder::fixed"));
  }
  Arena arena(exec, workspace);
  const PlanForCall plan(exec, given);

  std::optional<Matrix> c;
  const auto& set_up = PlanAccess::prepare(op, *plan, factors.patterns, [&] {
    PlanFor<SpgemmSetUp, Matrix> made;
    if (given) arena.keep_in(made.memory);
    set_up_factors(arena, factors.patterns, shape.batch(), made);
    if (engine.outside && suits_outside_engine(exec, made, workspace)) {
      Scratch scratch(exec, workspace);
      c = engine.outside(factors.applied(exec, made, shape, scratch, workspace));
    }
    made.c = c ? c->pattern() : product_pattern(exec, made, shape, workspace);
    if (made.terms) made.long_rows = find_long_rows(arena, made.a.pattern, made.c);
    return made;
  });
  record(c ? engine.kind : EngineKind::lacuna);
  if (!c) {
    c.emplace(exec, PatternAccess::with_shape(set_up.c, shape));
    product_values(exec, factors, set_up, *c, order, workspace);
  }
  return *c;
}

#define LACUNA_IMPL_SPGEMM(...)                                             \
  LACUNA_IMPL_ENTRY(run_spgemm_values<DefaultExec, CsrMatrix<__VA_ARGS__>>) \
  LACUNA_IMPL_ENTRY(run_spgemm<DefaultExec, CsrMatrix<__VA_ARGS__>>)
LACUNA_IMPL_FOR_BLAS_MATRICES(LACUNA_IMPL_SPGEMM)

}  // namespace lacuna::detail
