#pragma once

// The kernels of an input gradient read zeros beyond the edges of `dy`, where the true sum has no
// term. That differs only if a tap is not finite, so such channels are done again.

#include <lacuna/detail/base/kokkos_compat.hpp>
#include <lacuna/nn/detail/general_correlate.hpp>

#include <cstdint>

namespace lacuna::detail::nn {

/// A thread has one of the `shares` of a channel's patches.
template <class T>
struct RedoNonFiniteChannels {
  /// Nearly every thread ends after the taps, so the kernel's time is their rounds of loads.
  static constexpr int in_flight = 8;

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t channel = shares.quotient(thread);
    if (has_finite_taps(channel)) return;
    for (std::int64_t number = thread - channel * shares.divisor(); number < kernel.patches.count();
         number += shares.divisor()) {
      Patch<std::int64_t> patch = kernel.patches[number];
      patch.channel = channel;
      kernel.write(patch);
    }
  }

  KOKKOS_FUNCTION bool has_finite_taps(std::int64_t channel) const {
    const FilterAxes& filter = kernel.shape.filter;
    const std::int64_t start = kernel.shape.start_of(channel).filter;
    bool all = true;
    for (std::int64_t term = 0; term < kernel.shape.terms; ++term) {
      for (std::int64_t a = 0; a < filter.row.extent; ++a) {
        const std::int64_t row = start + term * filter.multiple.stride + a * filter.row.stride;
        for (std::int64_t first = 0; first < filter.column.extent; first += in_flight) {
          LACUNA_IMPL_UNROLL
          for (int k = 0; k < in_flight; ++k) {
            const std::int64_t b = min(first + k, filter.column.extent - 1);
            const T tap = kernel.arrays.filter[row + b * filter.column.stride];
            all &= math::isfinite(static_cast<Accumulator<T>>(tap));
          }
        }
      }
    }
    return all;
  }

  /// Its patches are those of one channel.
  GeneralCorrelation<T, std::int64_t, Summing::wide_without_padding> kernel;
  Divider shares;
};

template <class Exec, class T>
void redo_non_finite_channels(const Exec& exec, const char* label, const Correlation& shape,
                              const CorrelationArrays<T>& arrays) {
  // As many as any GPU runs at once, so that they all read their taps together.
  constexpr std::int64_t threads = runs_on_host<Exec> ? 1 : 8192;
  const std::int64_t channels = shape.target.channel.extent;
  const std::int64_t shares = divide_up(threads, channels);
  for_each_index(exec, label, channels * shares,
                 RedoNonFiniteChannels<T>{{shape, arrays, 1}, Divider(shares)},
                 short_loop / max<std::int64_t>(shape.filter.taps() * shape.terms, 1));
}

}  // namespace lacuna::detail::nn
