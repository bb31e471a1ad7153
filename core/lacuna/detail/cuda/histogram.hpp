#pragma once

#include <lacuna/detail/cuda/cub_call.hpp>

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_histogram.cuh>

#include <cstdint>

namespace lacuna::detail {

template <class BinOf>
struct NarrowBin {
  KOKKOS_FUNCTION int operator()(std::int64_t i) const { return static_cast<int>(bin_of(i)); }
  BinOf bin_of;
};

template <class BinOf>
auto cub_histogram_call(const BinOf& bin_of, std::int64_t count, unsigned* counts,
                        std::int64_t bins) {
  return [=](void* storage, std::size_t& bytes, cudaStream_t stream) {
    const auto samples = thrust::make_transform_iterator(thrust::counting_iterator<std::int64_t>(0),
                                                         NarrowBin<BinOf>{bin_of});
    const auto top = static_cast<int>(bins);
    return cub::DeviceHistogram::HistogramEven(storage, bytes, samples, counts, top + 1, 0, top,
                                               static_cast<int>(count), stream);
  };
}

}  // namespace lacuna::detail
