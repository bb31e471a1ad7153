#pragma once

#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/linalg/detail/lu/entry.hpp>
#include <lacuna/linalg/shifted.hpp>
#include <lacuna/op.hpp>
#include <lacuna/status.hpp>
#include <lacuna/workspace.hpp>

#include <optional>
#include <utility>

namespace lacuna {

enum class Check {
  accuracy,  ///< Nearly singular members are found, and solutions from fixed pivots are refined.
  none,      ///< Only a pivot of zero, or a result that is not finite, is noticed.
};

/// Keeps the order of elimination of a pattern, its fill, and the schedule of its updates.
template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
class LuPlan : public detail::Plan<CsrPattern<Ordinal, Offset, MemorySpace>,
                                   detail::solvers::SharedAnalysis<MemorySpace>> {};

template <class Scalar, class MemorySpace>
class LuFactors;

namespace detail::solvers {

template <class A, class Pattern = typename Traits<A>::Pattern>
using LuPlanOf = LuPlan<typename Pattern::ordinal_type, typename Pattern::offset_type, MemoryOf<A>>;

struct LuAccess {
  template <class Factors>
  static auto& contents(Factors& factors) {
    return factors.contents_;
  }
};

}  // namespace detail::solvers

/// The factors of a batch. They need neither the matrix nor the plan, and must outlive the work
/// that is queued with them.
template <class Scalar, class MemorySpace = detail::DefaultMemorySpace>
class LuFactors {
 public:
  LuFactors() = default;
  /// Leaves `other` empty. There is no copy, since lu_factor may fill them anew.
  LuFactors(LuFactors&& other) noexcept : contents_(std::exchange(other.contents_, std::nullopt)) {}
  LuFactors& operator=(LuFactors&& other) noexcept {
    contents_ = std::exchange(other.contents_, std::nullopt);
    return *this;
  }

