#pragma once

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/detail/base/message.hpp>
#include <lacuna/error.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <memory>
#include <new>
#include <string>
#include <type_traits>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace lacuna::detail {

/// Asks for huge pages, as NumPy does. The first writes to a fresh array then fault 512 times less
/// often; with small pages the faults take longer than most operators.
inline void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{1} << 21;
  if (bytes >= 2 * huge_page && std::align(huge_page, huge_page, memory, bytes)) {
    madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  }
#endif
}

template <class MemorySpace>
MemoryError cannot_allocate(const char* label, std::int64_t bytes) {
  return MemoryError(concat(label, ": cannot allocate ", bytes, " bytes in ", MemorySpace::name()));
}

/// An uninitialised View of any type. Throws MemoryError.
template <class View, class Exec, class... Extents>
View allocate_view(const Exec& exec, const char* label, Extents... extents) {
  const double bytes =
      (static_cast<double>(sizeof(typename View::value_type)) * ... * static_cast<double>(extents));
  // Kokkos would multiply the extents without a check.
  if (bytes >= 0x1p62) throw MemoryError(concat(label, ": cannot allocate over 2^62 bytes"));
  try {
    View view(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, std::string(label)),
              static_cast<std::size_t>(extents)...);
    if constexpr (std::is_same_v<typename View::memory_space, Kokkos::HostSpace>) {
      prefer_huge_pages(const_cast<typename View::non_const_value_type*>(view.data()),
                        static_cast<std::size_t>(bytes));
    }
    return view;
  } catch (const std::exception&) {
    throw cannot_allocate<typename View::memory_space>(label, static_cast<std::int64_t>(bytes));
  }
}

/// An uninitialised array. Throws MemoryError.
template <class T, class MemorySpace, class Exec>
Kokkos::View<T*, MemorySpace> allocate(const Exec& exec, const char* label, std::int64_t count) {
  return allocate_view<Kokkos::View<T*, MemorySpace>>(exec, label, count);
}

/// Runs `call`, for code that allocates through the standard library.
template <class Call>
auto with_memory_errors(const char* op, const Call& call) {
  try {
    return call();
  } catch (const std::bad_alloc&) {
    throw MemoryError(message(op, "out of host memory"));
  }
}

/// Copies between the host and `exec`'s memory, after the work queued so far, and waits.
template <class ToSpace, class FromSpace, class Exec>
void transfer(const Exec& exec, void* to, const void* from, std::size_t bytes) {
  if constexpr (runs_on_host<Exec>) {
    fence(exec, "lacuna::transfer");
    if (bytes > 0) std::memcpy(to, from, bytes);
  } else {
    // As bytes, so that deep_copy, which is slow to compile, has one instantiation each way.
    using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;
    with_kokkos_errors("lacuna::transfer", [&] {
      Kokkos::deep_copy(
          exec, Kokkos::View<char*, ToSpace, Unmanaged>(static_cast<char*>(to), bytes),
          Kokkos::View<const char*, FromSpace, Unmanaged>(static_cast<const char*>(from), bytes));
    });
    fence(exec, "lacuna::transfer");
  }
}

/// Waits for `exec` and returns the value at `address`, which is in `MemorySpace`.
template <class MemorySpace, class Exec, class T>
T read_back(const Exec& exec, const T* address) {
  T value{};
  transfer<Kokkos::HostSpace, MemorySpace>(exec, &value, address, sizeof(T));
  return value;
}

}  // namespace lacuna::detail
