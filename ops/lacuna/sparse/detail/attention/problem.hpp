#pragma once

// Attention's arguments, reduced to pointers and axes, and checked.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/dense.hpp>
#include <lacuna/detail/base/tensor.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace lacuna::detail::attend {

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

/// An operand with the name that the caller knows it by.
template <class T>
struct Named {
  const char* name;
  Dense<T> dense;
};

/// `bias` has no data if there is none.
template <class Scalar, class Pattern>
class Problem {
 public:
  using Real = Accumulator<Scalar>;
  template <class T>
  using Matrix = CsrMatrix<T, typename Pattern::ordinal_type, typename Pattern::offset_type,
                           typename Pattern::memory_space>;

  template <class Q, class K, class V>
  Problem(const char* name, const Pattern& on, const Q& queries, const K& keys, const V& values,
          const std::optional<double>& given_scale,
          const std::optional<Matrix<const Scalar>>& given_bias)
      : op(name),
        pattern(on),
        q(dense_of(queries, on.shape()).read_only()),
        k(dense_of(keys, on.shape()).read_only()),
        v(dense_of(values, on.shape()).read_only()),
        scale(static_cast<Real>(given_scale.value_or(
            1 / std::sqrt(static_cast<double>(max<std::int64_t>(q.feature.extent, 1)))))),
        rank(checked_rank(read_tensor(queries), read_tensor(keys), read_tensor(values))),
        bias(given_bias ? values_of("the bias", *given_bias) : Dense<const Scalar>{}) {
    // The bytes of a vector are counted in 32 bits.
    constexpr std::int64_t widest = std::int64_t{1} << 28;
    if (max(q.feature.extent, v.feature.extent) > widest) {
      throw OverflowError(message(op, "a vector has over 2^28 features"));
    }
    if (copies() > 0 && q.head.extent > max_value<int> / copies()) {
      throw OverflowError(message(op, "the pattern would serve over 2^31 members and heads"));
    }
  }

  /// How many members a pattern that is broadcast serves.
  std::int64_t copies() const { return pattern.shape().batch() == 1 ? q.member.extent : 1; }
  /// How many times each row of the pattern is swept.
  int sets() const { return static_cast<int>(copies() * q.head.extent); }

  template <class T>
  void require_vectors(const char* name, const Dense<T>& dense, std::int64_t rows,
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
    explain_shape_error([&] { require_like(q, name, dense, rows, width); }, explain);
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
    (require(others.name, others.dense), ...);
  }

  const char* const op;
  const Pattern& pattern;
  const Dense<const Scalar> q;
  const Dense<const Scalar> k;
  const Dense<const Scalar> v;
  const Real scale;
  /// Of the Views that have features.
  const int rank;
  const Dense<const Scalar> bias;

 private:
  /// With the members and heads of `queries`.
  template <class T>
  void require_like(const Dense<const Scalar>& queries, const char* name, const Dense<T>& dense,
                    std::int64_t rows, std::int64_t width) const {
    require_axis(op, name, "members", dense.member.extent, queries.member.extent);
    require_axis(op, name, "rows", dense.row.extent, rows);
    require_axis(op, name, "heads", dense.head.extent, queries.head.extent);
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
      require_like(first, "k", reading(keys), shape.cols(), first.feature.extent);
      require_like(first, "v", reading(values), shape.cols(), v.feature.extent);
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

}  // namespace lacuna::detail::attend