 private:
  friend struct detail::solvers::LuAccess;
  std::optional<detail::solvers::StoredFactors<MemorySpace>> contents_;
};

template <class Plan = LuPlan<>, class MemorySpace = detail::DefaultMemorySpace>
struct SolveOptions
    : detail::Options<Op, Check, RecordStatus<MemorySpace>, Plan&, Workspace<MemorySpace>&> {
  using SolveOptions::Options::Options;
};

template <class Plan = LuPlan<>, class MemorySpace = detail::DefaultMemorySpace>
struct LuFactorOptions
    : detail::Options<Check, RecordStatus<MemorySpace>, Plan&, Workspace<MemorySpace>&> {
  using LuFactorOptions::Options::Options;
};

template <class MemorySpace = detail::DefaultMemorySpace>
struct LuSolveOptions
    : detail::Options<Op, Check, RecordStatus<MemorySpace>, Workspace<MemorySpace>&> {
  using LuSolveOptions::Options::Options;
};

namespace detail::solvers {

template <template <class, class> class Options, class A>
using OptionsOf = NonDeduced<Options<LuPlanOf<A>, MemoryOf<A>>>;

template <class Exec, class Pattern, class Plan>
auto planned_analysis(const Exec& exec, const char* op, const Pattern& pattern, bool is_shifted,
                      Plan& plan) {
  return PlanAccess::prepare(op, plan, pattern,
                             [&] { return analyse(exec, op, pattern, is_shifted); });
}

/// Adds the matrix, its analysis and the settings to a call, and runs it.
template <class Backend = void, class Exec, class A, class Options>
void run_on_matrix(const Exec& exec, const A& a, LuCall<ScalarOf<A>, MemoryOf<A>> call,
                   const Options& options) {
  const auto argument = matrix_argument(call.op, a);
  call.a = &argument;
  call.checks = options.template get<Check>() == Check::accuracy;
  call.record = options.template get<RecordStatus<MemoryOf<A>>>();
  call.workspace = options.template get<Workspace<MemoryOf<A>>>();
  const PlanForCall plan(exec, options.template get<LuPlanOf<A>>());
  if constexpr (!is_view<std::decay_t<decltype(unshifted(a))>>) {
    const auto& pattern = unshifted(a).pattern();
    if (pattern.shape().batch() == 1 || options.template get<LuPlanOf<A>>()) {
      call.analysis = planned_analysis(exec, call.op, pattern, argument.is_shifted, *plan);
    }
  }
  run_lu<Backend>(exec, call);
}

}  // namespace detail::solvers

/// Solves `op(a) x = b` for each member, by elimination, and keeps no factors.
///
/// `a` is a square CsrMatrix, a View `[row][column]` or `[batch][row][column]`, or `shifted` of
/// one, with up to 2,048 rows. `b` is `[batch][row][head][feature]`, with a batch axis only if `a`
/// has one, and as many of the later axes as it needs. Head `h` goes with value set `h`, or else is
/// one more right-hand side. `x` has the shape of `b`, and may be `b`. Each member has a Status,
/// and its `x` is all NaN unless that is `ok`.
///
/// One pattern needs an analysis, which waits; an LuPlan keeps it. Throws ShapeError,
/// ArgumentError, OverflowError.
template <class Exec, class A, class B, class... Properties>
detail::IfExec<Exec> solve(const Exec& exec, const A& a, const B& b,
                           const Kokkos::View<Properties...>& x,
                           const detail::solvers::OptionsOf<SolveOptions, A>& options = {}) {
  namespace impl = detail::solvers;
  using X = Kokkos::View<Properties...>;
  LACUNA_IMPL_CHECK_MATRIX("solve", Exec, A);
  LACUNA_IMPL_CHECK_SIDES("solve", Exec, impl::ScalarOf<A>, B, X);
  const auto sides = impl::side_arguments<impl::ScalarOf<A>>(b, x);
  impl::run_on_matrix(exec, a, {"solve", &sides, options.template get<Op>()}, options);
}

/// The same, into a new View: column-major if `b` is, and otherwise row-major.
template <class Exec, class A, class... Properties>
[[nodiscard]] detail::IfExec<Exec, detail::ResultLike<Kokkos::View<Properties...>>> solve(
    const Exec& exec, const A& a, const Kokkos::View<Properties...>& b,
    const detail::solvers::OptionsOf<SolveOptions, A>& options = {}) {
  auto x = detail::allocate_tensor<detail::ResultLike<Kokkos::View<Properties...>>>(
      exec, "lacuna::solve::x", detail::axes_of(b));
  lacuna::solve(exec, a, b, x, options);
  return x;
}

/// Factors each member of `a`, which is as in `solve`. It reuses the memory of `factors` if that is
/// enough. Throws as `solve` does.
template <class Exec, class A>
void lu_factor(const Exec& exec, const A& a,
               LuFactors<detail::solvers::ScalarOf<A>, detail::solvers::MemoryOf<A>>& factors,
               const detail::solvers::OptionsOf<LuFactorOptions, A>& options = {}) {
  namespace impl = detail::solvers;
  LACUNA_IMPL_CHECK_MATRIX("lu_factor", Exec, A);
  impl::run_on_matrix(exec, a, {"lu_factor", nullptr, Op::none, &impl::LuAccess::contents(factors)},
                      options);
}

/// The same, into new factors.
template <class Exec, class A>
[[nodiscard]] auto lu_factor(const Exec& exec, const A& a,
                             const detail::solvers::OptionsOf<LuFactorOptions, A>& options = {}) {
  LuFactors<detail::solvers::ScalarOf<A>, detail::solvers::MemoryOf<A>> factors;
  lu_factor(exec, a, factors, options);
  return factors;
}

/// `solve` for the matrices that were factored. It does not wait. Throws ShapeError, ArgumentError.
template <class Exec, class Scalar, class MemorySpace, class B, class... Properties>
void lu_solve(const Exec& exec, const LuFactors<Scalar, MemorySpace>& factors, const B& b,
              const Kokkos::View<Properties...>& x,
              const LuSolveOptions<detail::NonDeduced<MemorySpace>>& options = {}) {
  namespace impl = detail::solvers;
  using X = Kokkos::View<Properties...>;
  LACUNA_IMPL_REQUIRE_ACCESS("lu_solve", Exec, MemorySpace);
  LACUNA_IMPL_CHECK_SIDES("lu_solve", Exec, Scalar, B, X);
  const auto& stored = impl::LuAccess::contents(factors);
  if (!stored) {
    throw ArgumentError(detail::message("lu_solve", "the factors are empty; lu_factor fills them"));
  }
  const auto sides = impl::side_arguments<Scalar>(b, x);
  impl::run_lu(exec, impl::LuCall<Scalar, MemorySpace>{
                         "lu_solve", &sides, options.template get<Op>(), nullptr, &*stored,
                         options.template get<Check>() == Check::accuracy,
                         options.template get<RecordStatus<MemorySpace>>(),
                         options.template get<Workspace<MemorySpace>>()});
}

/// The same, into a new View: column-major if `b` is, and otherwise row-major.
template <class Exec, class Scalar, class MemorySpace, class B>
[[nodiscard]] detail::ResultLike<B> lu_solve(
    const Exec& exec, const LuFactors<Scalar, MemorySpace>& factors, const B& b,
    const LuSolveOptions<detail::NonDeduced<MemorySpace>>& options = {}) {
  auto x = detail::allocate_tensor<detail::ResultLike<B>>(exec, "lacuna::lu_solve::x",
                                                          detail::axes_of(b));
  lu_solve(exec, factors, b, x, options);
  return x;
}

}  // namespace lacuna
