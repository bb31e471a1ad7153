#pragma once

// Random numbers that depend on a counter alone, so every back end makes the same inputs.

#include <harness/types.hpp>

#include <cstdint>

namespace lacuna::bench {

/// The top 31 bits of Steele, Lea and Flood's SplitMix64.
KOKKOS_INLINE_FUNCTION int random_bits(std::uint64_t counter) {
  std::uint64_t z = (counter + 1) * 0x9e3779b97f4a7c15U;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
  z = (z ^ z >> 27) * 0x94d049bb133111ebU;
  return static_cast<int>(z >> 33);
}

KOKKOS_INLINE_FUNCTION double random_fraction(std::uint64_t counter) {
  return random_bits(counter) * 0x1p-31;
}

/// No random value is larger in magnitude.
inline constexpr double value_bound = 4;

struct RandomValue {
  KOKKOS_FUNCTION double operator()(std::int64_t i) const {
    return value_bound * (2 * random_fraction((seed << 40) + i) - 1);
  }
  std::uint64_t seed;
};

template <class Real>
CsrMatrix<Real> with_random_values(const CsrPattern<>& pattern, std::uint64_t seed) {
  CsrMatrix<Real> matrix(Exec(), pattern);
  detail::generate(Exec(), "bench::random", matrix.values().data(), matrix.nnz(),
                   RandomValue{seed});
  return matrix;
}

}  // namespace lacuna::bench
