#pragma once

// A CPU's weighted sums of gathered vectors, in as many features at a time as fit its registers.

#include <lacuna/detail/host/dots.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/host/widen.hpp>
#include <lacuna/sparse/detail/attention/common.hpp>

#include <cstdint>

namespace lacuna::detail::attention_impl {
inline namespace LACUNA_IMPL_HOST_ABI {

/// Eight registers, which leaves as many for the operands.
template <class Real>
inline constexpr int widest_sum = 8 * max(vector_bytes, 32) / sizeof(Real);

/// Some features of some rows of a block, and where their sums go, each times its row's factor.
template <class T>
struct SumTarget {
  int first_row;
  int end_row;
  /// In whole packs.
  std::int64_t first_feature;
  std::int64_t end_feature;
  const Accumulator<T>* factors;
  /// The place of the first sum.
  T* data;
  std::int64_t stride;
};

template <class Scalar, class Ordinal>
struct WeightedSums {
  using Real = Accumulator<Scalar>;
  /// A long row is summed in batches, and those in groups, so that no sum is rounded often.
  static constexpr int batch = 16;
  /// In the place of a masked entry's vector.
  static inline const Scalar zeros[widest_sum<Real>] = {};

  template <class T>
  [[gnu::noinline]] LACUNA_IMPL_FLATTEN void write(const SumTarget<T> target) const {
    // A local copy cannot alias the output, so its members stay in registers.
    const WeightedSums local = *this;
    local.template write_from<widest_sum<Real>>(target.first_feature, target);
  }

  template <int Size, class T>
  void write_from(std::int64_t first, const SumTarget<T>& target) const {
    for (; first + Size <= target.end_feature; first += Size) {
      T* to = target.data + (first - target.first_feature);
      for (int row = target.first_row; row < target.end_row; ++row, to += target.stride) {
        Real sums[Size];
        sum<Size>(bounds[row], bounds[row + 1], first, sums);
        const Real factor = target.factors[row - target.first_row];
        if (factor == 0) for_each<Size>([&](int j) { sums[j] = 0; });
        for_each<Size>([&](int j) { to[j] = static_cast<T>(sums[j] * factor); });
      }
    }
    if constexpr (Size > pack_features<Scalar>) write_from<Size / 2>(first, target);
  }

  template <int Size>
  void sum(int begin, int end, std::int64_t first, Real* sums) const {
    if (end - begin <= 2 * batch) return sum_batch<Size>(begin, end, first, sums);
    for_each<Size>([&](int j) { sums[j] = 0; });
    while (begin < end) {
      Real group[Size];
      for_each<Size>([&](int j) { group[j] = 0; });
      for (const int stop = min(begin + batch * batch, end); begin < stop; begin += batch) {
        Real more[Size];
        sum_batch<Size>(begin, min(begin + batch, stop), first, more);
        for_each<Size>([&](int j) { group[j] += more[j]; });
      }
      for_each<Size>([&](int j) { sums[j] += group[j]; });
    }
  }

  template <int Size>
  void sum_batch(int begin, int end, std::int64_t first, Real* sums) const {
    const auto for_each_entry = [&](const auto& add) {
      LACUNA_IMPL_SIMD
      for (int i = begin; i < end; ++i) {
        if (!are_cached) prefetch_gathered(vectors.later(i) + first, Size);
        const Real weight = weights[i];
        const Scalar* vector = is_masked_weight(weight) ? zeros : vectors.right(i) + first;
        // A compiler that sees the zeros chooses among the elements, by way of the stack.
        asm("" : "+r"(vector));
        add(weight, vector);
      }
    };
    constexpr int lanes = vector_lanes<Real>;
    if constexpr (Size >= lanes) {
      Vector<Real> whole[Size / lanes] = {};
      for_each_entry([&](Real weight, const Scalar* vector) {
        unroll<Size / lanes>([&](int k) { whole[k] += weight * load_widened(vector + k * lanes); });
      });
      unroll<Size / lanes>([&](int k) { store_vector(sums + k * lanes, whole[k]); });
    } else {
      for_each<Size>([&](int j) { sums[j] = 0; });
      for_each_entry([&](Real weight, const Scalar* vector) {
        for_each<Size>(
            [&](int j) { sums[j] = multiply_add(weight, static_cast<Real>(vector[j]), sums[j]); });
      });
    }
  }

  /// GCC vectorises a short loop reliably only if it has not unrolled it.
  template <int Size, class Visit>
  static void for_each(const Visit& visit) {
    constexpr int longest_unrolled = 16;
    if constexpr (Size > longest_unrolled) {
      for (int j = 0; j < Size; ++j) visit(j);
    } else {
      // As for_each_lane, to which nvcc lets no host lambda pass.
      constexpr int step = min(Size, 8);
      unroll<Size / step>([&](int part) {
        LACUNA_IMPL_SIMD
        for (int j = part * step; j < (part + 1) * step; ++j) visit(j);
      });
    }
  }

  EntryVectors<Scalar, Ordinal> vectors;
  /// Whether the vectors have just been used, and need not be asked for.
  bool are_cached;
  const int* bounds;
  const Real* weights;
};

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail::attention_impl
