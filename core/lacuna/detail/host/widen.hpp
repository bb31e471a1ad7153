#pragma once

// Loads of a CPU's vectors from numbers that may have only 16 bits.

#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/host/simd.hpp>

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace lacuna::detail {
inline namespace LACUNA_IMPL_HOST_ABI {

template <class Scalar>
inline Vector<Accumulator<Scalar>> load_widened(const Scalar* from) {
  if constexpr (std::is_floating_point_v<Scalar>) {
    return load_vector(from);
  } else {
    Vector<std::uint16_t, vector_bytes / 2> narrow;
    std::memcpy(&narrow, static_cast<const void*>(from), sizeof(narrow));
    if constexpr (std::is_same_v<Scalar, bfloat16>) {
      using Words = Vector<std::uint32_t>;
      return bits_as<Vector<float>>(__builtin_convertvector(narrow, Words) << 16);
    } else {
      Vector<float> wide;
#if defined(__F16C__) && defined(__AVX__)
      // No compiler finds this instruction for a loop.
      asm("vcvtph2ps %1, %0" : "=v"(wide) : "vm"(narrow));
#else
      for (int lane = 0; lane < vector_lanes<float>; ++lane)
        wide[lane] = static_cast<float>(from[lane]);
#endif
      return wide;
    }
  }
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
