#pragma once

// The sum, mean, max or min of the stored values in each row or column. A line without entries
// gives 0, and NaN propagates. `y` and `dy` have the axes `[batch][row][head]` of spmv's vectors,
// with a head for each value set. All throw ShapeError and ArgumentError.

#include <lacuna/column_plan.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/reduction.hpp>
#include <lacuna/sparse/detail/reduce_values.hpp>

#include <type_traits>

namespace lacuna {

/// Which lines of a matrix each give one number.
enum class Each { row, column };

template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
struct ReduceValuesOptions
    : detail::Options<ColumnPlan<Ordinal, Offset, MemorySpace>&, Workspace<MemorySpace>&> {
  using ReduceValuesOptions::Options::Options;
};

/// For columns, it transposes the pattern and waits, unless it has a filled plan.
template <class Exec, class Input, class Ordinal, class Offset, class MemorySpace,
          class... Properties>
void reduce_values(
    const Exec& exec, Reduction reduction, Each line,
    const CsrMatrix<Input, Ordinal, Offset, MemorySpace>& a, const Kokkos::View<Properties...>& y,
    const detail::NonDeduced<ReduceValuesOptions<Ordinal, Offset, MemorySpace>>& options = {}) {
  using Matrix = CsrMatrix<const Input, Ordinal, Offset, MemorySpace>;
  detail::check_line_types<Exec, Matrix, Kokkos::View<Properties...>>();
  static_assert(!std::is_integral_v<Input>, "lacuna::reduce_values: a must not hold integers");
  const detail::Region region("lacuna::reduce_values");
  const detail::PlanForCall plan(exec,
                                 options.template get<ColumnPlan<Ordinal, Offset, MemorySpace>>());
  detail::reduce_lines(exec, "reduce_values", reduction, Matrix(a), detail::write_tensor(y),
                       line == Each::column ? &*plan : nullptr,
                       options.template get<Workspace<MemorySpace>>());
}

/// The same, into a new row-major View of rank `Rank`.
template <int Rank = 1, class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] auto reduce_values(
    const Exec& exec, Reduction reduction, Each line,
    const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& a,
    const detail::NonDeduced<ReduceValuesOptions<Ordinal, Offset, MemorySpace>>& options = {}) {
  auto y = detail::allocate_lines<Rank>(exec, "lacuna::reduce_values::y", a,
                                        line == Each::row ? a.shape().rows() : a.shape().cols());
  reduce_values(exec, reduction, line, a, y, options);
  return y;
}

/// The gradient of a real `a`, given the result `y` and its gradient `dy`. A max or min divides
/// `dy` evenly among the values that equal it, or are NaN. `da` must share the pattern of `a`, and
/// may be `a`.
template <class Exec, class Input, class Y, class DY, class Scalar, class Ordinal, class Offset,
          class MemorySpace>
void reduce_values_grad(
    const Exec& exec, Reduction reduction, Each line,
    const CsrMatrix<Input, Ordinal, Offset, MemorySpace>& a, const Y& y, const DY& dy,
    const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& da,
    const detail::NonDeduced<ReduceValuesOptions<Ordinal, Offset, MemorySpace>>& options = {}) {
  detail::check_line_types<Exec, CsrMatrix<Input, Ordinal, Offset, MemorySpace>, Y, DY>();
  static_assert(detail::is_real_floating<Scalar> && std::is_same_v<const Input, const Scalar>,
                "lacuna::reduce_values_grad: a and da must have one real type, and da be writable");
  const detail::Region region("lacuna::reduce_values_grad");
  const detail::PlanForCall plan(exec,
                                 options.template get<ColumnPlan<Ordinal, Offset, MemorySpace>>());
  detail::reduce_lines_grad(exec, "reduce_values_grad", reduction, a, detail::read_tensor(y),
                            detail::read_tensor(dy), da, line == Each::column ? &*plan : nullptr,
                            options.template get<Workspace<MemorySpace>>());
}

}  // namespace lacuna
