#pragma once

// Dot products of real vectors in a CPU's registers. Entries are taken in groups, whatever their
// rows, which share the shuffles that end a dot product.

#include <lacuna/detail/host/prefetch.hpp>
#include <lacuna/detail/host/unroll.hpp>
#include <lacuna/detail/host/vector.hpp>
#include <lacuna/detail/scalar.hpp>

#include <cstdint>

namespace lacuna::detail {

/// For a `width` of one register or more. `Pairs` is an EntryVectors.
template <class Real, class Pairs>
struct VectorDots {
  static constexpr int lanes = vector_lanes<Real>;
  /// Registers that leave as many for the other operand.
  static constexpr int block = vector_bytes == 64 ? 4 : 8;
  static constexpr int group = 32;

  /// Writes up to a register past the end. Long rows repay a branch that keeps their own vector in
  /// registers.
  void find(bool long_rows, Real* dots) const {
    Vector<Real> sums[group];
    for (int first = pairs.begin; first < pairs.end; first += group) {
      const int count = smaller(pairs.end - first, +group);
      for (int k = 0; k < divide_up(count, +lanes) * lanes; ++k) sums[k] = Vector<Real>{};
      std::int64_t f = 0;
      for (; f + block * lanes <= width; f += block * lanes) {
        long_rows ? add_block<true>(first, count, f, sums)
                  : add_block<false>(first, count, f, sums);
      }
      if (f < width) add_rest(first, count, f, sums);
      for (int k = 0; k < count; k += lanes) {
        store_vector(dots + first + k, sum_each<Real>(sums + k));
      }
    }
  }

  template <bool LongRows>
  void add_block(int first, int count, std::int64_t f, Vector<Real>* sums) const {
    for (int k = 0; k < count;) {
      const int row = pairs.rows[first + k];
      const Real* const left = pairs.left(first + k) + f;
      Vector<Real> own[block];
      unroll<block>([&](int j) { own[j] = load_vector(left + j * lanes); });
      do {
        const Real* const right = pairs.right(first + k) + f;
        prefetch_gathered(pairs.later(first + k) + f, block * lanes);
        Vector<Real> halves[2] = {};
        unroll<block>([&](int j) {
          const Vector<Real> product = own[j] * load_vector(right + j * lanes);
          halves[j % 2] = j < 2 ? product : halves[j % 2] + product;
        });
        sums[k++] += halves[0] + halves[1];
      } while (LongRows && k < count && pairs.rows[first + k] == row);
    }
  }

  void add_rest(int first, int count, std::int64_t from, Vector<Real>* sums) const {
    // The last register is moved back until it is whole.
    const std::int64_t last = width - lanes;
    const FirstLanes<Real> repeated(static_cast<int>(-width & (lanes - 1)));
    for (int k = 0; k < count; ++k) {
      const Real* const left = pairs.left(first + k);
      const Real* const right = pairs.right(first + k);
      const Real* const later = pairs.later(first + k);
      prefetch_gathered(later + width - 1);
      Vector<Real> sum = repeated.rest_of(load_vector(left + last) * load_vector(right + last));
      for (std::int64_t f = from; f < last; f += lanes) {
        prefetch_gathered(later + f);
        sum += load_vector(left + f) * load_vector(right + f);
      }
      sums[k] += sum;
    }
  }

  Pairs pairs;
  std::int64_t width;
};

}  // namespace lacuna::detail
