#pragma once

// The columns of some rows of a product: list every word of `b` that they use, sort the list by row
// and word, and merge equal neighbours. No step depends on the lengths of the rows.

#include <lacuna/blas/detail/spgemm/column_words.hpp>
#include <lacuna/blas/detail/spgemm/terms.hpp>
#include <lacuna/detail/device_math.hpp>
#include <lacuna/detail/search.hpp>
#include <lacuna/detail/sort_by_key.hpp>

#include <cstdint>

namespace lacuna::detail {

/// A boundary between rows of `a`, and the number of words that the rows before it list.
struct RowMark {
  std::int64_t row;
  std::int64_t entry;
  std::int64_t item;
};

struct ReadFromZero {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const { return offsets[i] - offsets[0]; }
  const std::int64_t* offsets;
};

template <class Ordinal, class Offset>
struct ListWord {
  KOKKOS_FUNCTION void operator()(std::int64_t entry, experimental::Entry item) const {
    const Link<Ordinal, Offset> link = links[entry];
    const ColumnWord<Ordinal> word =
        b.words[static_cast<std::int64_t>(b.before[link.b_begin]) + item.index - offsets[entry]];
    const auto row = static_cast<std::uint64_t>(static_cast<std::int64_t>(link.row) - first_row);
    keys[item.index] = row << word_bits | static_cast<std::uint64_t>(word.index);
    masks[item.index] = word.bits;
  }
  const Link<Ordinal, Offset>* links;
  const std::int64_t* offsets;
  ColumnWords<Ordinal, Offset> b;
  std::int64_t first_row;
  int word_bits;
  std::uint64_t* keys;
  std::uint32_t* masks;
};

struct EndsRun {
  KOKKOS_FUNCTION int operator()(std::int64_t i) const {
    return i + 1 < count ? int{keys[i] != keys[i + 1]} : 1;
  }
  const std::uint64_t* keys;
  std::int64_t count;
};

/// A thread merges a few neighbours by itself, and leaves only the rest to atomics.
struct MergeRuns {
  static constexpr int stretch = 8;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const std::uint32_t run = runs[i];
    const bool starts = i == 0 || runs[i - 1] != run;
    if (!starts && i % stretch != 0) return;
    std::uint32_t bits = masks[i];
    std::int64_t next = i + 1;
    for (; next % stretch != 0 && runs[next] == run; ++next) bits |= masks[next];
    if (starts) merged_keys[run] = keys[i];
    if (starts && runs[next] != run) {
      merged_masks[run] = bits;
    } else {
      Kokkos::atomic_fetch_or(merged_masks + run, bits);
    }
  }
  const std::uint64_t* keys;
  const std::uint32_t* masks;
  const std::uint32_t* runs;
  std::uint64_t* merged_keys;
  std::uint32_t* merged_masks;
};

struct CountColumns {
  KOKKOS_FUNCTION int operator()(std::int64_t i) const { return count_bits(masks[i]); }
  const std::uint32_t* masks;
};

/// The distinct words of some rows, in order, and where each one's columns begin.
struct WordUnions {
  const std::uint64_t* keys;
  const std::uint32_t* masks;
  const std::uint64_t* starts;
  std::int64_t words;
  int word_bits;
  std::int64_t nnz;
};

struct UnionRowOffset {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t row) const {
    const auto key = static_cast<std::uint64_t>(row) << unions.word_bits;
    return base +
           static_cast<std::int64_t>(unions.starts[lower_bound(unions.keys, 0, unions.words, key)]);
  }
  WordUnions unions;
  std::int64_t base;
};

template <class Ordinal>
struct WriteUnionColumns {
  KOKKOS_FUNCTION void operator()(std::int64_t word) const {
    const std::uint64_t index = unions.keys[word] & ((std::uint64_t{1} << unions.word_bits) - 1);
    Ordinal* to = columns + unions.starts[word];
    for (std::uint32_t bits = unions.masks[word]; bits != 0; bits &= bits - 1) {
      *to++ = static_cast<Ordinal>((index << word_shift) + lowest_bit(bits));
    }
  }
  WordUnions unions;
  Ordinal* columns;
};

/// The rows from `begin` to `end`. `items` has the words listed before each entry of `a`. The
/// result is in `scratch`. Waits for `exec`.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
WordUnions unite_words(const Exec& exec, const Link<Ordinal, Offset>* links,
                       const std::int64_t* items, const ColumnWords<Ordinal, Offset>& b,
                       int word_bits, const RowMark& begin, const RowMark& end,
                       Scratch<Exec, MemorySpace>& scratch, Workspace<MemorySpace>* workspace) {
  using Partition = experimental::RowPartition<std::int64_t, MemorySpace>;
  constexpr const char* label = "lacuna::spgemm::unite";
  const std::int64_t count = end.item - begin.item;
  const std::int64_t entries = end.entry - begin.entry;
  if (count >= highest<std::uint32_t>) {
    throw OverflowError(message("spgemm", "row ", begin.row, " has over 2^32 multiplications"));
  }
  // One block, since each allocation of a cold workspace costs a GPU more than a pass over it.
  const std::int64_t room = divide_up<std::int64_t>(count + 1, 32) * 32;
  auto* const keys = scratch.template take<std::uint64_t>(room * 7 / 2 + entries + 1);
  auto* const masks = reinterpret_cast<std::uint32_t*>(keys + 2 * room);
  auto* const merged_masks = masks + 2 * room;
  auto* const offsets = reinterpret_cast<std::int64_t*>(keys + room * 7 / 2);
  SortBuffers<std::uint64_t, std::uint32_t> list{keys, keys + room, masks, masks + room, count};

  generate(exec, label, offsets, entries + 1, ReadFromZero{items + begin.entry});
  const Partition by_entry(exec, typename Partition::Offsets(offsets, entries + 1), count, count);
  experimental::for_each_entry(exec, "lacuna::spgemm::list", by_entry,
                               ListWord<Ordinal, Offset>{links + begin.entry, offsets, b, begin.row,
                                                         word_bits, list.keys, list.values});
  sort_by_key(exec, list, word_bits + bits_for(end.row - begin.row), workspace);

  std::uint32_t* runs = list.spare_values;
  generate(exec, label, runs, count + 1, EndsRun{list.keys, count});
  exclusive_scan(exec, label, runs, count + 1, workspace);
  const std::int64_t words = read_back<MemorySpace>(exec, runs + count);
  fill(exec, label, merged_masks, words + 1, 0U);
  for_each_index(exec, "lacuna::spgemm::merge", count,
                 MergeRuns{list.keys, list.values, runs, list.spare_keys, merged_masks});

  std::uint64_t* starts = list.keys;
  generate(exec, label, starts, words + 1, CountColumns{merged_masks});
  exclusive_scan(exec, label, starts, words + 1, workspace);
  const auto nnz = static_cast<std::int64_t>(read_back<MemorySpace>(exec, starts + words));
  return {list.spare_keys, merged_masks, starts, words, word_bits, nnz};
}

}  // namespace lacuna::detail
