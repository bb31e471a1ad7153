#pragma once

#include <lacuna/detail/cuda/cub_call.hpp>
#include <lacuna/detail/sort_buffers.hpp>

#include <cub/device/device_radix_sort.cuh>

namespace lacuna::detail {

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

}  // namespace lacuna::detail
