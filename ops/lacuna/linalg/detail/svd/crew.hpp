#pragma once

// A crew is the threads that decompose one member, or one member in each SIMD lane. The algorithm
// is written once, on this interface:
//
//   loop          every thread visits every index of a range
//   share         each index is visited by one thread
//   each_cell     each (row, column) is visited by one thread; then a barrier
//   each_column   some threads take each column: `sum(column, share)` gives each one's part of a
//                 sum, and `use(column, total, share)` follows; then a barrier
//   each_pair     the same for every pair of columns, in cyclic order
//   greatest      a maximum over the crew's threads
//   any           whether a mask is set for any of the members that share the crew's barriers

#include <lacuna/linalg/detail/svd/numbers.hpp>

namespace lacuna::detail::singular {

struct PlainLoop {
  static constexpr int step = 1;

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(int first, int last, const Visit& visit) const {
    LACUNA_IMPL_NO_UNROLL
    for (int i = first; i < last; ++i) visit(i);
  }
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void backward(int first, int last, const Visit& visit) const {
    LACUNA_IMPL_NO_UNROLL
    for (int i = last - 1; i >= first; --i) visit(i);
  }

  /// Each `p < q < count`, with the effect of going row by row. A few rows advance together, each a
  /// step behind the last: a CPU overlaps their independent pairs, and finds `q` still in its
  /// cache.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void pairs(int count, const Visit& visit) const {
    constexpr int together = 3;
    pairs_together(count, together, [&](int sum, int begin, int end) {
      for (int p = begin; p < end; ++p) visit(p, sum - p);
    });
  }

  /// `visit(sum, begin, end)` stands for the pairs `(p, sum - p)` with `begin <= p < end`.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION static void pairs_together(int count, int together,
                                                         const Visit& visit) {
    for (int first = 0; first < count - 1; first += together) {
      const int last = min(first + together, count - 1);
      for (int sum = 2 * first + 1; sum < last + count - 1; ++sum) {
        visit(sum, max(sum - count + 1, first), min(last, (sum + 1) / 2));
      }
    }
  }

  /// `visit(i, index == i)` for at least those `i` in the range that some lane of `index` holds.
  template <class Real, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void where_equal(const Real& index, int first, int last,
                                               const Visit& visit) const {
    if constexpr (is_simd<Real>) {
      for (int i = first; i < last; ++i) {
        const auto equal = index == in_every_lane<Real>(i);
        if (any_lane(equal)) visit(i, equal);
      }
    } else if (const int i = static_cast<int>(index); i >= first && i < last) {
      visit(i, true);
    }
  }

  /// Whether this thread is the one that visits `first`.
  KOKKOS_FORCEINLINE_FUNCTION bool leads() const { return true; }
};

/// A PlainLoop within `[0, Most)` whose indices are constants, whatever its bounds.
template <int Most>
struct UnrolledLoop {
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(int first, int last, const Visit& visit) const {
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < Most; ++i) {
      if (i >= first && i < last) visit(i);
    }
  }
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void backward(int first, int last, const Visit& visit) const {
    LACUNA_IMPL_UNROLL
    for (int i = Most - 1; i >= 0; --i) {
      if (i >= first && i < last) visit(i);
    }
  }
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void pairs(int count, const Visit& visit) const {
    (*this)(0, count, [&](int p) { (*this)(p + 1, count, [&](int q) { visit(p, q); }); });
  }
  template <class Real, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void where_equal(const Real& index, int first, int last,
                                               const Visit& visit) const {
    (*this)(first, last, [&](int i) { visit(i, index == in_every_lane<Real>(i)); });
  }
  KOKKOS_FORCEINLINE_FUNCTION bool leads() const { return true; }
};

/// A crew of one thread.
template <class Loop>
struct Solo {
  KOKKOS_FORCEINLINE_FUNCTION void barrier() const {}

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void each_cell(int rows, int cols, bool /*by_rows*/,
                                             const Visit& visit) const {
    loop(0, rows, [&](int row) { loop(0, cols, [&](int column) { visit(row, column); }); });
  }

  template <class Sum, class Use>
  KOKKOS_FORCEINLINE_FUNCTION void each_column(int first, int last, const Sum& sum,
                                               const Use& use) const {
    loop(first, last, [&](int column) { use(column, sum(column, share), share); });
  }

  template <class Sum, class Use>
  KOKKOS_FORCEINLINE_FUNCTION void each_pair(int cols, const Sum& sum, const Use& use) const {
    loop.pairs(cols, [&](int p, int q) { use(p, q, sum(p, q, share), share); });
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION Real greatest(const Real& value) const {
    return value;
  }
  template <class Condition>
  KOKKOS_FORCEINLINE_FUNCTION bool any(const Condition& mask) const {
    return any_lane(mask);
  }

  Loop loop;
  Loop share;
};

}  // namespace lacuna::detail::singular
