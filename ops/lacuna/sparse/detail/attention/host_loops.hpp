#pragma once

// A CPU's loops over the features of gathered vectors. Each asks for the same features of vectors
// that come later, which costs less than a loop of its own would.

#include <lacuna/detail/host/prefetch.hpp>
#include <lacuna/detail/host/simd_loops.hpp>
#include <lacuna/detail/host/unroll.hpp>
#include <lacuna/detail/multiply_add.hpp>
#include <lacuna/sparse/detail/attention/sweep.hpp>

#include <algorithm>

namespace lacuna::detail::attend {

/// Dot products that share their loads of the row's own vector, and overlap their latencies.
inline constexpr int dots_at_once = 4;

/// `sums[j] += a(j) * b[j]`. GCC vectorises a short loop reliably only if it has not unrolled it.
template <int Size, class Real, class Factor, class Scalar>
[[gnu::always_inline]] inline void add_products(Real* sums, const Factor& a, const Scalar* b) {
  constexpr int longest_unrolled = 16;
  if constexpr (Size > longest_unrolled) {
    for (int j = 0; j < Size; ++j) sums[j] = multiply_add(a(j), static_cast<Real>(b[j]), sums[j]);
  } else {
    LACUNA_IMPL_SIMD
    for (int j = 0; j < Size; ++j) sums[j] = multiply_add(a(j), static_cast<Real>(b[j]), sums[j]);
  }
}

/// `dots[k] = own . vectors[k]` for `0 <= k < dots_at_once`.
template <class Scalar, class Real>
inline void find_dots(const Scalar* own, const Scalar* const* vectors, const Scalar* const* later,
                      int width, Real* dots) {
  // Half a cache line of partial sums, whatever the machine's vectors, so that their order is
  // fixed.
  constexpr int lanes = cache_line / 2 / sizeof(Real);
  constexpr int features = pack_features<Scalar>;
  // Cleared in parts: for the whole, GCC takes a string instruction as slow as the products.
  Real sums[dots_at_once][lanes];
  unroll<dots_at_once>([&](int k) { std::fill_n(sums[k], lanes, Real{0}); });
  const auto from = [&](int f) { return [=](int j) { return static_cast<Real>(own[f + j]); }; };
  int f = 0;
  for (; f + 2 * lanes <= width; f += 2 * lanes) {
    for (int k = 0; k < dots_at_once; ++k) {
      prefetch_gathered(later[k] + f);
      add_products<lanes>(sums[k], from(f), vectors[k] + f);
      add_products<lanes>(sums[k], from(f + lanes), vectors[k] + f + lanes);
    }
  }
  for (int k = 0; k < dots_at_once; ++k) {
    dots[k] = join_lanes<lanes>(experimental::Sum<Real>{}, sums[k]);
  }
  if (f == width) return;
  for (int k = 0; k < dots_at_once; ++k) {
    prefetch_gathered(later[k] + f);
    Real rest[features] = {};
    for (int g = f; g < width; g += features) add_products<features>(rest, from(g), vectors[k] + g);
    dots[k] += join_lanes<features>(experimental::Sum<Real>{}, rest);
  }
}

/// `sums = factor * sums + the sum of weights[k] * vectors[k]`, in blocks that fit the registers.
template <class Scalar, class Real>
struct WeightedSum {
  /// Eight registers of AVX2, which leaves as many for the operands.
  static constexpr int widest_block = 256 / sizeof(Real);

  /// `sums` begins at feature `first`, and `from` counts from there.
  template <int Size = widest_block>
  void add_to(Real* sums, int first, int width, int from = 0) const {
    for (; from + Size <= width; from += Size) {
      // From zero, so that a long row's sum is rounded once for each batch, not for each entry.
      Real block[Size] = {};
      LACUNA_IMPL_SIMD
      for (int k = 0; k < count; ++k) {
        prefetch_gathered(later[k] + first + from, Size);
        const auto weight = [w = weights[k]](int /*j*/) { return w; };
        add_products<Size>(block, weight, vectors[k] + first + from);
      }
      add_products<Size>(
          block, [f = factor](int /*j*/) { return f; }, sums + from);
      for (int j = 0; j < Size; ++j) sums[from + j] = block[j];
    }
    if constexpr (Size > pack_features<Scalar>) {
      if (from < width) add_to<Size / 2>(sums, first, width, from);
    }
  }

  Real factor;
  int count;
  const Real* weights;
  const Scalar* const* vectors;
  const Scalar* const* later;
};

}  // namespace lacuna::detail::attend
