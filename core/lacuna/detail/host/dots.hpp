#pragma once

// Dot products of gathered vectors on a CPU.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/host/simd.hpp>
#include <lacuna/detail/host/widen.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {
inline namespace LACUNA_IMPL_HOST_ABI {

// Dot products of real vectors in a CPU's registers. Entries are taken in groups, whatever their
// rows, which share the shuffles that end a dot product.

/// For a `width` of one register or more. `Pairs` is an EntryVectors.
template <class Real, class Pairs>
struct VectorDots {
  static constexpr int lanes = vector_lanes<Real>;
  /// Registers that leave as many for the other operand.
  static constexpr int block = vector_bytes == 64 ? 4 : 8;
  static constexpr int group = 32;

  /// Writes up to a register past the end.
  void find(Real* dots) const {
    // Such rows repay a branch that keeps their own vector in registers.
    constexpr int long_row = 12;
    if (pairs.size == 0) return;
    const bool long_rows =
        pairs.size >= long_row * (pairs.rows[pairs.size - 1] - pairs.first_row + 1);
    Vector<Real> sums[group];
    for (int first = 0; first < pairs.size; first += group) {
      const int count = min(pairs.size - first, +group);
      unroll<lanes>([&](int k) { sums[(count - 1) / lanes * lanes + k] = Vector<Real>{}; });
      long_rows ? add_from<block, true>(first, count, 0, sums)
                : add_from<block, false>(first, count, 0, sums);
      for (int k = 0; k < count; k += lanes) {
        store_vector(dots + first + k, sum_each<Real>(sums + k));
      }
    }
  }

  /// Whole blocks, and then either one smaller block or a loop.
  template <int Block, bool LongRows>
  void add_from(int first, int count, std::int64_t f, Vector<Real>* sums) const {
    for (; Block == block ? f + Block * lanes <= width : f + Block * lanes == width;
         f += Block * lanes) {
      add_block<Block, LongRows>(first, count, f, sums);
    }
    if (f == width) return;
    if constexpr (Block > 1) {
      add_from<Block / 2, LongRows>(first, count, f, sums);
    } else {
      add_rest(first, count, f, sums);
    }
  }

  template <int Block, bool LongRows>
  void add_block(int first, int count, std::int64_t f, Vector<Real>* sums) const {
    for (int k = 0; k < count;) {
      const int row = pairs.rows[first + k];
      const auto* const left = pairs.left(first + k) + f;
      Vector<Real> own[Block];
      unroll<Block>([&](int j) { own[j] = load_widened(left + j * lanes); });
      do {
        const auto* const right = pairs.right(first + k) + f;
        prefetch_gathered(pairs.later(first + k) + f, Block * lanes);
        // Each addition has one product, and so is fused alike in every copy.
        Vector<Real> halves[2] = {f > 0 ? sums[k] : Vector<Real>{}, {}};
        unroll<Block>([&](int j) { halves[j % 2] += own[j] * load_widened(right + j * lanes); });
        sums[k++] = halves[0] + halves[1];
      } while (LongRows && k < count && pairs.rows[first + k] == row);
    }
  }

  void add_rest(int first, int count, std::int64_t from, Vector<Real>* sums) const {
    // The last register is moved back until it is whole.
    const std::int64_t last = width - lanes;
    const FirstLanes<Real> repeated(static_cast<int>(-width & (lanes - 1)));
    for (int k = 0; k < count; ++k) {
      const auto* const left = pairs.left(first + k);
      const auto* const right = pairs.right(first + k);
      const auto* const later = pairs.later(first + k);
      prefetch_gathered(later + width - 1);
      Vector<Real> sum = repeated.rest_of(load_widened(left + last) * load_widened(right + last));
      for (std::int64_t f = from; f < last; f += lanes) {
        prefetch_gathered(later + f);
        sum += load_widened(left + f) * load_widened(right + f);
      }
      sums[k] = from > 0 ? sums[k] + sum : sum;
    }
  }

  Pairs pairs;
  std::int64_t width;
};

// A dot product of two dense vectors for each entry, on a CPU thread.

/// The vectors of `size` consecutive entries of one member: each has its row's on the left, and its
/// column's on the right.
template <class Scalar, class Ordinal>
struct EntryVectors {
  const Scalar* left(int i) const { return first_left + (rows[i] - first_row) * left_stride; }
  const Scalar* right(int i) const {
    return first_right + static_cast<std::int64_t>(columns[i]) * right_stride;
  }
  const Scalar* later(int i) const { return right(min(i + distance, horizon - 1)); }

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
  int distance = gather_distance;
};

/// Writes up to a register past the end. A product's bits depend on its two vectors alone.
template <class Scalar, class Ordinal>
[[gnu::noinline]] LACUNA_IMPL_FLATTEN void find_dots(const EntryVectors<Scalar, Ordinal> pairs,
                                                     std::int64_t width, bool conjugate_left,
                                                     Accumulator<Scalar>* dots) {
  using Sum = Accumulator<Scalar>;
  if constexpr (std::is_floating_point_v<Scalar> || is_float16<Scalar>) {
    if (width >= vector_lanes<Sum>) {
      return VectorDots<Sum, EntryVectors<Scalar, Ordinal>>{pairs, width}.find(dots);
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

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
