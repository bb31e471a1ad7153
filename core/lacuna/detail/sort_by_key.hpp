#pragma once

#include <lacuna/detail/backend.hpp>
#include <lacuna/detail/host/radix_sort.hpp>
#include <lacuna/detail/portable/radix_sort.hpp>
#include <lacuna/detail/sort_buffers.hpp>
#include <lacuna/workspace.hpp>
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
#include <lacuna/detail/cuda/radix_sort.hpp>
#endif

#include <type_traits>

namespace lacuna::detail {

/// A stable sort by the low `bits` of the keys. `Index` must be able to hold the count.
template <class Exec, class Key, class Index, class MemorySpace>
void sort_by_key(const Exec& exec, SortBuffers<Key, Index>& buffers, int bits,
                 Workspace<MemorySpace>* workspace) {
  static_assert(std::is_unsigned_v<Key> && std::is_unsigned_v<Index>);
  if (buffers.count < 2 || bits == 0) return;
  if constexpr (runs_on_host<Exec>) {
    host_radix_sort(exec, buffers, bits, workspace);
  } else if constexpr (uses_cuda_schedule<Exec>) {
    cub_radix_sort(exec, buffers, bits, workspace);
  } else {
    portable_radix_sort<StreamingTeam<Exec>>(exec, buffers, bits, workspace);
  }
}

}  // namespace lacuna::detail
