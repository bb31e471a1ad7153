#pragma once

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/sparse/detail/softmax.hpp>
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
                "lacuna::softmax: x and y must have the same scalar type, which is half, bfloat16, "
                "float or double, and y must be writable");
  detail::run_softmax(exec, x, y, options.template get<MaskedRows>() == MaskedRows::zeros,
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
                "lacuna::softmax_grad: y, dy and dx must have the same scalar type, which is half, "
                "bfloat16, float or double, and dx must be writable");
  detail::run_softmax_grad(exec, y, dy, dx, options.template get<Workspace<MemorySpace>>());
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
