#pragma once

// A stable sort by key, and moving elements into the order that it finds.

#include <lacuna/detail/algorithm/host_sort.hpp>
#include <lacuna/detail/algorithm/sort_buffers.hpp>
#include <lacuna/detail/algorithm/team_sort.hpp>
#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/workspace.hpp>
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
#include <cub/device/device_radix_sort.cuh>
#include <lacuna/detail/cuda/cub.hpp>
#endif

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

#ifdef LACUNA_IMPL_CUDA_SCHEDULE
template <class Key, class Index, class MemorySpace>
void cub_radix_sort(const Kokkos::Cuda& exec, SortBuffers<Key, Index>& buffers, int bits,
                    Workspace<MemorySpace>* workspace) {
  cub::DoubleBuffer<Key> keys(buffers.keys, buffers.spare_keys);
  cub::DoubleBuffer<Index> values(buffers.values, buffers.spare_values);
  // The count is an Index, so that CUB's own offsets are no wider than they need be.
  const auto count = static_cast<Index>(buffers.count);
  run_cub(exec, "lacuna::sort_by_key::cub", workspace,
          [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
            return cub::DeviceRadixSort::SortPairs(storage, bytes, keys, values, count, 0, bits,
                                                   stream);
          });
  buffers = {keys.Current(), keys.Alternate(), values.Current(), values.Alternate(), buffers.count};
}
#endif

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

struct Position {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const { return i; }
};

template <class T, class Index>
struct ReadPermuted {
  KOKKOS_FUNCTION T operator()(std::int64_t i) const { return from[order[i]]; }
  const T* from;
  const Index* order;
};

/// `to[i] = from[order[i]]`, or a plain copy if `order` is null.
template <class Exec, class T, class Index>
void permute(const Exec& exec, const char* label, T* to, std::int64_t count, const T* from,
             const Index* order) {
  if (order) {
    generate(exec, label, to, count, ReadPermuted<T, Index>{from, order});
  } else {
    copy(exec, label, to, count, from);
  }
}

#define LACUNA_IMPL_SORT()                                                                      \
  LACUNA_IMPL_ENTRY(sort_by_key<DefaultExec, std::uint32_t, std::uint32_t, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(sort_by_key<DefaultExec, std::uint64_t, std::uint32_t, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(sort_by_key<DefaultExec, std::uint32_t, std::uint64_t, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(sort_by_key<DefaultExec, std::uint64_t, std::uint64_t, DefaultMemorySpace>)
LACUNA_IMPL_FOR_ANY(LACUNA_IMPL_SORT)

}  // namespace lacuna::detail
