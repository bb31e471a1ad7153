#pragma once

// Dropout decides from the seed and an entry's place alone, so every pass and back end agrees.

#include <lacuna/detail/base/dense.hpp>
#include <lacuna/detail/host/simd.hpp>

#include <cstdint>

namespace lacuna::detail::attention_impl {

/// A step of SplitMix64.
KOKKOS_FORCEINLINE_FUNCTION std::uint64_t mixed(std::uint64_t bits) {
  bits += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

inline constexpr int philox_rounds = 10;
inline constexpr std::uint32_t philox_multiplier = 0xd256d193;
inline constexpr std::uint32_t philox_key_step = 0x9e3779b9;

/// The first word of Philox-2x32-10, by Salmon, Moraes, Dror and Shaw.
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t philox(std::uint32_t first, std::uint32_t second,
                                                 std::uint32_t key) {
  LACUNA_IMPL_UNROLL
  for (int round = 0; round < philox_rounds; ++round, key += philox_key_step) {
    const std::uint64_t product = std::uint64_t{philox_multiplier} * first;
    first = static_cast<std::uint32_t>(product >> 32) ^ key ^ second;
    second = static_cast<std::uint32_t>(product);
  }
  return first;
}

template <class Real>
struct Dropout {
  /// For one member and head.
  struct Stream {
    /// `own` is the swept row, and `other` the column.
    KOKKOS_FORCEINLINE_FUNCTION bool keeps(std::uint32_t own, std::uint32_t other,
                                           bool owns_keys) const {
      return philox((owns_keys ? other : own) ^ salt, owns_keys ? own : other, key) >= threshold;
    }
    std::uint32_t key;
    std::uint32_t salt;
    std::uint32_t threshold;
  };

  /// For a `rate` from 0 to 1.
  static Dropout of(double rate, std::uint64_t seed) {
    return {mixed(seed), static_cast<std::uint32_t>(min(rate * 0x1p32, 0x1p32 - 1)),
            static_cast<Real>(rate < 1 ? 1 / (1 - rate) : 0)};
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_on() const { return threshold > 0; }

  KOKKOS_FORCEINLINE_FUNCTION Stream stream(const Place& place) const {
    const std::uint64_t bits =
        mixed(mixed_seed + (static_cast<std::uint64_t>(place.member) << 32) + place.head);
    return {static_cast<std::uint32_t>(bits), static_cast<std::uint32_t>(bits >> 32), threshold};
  }

  std::uint64_t mixed_seed = 0;
  std::uint32_t threshold = 0;
  /// For the probabilities that stay.
  Real factor = 1;
};

}  // namespace lacuna::detail::attention_impl
