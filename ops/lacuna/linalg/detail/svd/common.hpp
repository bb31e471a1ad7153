#pragma once

// What all the solvers share: the problem, its numbers, and their scaling.

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/base/status_writer.hpp>
#include <lacuna/detail/host/simd.hpp>

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace lacuna::detail::svd_impl {

/// Several times what any matrix has been seen to need.
inline constexpr int usual_sweep_limit = 40;

/// A batch of matrices with `rows >= cols`.
struct Extents {
  KOKKOS_FUNCTION bool wants_vectors() const { return left_cols > 0; }

  std::int64_t batch;
  std::int64_t rows;
  std::int64_t cols;
  /// The columns of U: `rows` or `cols`, or 0 for values only.
  std::int64_t left_cols;
};

/// Each array is `[member][row][column]`. A wide matrix is posed as its adjoint, whose U is its V.
template <class Scalar>
struct Problem : Extents {
  Strided<const Scalar, 3> a;
  bool conjugate;
  Strided<Scalar, 3> u;
  Strided<RealOf<Scalar>, 3> s;
  Strided<Scalar, 3> v;
  StatusWriter status;
  int sweep_limit;
};

// A `Real` is a float, a double, or a SIMD vector of either. A `Number` is a Real or a Complex.

/// What a Scalar is computed as.
template <class Scalar, class Real = RealOf<Scalar>>
using NumberFor = std::conditional_t<is_complex<Scalar>, Complex<Real>, Real>;

/// A Scalar as a Number of one lane, whose parts are of type Real.
template <class Real, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION NumberFor<Scalar, Real> from_scalar(Scalar x, bool conjugate) {
  if constexpr (is_complex<Scalar>) {
    return {x.real(), conjugate ? -x.imag() : x.imag()};
  } else {
    return x;
  }
}

template <class Scalar, class Number>
KOKKOS_FORCEINLINE_FUNCTION Scalar to_scalar(const Number& x) {
  if constexpr (is_complex<Scalar>) {
    return {static_cast<RealOf<Scalar>>(x.re), static_cast<RealOf<Scalar>>(x.im)};
  } else {
    return static_cast<Scalar>(x);
  }
}

template <class Number>
KOKKOS_FORCEINLINE_FUNCTION Number one() {
  return from_real<Number>(splat<RealOf<Number>>(1));
}

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real abs(const Real& x) {
  if constexpr (is_simd<Real>) {
    return x < 0 ? -x : x;
  } else {
    return math::fabs(x);
  }
}

/// Correctly rounded.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real sqrt(Real x) {
  for (int lane = 0; lane < lanes_of<Real>; ++lane) {
    set_lane(x, lane, math::sqrt(lane_of(x, lane)));
  }
  return x;
}

/// `1 / sqrt(x)` within two units in the last place, for a normal `x`.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real reciprocal_sqrt(Real x) {
  if constexpr (is_simd<Real>) {
    return newton_reciprocal_sqrt(x);
  } else {
#ifdef __CUDA_ARCH__
    return rsqrt(x);
#else
    return 1 / math::sqrt(x);
#endif
  }
}

/// From 1 to 1.125 times `1 / x`, for one subtraction. Both must be positive and normal.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real rough_reciprocal(Real x) {
  const auto one = bits_as<BitsOf<Real>>(splat<Real>(1));
  return bits_as<Real>(one + one - bits_as<BitsOf<Real>>(x));
}

/// `x = phase * magnitude`. A number too small to be squared counts as a positive zero.
template <class Number>
struct Polar {
  using Real = RealOf<Number>;

  KOKKOS_FORCEINLINE_FUNCTION explicit Polar(const Number& x) {
    const auto unit = one<Real>();
    if constexpr (is_complex<Number>) {
      const Real square = abs_squared(x);
      const auto vanishes = square < splat<Real>(least_normal<LaneOf<Real>>);
      magnitude = sqrt(if_else(vanishes, Real{}, square));
      phase = if_else(vanishes, one<Number>(), x / if_else(vanishes, unit, magnitude));
    } else {
      magnitude = abs(x);
      phase = if_else(x < 0, -unit, unit);
    }
  }

  Number phase;
  Real magnitude;
};

// Each member is multiplied by a power of two, so that sums of its squares can be formed freely.

template <class Real>
inline constexpr bool is_single = sizeof(LaneOf<Real>) == 4;

/// The exponent of a scaled member's largest part: as high as lets 2^31 squares be added.
template <class Real>
inline constexpr int scaled_exponent = is_single<Real> ? 43 : 491;

/// A scaled column whose squared norm is below this counts as zero. Times the square of the
/// rounding unit it is still a normal number, so underflow spoils no test of orthogonality.
template <class Real>
inline constexpr auto negligible_square = static_cast<LaneOf<Real>>(is_single<Real> ? 0x1p-76
                                                                                    : 0x1p-912);

/// The larger magnitude of a number's parts. That of a NaN is infinite.
template <class Number>
KOKKOS_FORCEINLINE_FUNCTION RealOf<Number> peak_of(const Number& x) {
  if constexpr (is_complex<Number>) {
    return max(peak_of(x.re), peak_of(x.im));
  } else {
    const auto infinite = splat<Number>(infinity<LaneOf<Number>>);
    return abs(x) < infinite ? abs(x) : infinite;
  }
}

/// The power is applied in two halves, since the whole may be out of range.
template <class Real>
class Scaling {
 public:
  Scaling() = default;
  KOKKOS_FORCEINLINE_FUNCTION explicit Scaling(const Real& peak) {
    const BitsOf<Real> power =
        scaled_exponent<Real> + bias - (bits_as<BitsOf<Real>>(peak) >> fraction);
    half_ = power >> 1;
    rest_ = power - half_;
  }

  KOKKOS_FORCEINLINE_FUNCTION Real first_factor() const { return two_to(half_); }
  KOKKOS_FORCEINLINE_FUNCTION Real second_factor() const { return two_to(rest_); }
  KOKKOS_FORCEINLINE_FUNCTION Real undo(const Real& x) const {
    return x * two_to(-half_) * two_to(-rest_);
  }

 private:
  static constexpr int fraction = std::numeric_limits<LaneOf<Real>>::digits - 1;
  static constexpr int bias = std::numeric_limits<LaneOf<Real>>::max_exponent - 1;

  KOKKOS_FORCEINLINE_FUNCTION static Real two_to(const BitsOf<Real>& power) {
    return bits_as<Real>((power + bias) << fraction);
  }

  BitsOf<Real> half_{};
  BitsOf<Real> rest_{};
};

}  // namespace lacuna::detail::svd_impl
