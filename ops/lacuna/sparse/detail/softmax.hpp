#pragma once

// Softmax and its gradient, as row operators.

#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/experimental/entry.hpp>
#include <lacuna/experimental/reducers.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>

namespace lacuna::detail {

template <class Real>
struct SoftmaxOp : experimental::Sum<Real> {
  /// Finite even for a piece that is all -inf, whose terms must be 0 rather than NaN. It passes
  /// over NaN, which reaches the whole row through the sum.
  struct PivotReducer {
    using value_type = Real;
    KOKKOS_FUNCTION static Real identity() { return lowest<Real>; }
    KOKKOS_FUNCTION static Real join(Real pivot, Real x) { return max_number(pivot, x); }
  };

  KOKKOS_FUNCTION static Real pivot_of(Real x) { return x; }
  KOKKOS_FUNCTION static Real rebase(Real x, Real pivot) { return exp_nonpositive(x - pivot); }
  KOKKOS_FUNCTION static Real move(Real sum, Real from, Real to) {
    return sum * exp_nonpositive(from - to);
  }
  KOKKOS_FUNCTION static Real term(Real power) { return power; }
  KOKKOS_FUNCTION Real result(Real power, Real sum) const {
    // A sum is at least 1, or NaN, unless the row is all -inf: then it is 0, and so is `power`.
    return quotient(power, max(sum, least_sum));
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

template <class Backend = void, class Exec, class Scalar, class Ordinal, class Offset,
          class MemorySpace>
void run_softmax(const Exec& exec,
                 const NonDeduced<CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>>& x,
                 const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& y, bool masked_to_zeros,
                 Workspace<MemorySpace>* workspace) {
  using Real = Accumulator<Scalar>;
  const Region region("lacuna::softmax");
  require_output_like("softmax", "y", y, "x", x);
  const Real least_sum = masked_to_zeros ? 1 : 0;
  experimental::transform_rows<Backend>(exec, "lacuna::softmax::rows", experimental::rows_of(x),
                                        ReadValues<Scalar>{x.values().data()},
                                        SoftmaxOp<Real>{{}, least_sum},
                                        WriteValues<Scalar>{y.values().data()}, workspace);
}

template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void run_softmax_grad(const Exec& exec,
                      const NonDeduced<CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>>& y,
                      const NonDeduced<CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>>& dy,
                      const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& dx,
                      Workspace<MemorySpace>* workspace) {
  constexpr const char* op = "softmax_grad";
  const Region region("lacuna::softmax_grad");
  require_same_extents(op, "dy", dy, "y", y);
  require_output_like(op, "dx", dx, "y", y);

  const auto run = [&](const auto& load) {
    experimental::transform_rows(exec, "lacuna::softmax_grad::rows", experimental::rows_of(y), load,
                                 SoftmaxGradOp<Accumulator<Scalar>>{},
                                 WriteValues<Scalar>{dx.values().data()}, workspace);
  };
  if (dy.pattern().is_same_as(y.pattern())) {
    require_same_or_apart(op, "dx", dx.values(), "dy", dy.values());
    run(ReadOnSamePattern<Scalar>{{y.values().data()}, {dy.values().data()}});
  } else {
    require_canonical(exec, op, "y", y.pattern(), workspace);
    require_canonical(exec, op, "dy", dy.pattern(), workspace);
    require_apart(op, "dx", dx.values(), "a dy of another pattern", dy.values());
    require_off_patterns(op, "dx", dx.values(), dy.pattern());
    run(ReadAcrossPatterns<Scalar, Ordinal, Offset>{{y.values().data()},
                                                    y.pattern().columns().data(),
                                                    dy.values().data(),
                                                    dy.pattern().offsets().data(),
                                                    dy.pattern().columns().data(),
                                                    dy.nnz()});
  }
}

#define LACUNA_IMPL_SOFTMAX(Scalar, Ordinal, Offset)                                             \
  LACUNA_IMPL_ENTRY(run_softmax<void, DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(run_softmax_grad<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_REAL_MATRICES(LACUNA_IMPL_SOFTMAX)
LACUNA_IMPL_FOR_HALF_MATRICES(LACUNA_IMPL_SOFTMAX)

}  // namespace lacuna::detail
