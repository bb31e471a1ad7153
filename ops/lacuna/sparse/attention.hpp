#pragma once

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/sparse/attention_settings.hpp>
#include <lacuna/sparse/detail/attention/backward.hpp>
#include <lacuna/sparse/detail/attention/forward.hpp>

#include <type_traits>

namespace lacuna {
namespace detail::attend {

template <class View>
using ElementOf = typename View::non_const_value_type;

template <template <class, class, class, class> class Setting, class View, class Pattern>
using For = Setting<ElementOf<View>, typename Pattern::ordinal_type, typename Pattern::offset_type,
                    typename Pattern::memory_space>;

template <class Q, class LogSumExp>
inline constexpr bool is_log_sum_exp_of =
    rank_of<LogSumExp> + 1 ==
    rank_of<Q>&& std::is_same_v<ElementOf<LogSumExp>, Accumulator<ElementOf<Q>>>;

template <class Pattern, class Q, class K, class V, class Settings>
Problem<ElementOf<Q>, Pattern> problem_of(const char* op, const Pattern& pattern, const Q& q,
                                          const K& k, const V& v, const Settings& options) {
  return {op,
          pattern,
          q,
          k,
          v,
          options.template get<AttentionScale>().factor(),
          options.template get<For<AttentionBias, Q, Pattern>>().matrix()};
}

template <class Exec, class Pattern, class Q, class K, class V, class Out, class Settings>
void attend_into(const Exec& exec, const Pattern& pattern, const Q& q, const K& k, const V& v,
                 const Out& out, const Dense<Accumulator<ElementOf<Q>>>* log_sum_exp,
                 const Settings& options) {
  static_assert(
      is_real_floating<ElementOf<Q>> && are_vectors_of<ElementOf<Q>, Q, K, V, Out>() &&
          are_writable<Out>,
      "lacuna::attention: q, k, v and out must be Views of one rank, from 2 to 4, and all float, "
      "double or half; and out writable");
  static_assert(can_access_all<Exec, Pattern, Q, K, V, Out>,
                "lacuna::attention: the execution space cannot access an argument's memory");
  forward(exec, problem_of("attention", pattern, q, k, v, options), dense_of(out, pattern.shape()),
          log_sum_exp, options.template get<Workspace<typename Pattern::memory_space>>());
}

}  // namespace detail::attend

/// `out = softmax(scale * q * k^T + bias) * v`, where the softmax of each row is over the entries
/// of `pattern`. Nothing is stored for an entry.
///
/// The Views' axes are `[batch][row][head][feature]`. Rank 2 has neither batch nor heads; rank 3
/// has a batch if the pattern's shape does, and otherwise heads. Heads share the pattern, and so do
/// the members if it has only one. `q` and `out` have the pattern's rows, `k` and `v` a row for
/// each of its columns. An empty or fully masked row gives zeros. Throws ShapeError, ArgumentError.
template <class Exec, class Ordinal, class Offset, class MemorySpace, class Q, class K, class V,
          class... Out>
void attention(const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
               const Q& q, const K& k, const V& v, const Kokkos::View<Out...>& out,
               const detail::NonDeduced<AttentionOptions<detail::attend::ElementOf<Q>, Ordinal,
                                                         Offset, MemorySpace>>& options = {}) {
  detail::attend::attend_into(exec, pattern, q, k, v, out, nullptr, options);
}

/// The same, and the logarithm of each row's sum of `exp(score)`, which attention_grad needs.
///
/// `log_sum_exp` has the axes of `q` without the last, and is float if `q` is half.
template <class Exec, class Ordinal, class Offset, class MemorySpace, class Q, class K, class V,
          class Out, class... Properties>
void attention(const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern,
               const Q& q, const K& k, const V& v, const Out& out,
               const Kokkos::View<Properties...>& log_sum_exp,
               const detail::NonDeduced<AttentionOptions<detail::attend::ElementOf<Q>, Ordinal,
                                                         Offset, MemorySpace>>& options = {}) {
  namespace attend = detail::attend;
  using LogSumExp = Kokkos::View<Properties...>;
  static_assert(attend::is_log_sum_exp_of<Q, LogSumExp> && attend::are_writable<LogSumExp>,
                "lacuna::attention: log_sum_exp must be writable, with one axis less than q, and "
                "of q's type, or float if that is half");
  LACUNA_IMPL_REQUIRE_ACCESS("attention", Exec, typename LogSumExp::memory_space);
  const auto saved = detail::dense_of<false>(log_sum_exp, pattern.shape());
  attend::attend_into(exec, pattern, q, k, v, out, &saved, options);
}

/// The same, into a new View: column-major if `q` is, and otherwise row-major.
template <class Exec, class Ordinal, class Offset, class MemorySpace, class Q, class K, class V>
[[nodiscard]] detail::ResultLike<Q> attention(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern, const Q& q,
    const K& k, const V& v,
    const detail::NonDeduced<AttentionOptions<detail::attend::ElementOf<Q>, Ordinal, Offset,
                                              MemorySpace>>& options = {}) {
  detail::Axes axes = detail::axes_of(q);
  axes[axes.rank() - 1].extent = detail::extent_of(v, detail::rank_of<V> - 1);
  auto out = detail::allocate_tensor<detail::ResultLike<Q>>(exec, "lacuna::attention::out", axes);
  attention(exec, pattern, q, k, v, out, options);
  return out;
}

/// The gradients of `q`, `k` and `v`, given `dout`, the gradient of attention's `out`.
///
/// `out`, `log_sum_exp`, the scale and the bias are those of the forward call. Each gradient has
/// the extents of its argument. Without a filled plan, it transposes the pattern and waits. Throws
/// ShapeError, ArgumentError.
template <class Exec, class Ordinal, class Offset, class MemorySpace, class Q, class K, class V,
          class Out, class LogSumExp, class DOut, class DQ, class DK, class DV>
void attention_grad(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern, const Q& q,
    const K& k, const V& v, const Out& out, const LogSumExp& log_sum_exp, const DOut& dout,
    const DQ& dq, const DK& dk, const DV& dv,
    const detail::NonDeduced<AttentionGradOptions<detail::attend::ElementOf<Q>, Ordinal, Offset,
                                                  MemorySpace>>& options = {}) {
  namespace attend = detail::attend;
  using Scalar = attend::ElementOf<Q>;
  static_assert(detail::is_real_floating<Scalar> &&
                    attend::are_vectors_of<Scalar, Q, K, V, Out, DOut, DQ, DK, DV>() &&
                    attend::are_writable<DQ, DK, DV> && attend::is_log_sum_exp_of<Q, LogSumExp>,
                "lacuna::attention_grad: the Views must have the types and ranks that attention "
                "takes, and dq, dk and dv be writable");
  static_assert(detail::can_access_all<Exec, CsrPattern<Ordinal, Offset, MemorySpace>, Q, K, V, Out,
                                       LogSumExp, DOut, DQ, DK, DV>,
                "lacuna::attention_grad: the execution space cannot access an argument's memory");
  const auto problem = attend::problem_of("attention_grad", pattern, q, k, v, options);
  const auto vectors = [&](const auto& view) { return detail::dense_of(view, pattern.shape()); };
  const auto dbias =
      options.template get<AttentionBiasGrad<Scalar, Ordinal, Offset, MemorySpace>>().matrix();
  attend::backward(
      exec, problem,
      {vectors(out).read_only(), detail::dense_of<false>(log_sum_exp, pattern.shape()).read_only(),
       vectors(dout).read_only(), vectors(dq), vectors(dk), vectors(dv),
       dbias ? problem.values_of("the bias gradient", *dbias) : detail::Dense<Scalar>{}},
      options.template get<AttentionPlan<Ordinal, Offset, MemorySpace>>(),
      options.template get<Workspace<MemorySpace>>());
}

}  // namespace lacuna
