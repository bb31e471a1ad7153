#pragma once

// Cuts images into patches, and numbers those so that neighbours in number are close in memory.

#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/nn/detail/correlation.hpp>

#include <array>
#include <cstdint>

namespace lacuna::detail::nn {

/// A patch's number along each axis.
template <class Index>
struct Patch {
  Index image;
  Index channel;
  Index row;
  Index column;
};

/// Cuts an axis into pieces of up to `length` positions, which lie `gap` apart. Pieces with a gap
/// interleave: piece 1 starts at position 1.
class AxisCut {
 public:
  AxisCut(std::int64_t extent, std::int64_t length, std::int64_t gap)
      : extent_(extent), length_(length), gap_(gap) {}

  std::int64_t length() const { return length_; }

  std::int64_t count() const {
    const std::int64_t band = length_ * gap_.divisor();
    return extent_ / band * gap_.divisor() + min(extent_ % band, gap_.divisor());
  }

  template <class Index>
  KOKKOS_FORCEINLINE_FUNCTION Index first_of(Index piece) const {
    return static_cast<Index>(piece + gap_.quotient(piece) * gap_.divisor() * (length_ - 1));
  }

  /// The positions of the piece that starts at `first`.
  template <class Index>
  KOKKOS_FORCEINLINE_FUNCTION Index length_from(Index first) const {
    const auto further = static_cast<Index>(gap_.quotient(static_cast<Index>(extent_) - first - 1));
    return min(static_cast<Index>(length_), further + 1);
  }

 private:
  std::int64_t extent_;
  std::int64_t length_;
  Divider gap_;
};

/// The shortest length that needs no more pieces than `longest` does.
inline std::int64_t even_length(std::int64_t extent, std::int64_t longest) {
  return divide_up(extent, divide_up(extent, longest));
}

class Patches {
 public:
  /// `counts` patches along each axis, in the order in which `memory` has those axes.
  Patches(const Patch<std::int64_t>& counts, const ImageAxes& memory) {
    const std::array<std::int64_t, 4> extents{counts.image, counts.channel, counts.row,
                                              counts.column};
    const std::array<std::int64_t, 4> spacings{spacing(memory.batch), spacing(memory.channel),
                                               spacing(memory.row), spacing(memory.column)};
    for (int axis = 0; axis < 4; ++axis) {
      std::int64_t unit = 1;
      for (int other = 0; other < 4; ++other) {
        const bool is_tied = spacings[other] == spacings[axis];
        if (is_tied ? other > axis : spacings[other] < spacings[axis]) unit *= extents[other];
      }
      digits_[axis] = {Divider(unit), Divider(extents[axis])};
      count_ *= extents[axis];
    }
  }

  KOKKOS_FUNCTION std::int64_t count() const { return count_; }

  /// An `int` spares the code for long division.
  template <class Index>
  KOKKOS_FORCEINLINE_FUNCTION Patch<Index> operator[](Index number) const {
    return {digits_[0].of(number), digits_[1].of(number), digits_[2].of(number),
            digits_[3].of(number)};
  }

 private:
  struct Digit {
    template <class Index>
    KOKKOS_FORCEINLINE_FUNCTION Index of(Index number) const {
      const auto units = static_cast<Index>(unit.quotient(number));
      return static_cast<Index>(units - base.quotient(units) * base.divisor());
    }
    Divider unit{1};
    Divider base{1};
  };

  Digit digits_[4];
  std::int64_t count_ = 1;
};

}  // namespace lacuna::detail::nn
