#pragma once

// Operators on single values: scaling and conjugation. Each output must share its input's pattern,
// and may be the input. None waits. All throw ShapeError and ArgumentError.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/sparse/detail/map_members.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna {
namespace detail {

/// A real factor stays real beside complex values: as a complex one, it would turn an infinite part
/// into NaN.
template <class Factor, class Scalar>
struct FactorType {
  using type = Accumulator<Scalar>;
};
template <class Factor, class Real>
struct FactorType<Factor, Kokkos::complex<Real>> {
  using type = std::conditional_t<std::is_convertible_v<Factor, Real> && !is_complex<Factor>, Real,
                                  Kokkos::complex<Real>>;
};
template <class Factor, class Scalar>
using FactorFor = typename FactorType<Factor, Scalar>::type;

template <class Scalar, class Factor>
struct WriteScaled {
  KOKKOS_FUNCTION void operator()(std::int64_t i, const Scalar& value) const {
    values[i] = static_cast<Scalar>(factor * static_cast<Accumulator<Scalar>>(value));
  }
  Scalar* values;
  Factor factor;
};

template <class Scalar, class Factor>
struct WriteScaledByMember {
  KOKKOS_FUNCTION void operator()(experimental::Entry entry, const Factor& factor,
                                  const Accumulator<Scalar>& value) const {
    write(entry, static_cast<FactorFor<Factor, Scalar>>(factor) * value);
  }
  WriteValues<Scalar> write;
};

template <class Scalar>
struct WriteConjugate {
  KOKKOS_FUNCTION void operator()(std::int64_t i, const Scalar& value) const {
    values[i] = conjugate_of(value);
  }
  Scalar* values;
};

template <class Factor, class Scalar>
constexpr void check_factor() {
  static_assert((is_complex<Scalar> || !is_complex<Factor>)&&(!std::is_integral_v<Scalar> ||
                                                              std::is_integral_v<Factor>),
                "lacuna::scale: the matrix's scalar type cannot hold the product with this factor");
}

}  // namespace detail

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
  const detail::Region region("lacuna::scale");
  detail::require_output_like("scale", "b", b, "a", a);

  if constexpr (detail::is_view<Alpha>) {
    using Factor = typename Alpha::non_const_value_type;
    LACUNA_IMPL_REQUIRE_ACCESS("scale", Exec, typename Alpha::memory_space);
    static_assert(detail::rank_of<Alpha> == 1, "lacuna::scale: a View of factors must have rank 1");
    detail::check_factor<Factor, Scalar>();
    detail::require_extent("scale", "alpha", detail::extent_of(alpha), a.shape().batch(),
                           "the batch");
    detail::require_apart("scale", "b", b.values(), "alpha", alpha);
    detail::map_members(exec, "lacuna::scale::members", experimental::rows_of(a), a.shape().rows(),
                        detail::ReadValues<Scalar>{a.values().data()}, detail::read_strided(alpha),
                        detail::WriteScaledByMember<Scalar, Factor>{{b.values().data()}});
  } else {
    using Factor = detail::FactorFor<Alpha, Scalar>;
    detail::check_factor<Alpha, Scalar>();
    detail::map_indices(
        exec, "lacuna::scale::values", detail::extent_of(a.values()),
        detail::ReadArray<Scalar>{a.values().data()},
        detail::WriteScaled<Scalar, Factor>{b.values().data(), static_cast<Factor>(alpha)});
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
  const detail::Region region("lacuna::conjugate");
  detail::require_output_like("conjugate", "b", b, "a", a);
  detail::map_indices(exec, "lacuna::conjugate::values", detail::extent_of(a.values()),
                      detail::ReadArray<Scalar>{a.values().data()},
                      detail::WriteConjugate<Scalar>{b.values().data()});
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
