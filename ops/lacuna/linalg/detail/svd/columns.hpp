#pragma once

// Operations on columns. Each works on the strips that the loop `share` gives this thread, from the
// strip that holds row `first` down.

#include <lacuna/linalg/detail/svd/strips.hpp>

namespace lacuna::detail::singular {

/// `visit(x, y)` on the Elements of columns `p` and `q`, which may be the same.
template <class Loop, class Matrix, class Visit>
KOKKOS_FORCEINLINE_FUNCTION void read_strips(const Loop& share, Matrix& matrix, int begin, int end,
                                             int p, int q, const Visit& visit) {
  share(begin, end, [&](int k) {
    const auto x = matrix.strip(k, p);
    const auto y = matrix.strip(k, q);
    LACUNA_IMPL_UNROLL
    for (int e = 0; e < Matrix::size; ++e) visit(x[e], y[e]);
  });
}

/// Column `p` becomes `map(x, y)`.
template <class Loop, class Matrix, class Map>
KOKKOS_FORCEINLINE_FUNCTION void update_column(const Loop& share, Matrix& matrix, int first, int p,
                                               int q, const Map& map) {
  share(Matrix::strip_of(first), matrix.strips, [&](int k) {
    auto x = matrix.strip(k, p);
    const auto y = matrix.strip(k, q);
    LACUNA_IMPL_UNROLL
    for (int e = 0; e < Matrix::size; ++e) x[e] = map(x[e], y[e]);
    matrix.strip(k, p) = x;
  });
}

/// `mix(x, y)` changes both columns.
template <class Loop, class Matrix, class Mix>
KOKKOS_FORCEINLINE_FUNCTION void mix_columns(const Loop& share, Matrix& matrix, int first, int p,
                                             int q, const Mix& mix) {
  share(Matrix::strip_of(first), matrix.strips, [&](int k) {
    auto x = matrix.strip(k, p);
    auto y = matrix.strip(k, q);
    LACUNA_IMPL_UNROLL
    for (int e = 0; e < Matrix::size; ++e) mix(x[e], y[e]);
    matrix.strip(k, p) = x;
    matrix.strip(k, q) = y;
  });
}

/// Folds `add(sum, x, y)` over columns `p` and `q`. One running sum would lose digits in proportion
/// to the length of a constant column, so long ones go in blocks, which Kahan's method adds.
template <class Sum, class Loop, class Matrix, class Add>
KOKKOS_FORCEINLINE_FUNCTION auto sum_columns(const Loop& share, Matrix& matrix, int first, int p,
                                             int q, const Add& add) {
  const auto sum_strips = [&](int begin, int end) {
    Sum sum{};
    read_strips(share, matrix, begin, end, p, q,
                [&](const auto& x, const auto& y) { sum = add(sum, x, y); });
    return sum;
  };
  if constexpr (Matrix::may_be_long) {
    constexpr int terms_in_block = 256 / Matrix::size;
    const int block = terms_in_block * share.step;
    Sum total{};
    Sum excess{};
    LACUNA_IMPL_NO_UNROLL
    for (int begin = Matrix::strip_of(first); begin < matrix.strips; begin += block) {
      const Sum part = sum_strips(begin, min(begin + block, matrix.strips)) + -excess;
      const Sum next = total + part;
      excess = (next + -total) + -part;
      total = next;
    }
    return Matrix::fold(total);
  } else {
    return Matrix::fold(sum_strips(Matrix::strip_of(first), matrix.strips));
  }
}

template <class Loop, class Matrix>
KOKKOS_FORCEINLINE_FUNCTION auto squared_norm(const Loop& share, Matrix& matrix, int first, int p) {
  using Element = typename Matrix::Element;
  using Sum = RealOf<Element>;
  return sum_columns<Sum>(
      share, matrix, first, p, p,
      [](const Sum& sum, const Element& x, const Element& y) { return plus_inner(sum, x, y); });
}

/// `p^H q`.
template <class Loop, class Matrix>
KOKKOS_FORCEINLINE_FUNCTION auto inner_product(const Loop& share, Matrix& matrix, int first, int p,
                                               int q) {
  using Element = typename Matrix::Element;
  return sum_columns<Element>(share, matrix, first, p, q,
                              [](const Element& sum, const Element& x, const Element& y) {
                                return plus_product(sum, conjugated(x), y);
                              });
}

/// `p += factor q`.
template <class Loop, class Matrix>
KOKKOS_FORCEINLINE_FUNCTION void add_multiple(const Loop& share, Matrix& matrix, int first, int p,
                                              const typename Matrix::Number& factor, int q) {
  using Element = typename Matrix::Element;
  const Element spread = Matrix::spread(factor);
  update_column(share, matrix, first, p, q,
                [&](const Element& x, const Element& y) { return plus_product(x, spread, y); });
}

template <class Loop, class Matrix>
KOKKOS_FORCEINLINE_FUNCTION void scale_column(const Loop& share, Matrix& matrix, int first, int p,
                                              const RealOf<typename Matrix::Number>& factor) {
  using Element = typename Matrix::Element;
  const auto spread = Matrix::spread(factor);
  update_column(share, matrix, first, p, p,
                [&](const Element& x, const Element& /*x*/) { return x * spread; });
}

template <class Condition, class Number>
KOKKOS_FORCEINLINE_FUNCTION void swap_where(const Condition& mask, Number& a, Number& b) {
  const Number old_a = a;
  a = choose(mask, b, a);
  b = choose(mask, old_a, b);
}

/// Gives the columns from `first` up to `last` the identity's entries, times `diagonal`.
template <class Crew, class Matrix>
KOKKOS_FORCEINLINE_FUNCTION void set_diagonal(const Crew& crew, Matrix& matrix, int first, int last,
                                              const typename Matrix::Number& diagonal) {
  crew.each_cell(matrix.strips, last, true, [&](int k, int column) {
    if (column < first) return;
    matrix.strip(k, column) = {};
    if (k == Matrix::strip_of(column)) matrix.set(column, column, diagonal);
  });
}

}  // namespace lacuna::detail::singular
