#pragma once

#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/detail/base/message.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/error.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

// A CUB algorithm here is `call(storage, bytes, stream)`, which only sets `bytes` if `storage` is
// null.

/// The same unsigned integers, under the one name of their width that the library is compiled for.
template <class Unsigned>
auto* with_fixed_width(Unsigned* data) {
  static_assert(std::is_unsigned_v<Unsigned> && is_index<Unsigned>);
  using Fixed = std::conditional_t<sizeof(Unsigned) == 4, std::uint32_t, std::uint64_t>;
  return reinterpret_cast<Fixed*>(data);
}

inline void check_cuda(cudaError_t status, const char* label) {
  if (status != cudaSuccess) {
    throw Error(concat(label, ": ", cudaGetErrorName(status), ", ", cudaGetErrorString(status)));
  }
}

template <class Call>
std::size_t cub_storage_bytes(const char* label, const Call& call) {
  std::size_t bytes = 0;
  check_cuda(call(nullptr, bytes, cudaStream_t{}), label);
  // Never none: with null storage the real call would only be asked for its size again.
  return scratch_bytes<char>(static_cast<std::int64_t>(bytes) + 1);
}

template <class MemorySpace, class Call>
void run_cub(const Kokkos::Cuda& exec, const char* label, Workspace<MemorySpace>* workspace,
             const Call& call) {
  const Region region(label);
  std::size_t bytes = cub_storage_bytes(label, call);
  Scratch scratch(exec, workspace);
  void* storage = scratch.template take<char>(static_cast<std::int64_t>(bytes));
  check_cuda(call(storage, bytes, exec.cuda_stream()), label);
}

}  // namespace lacuna::detail
