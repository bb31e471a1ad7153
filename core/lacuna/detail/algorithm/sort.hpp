#pragma once

// A stable sort by key, and moving elements into the order that it finds.

#include <lacuna/detail/algorithm/host_sort.hpp>
#include <lacuna/detail/algorithm/sort_buffers.hpp>
#include <lacuna/detail/algorithm/team_sort.hpp>
#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/workspace.hpp>
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
#include <lacuna/detail/cuda/cub.hpp>
#endif
#ifdef LACUNA_IMPL_INCLUDES_CUB
#include <cub/device/device_radix_sort.cuh>
#endif

#include <cstdint>
#include <type_traits>
#include <utility>

namespace lacuna::detail {

#ifdef LACUNA_IMPL_CUDA_SCHEDULE
/// Unless `storage` is null, it leaves the results in `buffers.keys` and `buffers.values`.
template <class Key, class Index>
cudaError_t cub_sort_pairs(void* storage, std::size_t& bytes, SortBuffers<Key, Index>& buffers,
                           int bits, cudaStream_t stream);

#ifdef LACUNA_IMPL_INCLUDES_CUB
template <class Key, class Index>
cudaError_t cub_sort_pairs(void* storage, std::size_t& bytes, SortBuffers<Key, Index>& buffers,
                           int bits, cudaStream_t stream) {
  cub::DoubleBuffer<Key> keys(buffers.keys, buffers.spare_keys);
  cub::DoubleBuffer<Index> values(buffers.values, buffers.spare_values);
  // The count is an Index, so that CUB's own offsets are no wider than they need be.
  const auto count = static_cast<Index>(buffers.count);
  const cudaError_t status =
      cub::DeviceRadixSort::SortPairs(storage, bytes, keys, values, count, 0, bits, stream);
  buffers = {keys.Current(), keys.Alternate(), values.Current(), values.Alternate(), buffers.count};
  return status;
}
#endif

template <class Key, class Index, class MemorySpace>
void cub_radix_sort(const Kokkos::Cuda& exec, SortBuffers<Key, Index>& buffers, int bits,
                    Workspace<MemorySpace>* workspace) {
  auto* const keys = with_fixed_width(buffers.keys);
  auto* const values = with_fixed_width(buffers.values);
  SortBuffers<std::decay_t<decltype(*keys)>, std::decay_t<decltype(*values)>> fixed{
      keys, with_fixed_width(buffers.spare_keys), values, with_fixed_width(buffers.spare_values),
      buffers.count};
  run_cub(exec, "lacuna::sort_by_key::cub", workspace,
          [&](void* storage, std::size_t& bytes, cudaStream_t stream) {
            return cub_sort_pairs(storage, bytes, fixed, bits, stream);
          });
  if (fixed.keys != keys) std::swap(buffers.keys, buffers.spare_keys);
  if (fixed.values != values) std::swap(buffers.values, buffers.spare_values);
}

#define LACUNA_IMPL_CUB_SORT(...) LACUNA_IMPL_ENTRY(cub_sort_pairs<__VA_ARGS__>)
#else
#define LACUNA_IMPL_CUB_SORT(...)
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

#define LACUNA_IMPL_SORT_PAIRS(...) \
  LACUNA_IMPL_CUB_SORT(__VA_ARGS__) \
  LACUNA_IMPL_ENTRY(sort_by_key<DefaultExec, __VA_ARGS__, DefaultMemorySpace>)

#define LACUNA_IMPL_SORT()                             \
  LACUNA_IMPL_SORT_PAIRS(std::uint32_t, std::uint32_t) \
  LACUNA_IMPL_SORT_PAIRS(std::uint64_t, std::uint32_t) \
  LACUNA_IMPL_SORT_PAIRS(std::uint32_t, std::uint64_t) \
  LACUNA_IMPL_SORT_PAIRS(std::uint64_t, std::uint64_t)
LACUNA_IMPL_FOR_ANY(LACUNA_IMPL_SORT)

}  // namespace lacuna::detail
