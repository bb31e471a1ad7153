#pragma once

// Sorts entries by one key that holds both row and column. All that must move goes through the
// sort, so nothing is gathered from scattered places afterwards.

#include <lacuna/detail/algorithm/sort.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/rows/row_indices.hpp>
#include <lacuna/shape.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

inline bool fits_one_key(const Shape& shape) {
  return bits_for(shape.stacked_rows()) + bits_for(shape.cols()) < 64;
}

/// A word for each entry, which the sort moves along with it.
struct CarriedWords {
  void* data;
  std::size_t word_bytes;
};

/// The sort also counts in such words.
template <class T>
constexpr bool can_carry(std::int64_t count) {
  return sizeof(T) == 8 || (sizeof(T) == 4 && count <= max_value<std::uint32_t>);
}

template <class Key, class Ordinal>
struct JoinedKey {
  KOKKOS_FUNCTION Key operator()(std::int64_t i) const {
    return static_cast<Key>(high[i]) << low_bits | static_cast<Key>(low[i]);
  }
  const Ordinal* high;
  const Ordinal* low;
  int low_bits;
};

template <class Key>
struct KeyPart {
  KOKKOS_FUNCTION Key operator()(std::int64_t i) const { return keys[i] >> shift & mask; }
  const Key* keys;
  int shift;
  Key mask;
};

/// By row, then by column; equal entries keep their order. The shape must fit one key.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
void sort_entries(const Exec& exec, const Shape& shape, std::int64_t count, const Ordinal* rows,
                  const Ordinal* columns, bool columns_ascend, const CarriedWords& carried,
                  Offset* offsets, Ordinal* sorted_columns, Workspace<MemorySpace>* workspace) {
  const int row_bits = bits_for(shape.stacked_rows());
  const int bits = row_bits + bits_for(shape.cols());
  // Columns that ascend need no sorting, and lie above the bits that are sorted.
  const int low_bits = columns_ascend ? row_bits : bits - row_bits;
  const auto sort = [&](auto key, auto* words) {
    using Key = decltype(key);
    using Word = std::remove_pointer_t<decltype(words)>;
    Scratch scratch(exec, workspace);
    SortBuffers<Key, Word> buffers{scratch.template take<Key>(count),
                                   scratch.template take<Key>(count), words,
                                   scratch.template take<Word>(count), count};
    generate(exec, "lacuna::sort_entries::keys", buffers.keys, count,
             JoinedKey<Key, Ordinal>{columns_ascend ? columns : rows,
                                     columns_ascend ? rows : columns, low_bits});
    sort_by_key(exec, buffers, columns_ascend ? row_bits : bits, workspace);
    if (buffers.values != words)
      copy(exec, "lacuna::sort_entries::settle", words, count, buffers.values);

    const KeyPart<Key> low{buffers.keys, 0, (Key{1} << low_bits) - 1};
    const KeyPart<Key> high{buffers.keys, low_bits, max_value<Key>};
    // The columns' array holds the rows until the offsets are made of them.
    generate(exec, "lacuna::sort_entries::rows", sorted_columns, count,
             columns_ascend ? low : high);
    write_row_offsets(exec, sorted_columns, count, offsets, shape.stacked_rows());
    generate(exec, "lacuna::sort_entries::columns", sorted_columns, count,
             columns_ascend ? high : low);
  };
  const auto with_key = [&](auto* words) {
    bits < 32 ? sort(std::uint32_t{}, words) : sort(std::uint64_t{}, words);
  };
  carried.word_bytes == 4 ? with_key(static_cast<std::uint32_t*>(carried.data))
                          : with_key(static_cast<std::uint64_t*>(carried.data));
}

}  // namespace lacuna::detail
