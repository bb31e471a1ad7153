#pragma once

// Copies slices as plain bytes, in the widest words that their addresses allow. So one kernel for
// each width serves every type, rank and layout.

#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/walk.hpp>
#include <lacuna/index/detail/move_slices.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace lacuna::detail {

inline constexpr std::size_t widest_word = 16;

template <std::size_t Bytes>
struct alignas(Bytes) Word {
  using Part = std::conditional_t<Bytes == 1, std::uint8_t,
                                  std::conditional_t<Bytes == 2, std::uint16_t, std::uint32_t>>;
  Part parts[Bytes / sizeof(Part)];
};

/// A slice from nowhere is zeros, and one to nowhere is skipped.
template <std::size_t Bytes>
struct CopyWord {
  static constexpr int longest_run = 1;
  static constexpr std::int64_t unit = Bytes;

  struct Item {
    Word<Bytes> word;
    char* destination;
  };

  KOKKOS_FORCEINLINE_FUNCTION Item load(const SliceInTile& slice, Offsets<2> element) const {
    const Route route = slice.route;
    Item item{};
    if (route.to == nowhere) return item;
    item.destination = to + route.to + element[1];
    if (route.from != nowhere) copy_word(&item.word, from + route.from + element[0]);
    return item;
  }

  KOKKOS_FUNCTION static bool absorb(Item& /*into*/, const Item& /*item*/) { return false; }

  KOKKOS_FORCEINLINE_FUNCTION void store(const Item& item) const {
    if (item.destination) copy_word(item.destination, &item.word);
  }

  bool move_run(const SliceInTile& slice, Offsets<2> first, int count) const {
    const Route route = slice.route;
    if (route.from == nowhere || route.to == nowhere) return false;
    std::memcpy(to + route.to + first[1], from + route.from + first[0], count * Bytes);
    return true;
  }

  KOKKOS_FORCEINLINE_FUNCTION static void copy_word(void* destination, const void* source) {
#ifdef LACUNA_IMPL_DEVICE_PASS
    // A GPU's memcpy would not know the alignment.
    *static_cast<Word<Bytes>*>(destination) = *static_cast<const Word<Bytes>*>(source);
#else
    std::memcpy(destination, source, Bytes);
#endif
  }

  const char* from;
  char* to;
};

/// A tensor whose elements are only copied, so that their size is all that matters of their type.
template <class Byte>
struct UntypedTensor {
  template <class T>
  UntypedTensor(const Tensor<T>& tensor)
      : data(reinterpret_cast<Byte*>(tensor.data)), axes(tensor.axes), element_bytes(sizeof(T)) {}

  /// With strides in bytes.
  SlicedAxes sliced(int leading) const { return {axes, leading, element_bytes}; }

  Footprint footprint() const {
    Axes bytes = axes.scaled(element_bytes);
    bytes.push_back({element_bytes, 1});
    return Tensor<Byte>{data, bytes};
  }

  Byte* data;
  Axes axes;
  std::int64_t element_bytes;
};

/// How to copy a slice.
struct WordWalk {
  std::size_t word;
  Walk<2> walk;
};

/// Strides are in bytes. Slices are walked in the memory order of `leader`: 0 for the source.
inline WordWalk find_words(const void* from, const SlicedAxes& from_axes, const void* to,
                           const SlicedAxes& to_axes, std::int64_t element_bytes, int leader) {
  SharedAxes<2> slice = in_memory_order(SharedAxes<2>{from_axes.slice, to_axes.slice}, leader);
  for (Axes& axes : slice) axes.push_back({element_bytes, 1});
  slice = merged(slice);
  const int last = slice[0].rank() - 1;
  if (slice[0][last].stride != 1 || slice[1][last].stride != 1) return {1, Walk<2>(slice)};

  const std::uint64_t multiples = widest_word | reinterpret_cast<std::uintptr_t>(from) |
                                  reinterpret_cast<std::uintptr_t>(to) | slice[0][last].extent |
                                  stride_bits(from_axes.picking + slice[0].first(last)) |
                                  stride_bits(to_axes.picking + slice[1].first(last));
  const auto word = static_cast<std::int64_t>(multiples & ~(multiples - 1));
  for (Axes& axes : slice) axes[last] = {axes[last].extent / word, word};
  return {static_cast<std::size_t>(word), Walk<2>(slice)};
}

/// Calls `use(CopyWord)` for words of this size.
template <std::size_t Bytes = 1, class Use>
void with_copy_word(std::size_t word, const char* from, char* to, const Use& use) {
  if constexpr (Bytes < widest_word) {
    if (word > Bytes) return with_copy_word<2 * Bytes>(word, from, to, use);
  }
  use(CopyWord<Bytes>{from, to});
}

/// Routes are in bytes.
template <class Backend, class Exec, class RouteOf>
void copy_slices(const Exec& exec, const char* label, std::int64_t slices, const RouteOf& route_of,
                 const WordWalk& words, FastAxis fast, const char* from, char* to) {
  with_copy_word(words.word, from, to, [&](auto copy) {
    move_slices<Backend>(exec, label, slices, route_of, words.walk, fast, copy);
  });
}

}  // namespace lacuna::detail
