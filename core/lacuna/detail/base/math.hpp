#pragma once

// Real functions in the form that is fastest on each kind of machine.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/detail/base/scalar.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

// Arithmetic for which a GPU has a much shorter form than the plain expression compiles to.

/// The larger of a number and `x`, or the number if `x` is NaN.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real max_number(Real number, Real x) {
#ifdef LACUNA_IMPL_DEVICE_PASS
  return math::fmax(number, x);
#else
  return max(number, x);
#endif
}

KOKKOS_FORCEINLINE_FUNCTION int count_bits(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

/// The position of the lowest set bit. There must be one.
KOKKOS_FORCEINLINE_FUNCTION int lowest_bit(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(bits)) - 1;
#else
  return __builtin_ctzll(bits);
#endif
}

/// `a / b` within two units in the last place, for `b` from 1 to 2^64; NaN for 0 / 0 or a NaN.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real quotient(Real a, Real b) {
#ifdef __CUDA_ARCH__
  // A full division also tests for extreme operands, with a branch and a call.
  Real reciprocal;
  if constexpr (std::is_same_v<Real, float>) {
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(b));
  } else {
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(reciprocal) : "d"(b));
    // That gives 20 bits, and a step of third order triples them.
    const Real residual = fma(-b, reciprocal, 1.0);
    reciprocal = fma(reciprocal, fma(residual, residual, residual), reciprocal);
  }
  return a * reciprocal;
#else
  return a / b;
#endif
}

template <class Real>
struct ExpConstants;

// ln 2 is split so that `n * ln2_high` is exact. The degree leaves a truncation error under a
// quarter of a unit in the last place for |r| <= ln(2) / 2.
template <>
struct ExpConstants<float> {
  using Bits = std::uint32_t;
  static constexpr int fraction_bits = 23;
  static constexpr int bias = 127;
  static constexpr int degree = 7;
  static constexpr float ln2_high = 0x1.62e4p-1F;
  static constexpr float ln2_low = 0x1.7f7d1cp-20F;
  static constexpr float least_normal_argument = -87.33F;
};

template <>
struct ExpConstants<double> {
  using Bits = std::uint64_t;
  static constexpr int fraction_bits = 52;
  static constexpr int bias = 1023;
  static constexpr int degree = 13;
  static constexpr double ln2_high = 0x1.62e42feep-1;
  static constexpr double ln2_low = 0x1.a39ef35793c76p-33;
  static constexpr double least_normal_argument = -708.39;
};

/// The sum of `r^(k - Power) / k!` for `Power <= k <= Degree`, where `Factorial` is `Power!`.
template <int Degree, int Power = 0, std::int64_t Factorial = 1, class Real>
KOKKOS_FORCEINLINE_FUNCTION Real exp_series(Real r) {
  constexpr auto coefficient = static_cast<Real>(1.0 / Factorial);
  if constexpr (Power < Degree)
    r = coefficient + r * exp_series<Degree, Power + 1, Factorial*(Power + 1)>(r);
  return Power < Degree ? r : coefficient;
}

/// No branch and no call, so that a loop over it vectorises without -ffast-math.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real exp_without_branches(Real x) {
  using Constants = ExpConstants<Real>;
  using Bits = typename Constants::Bits;
  constexpr auto log2_e = static_cast<Real>(1.4426950408889634);
  // Adding this rounds to an integer and leaves it in the low bits.
  constexpr auto rounder = static_cast<Real>(Bits{3} << (Constants::fraction_bits - 1));

  const Bits exponent = bits_as<Bits>(x * log2_e + rounder) - bits_as<Bits>(rounder);
  const auto n = static_cast<Real>(static_cast<std::int32_t>(exponent));
  const Real r = x - n * Constants::ln2_high - n * Constants::ln2_low;
  const auto two_to_n = bits_as<Real>((exponent + Constants::bias) << Constants::fraction_bits);
  const Bits keep = x < Constants::least_normal_argument ? Bits{0} : ~Bits{0};
  return bits_as<Real>(bits_as<Bits>(exp_series<Constants::degree>(r) * two_to_n) & keep);
}

/// `exp(x)` for `x <= 0` or NaN, within two units in the last place. A subnormal result may be 0.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real exp_nonpositive(Real x) {
#ifdef LACUNA_IMPL_DEVICE_PASS
  // GPUs have an instruction for it, in single precision only.
  if constexpr (std::is_same_v<Real, float>) {
    return math::exp(x);
  } else
#endif
  {
    return exp_without_branches(x);
  }
}

/// exp_nonpositive for a difference of rounded numbers. Its relative error may grow with `|x|`, as
/// that of the argument's rounding does.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real exp_of_difference(Real x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) {
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x * 1.44269504F));
    return power;
  } else
#endif
  {
    return exp_nonpositive(x);
  }
}

}  // namespace lacuna::detail
