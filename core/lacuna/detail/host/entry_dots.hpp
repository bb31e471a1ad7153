#pragma once

// A dot product of two dense vectors for each entry, on a CPU thread.

#include <lacuna/detail/host/prefetch.hpp>
#include <lacuna/detail/host/simd_loops.hpp>
#include <lacuna/detail/host/vector_dots.hpp>
#include <lacuna/detail/multiply_add.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// The vectors of `size` consecutive entries of one member: each has its row's on the left, and its
/// column's on the right.
template <class Scalar, class Ordinal>
struct EntryVectors {
  const Scalar* left(int i) const { return first_left + (rows[i] - first_row) * left_stride; }
  const Scalar* right(int i) const {
    return first_right + static_cast<std::int64_t>(columns[i]) * right_stride;
  }
  const Scalar* later(int i) const { return right(smaller(i + gather_distance, horizon - 1)); }

  int size;
  /// So many columns may be read ahead. Another member's only make a wrong guess.
  int horizon;
  int first_row;
  const std::uint16_t* rows;
  const Ordinal* columns;
  const Scalar* first_left;
  const Scalar* first_right;
  std::int64_t left_stride;
  std::int64_t right_stride;
};

/// Writes up to a register past the end. A product's bits depend on its two vectors alone.
template <class Scalar, class Ordinal>
[[gnu::noinline]] LACUNA_IMPL_FLATTEN void find_dots(const EntryVectors<Scalar, Ordinal> pairs,
                                                     std::int64_t width, bool conjugate_left,
                                                     Accumulator<Scalar>* dots) {
  using Sum = Accumulator<Scalar>;
  if constexpr (std::is_floating_point_v<Scalar>) {
    if (width >= vector_lanes<Scalar>) {
      return VectorDots<Scalar, EntryVectors<Scalar, Ordinal>>{pairs, width}.find(dots);
    }
  }
  for (int i = 0; i < pairs.size; ++i) {
    prefetch_vector(pairs.later(i), width);
    const Scalar* const left = pairs.left(i);
    const Scalar* const right = pairs.right(i);
    dots[i] = dot_on_host<Sum>(
        width,
        [&](std::int64_t f) { return conjugate_if(conjugate_left, static_cast<Sum>(left[f])); },
        [&](std::int64_t f) { return static_cast<Sum>(right[f]); });
  }
}

}  // namespace lacuna::detail
