#pragma once

// Attention's arguments, reduced to pointers and axes, and checked.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/dense.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/sparse/detail/attention/dropout.hpp>

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace lacuna::detail::attention_impl {

/// Whether all are Views of `Scalar` with one rank, which has a row and a feature axis.
template <class Scalar, class First, class... Others>
constexpr bool are_vectors_of() {
  if constexpr ((is_view<First> && ... && is_view<Others>)) {
    return rank_of<First> >= 2 && rank_of<First> <= 4 &&
           std::is_same_v<typename First::non_const_value_type, Scalar> &&
           ((rank_of<Others> == rank_of<First> &&
             std::is_same_v<typename Others::non_const_value_type, Scalar>)&&...);
  } else {
    return false;
  }
}

template <class... Views>
inline constexpr bool are_writable = (!std::is_const_v<typename Views::value_type> && ...);

template <class View>
using ElementOf = typename View::non_const_value_type;

/// Where Kokkos' half has 16 bits, the kernels take it as Lacuna's.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, Half> && sizeof(T) == 2, half, T>;

/// `Element` is the View's type, const unless it is to be written.
template <class Element, class View>
auto tensor_of(const View& view) {
  using Own = Stored<std::remove_const_t<Element>>;
  using Result = std::conditional_t<std::is_const_v<Element>, const Own, Own>;
  const auto given = write_tensor(view);
  return Tensor<Result>{reinterpret_cast<Result*>(given.data), given.axes};
}

template <class Q, class LogSumExp>
inline constexpr bool is_log_sum_exp_of =
    rank_of<LogSumExp> + 1 ==
    rank_of<Q>&& std::is_same_v<ElementOf<LogSumExp>, Accumulator<ElementOf<Q>>>;

/// Edge features and their projection, or the gradients of those. One without axes is not given.
template <class T>
struct EdgeArrays {
  /// Calls `visit(name, tensor)`.
  template <class Visit>
  void for_each(const Visit& visit) const {
    constexpr bool is_input = std::is_const_v<T>;
    if (features.axes.rank() > 0)
      visit(is_input ? "the edge features" : "the edge features' gradient", features);
    if (weights.axes.rank() > 0)
      visit(is_input ? "the edge weights" : "the edge weights' gradient", weights);
    if (offset.axes.rank() > 0)
      visit(is_input ? "the edge offset" : "the edge offset's gradient", offset);
  }

  Tensor<T> features{};
  Tensor<T> weights{};
  Tensor<T> offset{};
};

template <class Scalar, class Ordinal, class Offset, class MemorySpace>
struct Inputs {
  const CsrPattern<Ordinal, Offset, MemorySpace>& pattern;
  Tensor<const Scalar> q;
  Tensor<const Scalar> k;
  Tensor<const Scalar> v;
  std::optional<double> scale;
  bool allows_tf32;
  std::optional<CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>> bias;
  /// Only for additive scores.
  std::optional<double> negative_slope;
  double dropout_rate;
  std::uint64_t seed;
  std::optional<EdgeArrays<const Scalar>> edges;
};

/// What the gradient takes besides the Inputs. `Operand` is Tensor as given, and then Dense.
template <template <class> class Operand, class Scalar>
struct Gradients {
  Operand<const Scalar> out;
  Operand<const Accumulator<Scalar>> log_sum_exp;
  Operand<const Scalar> dout;
  Operand<Scalar> dq;
  Operand<Scalar> dk;
  Operand<Scalar> dv;
  EdgeArrays<Scalar> edges{};
};

/// An operand with the name that the caller knows it by.
template <class T>
struct Named {
  const char* name;
  Dense<T> dense;
};

/// For a tensor of rank 1 or 2.
template <class T>
Dense<T> as_rows(const Tensor<T>& tensor) {
  return AxisRule{false, tensor.axes.rank() == 2}(tensor);
}

/// `bias` has no data if there is none.
template <class Scalar, class Pattern>
class Problem {
 public:
  using Real = Accumulator<Scalar>;
  template <class T>
  using Matrix = CsrMatrix<T, typename Pattern::ordinal_type, typename Pattern::offset_type,
                           typename Pattern::memory_space>;

  template <class... Types>
  Problem(const char* name, const Inputs<Scalar, Types...>& given)
      : op(name),
        pattern(given.pattern),
        q(operand(given.q)),
        k(operand(given.k)),
        v(operand(given.v)),
        scale(static_cast<Real>(given.scale.value_or(
            1 / std::sqrt(static_cast<double>(max<std::int64_t>(q.feature.extent, 1)))))),
        allows_tf32(given.allows_tf32),
        rank(checked_rank(given.q, given.k, given.v)),
        bias(given.bias ? values_of("the bias", *given.bias) : Dense<const Scalar>{}),
        negative_slope(given.negative_slope),
        dropout(Dropout<Real>::of(given.dropout_rate, given.seed)),
        edges(given.edges) {
    // The bytes of a vector are counted in 32 bits.
    constexpr std::int64_t widest = std::int64_t{1} << 28;
    if (max(q.feature.extent, v.feature.extent) > widest) {
      throw OverflowError(message(op, "a vector has over 2^28 features"));
    }
    if (copies() > 0 && q.head.extent > max_value<int> / copies()) {
      throw OverflowError(message(op, "the pattern would serve over 2^31 members and heads"));
    }
    if (negative_slope) {
      if (edges)
        throw ArgumentError(message(op, "AdditiveScores take no EdgeFeatures; use a bias"));
      require_axis(op, "q, with AdditiveScores,", "features", q.feature.extent, 1);
    }
    if (edges) {
      require_axis(op, "v, with EdgeFeatures,", "features", v.feature.extent, q.feature.extent);
      require_edge_extents(*edges);
    }
  }

  /// Whether the block kernels have all that it needs.
  bool suits_windows() const { return !negative_slope && !edges; }

  template <class T>
  void require_edge_extents(const EdgeArrays<T>& arrays) const {
    const std::int64_t columns = edges->features.axes[1].extent;
    arrays.for_each([&](const char* name, const Tensor<T>& tensor) {
      const bool is_listed = &tensor == &arrays.features;
      Axes expected;
      expected.push_back({is_listed ? pattern.nnz() : k.head.extent * k.feature.extent, 0});
      if (&tensor != &arrays.offset) expected.push_back({columns, 0});
      require_extents(op, name, tensor.axes, expected,
                      is_listed ? "a row for each entry" : "a row for each head and feature of k");
    });
  }

  template <class T>
  Dense<T> operand(const Tensor<T>& tensor, bool has_features = true) const {
    return axis_rule(pattern.shape(), has_features)(tensor);
  }

  /// How many members a pattern that is broadcast serves.
  std::int64_t copies() const { return pattern.shape().batch() == 1 ? q.member.extent : 1; }
  /// How many times each row of the pattern is swept.
  int sets() const { return static_cast<int>(copies() * q.head.extent); }

  /// The heads of the queries that share one of the keys.
  std::int64_t group() const {
    return max<std::int64_t>(q.head.extent, 1) / max<std::int64_t>(k.head.extent, 1);
  }

  /// `like` has the members, rows and heads that it must have.
  template <class T>
  void require_vectors(const char* name, const Dense<T>& dense, const Dense<const Scalar>& like,
                       std::int64_t width) const {
    const auto explain = [&] {
      const bool has_features = std::string_view(name) != "log_sum_exp";
      const AxisRule rule = axis_rule(pattern.shape());
      return concat(describe_sparse("the pattern", pattern.shape()), ", ",
                    rule.describe("q", rank, q.axes()), ", ", rule.describe("v", rank, v.axes()),
                    " and ",
                    axis_rule(pattern.shape(), has_features)
                        .describe(name, rank - int{!has_features}, dense.axes()));
    };
    explain_shape_error([&] { require_like(like, name, dense, width); }, explain);
  }

  /// The values of a matrix that must lie on the pattern: a row for each entry.
  template <class T>
  Dense<T> values_of(const char* name, const Matrix<T>& matrix) const {
    require_shape(op, name, matrix.shape(), "the pattern", pattern.shape());
    if (!matrix.pattern().is_same_as(pattern)) {
      throw ArgumentError(
          message(op, name, " must share the pattern; build it as CsrMatrix(exec, pattern)"));
    }
    if (matrix.sets() != 1 && matrix.sets() != q.head.extent) {
      throw ShapeError(message(
          op, name, " has ", matrix.sets(), " value sets but must have 1 or ", q.head.extent,
          " (one for each head): ", describe_sparse(name, matrix.shape(), matrix.sets()), " and ",
          axis_rule(pattern.shape()).describe("q", rank, q.axes())));
    }
    const Axis heads{matrix.sets(), matrix.sets() == 1 ? 0 : matrix.nnz()};
    return {matrix.values().data(), {}, {matrix.nnz(), 1}, heads, {}};
  }

  /// Refuses an output that shares elements with an input, or with any of `others`.
  template <class T, class... Others>
  void require_own_elements(const Named<T>& output, const Named<Others>&... others) const {
    const auto require = [&](const char* name, const auto& other) {
      require_no_shared_elements(op, output.name, output.dense, name, other);
    };
    require_off_patterns(op, output.name, footprint_of(output.dense), pattern);
    require("q", q);
    require("k", k);
    require("v", v);
    if (bias.data) require("the bias", bias);
    if (edges) {
      edges->for_each(
          [&](const char* name, const auto& tensor) { require(name, as_rows(tensor)); });
    }
    (require(others.name, others.dense), ...);
  }

  const char* const op;
  const Pattern& pattern;
  const Dense<const Scalar> q;
  const Dense<const Scalar> k;
  const Dense<const Scalar> v;
  const Real scale;
  const bool allows_tf32;
  /// Of the Views that have features.
  const int rank;
  const Dense<const Scalar> bias;
  const std::optional<double> negative_slope;
  const Dropout<Real> dropout;
  const std::optional<EdgeArrays<const Scalar>> edges;

 private:
  template <class T>
  void require_like(const Dense<const Scalar>& like, const char* name, const Dense<T>& dense,
                    std::int64_t width) const {
    require_axis(op, name, "members", dense.member.extent, like.member.extent);
    require_axis(op, name, "rows", dense.row.extent, like.row.extent);
    require_axis(op, name, "heads", dense.head.extent, like.head.extent);
    require_axis(op, name, "features", dense.feature.extent, width);
  }

  /// Checks the inputs' extents, before the bias is held against their heads.
  int checked_rank(const Tensor<const Scalar>& queries, const Tensor<const Scalar>& keys,
                   const Tensor<const Scalar>& values) const {
    const Shape& shape = pattern.shape();
    const auto check = [&](const AxisRule& reading) {
      const auto first = reading(queries);
      if (shape.batch() != 1) require_axis(op, "q", "members", first.member.extent, shape.batch());
      require_axis(op, "q", "rows", first.row.extent, shape.rows());
      auto like = first;
      like.row.extent = shape.cols();
      const std::int64_t heads = reading(keys).head.extent;
      like.head.extent = heads;
      require_like(like, "k", reading(keys), first.feature.extent);
      if (heads != first.head.extent &&
          (heads == 0 || heads > first.head.extent || first.head.extent % heads != 0)) {
        throw ShapeError(message(op, "k has ", heads, " heads but must have ", first.head.extent,
                                 " or a divisor of that"));
      }
      require_like(like, "v", reading(values), v.feature.extent);
    };
    const AxisRule rule = axis_rule(shape);
    const auto explain = [&] {
      return concat(describe_sparse("the pattern", shape), ", ", rule.describe("q", queries), ", ",
                    rule.describe("k", keys), " and ", rule.describe("v", values),
                    batch_remedy("the pattern", rule, check));
    };
    explain_shape_error([&] { check(rule); }, explain);
    return queries.axes.rank();
  }
};

/// `dbias` has no data if it is not wanted.
template <class Scalar, class Pattern>
void check_gradients(const Problem<Scalar, Pattern>& problem, const Gradients<Dense, Scalar>& given,
                     const Dense<Scalar>& dbias) {
  const std::int64_t key_width = problem.k.feature.extent;
  const std::int64_t value_width = problem.v.feature.extent;
  problem.require_vectors("out", given.out, problem.q, value_width);
  problem.require_vectors("log_sum_exp", given.log_sum_exp, problem.q, 1);
  problem.require_vectors("dout", given.dout, problem.q, value_width);
  problem.require_vectors("dq", given.dq, problem.q, key_width);
  problem.require_vectors("dk", given.dk, problem.k, key_width);
  problem.require_vectors("dv", given.dv, problem.k, value_width);

  const auto require_own = [&](const auto& output, const auto&... earlier) {
    problem.require_own_elements(
        output, Named<const Scalar>{"out", given.out}, Named<const Scalar>{"dout", given.dout},
        Named<const Accumulator<Scalar>>{"log_sum_exp", given.log_sum_exp}, earlier...);
  };
  const Named<Scalar> dq{"dq", given.dq};
  const Named<Scalar> dk{"dk", given.dk};
  const Named<Scalar> dv{"dv", given.dv};
  require_own(dq);
  require_own(dk, dq);
  require_own(dv, dq, dk);
  if (dbias.data) require_own(Named<Scalar>{"the bias gradient", dbias}, dq, dk, dv);

  std::vector<Named<Scalar>> earlier;
  if (dbias.data) earlier.push_back({"the bias gradient", dbias});
  given.edges.for_each([&](const char* name, const Tensor<Scalar>& tensor) {
    if (!problem.edges)
      throw ArgumentError(message(problem.op, "EdgeFeaturesGrad needs EdgeFeatures"));
    const Named<Scalar> output{name, as_rows(tensor)};
    require_own(output, dq, dk, dv);
    for (const Named<Scalar>& other : earlier) require_own(output, other);
    earlier.push_back(output);
  });
  if (problem.edges) problem.require_edge_extents(given.edges);
}

}  // namespace lacuna::detail::attention_impl
