#pragma once

#include <lacuna/detail/cuda/cub_call.hpp>

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_histogram.cuh>

#include <cstdint>

namespace lacuna::detail {

/// CUB gives each thread 16 consecutive samples, which would not coalesce. Their order does not
/// matter to a histogram, so each warp's share is transposed.
template <class BinOf>
struct CoalescedBins {
  static constexpr int per_thread = 16;
  static constexpr int per_warp = 32 * per_thread;

  KOKKOS_FUNCTION int operator()(int i) const {
    const int share = i & -per_warp;
    const int within = i & (per_warp - 1);
    if (share + per_warp <= count) i = share + within % per_thread * 32 + within / per_thread;
    return static_cast<int>(bin_of(i));
  }
  BinOf bin_of;
  int count;
};

template <class BinOf>
auto cub_histogram_call(const BinOf& bin_of, std::int64_t count, unsigned* counts,
                        std::int64_t bins) {
  return [=](void* storage, std::size_t& bytes, cudaStream_t stream) {
    const auto samples = thrust::make_transform_iterator(
        thrust::counting_iterator<int>(0), CoalescedBins<BinOf>{bin_of, static_cast<int>(count)});
    const auto top = static_cast<int>(bins);
    return cub::DeviceHistogram::HistogramEven(storage, bytes, samples, counts, top + 1, 0, top,
                                               static_cast<int>(count), stream);
  };
}

}  // namespace lacuna::detail
