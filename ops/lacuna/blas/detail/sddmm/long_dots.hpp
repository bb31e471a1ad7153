#pragma once

// Dot products that are too long for `float`, as wide sums of those of their pieces.

#include <lacuna/blas/detail/sddmm/sampling.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/long_sums.hpp>
#include <lacuna/detail/base/scratch.hpp>

#include <cstdint>

namespace lacuna::detail {

/// Every kernel deals a dot product out to eight sums or more.
inline constexpr std::int64_t longest_plain_dot = 8 * longest_plain_sum;

template <class Scalar>
struct AddPieceOfDot {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    auto total = static_cast<WideSum<Scalar>>(pieces[i]);
    if (!is_first) total += totals[i];
    if (is_last) {
      scaling.update(values[i], static_cast<Scalar>(total));
    } else {
      totals[i] = total;
    }
  }
  const Scalar* pieces;
  WideSum<Scalar>* totals;
  Scalar* values;
  Scaling<Scalar> scaling;
  bool is_first;
  bool is_last;
};

/// Calls `sample(piece)` for each piece of the vectors. `whole` has `count` values.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace, class Sample>
void sample_in_pieces(const Exec& exec, const Sampling<Scalar, Ordinal, Offset>& whole,
                      std::int64_t count, Scratch<Exec, MemorySpace>& scratch,
                      const Sample& sample) {
  auto* const totals = scratch.template take<WideSum<Scalar>>(count);
  auto piece = whole;
  piece.values = scratch.template take<Scalar>(count);
  piece.scaling = {Scalar(1), Scalar{}, false};
  const std::int64_t width = whole.left.feature.extent;
  for (std::int64_t first = 0; first < width; first += longest_plain_dot) {
    const std::int64_t size = min(width - first, longest_plain_dot);
    piece.left.data = whole.left.data + first;
    piece.right.data = whole.right.data + first;
    piece.left.feature.extent = piece.right.feature.extent = size;
    sample(piece);
    for_each_index(exec, "lacuna::sddmm::pieces", count,
                   AddPieceOfDot<Scalar>{piece.values, totals, whole.values, whole.scaling,
                                         first == 0, first + size == width},
                   short_loop);
  }
}

}  // namespace lacuna::detail
