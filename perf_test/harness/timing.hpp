#pragma once

#include <functional>

namespace lacuna::bench {

/// Wall-clock milliseconds from queueing `work` until the default instance has finished it.
double time_ms(const std::function<void()>& work);

/// The median of several such times, after one run to warm up.
double median_ms(const std::function<void()>& work);

/// The most memory that `work` has allocated through Kokkos at one time.
double peak_bytes(const std::function<void()>& work);

/// Bytes read plus bytes written in a millisecond by the fastest copy of an array far larger than
/// the caches. Measured once in each run.
double copy_rate();

}  // namespace lacuna::bench
