#pragma once

// From Hopper on, one atomic instruction adds four floats, each by itself.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/pack.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>

namespace lacuna::detail {

using FloatPack = Pack<float, pack_size<float>>;

#if defined(__CUDA_ARCH_LIST__) && CUDART_VERSION >= 12010
template <class Exec>
inline constexpr bool has_pack_atomics =
    uses_cuda_schedule<Exec>&& std::min({__CUDA_ARCH_LIST__}) >= 900;
#else
template <class Exec>
inline constexpr bool has_pack_atomics = false;
#endif

/// Only where `has_pack_atomics`. `target` must be in global memory.
KOKKOS_FORCEINLINE_FUNCTION void add_pack_atomically([[maybe_unused]] FloatPack* target,
                                                     [[maybe_unused]] const FloatPack& terms) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
  atomicAdd(reinterpret_cast<float4*>(target), make_float4(terms[0], terms[1], terms[2], terms[3]));
#endif
}

}  // namespace lacuna::detail
