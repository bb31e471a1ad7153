#pragma once

// gather_nd of single numbers on CPU threads.

#include <lacuna/index/detail/copy_slices.hpp>

#include <cstdint>

namespace lacuna::detail {
inline namespace LACUNA_IMPL_HOST_ABI {

/// So many are checked together, and then stay in the first-level cache.
inline constexpr std::int64_t tuples_per_block = 1024;

/// In bytes. From a larger one, move_slices gains more by prefetching than its longer loop costs.
inline constexpr std::int64_t largest_cached_table = std::int64_t{64} << 20;

/// Slices of a few words, or one column after the other.
template <class RouteOf, class Copy>
struct CopyWordsOnHost {
  void operator()(std::int64_t task) const {
    const std::int64_t first = task % blocks * tuples_per_block;
    const std::int64_t end = min(first + tuples_per_block, slices);
    const bool all_good = route_of.are_good(first, end);
    for (std::int64_t word = task / blocks * words, stop = word + words; word < stop; ++word) {
      const Offsets<2> element = walk(word);
      if (all_good) {
        route_of.for_each_good(first, end, copy.from + element[0], copy.to + element[1],
                               [](char* to, const char* from) { Copy::copy_word(to, from); });
      } else {
        for (std::int64_t slice = first; slice < end; ++slice) {
          copy.store(copy.load({route_of(slice), nullptr, 0, 1}, element));
        }
      }
    }
  }

  std::int64_t slices;
  std::int64_t blocks;
  /// Of each slice in one task.
  std::int64_t words;
  const RouteOf& route_of;
  const Walk<2>& walk;
  Copy copy;
};

/// Returns false, and does nothing, for slices that move_slices copies faster.
template <class Exec, class RouteOf>
bool host_gather_words(const Exec& exec, const char* label, std::int64_t slices,
                       const RouteOf& route_of, const WordWalk& words, FastAxis fast,
                       const char* from, char* to) {
  constexpr std::int64_t most_words = 4;
  const std::int64_t size = words.walk.size();
  const bool by_column = fast == FastAxis::slices && slices >= tuples_per_block;
  if (!route_of.is_plain_gather() || size == 0 || (!by_column && size > most_words)) return false;
  const std::int64_t blocks = divide_up(slices, tuples_per_block);
  with_copy_word(words.word, from, to, [&](auto copy) {
    for_each_index(exec, label, blocks * (by_column ? size : 1),
                   CopyWordsOnHost<RouteOf, decltype(copy)>{slices, blocks, by_column ? 1 : size,
                                                            route_of, words.walk, copy},
                   short_loop / tuples_per_block);
  });
  return true;
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
