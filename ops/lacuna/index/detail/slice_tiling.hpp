#pragma once

// A tile is some slices by some of their elements, so its work is the same whether slices are
// single numbers or whole images.

#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/scalar.hpp>

#include <cstdint>

namespace lacuna::detail {

/// Which way is the short one in memory: from element to element, or from slice to slice.
enum class ShortWay {
  elements,
  /// Slices in the tensor whose order the routes follow, but elements in the other.
  slices_and_elements,
  slices,
};

struct SliceTile {
  std::int64_t first_slice;
  std::int64_t first_element;
  int slices;
  int elements;
};

class SliceTiling {
 public:
  struct Place {
    int slice;
    int element;
  };

  /// A tile has at most `capacity` elements and `most_slices` slices.
  SliceTiling(std::int64_t slices, std::int64_t elements, ShortWay way, int capacity,
              int most_slices)
      : slices_(slices), elements_(elements), is_by_slice_(way == ShortWay::elements) {
    const std::int64_t across = divide_up(elements, widest(slices, way, capacity));
    tile_elements_ = static_cast<int>(divide_up(elements, across));
    tile_slices_ =
        static_cast<int>(min<std::int64_t>(min(capacity / tile_elements_, most_slices), slices));
    const std::int64_t down = divide_up(slices, std::int64_t{tile_slices_});
    count_ = across * down;
    tiles_in_run_ = Divider(is_by_slice_ ? across : down);
    run_ = is_by_slice_ ? tile_elements_ : tile_slices_;
    reciprocal_ = (1 << reciprocal_bits) / run_ + 1;
  }

  std::int64_t count() const { return count_; }

  KOKKOS_FUNCTION SliceTile operator[](std::int64_t number) const {
    const std::int64_t slow = tiles_in_run_.quotient(number);
    const std::int64_t fast = number - slow * tiles_in_run_.divisor();
    const std::int64_t slice = (is_by_slice_ ? slow : fast) * tile_slices_;
    const std::int64_t element = (is_by_slice_ ? fast : slow) * tile_elements_;
    return {slice, element, static_cast<int>(min<std::int64_t>(slices_ - slice, tile_slices_)),
            static_cast<int>(min<std::int64_t>(elements_ - element, tile_elements_))};
  }

  /// The largest capacity that `place` is exact for.
  static constexpr int most_items = 1024;

  /// Item `item` of a tile, which may lie outside it.
  KOKKOS_FUNCTION Place place(int item) const {
    const int slow = item * reciprocal_ >> reciprocal_bits;
    const int fast = item - slow * run_;
    return is_by_slice_ ? Place{slow, fast} : Place{fast, slow};
  }

 private:
  static constexpr int reciprocal_bits = 20;

  /// The most elements of a slice in one tile.
  static std::int64_t widest(std::int64_t slices, ShortWay way, int capacity) {
    if (way == ShortWay::elements) return capacity;
    // Where both tensors are column-major, all tiles work through one column at a time, so that it
    // stays in the cache. Otherwise a tile has whole cache lines each way.
    const std::int64_t run = way == ShortWay::slices ? capacity : 64;
    return capacity / min(slices, run);
  }

  std::int64_t slices_;
  std::int64_t elements_;
  /// Whether a tile's items go slice by slice, rather than element by element.
  bool is_by_slice_;
  int tile_slices_;
  int tile_elements_;
  int run_;
  int reciprocal_;
  std::int64_t count_;
  Divider tiles_in_run_{1};
};

}  // namespace lacuna::detail
