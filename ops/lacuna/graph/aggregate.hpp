#pragma once

#include <lacuna/column_plan.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/graph/detail/aggregate.hpp>
#include <lacuna/reduction.hpp>

#include <optional>
#include <type_traits>

namespace lacuna {

/// Whether `x` has a vector for each column of the pattern, or for each entry.
enum class Messages { per_column, per_entry };

/// A vector for each entry, which multiplies its message feature by feature.
template <class Scalar, class MemorySpace = detail::DefaultMemorySpace>
struct VectorWeights {
  VectorWeights() = default;
  template <class... Properties>
  explicit VectorWeights(const Kokkos::View<Properties...>& weights)
      : tensor(detail::read_tensor(weights)) {}

  std::optional<detail::Tensor<const Scalar>> tensor;
};
template <class View>
VectorWeights(const View&)
    -> VectorWeights<typename View::non_const_value_type, typename View::memory_space>;

/// Receives the gradient of the VectorWeights.
template <class Scalar, class MemorySpace = detail::DefaultMemorySpace>
struct VectorWeightsGrad {
  VectorWeightsGrad() = default;
  template <class... Properties>
  explicit VectorWeightsGrad(const Kokkos::View<Properties...>& gradient)
      : tensor(detail::write_tensor(gradient)) {}

  std::optional<detail::Tensor<Scalar>> tensor;
};
template <class View>
VectorWeightsGrad(const View&)
    -> VectorWeightsGrad<typename View::value_type, typename View::memory_space>;

/// A matrix on the pattern that receives the gradient of the weights. It is summed over the heads
/// if it has one value set, and over the members that share the pattern.
template <class Matrix>
struct WeightsGrad {
  WeightsGrad() = default;
  explicit WeightsGrad(const Matrix& gradient) : matrix(gradient) {}

  std::optional<Matrix> matrix;
};

template <class Scalar, class MemorySpace = detail::DefaultMemorySpace>
struct AggregateOptions
    : detail::Options<Messages, VectorWeights<Scalar, MemorySpace>, Workspace<MemorySpace>&> {
  using AggregateOptions::Options::Options;
};

template <class Scalar, class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
struct AggregateGradOptions
    : detail::Options<Messages, VectorWeights<Scalar, MemorySpace>,
                      VectorWeightsGrad<Scalar, MemorySpace>,
                      WeightsGrad<CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>>,
                      ColumnPlan<Ordinal, Offset, MemorySpace>&, Workspace<MemorySpace>&> {
  using AggregateGradOptions::Options::Options;
};

namespace detail::graph {

template <class A, class X, class Settings>
auto inputs_of(Reduction reduction, const A& a, const X& x, const Settings& options) {
  using Scalar = typename X::non_const_value_type;
  using Memory = typename A::memory_space;
  MessageInputs<Scalar, typename A::ordinal_type, typename A::offset_type, Memory> inputs{
      reduction,
      pattern_of(a),
      std::nullopt,
      options.template get<VectorWeights<Scalar, Memory>>().tensor,
      read_tensor(x),
      options.template get<Messages>() == Messages::per_entry ? By::entry : By::column};
  if constexpr (has_values<A>) {
    static_assert(std::is_same_v<const typename A::value_type, const Scalar>,
                  "lacuna::aggregate: a and x must have the same scalar type");
    inputs.weights = a;
  }
  return inputs;
}

}  // namespace detail::graph

/// `y[i]` = the sum, mean, max or min, feature by feature, of the messages of row `i`'s entries.
///
/// The message of entry `(i, j)` is `x[j]`, or with Messages::per_entry a vector of its own. It is
/// multiplied by the entry's value if `a` is a CsrMatrix and not a CsrPattern. The Views have the
/// axes of spmm and the same members, and `a` has one value set or one for each head. An empty row
/// gives zeros, and NaN propagates. Nothing is stored for an entry. Throws ShapeError,
/// ArgumentError.
template <class Exec, class A, class X, class... Properties>
detail::IfExec<Exec> aggregate(const Exec& exec, Reduction reduction, const A& a, const X& x,
                               const Kokkos::View<Properties...>& y,
                               const AggregateOptions<typename X::non_const_value_type,
                                                      typename A::memory_space>& options = {}) {
  detail::graph::check_types<Exec, A, X, Kokkos::View<Properties...>>();
  detail::graph::run_aggregate(exec, detail::graph::inputs_of(reduction, a, x, options),
                               detail::write_tensor(y),
                               options.template get<Workspace<typename A::memory_space>>());
}

/// The same, into a new View: column-major if `x` is, and otherwise row-major.
template <class Exec, class A, class X>
[[nodiscard]] detail::IfExec<Exec, detail::ResultLike<X>> aggregate(
    const Exec& exec, Reduction reduction, const A& a, const X& x,
    const AggregateOptions<typename X::non_const_value_type, typename A::memory_space>& options =
        {}) {
  auto y = detail::graph::allocate_like(exec, "lacuna::aggregate::y", detail::pattern_of(a), x,
                                        detail::graph::By::row);
  aggregate(exec, reduction, a, x, y, options);
  return y;
}

/// The gradient of `x`, given aggregate's `y` and its gradient `dy`.
///
/// A max or min divides `dy` evenly among the messages that equal it, or are NaN. Unless the
/// messages are per entry or it has a filled plan, it transposes the pattern and waits. Throws
/// ShapeError, ArgumentError.
template <class Exec, class A, class X, class Y, class DY, class DX>
void aggregate_grad(
    const Exec& exec, Reduction reduction, const A& a, const X& x, const Y& y, const DY& dy,
    const DX& dx,
    const AggregateGradOptions<typename X::non_const_value_type, typename A::ordinal_type,
                               typename A::offset_type, typename A::memory_space>& options = {}) {
  using Scalar = typename X::non_const_value_type;
  using Memory = typename A::memory_space;
  using Matrix = CsrMatrix<Scalar, typename A::ordinal_type, typename A::offset_type, Memory>;
  detail::graph::check_types<Exec, A, X, Y, DY, DX>();
  detail::graph::run_aggregate_grad(
      exec, detail::graph::inputs_of(reduction, a, x, options),
      {detail::read_tensor(y), detail::read_tensor(dy), detail::write_tensor(dx),
       options.template get<WeightsGrad<Matrix>>().matrix,
       options.template get<VectorWeightsGrad<Scalar, Memory>>().tensor},
      options.template get<detail::ColumnPlanFor<A>>(), options.template get<Workspace<Memory>>());
}

}  // namespace lacuna
