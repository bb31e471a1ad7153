#pragma once

#include <Kokkos_Macros.hpp>

namespace lacuna::detail {

/// An array whose elements are never constructed: shared memory forbids it, and a tile's buffer on
/// the stack would be zeroed for nothing.
template <class T, int Size>
struct RawArray {
  KOKKOS_FORCEINLINE_FUNCTION T* data() { return static_cast<T*>(static_cast<void*>(bytes)); }
  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int i) { return data()[i]; }

  alignas(T) unsigned char bytes[sizeof(T) * Size];
};

}  // namespace lacuna::detail
