#pragma once

// Operators on single values: scaling and conjugation. Each output must share its input's pattern,
// and may be the input. None waits. All throw ShapeError and ArgumentError.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/sparse/detail/scale.hpp>

#include <type_traits>

namespace lacuna {

/// `b = alpha * a`. `alpha` is one number, or a rank-1 View with a factor for each member.
///
/// The pattern is unchanged, even by a factor of 0.
template <class Exec, class Alpha, class Input, class Scalar, class Ordinal, class Offset,
          class MemorySpace>
void scale(const Exec& exec, const Alpha& alpha,
           const CsrMatrix<Input, Ordinal, Offset, MemorySpace>& a,
           const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& b) {
  LACUNA_IMPL_REQUIRE_ACCESS("scale", Exec, MemorySpace);
  static_assert(std::is_same_v<std::remove_const_t<Input>, Scalar>,
                "lacuna::scale: a and b must have one scalar type, and b be writable");
  if constexpr (detail::is_view<Alpha>) {
    using Factor = typename Alpha::non_const_value_type;
    LACUNA_IMPL_REQUIRE_ACCESS("scale", Exec, typename Alpha::memory_space);
    static_assert(detail::rank_of<Alpha> == 1, "lacuna::scale: a View of factors must have rank 1");
    detail::check_factor<Factor, Scalar>();
    detail::scale_members(exec, detail::read_tensor(alpha), a, b);
  } else {
    using Factor = detail::FactorFor<Alpha, Scalar>;
    detail::check_factor<Alpha, Scalar>();
    detail::scale_values(exec, static_cast<Factor>(alpha), !detail::is_complex<Factor>, a, b);
  }
}

/// The same, into new values over the pattern of `a`.
template <class Exec, class Alpha, class Scalar, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> scale(
    const Exec& exec, const Alpha& alpha,
    const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& a) {
  detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> b(exec, a.pattern(), a.sets());
  scale(exec, alpha, a, b);
  return b;
}

/// `b = conj(a)`, without transposing. Real values are copied.
template <class Exec, class Input, class Scalar, class Ordinal, class Offset, class MemorySpace>
void conjugate(const Exec& exec, const CsrMatrix<Input, Ordinal, Offset, MemorySpace>& a,
               const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& b) {
  LACUNA_IMPL_REQUIRE_ACCESS("conjugate", Exec, MemorySpace);
  static_assert(std::is_same_v<std::remove_const_t<Input>, Scalar>,
                "lacuna::conjugate: a and b must have one scalar type, and b be writable");
  detail::conjugate_values(exec, a, b);
}

/// The same, into new values over the pattern of `a`.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> conjugate(
    const Exec& exec, const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& a) {
  detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> b(exec, a.pattern(), a.sets());
  conjugate(exec, a, b);
  return b;
}

}  // namespace lacuna
