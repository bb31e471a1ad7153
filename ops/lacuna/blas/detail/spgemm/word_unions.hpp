#pragma once

// The columns of some rows of a product: list every word of `b` that they use, sort the list by row
// and word, and merge equal neighbours. No step depends on the lengths of the rows.

#include <lacuna/blas/detail/spgemm/column_words.hpp>
#include <lacuna/blas/detail/spgemm/terms.hpp>
#include <lacuna/detail/algorithm/sort.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/math.hpp>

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

template <class Key, class Ordinal, class Offset>
struct ListWord {
  KOKKOS_FUNCTION void operator()(std::int64_t entry, experimental::Entry item) const {
    const Link<Ordinal, Offset> link = links[entry];
    const ColumnWord<Ordinal> word =
        b.words[static_cast<std::int64_t>(b.before[link.b_begin]) + item.index - offsets[entry]];
    const auto row = static_cast<Key>(static_cast<std::int64_t>(link.row) - first_row);
    keys[item.index] = row << word_bits | static_cast<Key>(word.index);
    masks[item.index] = word.bits;
  }
  const Link<Ordinal, Offset>* links;
  const std::int64_t* offsets;
  ColumnWords<Ordinal, Offset> b;
  std::int64_t first_row;
  int word_bits;
  Key* keys;
  std::uint32_t* masks;
};

template <class Key>
struct EndsRun {
  KOKKOS_FUNCTION int operator()(std::int64_t i) const {
    return i + 1 < count ? int{keys[i] != keys[i + 1]} : 1;
  }
  const Key* keys;
  std::int64_t count;
};

/// A thread merges a few neighbours by itself, and leaves only the rest to atomics.
template <class Key>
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
  const Key* keys;
  const std::uint32_t* masks;
  const std::uint32_t* runs;
  Key* merged_keys;
  std::uint32_t* merged_masks;
};

struct CountColumns {
  KOKKOS_FUNCTION int operator()(std::int64_t i) const { return count_bits(masks[i]); }
  const std::uint32_t* masks;
};

/// The distinct words of some rows, in order, and where each one's columns begin.
template <class Key>
struct WordUnions {
  /// Null if each row has exactly one word.
  const Key* keys;
  const std::uint32_t* masks;
  const Key* starts;
  std::int64_t words;
  int word_bits;
  std::int64_t nnz;
};

template <class Key>
struct UnionRowOffset {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t row) const {
    const auto key = static_cast<Key>(row) << unions.word_bits;
    const std::int64_t word = unions.keys ? lower_bound(unions.keys, 0, unions.words, key) : row;
    return base + static_cast<std::int64_t>(unions.starts[word]);
  }
  WordUnions<Key> unions;
  std::int64_t base;
};

/// 2^lane_bits neighbouring threads share a word, so that their writes coalesce.
template <class Key, class Ordinal>
struct WriteUnionColumns {
  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t word = thread >> lane_bits;
    const Key index = unions.keys ? unions.keys[word] & ((Key{1} << unions.word_bits) - 1) : 0;
    const Ordinal first = static_cast<Ordinal>(index) << word_shift;
    Ordinal* const to = columns + unions.starts[word];
    const std::uint32_t all = unions.masks[word];
    std::uint32_t bits = all & first_lanes_bits << (thread - (word << lane_bits));
    for (; bits != 0; bits &= bits - 1) {
      to[count_bits(all & (bits - 1) & ~bits)] = first + static_cast<Ordinal>(lowest_bit(bits));
    }
  }
  WordUnions<Key> unions;
  Ordinal* columns;
  int lane_bits;
  std::uint32_t first_lanes_bits;
};

template <class Exec, class Key, class Ordinal>
void write_union_columns(const Exec& exec, const WordUnions<Key>& unions, Ordinal* columns) {
  // Eight columns of 32 bits fill a memory sector.
  constexpr std::int64_t most_lanes = runs_on_host<Exec> ? 1 : 8;
  if (unions.nnz == 0) return;
  const int lane_bits = bits_for(min(unions.nnz / unions.words / 2, most_lanes));
  const std::uint32_t first_lanes_bits = ~0U / ((1U << (1 << lane_bits)) - 1);
  for_each_index(exec, "lacuna::spgemm::columns", unions.words << lane_bits,
                 WriteUnionColumns<Key, Ordinal>{unions, columns, lane_bits, first_lanes_bits});
}

/// The rows from `begin` to `end`. `items` has the words listed before each entry of `a`. `Key`
/// must hold the number of those rows above `word_bits`, and 32 times that of their words. The
/// result is in `scratch`. Waits for `exec`.
template <class Key, class Exec, class Ordinal, class Offset, class MemorySpace>
WordUnions<Key> unite_words(const Exec& exec, const Link<Ordinal, Offset>* links,
                            const std::int64_t* items, const ColumnWords<Ordinal, Offset>& b,
                            int word_bits, const RowMark& begin, const RowMark& end,
                            Scratch<Exec, MemorySpace>& scratch,
                            Workspace<MemorySpace>* workspace) {
  using Partition = experimental::RowPartition<std::int64_t, MemorySpace>;
  constexpr const char* label = "lacuna::spgemm::unite";
  constexpr TileGeometry tiles = tiles_for<MemorySpace>;
  const std::int64_t count = end.item - begin.item;
  const std::int64_t lists = end.entry - begin.entry;
  if (count >= max_value<std::uint32_t>) {
    throw OverflowError(message("spgemm", "row ", begin.row, " has over 2^32 multiplications"));
  }
  // Few blocks, since an allocation beside a cold workspace costs a GPU more than a pass over it.
  const std::int64_t room = divide_up<std::int64_t>(count + 1, 32) * 32;
  auto* const keys = scratch.template take<Key>(2 * room);
  auto* const masks = scratch.template take<std::uint32_t>(3 * room);
  auto* const merged_masks = masks + 2 * room;
  auto* const offsets = scratch.template take<std::int64_t>(lists + 1);
  SortBuffers<Key, std::uint32_t> list{keys, keys + room, masks, masks + room, count};

  generate(exec, label, offsets, lists + 1, ReadFromZero{items + begin.entry});
  const Partition by_entry(
      exec, typename Partition::Offsets(offsets, lists + 1), count, count, tiles,
      scratch.template take<TileBoundary>(Partition::boundary_count(lists, count, tiles)));
  experimental::for_each_entry(
      exec, "lacuna::spgemm::list", by_entry,
      ListWord<Key, Ordinal, Offset>{links + begin.entry, offsets, b, begin.row, word_bits,
                                     list.keys, list.values});
  sort_by_key(exec, list, word_bits + bits_for(end.row - begin.row), workspace);

  std::uint32_t* runs = list.spare_values;
  generate(exec, label, runs, count + 1, EndsRun<Key>{list.keys, count});
  exclusive_scan(exec, label, runs, count + 1, workspace);
  const std::int64_t words = read_back<MemorySpace>(exec, runs + count);
  fill(exec, label, merged_masks, words + 1, 0U);
  for_each_index(exec, "lacuna::spgemm::merge", count,
                 MergeRuns<Key>{list.keys, list.values, runs, list.spare_keys, merged_masks});

  Key* starts = list.keys;
  generate(exec, label, starts, words + 1, CountColumns{merged_masks});
  exclusive_scan(exec, label, starts, words + 1, workspace);
  const auto nnz = static_cast<std::int64_t>(read_back<MemorySpace>(exec, starts + words));
  return {list.spare_keys, merged_masks, starts, words, word_bits, nnz};
}

}  // namespace lacuna::detail
