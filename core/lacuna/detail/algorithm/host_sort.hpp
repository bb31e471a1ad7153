#pragma once

#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/algorithm/sort_buffers.hpp>
#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/host/loops.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

namespace lacuna::detail {
inline namespace LACUNA_IMPL_HOST_ABI {

/// One thread's pairs on their way to a pass's output. They gather in a short line for each digit,
/// since single stores to so many places would each wait for the cache.
template <class Key, class Index>
struct SortLines {
  static constexpr int length = 16;
  struct Line {
    Key keys[length];
    Index values[length];
  };

  void put(unsigned digit, Index to, Key key, Index value) const {
    Line& line = lines[digit];
    line.keys[to % length] = key;
    line.values[to % length] = value;
    if (to % length != length - 1) return;
    const Index begin = to - (length - 1);
    if (begin < firsts[digit]) return write(digit, firsts[digit], to + 1);
    std::memcpy(keys + begin, line.keys, sizeof(line.keys));
    std::memcpy(values + begin, line.values, sizeof(line.values));
    prefetch_gathered(keys + to + 1, length);
    prefetch_gathered(values + to + 1, length);
  }

  /// Writes what is left of a digit whose pairs end at `end`.
  void finish(unsigned digit, Index end) const {
    write(digit, max<Index>(firsts[digit], end - end % length), end);
  }

  void write(unsigned digit, Index begin, Index end) const {
    for (Index to = begin; to < end; ++to) {
      keys[to] = lines[digit].keys[to % length];
      values[to] = lines[digit].values[to % length];
    }
  }

  Line* lines;
  /// Where each digit's pairs begin. Earlier places are another's.
  const Index* firsts;
  Key* keys;
  Index* values;
};

/// A least-significant-digit radix sort in which each thread counts, then moves, one range of keys.
template <class Exec, class Key, class Index, class MemorySpace>
void host_radix_sort(const Exec& exec, SortBuffers<Key, Index>& buffers, int bits,
                     Workspace<MemorySpace>* workspace) {
  // A thread's lines must stay in the second-level cache.
  constexpr int most_digit_bits = 11;
  // Fewer keys than these are not worth a thread's own counters, or its lines.
  constexpr std::int64_t least_range = 8192;
  constexpr std::int64_t least_for_lines = std::int64_t{1} << 17;
  using Counters = std::array<Index, 1U << most_digit_bits>;
  using Lines = SortLines<Key, Index>;

  const int digit_bits = divide_up(bits, divide_up(bits, most_digit_bits));
  const std::int64_t digits = std::int64_t{1} << digit_bits;
  const std::int64_t count = buffers.count;
  const auto ranges = min<std::int64_t>(exec.concurrency(), divide_up(count, least_range));
  const std::int64_t length = divide_up(count, ranges);
  Scratch scratch(exec, workspace);
  auto* starts = scratch.template take<Index>(digits * ranges);
  auto* lines =
      scratch.template take<typename Lines::Line>(length < least_for_lines ? 0 : digits * ranges);

  for (int shift = 0; shift < bits; shift += digit_bits) {
    const Digit digit{shift, min(digit_bits, bits - shift)};
    const SortBuffers<Key, Index> pass = buffers;
    for_each_index(exec, "lacuna::sort_by_key::count", ranges, [=](std::int64_t range) {
      Counters counts{};
      scatter_loop(
          range * length, min(count, (range + 1) * length),
          [=](std::int64_t i) { return digit(pass.keys[i]); },
          [&](std::int64_t /*i*/, unsigned own) { ++counts[own]; });
      for (std::int64_t d = 0; d < digits; ++d) starts[d * ranges + range] = counts[d];
    });
    host_exclusive_scan(exec, "lacuna::sort_by_key::scan", starts, digits * ranges);
    for_each_index(exec, "lacuna::sort_by_key::move", ranges, [=](std::int64_t range) {
      Counters next;
      for (std::int64_t d = 0; d < digits; ++d) next[d] = starts[d * ranges + range];
      const std::int64_t begin = range * length;
      const std::int64_t end = min(count, begin + length);
      const auto claim = [=, &next](std::int64_t i) { return next[digit(pass.keys[i])]++; };
      if (!lines) {
        for (std::int64_t i = begin; i < end; ++i) {
          const Index to = claim(i);
          pass.spare_keys[to] = pass.keys[i];
          pass.spare_values[to] = pass.values[i];
        }
        return;
      }
      Counters firsts;
      std::copy_n(next.begin(), digits, firsts.begin());
      const Lines own{lines + range * digits, firsts.data(), pass.spare_keys, pass.spare_values};
      scatter_loop(begin, end, claim, [=](std::int64_t i, Index to) {
        own.put(digit(pass.keys[i]), to, pass.keys[i], pass.values[i]);
      });
      for (unsigned d = 0; d < digits; ++d) own.finish(d, next[d]);
    });
    buffers.swap();
  }
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
