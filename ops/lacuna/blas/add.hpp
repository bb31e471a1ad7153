#pragma once

#include <lacuna/blas/detail/add_kernels.hpp>
#include <lacuna/blas/detail/pattern_pair.hpp>
#include <lacuna/blas/detail/repeat_pattern.hpp>
#include <lacuna/blas/engine.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>

#include <optional>
#include <type_traits>

namespace lacuna {
namespace detail {

template <class Ordinal, class Offset, class MemorySpace>
struct AddSetUp {
  Merge<Ordinal, Offset, MemorySpace> merge;
  CsrPattern<Ordinal, Offset, MemorySpace> sum;
};

/// Returns the shape of the sum.
template <class Exec, class A, class B, class Plan>
Shape check_sum(const Exec& exec, const A& a, const B& b, const Plan* plan,
                Workspace<MemoryOf<A>>* workspace) {
  constexpr const char* op = "add";
  static_assert(is_blas_scalar<ScalarOf<A>> && std::is_same_v<CsrOf<A>, CsrOf<B>>,
                "lacuna::add: a and b must be one type of CsrMatrix, of float, double or complex");
  const Shape& shape = a.shape();
  if (shape.rows() != b.shape().rows() || shape.cols() != b.shape().cols()) {
    require_shape(op, "b", b.shape(), "a", shape);
  }
  require_axis(op, "b", "value sets", b.sets(), a.sets());
  const Shape result = broadcast_shape(op, shape, b.shape(), shape.rows(), shape.cols());
  const auto known =
      PlanFor<PatternPair, A>{a.pattern(), b.pattern()}.with_known_order(exec, plan, workspace);
  require_canonical(op, "a", known.a);
  require_canonical(op, "b", known.b);
  return result;
}

}  // namespace detail

/// Keeps the pattern of a sum, and where each of its values comes from: under a byte an entry.
template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
class AddPlan : public detail::Plan<detail::PatternPair<Ordinal, Offset, MemorySpace>,
                                    detail::AddSetUp<Ordinal, Offset, MemorySpace>> {};

/// Any of an Engine, an AddPlan and a Workspace.
template <class Matrix, class Exec = Kokkos::DefaultExecutionSpace>
struct AddOptions : detail::Options<detail::EngineChoice<detail::SparseSum<Exec, Matrix>>,
                                    detail::PlanFor<AddPlan, Matrix>&,
                                    Workspace<typename Matrix::memory_space>&> {
  using AddOptions::Options::Options;
};

template <class MemorySpace = detail::DefaultMemorySpace>
struct AddValuesOptions : detail::Options<Workspace<MemorySpace>&> {
  using AddValuesOptions::Options::Options;
};

/// Redoes only the values of a sum, in a `c` over the pattern that `plan` made.
///
/// `c` must not overlap `a` or `b`. Throws ShapeError, ArgumentError.
template <class Exec, class A, class B, class Scalar, class Ordinal, class Offset,
          class MemorySpace>
void add(const Exec& exec, detail::NonDeduced<Scalar> alpha, const A& a,
         detail::NonDeduced<Scalar> beta, const B& b,
         const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& c,
         const AddPlan<Ordinal, Offset, MemorySpace>& plan,
         const detail::NonDeduced<AddValuesOptions<MemorySpace>>& options = {}) {
  using Matrix = CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>;
  LACUNA_IMPL_REQUIRE_ACCESS("add", Exec, MemorySpace);
  static_assert(std::is_same_v<detail::CsrOf<A>, Matrix>,
                "lacuna::add: c must have the type of a and b, and be writable");
  constexpr const char* op = "add";
  const detail::Region region("lacuna::add");
  auto* workspace = options.template get<Workspace<MemorySpace>>();
  detail::check_sum(exec, a, b, &plan, workspace);
  const detail::PatternPair<Ordinal, Offset, MemorySpace> inputs{a.pattern(), b.pattern()};
  const auto& set_up = detail::PlanAccess::reuse(op, plan, inputs);
  detail::require_planned_output(op, "c", c, set_up.sum, a.sets());
  detail::require_apart(op, "c", c.values(), "a", a.values());
  detail::require_apart(op, "c", c.values(), "b", b.values());
  detail::require_off_patterns(op, "c", c.values(), a.pattern(), b.pattern());
  const detail::SparseSum<Exec, Matrix> sum{exec,      alpha,        a,        beta, b,
                                            c.shape(), set_up.merge, workspace};
  detail::write_sum<false>(sum, 0, c.sets(), c);
}

/// `alpha * a + beta * b` in each value set, on the union of the two patterns, whatever cancels.
/// A factor of 0 still multiplies, so it keeps a NaN.
///
/// Both must be canonical, and a batch of one broadcasts. Waits for `exec`, unless a filled plan
/// has the pattern. Throws ShapeError, ArgumentError; OverflowError or MemoryError if the sum is
/// too large.
template <class Exec, class Input, class B, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Input, Ordinal, Offset, MemorySpace> add(
    const Exec& exec, detail::NonDeduced<std::remove_const_t<Input>> alpha,
    const CsrMatrix<Input, Ordinal, Offset, MemorySpace>& a,
    detail::NonDeduced<std::remove_const_t<Input>> beta, const B& b,
    const detail::NonDeduced<AddOptions<detail::OutputMatrix<Input, Ordinal, Offset, MemorySpace>,
                                        Exec>>& options = {}) {
  using Matrix = detail::OutputMatrix<Input, Ordinal, Offset, MemorySpace>;
  using Sum = detail::SparseSum<Exec, Matrix>;
  using SetUp = detail::AddSetUp<Ordinal, Offset, MemorySpace>;
  LACUNA_IMPL_REQUIRE_ACCESS("add", Exec, MemorySpace);
  constexpr const char* op = "add";
  const detail::Region region("lacuna::add");
  auto* workspace = options.template get<Workspace<MemorySpace>>();
  auto* given = options.template get<AddPlan<Ordinal, Offset, MemorySpace>>();
  const Shape shape = detail::check_sum(exec, a, b, given, workspace);
  const auto engine = options.template get<detail::EngineChoice<Sum>>();
  if (engine.outside) detail::require_one_set(op, "an operand of Engine::kokkos_kernels", a);
  detail::Scratch scratch(exec, workspace);
  detail::PlanForCall plan(exec, given);

  std::optional<Matrix> c;
  const detail::PatternPair<Ordinal, Offset, MemorySpace> inputs{a.pattern(), b.pattern()};
  const auto& set_up = detail::PlanAccess::prepare(op, *plan, inputs, [&] {
    const detail::Merge<Ordinal, Offset, MemorySpace> merge(
        exec, detail::broadcast_pattern(exec, op, a.pattern(), shape.batch()),
        detail::broadcast_pattern(exec, op, b.pattern(), shape.batch()), given ? nullptr : &scratch,
        workspace);
    const Sum sum{exec, alpha, a, beta, b, shape, merge, workspace};
    // With an empty operand there is nothing to merge.
    const bool outside = engine.outside && merge.a.nnz() > 0 && merge.b.nnz() > 0;
    c = outside ? engine.outside(sum) : detail::merged_sum(sum);
    return SetUp{merge, c->pattern()};
  });
  if (!c) {
    c.emplace(exec, detail::PatternAccess::with_shape(set_up.sum, shape), a.sets());
    add(exec, alpha, a, beta, b, *c, *plan, workspace);
  }
  return *c;
}

}  // namespace lacuna
