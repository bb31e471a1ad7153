#pragma once

#include <lacuna/detail/base/scalar.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// `1 / sqrt(x)` within two units in the last place, for a normal `Real` or a vector of them, and
/// `Bits` as wide as `x`. A square root sets errno, so it never vectorises.
template <class Real, class Bits, class Number>
KOKKOS_FORCEINLINE_FUNCTION Number newton_reciprocal_root(Number x) {
  constexpr bool single = sizeof(Real) == 4;
  using Word = std::conditional_t<single, std::int32_t, std::int64_t>;
  // Halving the exponent gives 5 bits, and each of Newton's steps doubles them.
  constexpr auto bias = static_cast<Word>(single ? 0x5f375a86 : 0x5fe6eb50c7b537a9);
  constexpr Real half = 0.5;
  const auto step = [x](Number y) { return y + y * (half - (half * x * y) * y); };
  const Number y = step(step(step(bits_as<Number>(bias - (bits_as<Bits>(x) >> 1)))));
  return single ? y : step(y);
}

}  // namespace lacuna::detail
