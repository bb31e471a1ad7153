#pragma once

#include <lacuna/detail/host/prefetch.hpp>
#include <lacuna/detail/host/scan.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/scalar.hpp>
#include <lacuna/detail/scratch.hpp>
#include <lacuna/detail/sort_buffers.hpp>

#include <array>
#include <cstdint>

namespace lacuna::detail {

/// A least-significant-digit radix sort in which each thread counts, then moves, one range of keys.
template <class Exec, class Key, class Index, class MemorySpace>
void host_radix_sort(const Exec& exec, SortBuffers<Key, Index>& buffers, int bits,
                     Workspace<MemorySpace>* workspace) {
  // The lines being written, two for each digit, must stay in the second-level cache.
  constexpr int most_digit_bits = 11;
  // Fewer keys than this are not worth a thread's own counters.
  constexpr std::int64_t least_range = 8192;
  using Counters = std::array<Index, 1U << most_digit_bits>;

  const int digit_bits = divide_up(bits, divide_up(bits, most_digit_bits));
  const std::int64_t digits = std::int64_t{1} << digit_bits;
  const std::int64_t count = buffers.count;
  const auto ranges = smaller<std::int64_t>(exec.concurrency(), divide_up(count, least_range));
  const std::int64_t length = divide_up(count, ranges);
  Scratch scratch(exec, workspace);
  auto* starts = scratch.template take<Index>(digits * ranges);

  for (int shift = 0; shift < bits; shift += digit_bits) {
    const Digit digit{shift, smaller(digit_bits, bits - shift)};
    const SortBuffers<Key, Index> pass = buffers;
    for_each_index(exec, "lacuna::sort_by_key::count", ranges, [=](std::int64_t range) {
      Counters counts{};
      const std::int64_t end = smaller(count, (range + 1) * length);
      for (std::int64_t i = range * length; i < end; ++i) ++counts[digit(pass.keys[i])];
      for (std::int64_t d = 0; d < digits; ++d) starts[d * ranges + range] = counts[d];
    });
    host_exclusive_scan(exec, "lacuna::sort_by_key::scan", starts, digits * ranges);
    for_each_index(exec, "lacuna::sort_by_key::move", ranges, [=](std::int64_t range) {
      Counters next;
      for (std::int64_t d = 0; d < digits; ++d) next[d] = starts[d * ranges + range];
      // A local copy cannot alias the stores.
      const Digit digit_of = digit;
      const std::int64_t end = smaller(count, (range + 1) * length);
      for (std::int64_t i = range * length; i < end; ++i) {
        const Key key = pass.keys[i];
        const Index to = next[digit_of(key)]++;
        // The hardware cannot follow so many streams.
        prefetch_gathered(pass.spare_keys + to + cache_line / sizeof(Key));
        prefetch_gathered(pass.spare_values + to + cache_line / sizeof(Index));
        pass.spare_keys[to] = key;
        pass.spare_values[to] = pass.values[i];
      }
    });
    buffers.swap();
  }
}

}  // namespace lacuna::detail
