#pragma once

// Products with diagonal matrices. The factors have the axes `[batch][row][head]` of spmv's
// vectors, with a head for each value set, and a single member or head serves all. `b` must share
// the pattern of `a`, and may be `a`. All throw ShapeError and ArgumentError.

#include <lacuna/column_plan.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/sparse/detail/scale_lines.hpp>

#include <optional>

namespace lacuna {

/// `b(i, j) = r[i] * a(i, j)`.
template <class Exec, class R, class Input, class Scalar, class... Types>
void scale_rows(const Exec& exec, const R& r, const CsrMatrix<Input, Types...>& a,
                const CsrMatrix<Scalar, Types...>& b) {
  detail::check_line_types<Exec, CsrMatrix<Scalar, Types...>, R,
                           typename CsrMatrix<Input, Types...>::values_type>();
  detail::scale_lines(exec, "scale_rows", detail::read_tensor(r), a, std::nullopt, b);
}

/// `b(i, j) = a(i, j) * c[j]`.
template <class Exec, class Input, class C, class Scalar, class... Types>
void scale_columns(const Exec& exec, const CsrMatrix<Input, Types...>& a, const C& c,
                   const CsrMatrix<Scalar, Types...>& b) {
  detail::check_line_types<Exec, CsrMatrix<Scalar, Types...>, C,
                           typename CsrMatrix<Input, Types...>::values_type>();
  detail::scale_lines(exec, "scale_columns", std::nullopt, a, detail::read_tensor(c), b);
}

/// `b(i, j) = r[i] * a(i, j) * c[j]`.
template <class Exec, class R, class Input, class C, class Scalar, class... Types>
void scale_rows_and_columns(const Exec& exec, const R& r, const CsrMatrix<Input, Types...>& a,
                            const C& c, const CsrMatrix<Scalar, Types...>& b) {
  detail::check_line_types<Exec, CsrMatrix<Scalar, Types...>, R, C,
                           typename CsrMatrix<Input, Types...>::values_type>();
  detail::scale_lines(exec, "scale_rows_and_columns", detail::read_tensor(r), a,
                      detail::read_tensor(c), b);
}

template <class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
struct ScaleLinesGradOptions
    : detail::Options<ColumnPlan<Ordinal, Offset, MemorySpace>&, Workspace<MemorySpace>&> {
  using ScaleLinesGradOptions::Options::Options;
};

/// The gradients of real `r` and `c`, for each member and value set, given `db`, the gradient of
/// `b`. Without a filled plan, it transposes the pattern and waits.
template <class Exec, class R, class Input, class C, class Gradient, class DR, class DC,
          class... Types>
void scale_rows_and_columns_grad(
    const Exec& exec, const R& r, const CsrMatrix<Input, Types...>& a, const C& c,
    const CsrMatrix<Gradient, Types...>& db, const DR& dr, const DC& dc,
    const detail::NonDeduced<ScaleLinesGradOptions<Types...>>& options = {}) {
  using Matrix = CsrMatrix<const Input, Types...>;
  detail::check_line_types<Exec, Matrix, R, C, DR, DC,
                           typename CsrMatrix<Gradient, Types...>::values_type>();
  static_assert(detail::is_real_floating<std::remove_const_t<Input>>,
                "lacuna::scale_rows_and_columns_grad: the numbers must be real");
  detail::scale_lines_grad(exec,
                           detail::FactorGradients<std::remove_const_t<Input>>{
                               detail::read_tensor(r), detail::read_tensor(c),
                               detail::write_tensor(dr), detail::write_tensor(dc)},
                           Matrix(a), Matrix(db), options.template get<ColumnPlan<Types...>>(),
                           options.template get<Workspace<typename Matrix::memory_space>>());
}

}  // namespace lacuna
