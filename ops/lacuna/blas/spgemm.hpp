#pragma once

#include <lacuna/blas/detail/spgemm/sparse_product.hpp>
#include <lacuna/blas/engine.hpp>
#include <lacuna/blas/operand.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/settings.hpp>

#include <optional>
#include <type_traits>

namespace lacuna {
namespace detail {

/// Returns the shape of the product.
template <class Exec, class A, class B, class Inputs, class Plan>
Shape check_factors(const Exec& exec, const Operand<A>& a, const Operand<B>& b,
                    const Inputs& inputs, const Plan* plan, Workspace<MemoryOf<A>>* workspace) {
  const Inputs known = inputs.with_known_order(exec, plan, workspace);
  return check_sparse_product(
      Operand<A>(A(known.a, a.matrix().values(), a.matrix().sets()), a.op()),
      Operand<B>(B(known.b, b.matrix().values(), b.matrix().sets()), b.op()));
}

}  // namespace detail

/// Keeps the pattern of a product, and those of its transposed operands.
template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
class SpgemmPlan : public detail::Plan<detail::PatternPair<Ordinal, Offset, MemorySpace>,
                                       detail::SpgemmSetUp<Ordinal, Offset, MemorySpace>> {};

/// Any of an Engine, a SumOrder, a SpgemmPlan and a Workspace.
template <class Matrix, class Exec = Kokkos::DefaultExecutionSpace>
struct SpgemmOptions : detail::Options<detail::EngineChoice<detail::SparseProduct<Exec, Matrix>>,
                                       SumOrder, detail::PlanFor<SpgemmPlan, Matrix>&,
                                       Workspace<typename Matrix::memory_space>&> {
  using SpgemmOptions::Options::Options;
};

template <class MemorySpace = detail::DefaultMemorySpace>
struct SpgemmValuesOptions : detail::Options<SumOrder, Workspace<MemorySpace>&> {
  using SpgemmValuesOptions::Options::Options;
};

/// Redoes only the values of a product, in a `c` over the pattern that `plan` made.
///
/// `c` must not overlap `a` or `b`. Throws ShapeError, ArgumentError.
template <class Exec, class A, class B, class Scalar, class Ordinal, class Offset,
          class MemorySpace>
void spgemm(const Exec& exec, const A& a, const B& b,
            const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& c,
            const SpgemmPlan<Ordinal, Offset, MemorySpace>& plan,
            const detail::NonDeduced<SpgemmValuesOptions<MemorySpace>>& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("spgemm", Exec, MemorySpace);
  static_assert(std::is_same_v<detail::CsrOf<A>, CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>>,
                "lacuna::spgemm: c must have the type of a and b, and be writable");
  constexpr const char* op = "spgemm";
  const detail::Region region("lacuna::spgemm");
  const auto left = detail::as_operand(a);
  const auto right = detail::as_operand(b);
  auto* workspace = options.template get<Workspace<MemorySpace>>();
  const detail::PatternPair<Ordinal, Offset, MemorySpace> inputs{
      left.matrix().pattern(), right.matrix().pattern(), left.op(), right.op()};
  detail::check_factors(exec, left, right, inputs, &plan, workspace);
  const auto& set_up = detail::PlanAccess::reuse(op, plan, inputs);
  detail::require_planned_output(op, "c", c, set_up.c, 1);
  detail::require_apart(op, "c", c.values(), "a", left.matrix().values());
  detail::require_apart(op, "c", c.values(), "b", right.matrix().values());
  detail::require_off_patterns(op, "c", c.values(), left.matrix().pattern(),
                               right.matrix().pattern());
  detail::own_product_values(exec, left, right, set_up, c, options.template get<SumOrder>(),
                             workspace);
}

/// `op(a) * op(b)`, canonical, with an entry wherever a term falls, whatever cancels.
///
/// `a` and `b` are canonical matrices or Operands, and a batch of one broadcasts. The bits may
/// differ between runs unless the options have SumOrder::fixed. Waits for `exec`, unless a filled
/// plan has the pattern. Throws ShapeError, ArgumentError; OverflowError or MemoryError if the
/// product is too large.
template <class Exec, class A, class B>
[[nodiscard]] detail::CsrOf<A> spgemm(
    const Exec& exec, const A& a, const B& b,
    const SpgemmOptions<detail::CsrOf<A>, detail::NonDeduced<Exec>>& options = {}) {
  using Matrix = detail::CsrOf<A>;
  LACUNA_IMPL_REQUIRE_ACCESS("spgemm", Exec, detail::MemoryOf<A>);
  const detail::Region region("lacuna::spgemm");
  const auto left = detail::as_operand(a);
  const auto right = detail::as_operand(b);
  auto* workspace = options.template get<Workspace<detail::MemoryOf<A>>>();
  auto* given = options.template get<detail::PlanFor<SpgemmPlan, Matrix>>();
  const detail::PlanFor<detail::PatternPair, Matrix> inputs{
      left.matrix().pattern(), right.matrix().pattern(), left.op(), right.op()};
  const Shape shape = detail::check_factors(exec, left, right, inputs, given, workspace);
  const auto engine =
      options.template get<detail::EngineChoice<detail::SparseProduct<Exec, Matrix>>>();
  const auto order = options.template get<SumOrder>();
  if (engine.outside && order == SumOrder::fixed) {
    throw ArgumentError(detail::message("spgemm", "only Engine::lacuna offers SumOrder::fixed"));
  }
  detail::Scratch scratch(exec, workspace);
  detail::PlanForCall plan(exec, given);

  std::optional<Matrix> c;
  const auto& set_up = detail::PlanAccess::prepare("spgemm", *plan, inputs, [&] {
    auto* const lent = given ? nullptr : &scratch;
    detail::PlanFor<detail::SpgemmSetUp, Matrix> made(exec, inputs, shape, lent, workspace);
    if (engine.outside) {
      c = detail::outside_product(engine.outside, exec, left, right, made, shape, workspace);
    }
    made.c = c ? c->pattern() : detail::own_product_pattern(exec, made, shape, workspace);
    if (made.terms)
      made.long_rows = detail::find_long_rows(exec, made.a.pattern, made.c, lent, workspace);
    return made;
  });
  if (!c) {
    c.emplace(exec, detail::PatternAccess::with_shape(set_up.c, shape));
    detail::own_product_values(exec, left, right, set_up, *c, order, workspace);
  }
  return *c;
}

}  // namespace lacuna
