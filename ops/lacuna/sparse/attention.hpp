#pragma once

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/half.hpp>
#include <lacuna/sparse/attention_settings.hpp>
#include <lacuna/sparse/detail/attention/entry.hpp>

#include <optional>
#include <type_traits>

namespace lacuna {
namespace detail::attention_impl {

template <class Element, class... Types>
auto matrix_of(const std::optional<CsrMatrix<Element, Types...>>& given) {
  using Result = std::remove_pointer_t<decltype(tensor_of<Element>(given->values()).data)>;
  std::optional<CsrMatrix<Result, Types...>> result;
  if (given) {
    const typename CsrMatrix<Result, Types...>::values_type values(
        tensor_of<Element>(given->values()).data, given->values().size());
    result.emplace(given->pattern(), values, given->sets());
  }
  return result;
}

template <class Q, class K, class V, class Settings, class... Types>
Inputs<Stored<ElementOf<Q>>, Types...> inputs_of(const CsrPattern<Types...>& pattern, const Q& q,
                                                 const K& k, const V& v, const Settings& options) {
  using Scalar = ElementOf<Q>;
  const auto dropout = options.template get<AttentionDropout>();
  const auto edges =
      options.template get<EdgeFeatures<Scalar, typename CsrPattern<Types...>::memory_space>>();
  return {pattern,
          tensor_of<const Scalar>(q),
          tensor_of<const Scalar>(k),
          tensor_of<const Scalar>(v),
          options.template get<AttentionScale>().factor(),
          options.template get<AttentionPrecision>() == AttentionPrecision::tf32,
          matrix_of(options.template get<AttentionBias<Scalar, Types...>>().matrix()),
          options.template get<AdditiveScores>().negative_slope(),
          dropout.rate(),
          dropout.seed(),
          edges.has_features() ? std::optional(edges.arrays()) : std::nullopt};
}

template <class Exec, class Pattern, class Q, class K, class V, class Out, class Settings>
void attend_into(const Exec& exec, const Pattern& pattern, const Q& q, const K& k, const V& v,
                 const Out& out, const Tensor<Accumulator<ElementOf<Q>>>* log_sum_exp,
                 const Settings& options) {
  static_assert(
      is_real_floating<ElementOf<Q>> && are_vectors_of<ElementOf<Q>, Q, K, V, Out>() &&
          are_writable<Out>,
      "lacuna::attention: q, k, v and out must be Views of one rank, from 2 to 4, and all float, "
      "double, half or bfloat16; and out writable");
  static_assert(can_access_all<Exec, Pattern, Q, K, V, Out>,
                "lacuna::attention: the execution space cannot access an argument's memory");
  forward(
      exec, inputs_of(pattern, q, k, v, options), tensor_of<ElementOf<Q>>(out), log_sum_exp,
      options
          .template get<AttentionPlan<typename Pattern::ordinal_type, typename Pattern::offset_type,
                                      typename Pattern::memory_space>>(),
      options.template get<Workspace<typename Pattern::memory_space>>());
}

}  // namespace detail::attention_impl

/// `out = softmax(scale * q * k^T + bias) * v`, where the softmax of each row is over the entries
/// of `pattern`. Nothing is stored for an entry, unless it has EdgeFeatures.
///
/// The Views' axes are `[batch][row][head][feature]`. Rank 2 has neither batch nor heads; rank 3
/// has a batch if the pattern's shape does, and otherwise heads. Heads share the pattern, and so do
/// the members if it has only one. `q` and `out` have the pattern's rows, `k` and `v` a row for
/// each of its columns. Those two may have fewer heads, each of which serves as many consecutive
/// heads of `q`. An empty or fully masked row gives zeros. With an AttentionPlan, rows that share
/// their columns are multiplied in blocks; the call that fills it waits. Throws ShapeError,
/// ArgumentError.
template <class Exec, class Ordinal, class Offset, class MemorySpace, class Q, class K, class V,
          class... Out>
void attention(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern, const Q& q,
    const K& k, const V& v, const Kokkos::View<Out...>& out,
    const detail::NonDeduced<AttentionOptions<detail::attention_impl::ElementOf<Q>, Ordinal, Offset,
                                              MemorySpace>>& options = {}) {
  detail::attention_impl::attend_into(exec, pattern, q, k, v, out, nullptr, options);
}

/// The same, and the logarithm of each row's sum of `exp(score)`, which attention_grad needs.
///
/// `log_sum_exp` has the axes of `q` without the last, and is float if `q` has 16 bits.
template <class Exec, class Ordinal, class Offset, class MemorySpace, class Q, class K, class V,
          class Out, class... Properties>
void attention(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern, const Q& q,
    const K& k, const V& v, const Out& out, const Kokkos::View<Properties...>& log_sum_exp,
    const detail::NonDeduced<AttentionOptions<detail::attention_impl::ElementOf<Q>, Ordinal, Offset,
                                              MemorySpace>>& options = {}) {
  namespace impl = detail::attention_impl;
  using LogSumExp = Kokkos::View<Properties...>;
  static_assert(impl::is_log_sum_exp_of<Q, LogSumExp> && impl::are_writable<LogSumExp>,
                "lacuna::attention: log_sum_exp must be writable, with one axis less than q, and "
                "of q's type, or float if that has 16 bits");
  LACUNA_IMPL_REQUIRE_ACCESS("attention", Exec, typename LogSumExp::memory_space);
  const auto saved = detail::write_tensor(log_sum_exp);
  impl::attend_into(exec, pattern, q, k, v, out, &saved, options);
}

/// The same, into a new View: column-major if `q` is, and otherwise row-major.
template <class Exec, class Ordinal, class Offset, class MemorySpace, class Q, class K, class V>
[[nodiscard]] detail::ResultLike<Q> attention(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern, const Q& q,
    const K& k, const V& v,
    const detail::NonDeduced<AttentionOptions<detail::attention_impl::ElementOf<Q>, Ordinal, Offset,
                                              MemorySpace>>& options = {}) {
  detail::Axes axes = detail::axes_of(q);
  axes[axes.rank() - 1].extent = detail::extent_of(v, detail::rank_of<V> - 1);
  auto out = detail::allocate_tensor<detail::ResultLike<Q>>(exec, "lacuna::attention::out", axes);
  attention(exec, pattern, q, k, v, out, options);
  return out;
}

/// The gradients of `q`, `k` and `v`, given `dout`, the gradient of attention's `out`.
///
/// `out`, `log_sum_exp` and the settings that change them are those of the forward call. Each
/// gradient has the extents of its argument. Without a filled plan, it transposes the pattern and
/// waits. Throws ShapeError, ArgumentError.
template <class Exec, class Ordinal, class Offset, class MemorySpace, class Q, class K, class V,
          class Out, class LogSumExp, class DOut, class DQ, class DK, class DV>
void attention_grad(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& pattern, const Q& q,
    const K& k, const V& v, const Out& out, const LogSumExp& log_sum_exp, const DOut& dout,
    const DQ& dq, const DK& dk, const DV& dv,
    const detail::NonDeduced<AttentionGradOptions<detail::attention_impl::ElementOf<Q>, Ordinal,
                                                  Offset, MemorySpace>>& options = {}) {
  namespace impl = detail::attention_impl;
  using Scalar = impl::ElementOf<Q>;
  static_assert(detail::is_real_floating<Scalar> &&
                    impl::are_vectors_of<Scalar, Q, K, V, Out, DOut, DQ, DK, DV>() &&
                    impl::are_writable<DQ, DK, DV> && impl::is_log_sum_exp_of<Q, LogSumExp>,
                "lacuna::attention_grad: the Views must have the types and ranks that attention "
                "takes, and dq, dk and dv be writable");
  static_assert(detail::can_access_all<Exec, CsrPattern<Ordinal, Offset, MemorySpace>, Q, K, V, Out,
                                       LogSumExp, DOut, DQ, DK, DV>,
                "lacuna::attention_grad: the execution space cannot access an argument's memory");
  using impl::tensor_of;
  impl::backward(
      exec, impl::inputs_of(pattern, q, k, v, options),
      {tensor_of<const Scalar>(out), detail::read_tensor(log_sum_exp),
       tensor_of<const Scalar>(dout), tensor_of<Scalar>(dq), tensor_of<Scalar>(dk),
       tensor_of<Scalar>(dv),
       options.template get<EdgeFeaturesGrad<Scalar, MemorySpace>>().arrays()},
      impl::matrix_of(
          options.template get<AttentionBiasGrad<Scalar, Ordinal, Offset, MemorySpace>>().matrix()),
      options.template get<AttentionPlan<Ordinal, Offset, MemorySpace>>(),
      options.template get<Workspace<MemorySpace>>());
}

}  // namespace lacuna
