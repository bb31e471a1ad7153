#pragma once

// The few consecutive or interleaved features of a dense vector that one GPU lane works on.

#include <lacuna/detail/backend.hpp>

#include <cstddef>
#include <cstdint>

namespace lacuna::detail {

/// The widest load that a GPU thread has.
inline constexpr std::size_t pack_bytes = 16;

template <class T>
inline constexpr int pack_size = pack_bytes % sizeof(T) == 0 ? int{pack_bytes / sizeof(T)} : 1;

template <class T, int Size>
struct alignas(Size > 1 ? Size * sizeof(T) : alignof(T)) Pack {
  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int k) { return items[k]; }
  KOKKOS_FORCEINLINE_FUNCTION const T& operator[](int k) const { return items[k]; }

  T items[Size];
};

/// Whether `data`, plus any multiples of `strides`, is an address that a whole pack can start at.
template <class T, class... Strides>
bool is_pack_aligned(const T* data, Strides... strides) {
  return reinterpret_cast<std::uintptr_t>(data) % pack_bytes == 0 &&
         ((static_cast<std::size_t>(strides) * sizeof(T) % pack_bytes == 0) && ...);
}

/// Features `first` to `first + Size - 1` of aligned, contiguous vectors: one access.
template <int Size>
struct WholePack {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Pack<T, Size> read(const T* vector, std::int64_t /*stride*/) const {
    return *reinterpret_cast<const Pack<T, Size>*>(vector + first);
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void write(T* vector, std::int64_t /*stride*/,
                                         const Pack<T, Size>& pack) const {
    *reinterpret_cast<Pack<T, Size>*>(vector + first) = pack;
  }

  std::int64_t first;
};

/// Up to `Size` features, `step` apart, of any vectors. Those from `width` on read as zero.
template <int Size>
struct LoosePack {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Pack<T, Size> read(const T* vector, std::int64_t stride) const {
    Pack<T, Size> pack;
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Size; ++k) pack[k] = has(k) ? vector[(first + k * step) * stride] : T{};
    return pack;
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void write(T* vector, std::int64_t stride,
                                         const Pack<T, Size>& pack) const {
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Size; ++k) {
      if (has(k)) vector[(first + k * step) * stride] = pack[k];
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION bool has(int k) const { return first + k * step < width; }

  std::int64_t first;
  int step;
  std::int64_t width;
};

}  // namespace lacuna::detail
