#pragma once

// The main diagonal, which has `min(rows, cols)` elements. Its Views have the axes
// `[batch][row][head]` of spmv's vectors, with a head for each value set.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/sparse/detail/diagonal.hpp>
#include <lacuna/sparse/record_sources.hpp>

#include <optional>

namespace lacuna {

template <class MemorySpace = detail::DefaultMemorySpace>
struct DiagonalOptions : detail::Options<Workspace<MemorySpace>&> {
  using DiagonalOptions::Options::Options;
};

template <class MemorySpace = detail::DefaultMemorySpace>
struct SetDiagonalOptions : detail::DiagonalSettings<MemorySpace> {
  using SetDiagonalOptions::Options::Options;
};

/// `d[i] = a(i, i)`: 0 if there is no such entry, and the sum if there are several. Throws
/// ShapeError, ArgumentError.
template <class Exec, class Input, class Ordinal, class Offset, class MemorySpace,
          class... Properties>
void diagonal(const Exec& exec, const CsrMatrix<Input, Ordinal, Offset, MemorySpace>& a,
              const Kokkos::View<Properties...>& d,
              const detail::NonDeduced<DiagonalOptions<MemorySpace>>& options = {}) {
  using Matrix = CsrMatrix<const Input, Ordinal, Offset, MemorySpace>;
  detail::check_line_types<Exec, Matrix, Kokkos::View<Properties...>>();
  detail::read_diagonal(exec, Matrix(a), detail::write_tensor(d),
                        options.template get<Workspace<MemorySpace>>());
}

/// The same, into a new row-major View of rank `Rank`.
template <int Rank = 1, class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] auto diagonal(const Exec& exec,
                            const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& a,
                            const detail::NonDeduced<DiagonalOptions<MemorySpace>>& options = {}) {
  auto d = detail::allocate_lines<Rank>(exec, "lacuna::diagonal::d", a,
                                        detail::diagonal_length(a.shape()));
  diagonal(exec, a, d, options);
  return d;
}

namespace detail {

template <class Exec, class D, class Matrix>
void change_diagonal(const Exec& exec, bool adds, const D& d, const Matrix& a,
                     const DiagonalSettings<typename Matrix::memory_space>& options) {
  using Scalar = typename Matrix::value_type;
  static_assert(!std::is_const_v<Scalar>, "lacuna: a must be writable to change its diagonal");
  if constexpr (is_view<D>) {
    check_line_types<Exec, Matrix, D>();
    write_diagonal(exec, adds, read_tensor(d), {}, a, options);
  } else {
    check_line_types<Exec, Matrix>();
    static_assert(!std::is_integral_v<Scalar> || std::is_integral_v<D>,
                  "lacuna: a matrix of integers cannot hold this number");
    write_diagonal(exec, adds, std::nullopt, static_cast<Accumulator<Scalar>>(d), a, options);
  }
}

}  // namespace detail

/// `a(i, i) = d[i]`, in place. `d` is a number or a View, whose single member or head serves all.
///
/// A diagonal entry that `a` lacks is a bad index; if that is no error, it stays missing. Throws
/// ShapeError, ArgumentError, IndexError.
template <class Exec, class D, class Scalar, class Ordinal, class Offset, class MemorySpace>
void set_diagonal(const Exec& exec, const D& d,
                  const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& a,
                  const detail::NonDeduced<SetDiagonalOptions<MemorySpace>>& options = {}) {
  detail::change_diagonal(exec, false, d, a, options);
}

/// `a(i, i) += d[i]`, with the rules of set_diagonal.
template <class Exec, class D, class Scalar, class Ordinal, class Offset, class MemorySpace>
void add_diagonal(const Exec& exec, const D& d,
                  const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& a,
                  const detail::NonDeduced<SetDiagonalOptions<MemorySpace>>& options = {}) {
  detail::change_diagonal(exec, true, d, a, options);
}

/// A copy of a CsrMatrix or a CsrPattern with an entry of 0 wherever its diagonal has none. A
/// canonical one stays so. Waits for `exec`. Throws OverflowError.
template <class Exec, class A>
[[nodiscard]] auto with_diagonal(const Exec& exec, const A& a,
                                 const detail::SourcesOptionsFor<A>& options = {}) {
  LACUNA_IMPL_REQUIRE_ACCESS("with_diagonal", Exec, typename A::memory_space);
  const detail::Region region("lacuna::with_diagonal");
  return detail::result_like(
      exec, a,
      detail::complete_diagonal(exec, detail::pattern_of(a),
                                options.template get<Workspace<typename A::memory_space>>()),
      options);
}

/// A matrix with ones on the diagonal of each member. Throws OverflowError.
template <class Scalar, class Ordinal = int, class Offset = Ordinal, class Exec>
[[nodiscard]] CsrMatrix<Scalar, Ordinal, Offset, typename Exec::memory_space> identity(
    const Exec& exec, const Shape& shape) {
  using MemorySpace = typename Exec::memory_space;
  const detail::Region region("lacuna::identity");
  CsrMatrix<Scalar, Ordinal, Offset, MemorySpace> a(
      exec, detail::identity_pattern<Exec, Ordinal, Offset, MemorySpace>(exec, "identity", shape));
  set_diagonal(exec, 1, a, BadIndex::ignore);
  return a;
}

}  // namespace lacuna
