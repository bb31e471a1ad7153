#pragma once

// The solvers are written once for a `Number`: the Scalar of one member, or on a CPU a SIMD vector
// with a member in each lane. Lanes never meet, so no member changes a bit of another.

#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/host/simd.hpp>

#include <cstdint>
#include <type_traits>

// For a loop whose next loads should start before its arithmetic ends.
#ifdef LACUNA_IMPL_DEVICE_PASS
#define LACUNA_IMPL_UNROLL_THRICE _Pragma("unroll 3")
#else
#define LACUNA_IMPL_UNROLL_THRICE
#endif

namespace lacuna::detail::solvers {

/// The Number with a member in each lane.
template <class Scalar, class Real = HostReal<RealOf<Scalar>>>
using InLanes = std::conditional_t<is_simd<Real> && is_complex<Scalar>, Complex<Real>,
                                   std::conditional_t<is_simd<Real>, Real, Scalar>>;

template <class Number>
inline constexpr int members_in = lanes_of<RealOf<Number>>;

template <class Number>
using Part = LaneOf<RealOf<Number>>;
template <class Number>
using ScalarIn =
    std::conditional_t<is_complex<Number>, Kokkos::complex<Part<Number>>, Part<Number>>;

template <class Number>
using Mask = MaskOf<RealOf<Number>>;
template <class Number>
using Integer = std::conditional_t<(members_in<Number> > 1), BitsOf<RealOf<Number>>, int>;

/// Calls `body(k)` for each constant `0 <= k < Count`, on any machine.
template <int Count, class Body>
KOKKOS_FORCEINLINE_FUNCTION void unrolled(const Body& body) {
#if defined(__CUDACC__) && !defined(LACUNA_IMPL_DEVICE_PASS)
  unroll<Count>(body);
#else
  // One call, which GCC inlines even where it fails to flatten nested copies.
#if defined(LACUNA_IMPL_DEVICE_PASS) || defined(__clang__)
#pragma unroll
#else
#pragma GCC unroll 16
#endif
  for (int k = 0; k < Count; ++k) body(k);
#endif
}

template <class Number>
KOKKOS_FORCEINLINE_FUNCTION ScalarIn<Number> get(const Number& number, [[maybe_unused]] int lane) {
  if constexpr (members_in<Number> == 1) {
    return number;
  } else if constexpr (is_complex<Number>) {
    return {number.re[lane], number.im[lane]};
  } else {
    return number[lane];
  }
}

template <class Number>
KOKKOS_FORCEINLINE_FUNCTION void put(Number& number, [[maybe_unused]] int lane,
                                     const ScalarIn<Number>& value) {
  if constexpr (members_in<Number> == 1) {
    number = value;
  } else if constexpr (is_complex<Number>) {
    number.re[lane] = value.real();
    number.im[lane] = value.imag();
  } else {
    number[lane] = value;
  }
}

/// `of(lane)` in each lane. The CPU's solvers pass lambdas that only the host can call.
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
template <class Number, class Of>
KOKKOS_FORCEINLINE_FUNCTION Number gather(const Of& of) {
  if constexpr (members_in<Number> == 1) {
    return of(0);
  } else if constexpr (is_complex<Number>) {
    return {make_vector<Part<Number>>([&](int lane) { return of(lane).real(); }),
            make_vector<Part<Number>>([&](int lane) { return of(lane).imag(); })};
  } else {
    return make_vector<Part<Number>>(of);
  }
}

template <class Number>
KOKKOS_FORCEINLINE_FUNCTION Number everywhere(const ScalarIn<Number>& value) {
  return gather<Number>([&](int /*lane*/) { return value; });
}

template <class Number>
KOKKOS_FORCEINLINE_FUNCTION Number times_real(const Number& x, const RealOf<Number>& factor) {
  if constexpr (is_complex<Number>) {
    return {x.real() * factor, x.imag() * factor};
  } else {
    return x * factor;
  }
}

/// `c - a * b`.
template <class Number>
KOKKOS_FORCEINLINE_FUNCTION Number less_product(const Number& c, const Number& a, const Number& b) {
  return multiply_add(Number(-a), b, c);
}

/// The larger magnitude of a number's parts.
template <class Number>
KOKKOS_FORCEINLINE_FUNCTION RealOf<Number> size_of(const Number& x) {
  if constexpr (is_complex<Number>) {
    using Real = RealOf<Number>;
    using Bits =
        std::conditional_t<is_simd<Real>, BitsOf<Real>, std::make_unsigned_t<BitsOf<Part<Number>>>>;
    // As integers, so that a NaN of either sign wins.
    return bits_as<Real>(max(bits_as<Bits>(size_of(x.real())), bits_as<Bits>(size_of(x.imag()))));
  } else if constexpr (is_simd<Number>) {
    return bits_as<Number>(bits_as<BitsOf<Number>>(x) & max_value<LaneOf<BitsOf<Number>>>);
  } else {
    return math::fabs(x);
  }
}

template <class Number>
KOKKOS_FORCEINLINE_FUNCTION Mask<Number> is_finite(const Number& x) {
  return size_of(x) < infinity<Part<Number>>;
}

/// The upper 32 bits of `size_of(x)`. They order as it does, with NaN above all, and a GPU's
/// threads exchange them in one step.
template <class Number>
KOKKOS_FORCEINLINE_FUNCTION Integer<Number> rough_size(const Number& x) {
  const auto bits = bits_as<BitsOf<RealOf<Number>>>(size_of(x));
  // A GPU leaves a NaN its sign.
  return static_cast<Integer<Number>>(bits >> (8 * sizeof(Part<Number>) - 32)) & max_value<int>;
}

template <class Number>
KOKKOS_FORCEINLINE_FUNCTION RealOf<Number> from_rough(const Integer<Number>& size) {
  const auto bits = static_cast<BitsOf<RealOf<Number>>>(size);
  return bits_as<RealOf<Number>>(bits << (8 * sizeof(Part<Number>) - 32));
}

/// The power of two that brings a number of this size near 1. It is normal, and so is its inverse.
template <class Number>
KOKKOS_FORCEINLINE_FUNCTION RealOf<Number> scale_near_one(const Integer<Number>& size) {
  constexpr int unit = sizeof(Part<Number>) == 4 ? 1 << 23 : 1 << 20;
  constexpr int highest = max_value<int> - 2 * unit + 1;
  const Integer<Number> least = Integer<Number>{} + unit;
  return from_rough<Number>(highest - min(max(size & -unit, least), highest - least));
}

template <class Number>
KOKKOS_FORCEINLINE_FUNCTION Number reciprocal(const Number& x) {
  if constexpr (is_complex<Number>) {
    const auto scale = scale_near_one<Number>(rough_size(x));
    const Number scaled = times_real(x, scale);
    return times_real(times_real(conjugate_of(scaled), 1 / abs_squared(scaled)), scale);
  } else {
    return 1 / x;
  }
}

// Whether a matrix is singular to working precision. A solve for a random right-hand side, the
// probe, clears most matrices. For the rest, with `v = inverse(A) probe` and
// `w = inverse(transpose(A)) sign(v)`, the condition `|w| |A| |v| / |v|` tells how far a relative
// change of the entries moves that solution.

/// Between -2 and 2, and the same for a row every time.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real probe_value(std::uint32_t row) {
  constexpr std::uint32_t golden = 0x9e3779b9;
  row = (row + 1) * golden;
  row = (row ^ row >> 15) * golden;
  return static_cast<Real>(static_cast<std::int32_t>(row ^ row >> 13)) * Real(0x1p-30);
}

