#pragma once

// Loads and stores that tell a GPU what to keep in its caches. Elsewhere they are plain.

#include <Kokkos_Macros.hpp>

#include <cstring>
#include <type_traits>

namespace lacuna::detail {

#ifdef __CUDA_ARCH__
template <class T>
inline constexpr bool is_one_access = alignof(T) == sizeof(T) &&
                                      (sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16);

template <class T>
using AccessWord =
    std::conditional_t<sizeof(T) == 4, int, std::conditional_t<sizeof(T) == 8, int2, int4>>;

template <class T>
__device__ inline T from_word(const AccessWord<T>& word) {
  T value;
  std::memcpy(static_cast<void*>(&value), &word, sizeof(T));
  return value;
}
#endif

/// For memory that the kernel does not write.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T load_constant(const T* address) {
#ifdef __CUDA_ARCH__
  if constexpr (is_one_access<T>)
    return from_word<T>(__ldg(reinterpret_cast<const AccessWord<T>*>(address)));
#endif
  return *address;
}

/// For memory that is read once, and should not push gathered data out of the caches.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T load_once(const T* address) {
#ifdef __CUDA_ARCH__
  if constexpr (is_one_access<T>)
    return from_word<T>(__ldcs(reinterpret_cast<const AccessWord<T>*>(address)));
#endif
  return load_constant(address);
}

/// For results that the kernel does not read again.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void store_once(T* address, const T& value) {
#ifdef __CUDA_ARCH__
  if constexpr (is_one_access<T>) {
    AccessWord<T> word;
    std::memcpy(&word, &value, sizeof(T));
    return __stcs(reinterpret_cast<AccessWord<T>*>(address), word);
  }
#endif
  *address = value;
}

/// For a load that is needed late, when no register can be spared for it until then.
KOKKOS_FORCEINLINE_FUNCTION void load_soon([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.L1 [%0];" : : "l"(address));
#endif
}

/// A GPU compiler likes to start a gather as soon as it can, and its wait for the index then holds
/// up the loads behind it. It moves no plain load to before this, though it does a load_constant.
KOKKOS_FORCEINLINE_FUNCTION void issue_loads() {
#ifdef __CUDA_ARCH__
  __syncwarp(__activemask());
#endif
}

/// Makes a GPU compiler hold an address that it would otherwise work out again at every use.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T* keep_in_registers(T* address) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(address));
#endif
  return address;
}

/// Makes a GPU compiler work out again what follows from `number`, and hold no register for that
/// until here.
KOKKOS_FORCEINLINE_FUNCTION int afresh(int number) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(number));
#endif
  return number;
}

}  // namespace lacuna::detail
