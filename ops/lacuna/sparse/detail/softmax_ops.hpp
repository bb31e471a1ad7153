#pragma once

// Softmax and its gradient as row operators.

#include <lacuna/detail/device_math.hpp>
#include <lacuna/detail/exponential.hpp>
#include <lacuna/detail/matrix_arguments.hpp>
#include <lacuna/detail/scalar.hpp>
#include <lacuna/detail/search.hpp>
#include <lacuna/experimental/entry.hpp>
#include <lacuna/experimental/reducers.hpp>

#include <cstdint>

namespace lacuna::detail {

template <class Real>
struct SoftmaxOp : experimental::Sum<Real> {
  /// Finite even for a piece that is all -inf, whose terms must be 0 rather than NaN. It passes
  /// over NaN, which reaches the whole row through the sum.
  struct PivotReducer {
    using value_type = Real;
    KOKKOS_FUNCTION static Real identity() { return lowest<Real>; }
    KOKKOS_FUNCTION static Real join(Real pivot, Real x) { return larger_number(pivot, x); }
  };

  KOKKOS_FUNCTION static Real pivot_of(Real x) { return x; }
  KOKKOS_FUNCTION static Real rebase(Real x, Real pivot) { return exp_nonpositive(x - pivot); }
  KOKKOS_FUNCTION static Real move(Real sum, Real from, Real to) {
    return sum * exp_nonpositive(from - to);
  }
  KOKKOS_FUNCTION static Real term(Real power) { return power; }
  KOKKOS_FUNCTION Real result(Real power, Real sum) const {
    // A sum is at least 1, or NaN, unless the row is all -inf: then it is 0, and so is `power`.
    return quotient(power, larger(sum, least_sum));
  }

  /// 0 turns a fully masked row into NaN, 1 into zeros.
  Real least_sum;
};

template <class Real>
struct alignas(2 * sizeof(Real)) OutputAndGradient {
  Real output;
  Real gradient;
};

template <class Real>
struct SoftmaxGradOp : experimental::Sum<Real> {
  KOKKOS_FUNCTION static Real term(OutputAndGradient<Real> item) {
    return item.output * item.gradient;
  }
  KOKKOS_FUNCTION static Real result(OutputAndGradient<Real> item, Real dot) {
    return (item.gradient - dot) * item.output;
  }
};

template <class Scalar>
struct ReadOnSamePattern {
  KOKKOS_FUNCTION OutputAndGradient<Accumulator<Scalar>> operator()(
      experimental::Entry entry) const {
    return {output(entry), gradient(entry)};
  }

  ReadValues<Scalar> output;
  ReadValues<Scalar> gradient;
};

/// Looks each of the output's columns up in the gradient's row; an absent one counts as 0.
template <class Scalar, class Ordinal, class Offset>
struct ReadAcrossPatterns {
  using Real = Accumulator<Scalar>;

  KOKKOS_FUNCTION OutputAndGradient<Real> operator()(std::int64_t row,
                                                     experimental::Entry entry) const {
    const Ordinal column = output_columns[entry.index];
    const auto end = static_cast<std::int64_t>(gradient_offsets[row + 1]);
    const std::int64_t match =
        partition_point(static_cast<std::int64_t>(gradient_offsets[row]), end,
                        [&](std::int64_t k) { return gradient_columns[k] < column; });
    const bool found = match < end && gradient_columns[match] == column;
    return {output(entry),
            found ? static_cast<Real>(gradient[entry.set * gradient_nnz + match]) : Real{0}};
  }

  ReadValues<Scalar> output;
  const Ordinal* output_columns;
  const Scalar* gradient;
  const Offset* gradient_offsets;
  const Ordinal* gradient_columns;
  std::int64_t gradient_nnz;
};

}  // namespace lacuna::detail