/// A probe may happen to lie almost in the range of a singular matrix, and then cancel just where a
/// tiny pivot would show. So whatever part of it a pivot divides counts as at least this.
template <class Real>
inline constexpr Real least_probe = 0.5;

/// The vector `number` of a solve, before a pivot divides it. The second one is a probe.
template <class Number>
KOKKOS_FORCEINLINE_FUNCTION Number dividend(int number, const Number& x) {
  if (number == 0) return x;
  constexpr Part<Number> least = least_probe<Part<Number>>;
  return if_else(size_of(x) < least, everywhere<Number>(least), x);
}

/// A singular matrix enlarges a probe by about `1 / epsilon`.
template <class Real>
inline constexpr Real doubtful_growth = sizeof(Real) == 4 ? 0x1p12 : 0x1p36;

/// Sums over the rows, for the verdict.
template <class Scalar>
struct Sensitivity {
  using Real = RealOf<Scalar>;

  /// Rounding in the factors may lower a singular matrix's condition some hundred times. Its `w A`
  /// is still near zero then, and not `sign(v)`.
  KOKKOS_FUNCTION bool is_singular() const {
    const Real least = size_of(product) < size / 2 ? 1024 : 4;
    return !(change * least * epsilon<Real> < size);
  }

  /// `|v|`, `|w| |A| |v|` and `w A v`.
  Real size = 0;
  Real change = 0;
  Scalar product{};
};

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Scalar conjugate_sign(const Scalar& x) {
  const auto size = size_of(x);
  return size > least_normal<RealOf<Scalar>> ? times_real(conjugate_of(x), 1 / size) : Scalar(1);
}

}  // namespace lacuna::detail::solvers
