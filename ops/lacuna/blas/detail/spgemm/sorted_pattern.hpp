#pragma once

// The pattern of a product, found by sorting, a bounded number of rows' words at a time.

#include <lacuna/blas/detail/spgemm/common.hpp>
#include <lacuna/detail/algorithm/sort.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/rows/row_indices.hpp>

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace lacuna::detail {

// The columns of some rows of a product: list every word of `b` that they use, sort the list by row
// and word, and merge equal neighbours. No step depends on the lengths of the rows.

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
/// result is in `arena`. Waits.
template <class Key, class Exec, class Ordinal, class Offset, class MemorySpace>
WordUnions<Key> unite_words(Arena<Exec, MemorySpace>& arena, const Link<Ordinal, Offset>* links,
                            const std::int64_t* items, const ColumnWords<Ordinal, Offset>& b,
                            int word_bits, const RowMark& begin, const RowMark& end) {
  constexpr const char* label = "lacuna::spgemm::unite";
  const Exec& exec = arena.exec();
  auto* const workspace = arena.workspace();
  const std::int64_t count = end.item - begin.item;
  const std::int64_t lists = end.entry - begin.entry;
  if (count >= max_value<std::uint32_t>) {
    throw OverflowError(message("spgemm", "row ", begin.row, " has over 2^32 multiplications"));
  }
  // Few blocks, since an allocation beside a cold workspace costs a GPU more than a pass over it.
  const std::int64_t room = divide_up<std::int64_t>(count + 1, 32) * 32;
  auto* const keys = arena.template temporary<Key>(2 * room);
  auto* const masks = arena.template temporary<std::uint32_t>(3 * room);
  auto* const merged_masks = masks + 2 * room;
  auto* const offsets = arena.template temporary<std::int64_t>(lists + 1);
  SortBuffers<Key, std::uint32_t> list{keys, keys + room, masks, masks + room, count};

  generate(exec, label, offsets, lists + 1, ReadFromZero{items + begin.entry});
  experimental::for_each_entry(
      exec, "lacuna::spgemm::list", partition_rows(arena, offsets, lists, count, count),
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

// The columns of a product that has at most a word of them: each row is the union of the rows of
// `b` that it uses, so nothing is listed or sorted.

struct UniteBits {
  using value_type = std::uint32_t;
  KOKKOS_FUNCTION static value_type identity() { return 0; }
  KOKKOS_FUNCTION static value_type join(value_type a, value_type b) { return a | b; }
};

template <class Ordinal, class Offset>
struct ReadOnlyWord {
  KOKKOS_FUNCTION std::uint32_t operator()(experimental::Entry entry) const {
    // An empty row of `b` reads some word too, which spares the loads a branch.
    const bool is_empty = terms[entry.index + 1] == terms[entry.index];
    const Offset begin = links[entry.index].b_begin;
    const std::uint32_t bits = b.words[b.before[is_empty ? Offset{0} : begin]].bits;
    return is_empty ? 0 : bits;
  }
  const Link<Ordinal, Offset>* links;
  const std::int64_t* terms;
  ColumnWords<Ordinal, Offset> b;
};

struct WriteOnlyWord {
  KOKKOS_FUNCTION void operator()(int /*set*/, std::int64_t row, std::uint32_t bits) const {
    masks[row] = bits;
    counts[row] = count_bits(bits);
  }
  std::uint32_t* masks;
  std::uint64_t* counts;
};

/// A word for each row of `a`, in `arena`. `b` must have entries. Waits.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
WordUnions<std::uint64_t> unite_single_words(
    Arena<Exec, MemorySpace>& arena, const CsrPattern<Ordinal, Offset, MemorySpace>& a,
    const ProductTerms<Ordinal, Offset, MemorySpace>& terms,
    const ColumnWords<Ordinal, Offset>& b) {
  constexpr const char* label = "lacuna::spgemm::unite";
  const Exec& exec = arena.exec();
  const std::int64_t rows = a.shape().stacked_rows();
  auto* const masks = arena.template temporary<std::uint32_t>(rows);
  auto* const starts = arena.template temporary<std::uint64_t>(rows + 1);
  fill(exec, label, starts + rows, 1, std::uint64_t{0});
  experimental::reduce_rows(
      exec, label, experimental::rows_of(a),
      ReadOnlyWord<Ordinal, Offset>{terms.links, terms.by_entry.offsets().data(), b}, UniteBits{},
      WriteOnlyWord{masks, starts}, arena.workspace());
  exclusive_scan(exec, label, starts, rows + 1, arena.workspace());
  const auto nnz = static_cast<std::int64_t>(read_back<MemorySpace>(exec, starts + rows));
  return {nullptr, masks, starts, rows, 0, nnz};
}

// All the rows, chunk by chunk.

template <class Ordinal, class Offset>
struct CountWords {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t entry) const {
    if (entry == entries) return 0;
    const Offset* row = before + links[entry].b_begin;
    return static_cast<std::int64_t>(row[terms[entry + 1] - terms[entry]] - row[0]);
  }
  const Link<Ordinal, Offset>* links;
  const std::int64_t* terms;
  const Offset* before;
  std::int64_t entries;
};

/// The last boundary up to `last_row` and `last_item`, but at least one row on.
template <class Offset>
struct FindRowMark {
  KOKKOS_FUNCTION RowMark operator()(std::int64_t /*only*/) const {
    const std::int64_t row = partition_point(first_row + 1, last_row, [&](std::int64_t r) {
      return items[offsets[r + 1]] <= last_item;
    });
    return {row, static_cast<std::int64_t>(offsets[row]), items[offsets[row]]};
  }
  const Offset* offsets;
  const std::int64_t* items;
  std::int64_t first_row;
  std::int64_t last_row;
  std::int64_t last_item;
};

/// How many words are sorted at a time. Between the two, it is as many as the inputs, or the result
/// so far, have entries, so the scratch stays in proportion to those.
struct ChunkLimits {
  std::int64_t least = std::int64_t{1} << 22;
  std::int64_t most = std::int64_t{1} << 26;
};

template <class Exec, class Ordinal, class Offset, class MemorySpace>
class SortedPattern {
  using Pattern = CsrPattern<Ordinal, Offset, MemorySpace>;
  using Columns = Kokkos::View<Ordinal*, MemorySpace>;

 public:
  SortedPattern(const Exec& exec, const Pattern& a, const Pattern& b,
                const ProductTerms<Ordinal, Offset, MemorySpace>& terms,
                Workspace<MemorySpace>* workspace, ChunkLimits limits = {})
      : exec_(exec),
        a_(a),
        b_(b),
        terms_(terms),
        workspace_(workspace),
        limits_(limits),
        scratch_(exec, workspace),
        words_(column_words(exec, b, scratch_, workspace)),
        word_bits_(bits_for(((b.shape().cols() - 1) >> word_shift) + 1)) {
    if (word_bits_ == 0) return;
    items_ = scratch_.template take<std::int64_t>(a.nnz() + 1);
    generate(exec, label, items_, a.nnz() + 1,
             CountWords<Ordinal, Offset>{terms.links, terms.by_entry.offsets().data(),
                                         words_.before, a.nnz()});
    exclusive_scan(exec, label, items_, a.nnz() + 1, workspace);
  }

  /// The product's entries, found without storing them. Throws OverflowError.
  std::int64_t count() {
    const std::int64_t nnz = for_each_chunk([](const auto&... /*chunk*/) {});
    require_fit<Offset>("spgemm", "entries of the product", nnz, "Offset");
    return nnz;
  }

  /// Throws OverflowError or MemoryError.
  Pattern make(const Shape& shape) {
    const std::int64_t rows = shape.stacked_rows();
    // A result that may be too large is counted first. Any other is put together from chunks, which
    // saves sorting twice.
    const bool counted = terms_.count() > max_value<int>;
    Columns columns = counted ? allocate_columns(count()) : Columns();
    std::vector<Columns> chunks;
    const auto offsets = allocate<Offset, MemorySpace>(exec_, "lacuna::spgemm::offsets", rows + 1);
    const std::int64_t nnz = for_each_chunk(
        [&](const RowMark& begin, const RowMark& end, const auto& unions, std::int64_t base) {
          using Key = std::decay_t<decltype(*unions.keys)>;
          Ordinal* to = counted ? columns.data() + base
                                : chunks.emplace_back(allocate_columns(unions.nnz)).data();
          generate(exec_, label, offsets.data() + begin.row, end.row - begin.row + 1,
                   UnionRowOffset<Key>{unions, base});
          write_union_columns(exec_, unions, to);
        });
    if (!counted) columns = concatenate(chunks, nnz);
    return PatternAccess::make(exec_, "spgemm", shape, offsets, columns,
                               {true, true, longest_row(exec_, offsets.data(), rows, workspace_)});
  }

 private:
  static constexpr const char* label = "lacuna::spgemm::pattern";

  /// Calls `visit(begin, end, unions, entries before them)`, and returns the entries in all.
  template <class Visit>
  std::int64_t for_each_chunk(const Visit& visit) {
    const std::int64_t rows = a_.shape().stacked_rows();
    if (word_bits_ == 0) {
      Arena arena(exec_, workspace_);
      const auto unions = unite_single_words(arena, a_, terms_, words_);
      visit(RowMark{0, 0, 0}, RowMark{rows, a_.nnz(), 0}, unions, 0);
      return unions.nnz;
    }
    // Keys of 32 bits sort faster, if they leave room for enough rows at a time.
    constexpr std::int64_t enough_rows = 16384;
    const int key_bits = word_bits_ + bits_for(min(rows, enough_rows) + 1) <= 32 ? 32 : 62;
    const std::int64_t most_rows = (std::int64_t{1} << (key_bits - word_bits_)) - 1;
    std::int64_t nnz = 0;
    for (RowMark begin{0, 0, 0}; begin.row < rows;) {
      const std::int64_t size =
          std::clamp(max(a_.nnz() + b_.nnz(), nnz), limits_.least, limits_.most);
      generate(
          exec_, label, mark_, 1,
          FindRowMark<Offset>{a_.offsets().data(), items_, begin.row,
                              begin.row + min(rows - begin.row, most_rows), begin.item + size});
      const RowMark end = read_back<MemorySpace>(exec_, mark_);
      Arena arena(exec_, workspace_);
      const auto unite = [&](auto key) {
        const auto unions =
            unite_words<decltype(key)>(arena, terms_.links, items_, words_, word_bits_, begin, end);
        visit(begin, end, unions, nnz);
        nnz += unions.nnz;
      };
      constexpr std::int64_t most_narrow_words = std::int64_t{1} << (32 - word_shift);
      const bool narrow = key_bits == 32 && end.item - begin.item < most_narrow_words;
      narrow ? unite(std::uint32_t{}) : unite(std::uint64_t{});
      begin = end;
    }
    return nnz;
  }

  Columns allocate_columns(std::int64_t count) const {
    return allocate<Ordinal, MemorySpace>(exec_, "lacuna::spgemm::columns", count);
  }

  Columns concatenate(const std::vector<Columns>& chunks, std::int64_t nnz) const {
    if (chunks.size() == 1) return chunks.front();
    Columns whole = allocate_columns(nnz);
    Ordinal* to = whole.data();
    for (const Columns& chunk : chunks) {
      copy(exec_, "lacuna::spgemm::columns", to, extent_of(chunk), chunk.data());
      to += chunk.size();
    }
    return whole;
  }

  const Exec& exec_;
  const Pattern& a_;
  const Pattern& b_;
  const ProductTerms<Ordinal, Offset, MemorySpace>& terms_;
  Workspace<MemorySpace>* workspace_;
  ChunkLimits limits_;
  Scratch<Exec, MemorySpace> scratch_;
  ColumnWords<Ordinal, Offset> words_;
  int word_bits_;
  /// The words that are listed before each entry of `a`.
  std::int64_t* items_ = nullptr;
  RowMark* mark_ = scratch_.template take<RowMark>(1);
};

}  // namespace lacuna::detail
