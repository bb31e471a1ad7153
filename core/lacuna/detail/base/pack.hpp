#pragma once

// Short arrays of a fixed size, for registers, shared memory and the stack.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/cache_hints.hpp>

#include <Kokkos_Macros.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// An array whose elements are never constructed: shared memory forbids it, and a tile's buffer on
/// the stack would be zeroed for nothing.
template <class T, int Size>
struct RawArray {
  KOKKOS_FORCEINLINE_FUNCTION T* data() { return static_cast<T*>(static_cast<void*>(bytes)); }
  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int i) { return data()[i]; }

  alignas(T) unsigned char bytes[sizeof(T) * Size];
};

// The few consecutive or interleaved features of a dense vector that one GPU lane works on.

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

/// Through a pointer to const, memory that the kernel does not write.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION std::remove_const_t<T> load_element(T* address) {
  return std::is_const_v<T> ? load_constant(address) : *address;
}

/// Features `first` to `first + Size - 1` of aligned, contiguous vectors: one access.
template <int Size>
struct WholePack {
  static constexpr int size = Size;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION auto read(T* vector, std::int64_t /*stride*/) const {
    using Whole = Pack<std::remove_const_t<T>, Size>;
    return load_element(
        reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Whole, Whole>*>(vector +
                                                                                      first));
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void write(T* vector, std::int64_t /*stride*/,
                                         const Pack<T, Size>& pack) const {
    store_once(reinterpret_cast<Pack<T, Size>*>(vector + first), pack);
  }

  std::int64_t first;
};

/// Up to `Size` features, `step` apart, of any vectors. Those from `width` on read as zero.
template <int Size>
struct LoosePack {
  static constexpr int size = Size;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION auto read(T* vector, std::int64_t stride) const {
    Pack<std::remove_const_t<T>, Size> pack;
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Size; ++k) {
      pack[k] =
          has(k) ? load_element(vector + (first + k * step) * stride) : std::remove_const_t<T>{};
    }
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
