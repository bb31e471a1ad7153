#pragma once

// Two 16-bit types that are the same on every back end. They only store numbers: either converts
// to and from `float`, and arithmetic is done there.

#include <Kokkos_Macros.hpp>

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace lacuna {
namespace detail {

template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To bits_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

// On a CPU the conversions have no branches, so that loops over them vectorise.

/// IEEE's binary16.
struct HalfFormat {
  KOKKOS_FORCEINLINE_FUNCTION static float decode(std::uint16_t bits) {
#ifdef __CUDA_ARCH__
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
#else
    const std::uint32_t size = (bits & 0x7fffU) << 13;
    const std::uint32_t is_subnormal = -std::uint32_t{size < 1U << 23};
    const std::uint32_t is_special = -std::uint32_t{size >= 31U << 23};
    // A subnormal number gets a leading one, which the subtraction takes away.
    const float value =
        bits_as<float>(size + rebias + (is_special & rebias) + (is_subnormal & 1U << 23)) -
        bits_as<float>(is_subnormal & least_normal);
    return bits_as<float>(bits_as<std::uint32_t>(value) | (bits & 0x8000U) << 16);
#endif
  }

  KOKKOS_FORCEINLINE_FUNCTION static std::uint16_t encode(float value) {
#ifdef __CUDA_ARCH__
    std::uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
#else
    const auto all = bits_as<std::uint32_t>(value);
    const std::uint32_t size = all & 0x7fffffffU;
    // Beside one half, a float has the spacing of the subnormal numbers.
    const auto subnormal = bits_as<std::uint32_t>(bits_as<float>(size) + 0.5F) - (126U << 23);
    const std::uint32_t normal = (size - rebias + 0xfffU + (size >> 13 & 1U)) >> 13;
    const std::uint32_t is_subnormal = -std::uint32_t{size < least_normal};
    const std::uint32_t rounded = (subnormal & is_subnormal) | (normal & ~is_subnormal);
    const std::uint32_t quiet = size > 0x7f800000U ? 0x200U : 0U;
    return static_cast<std::uint16_t>((rounded < 0x7c00U ? rounded : 0x7c00U) | quiet |
                                      (all >> 16 & 0x8000U));
#endif
  }

  // As bits of a float.
  static constexpr std::uint32_t rebias = (127U - 15U) << 23;
  static constexpr std::uint32_t least_normal = rebias + (1U << 23);
};

/// The upper half of a float.
struct Bfloat16Format {
  KOKKOS_FORCEINLINE_FUNCTION static float decode(std::uint16_t bits) {
    return bits_as<float>(std::uint32_t{bits} << 16);
  }

  KOKKOS_FORCEINLINE_FUNCTION static std::uint16_t encode(float value) {
    const auto all = bits_as<std::uint32_t>(value);
    const bool is_nan = (all & 0x7fffffffU) > 0x7f800000U;
    return static_cast<std::uint16_t>(
        (is_nan ? all | 1U << 22 : all + 0x7fffU + (all >> 16 & 1U)) >> 16);
  }
};

template <class Format>
class Float16 {
 public:
  Float16() = default;

  /// Rounds to `float`, and that to the nearest, with ties to even.
  template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
  KOKKOS_FORCEINLINE_FUNCTION Float16(Number value)
      : bits_(Format::encode(static_cast<float>(value))) {}

  KOKKOS_FORCEINLINE_FUNCTION operator float() const { return Format::decode(bits_); }

 private:
  std::uint16_t bits_;
};

}  // namespace detail

/// 11 significant bits, and numbers up to 65,504. It has the bits of CUDA's `__half`.
struct half : detail::Float16<detail::HalfFormat> {
  using Float16::Float16;
};

/// 8 significant bits, and the range of `float`. It has the bits of CUDA's `__nv_bfloat16`.
struct bfloat16 : detail::Float16<detail::Bfloat16Format> {
  using Float16::Float16;
};

}  // namespace lacuna
