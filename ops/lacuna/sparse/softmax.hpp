#pragma once

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/footprint.hpp>
#include <lacuna/detail/matrix_arguments.hpp>
#include <lacuna/detail/options.hpp>
#include <lacuna/experimental/row_primitives.hpp>
#include <lacuna/sparse/detail/softmax_ops.hpp>
#include <lacuna/workspace.hpp>

#include <cstddef>
#include <type_traits>

namespace lacuna {

/// What softmax makes of a row whose values are all minus infinity.
enum class MaskedRows { nan, zeros };

template <class MemorySpace = detail::DefaultMemorySpace>
struct SoftmaxOptions : detail::Options<MaskedRows, Workspace<MemorySpace>&> {
  using SoftmaxOptions::Options::Options;
};

template <class MemorySpace = detail::DefaultMemorySpace>
struct SoftmaxGradOptions : detail::Options<Workspace<MemorySpace>&> {
  using SoftmaxGradOptions::Options::Options;
};

namespace detail {

template <class Schedule = void, class Exec, class Input, class Output, class MemorySpace>
void run_softmax(const Exec& exec, const Input& x, const Output& y, MaskedRows masked_rows,
                 Workspace<MemorySpace>* workspace) {
  using Scalar = typename Output::value_type;
  using Real = Accumulator<Scalar>;
  const Real least_sum = masked_rows == MaskedRows::zeros ? 1 : 0;
  experimental::transform_rows<Schedule>(exec, "lacuna::softmax::rows", experimental::rows_of(x),
                                         ReadValues<Scalar>{x.values().data()},
                                         SoftmaxOp<Real>{{}, least_sum},
                                         WriteValues<Scalar>{y.values().data()}, workspace);
}

}  // namespace detail

/// `y[k] = exp(x[k] - max) / sum`, over the stored entries of each row, in each value set.
///
/// An absent entry counts as minus infinity, a stored 0 as 0. A row that holds NaN or plus infinity
/// becomes NaN. `y` must share the pattern of `x`, and may be `x`. Throws ShapeError,
/// ArgumentError.
template <class Exec, class Input, class Scalar, class Ordinal, class Offset, class MemorySpace>
void softmax(const Exec& exec, const CsrMatrix<Input, Ordinal, Offset, MemorySpace>& x,
             const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& y,
             const detail::NonDeduced<SoftmaxOptions<MemorySpace>>& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("softmax", Exec, MemorySpace);
  static_assert(detail::is_real_floating<Scalar> && std::is_same_v<const Input, const Scalar>,
                "lacuna::softmax: x and y must both be float, double or half, and y writable");
  const detail::Region region("lacuna::softmax");
  detail::require_output_like("softmax", "y", y, "x", x);

  detail::run_softmax(exec, x, y, options.template get<MaskedRows>(),
                      options.template get<Workspace<MemorySpace>>());
}

/// The same, into new values over the pattern of `x`.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> softmax(
    const Exec& exec, const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& x,
    const detail::NonDeduced<SoftmaxOptions<MemorySpace>>& options = {}) {
  detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> y(exec, x.pattern(), x.sets());
  softmax(exec, x, y, options);
  return y;
}

/// `dx[k] = (dy[k] - sum(y * dy)) * y[k]`, row by row, where `y` is the result of softmax.
///
/// `dy` may have another pattern than `y`: it counts as 0 where it has no entry, and its other
/// entries are dropped. Both must then be canonical. `dx` must share the pattern of `y`; it may be
/// `y`, or a `dy` of that pattern. Throws ShapeError, ArgumentError.
template <class Exec, class Output, class Gradient, class Scalar, class Ordinal, class Offset,
          class MemorySpace>
void softmax_grad(const Exec& exec, const CsrMatrix<Output, Ordinal, Offset, MemorySpace>& y,
                  const CsrMatrix<Gradient, Ordinal, Offset, MemorySpace>& dy,
                  const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& dx,
                  const detail::NonDeduced<SoftmaxGradOptions<MemorySpace>>& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("softmax_grad", Exec, MemorySpace);
  static_assert(detail::is_real_floating<Scalar> && std::is_same_v<const Output, const Scalar> &&
                    std::is_same_v<const Gradient, const Scalar>,
                "lacuna::softmax_grad: y, dy and dx must all be float, double or half, and dx "
                "writable");
  constexpr const char* op = "softmax_grad";
  const detail::Region region("lacuna::softmax_grad");
  detail::require_same_extents(op, "dy", dy, "y", y);
  detail::require_output_like(op, "dx", dx, "y", y);

  auto* workspace = options.template get<Workspace<MemorySpace>>();
  const auto run = [&](const auto& load) {
    experimental::transform_rows(exec, "lacuna::softmax_grad::rows", experimental::rows_of(y), load,
                                 detail::SoftmaxGradOp<detail::Accumulator<Scalar>>{},
                                 detail::WriteValues<Scalar>{dx.values().data()}, workspace);
  };
  if (dy.pattern().is_same_as(y.pattern())) {
    detail::require_same_or_apart(op, "dx", dx.values(), "dy", dy.values());
    run(detail::ReadOnSamePattern<Scalar>{{y.values().data()}, {dy.values().data()}});
  } else {
    detail::require_canonical(exec, op, "y", y.pattern(), workspace);
    detail::require_canonical(exec, op, "dy", dy.pattern(), workspace);
    detail::require_apart(op, "dx", dx.values(), "a dy of another pattern", dy.values());
    detail::require_off_patterns(op, "dx", dx.values(), dy.pattern());
    run(detail::ReadAcrossPatterns<Scalar, Ordinal, Offset>{{y.values().data()},
                                                            y.pattern().columns().data(),
                                                            dy.values().data(),
                                                            dy.pattern().offsets().data(),
                                                            dy.pattern().columns().data(),
                                                            dy.nnz()});
  }
}

/// The same, into new values over the pattern of `y`.
template <class Exec, class Scalar, class Gradient, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> softmax_grad(
    const Exec& exec, const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& y,
    const CsrMatrix<Gradient, Ordinal, Offset, MemorySpace>& dy,
    const detail::NonDeduced<SoftmaxGradOptions<MemorySpace>>& options = {}) {
  detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> dx(exec, y.pattern(), y.sets());
  softmax_grad(exec, y, dy, dx, options);
  return dx;
}

/// The workspace that softmax and softmax_grad need for this matrix: 0 if its rows are known to be
/// short.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
std::size_t softmax_workspace_bytes(const Exec& /*exec*/,
                                    const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& x) {
  using RowOp = detail::SoftmaxOp<detail::Accumulator<std::remove_const_t<Scalar>>>;
  return detail::split_rows_bytes<RowOp>(experimental::rows_of(x));
}

}  // namespace lacuna
