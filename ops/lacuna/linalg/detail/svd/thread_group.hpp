#pragma once

// A thread group decomposes one member, or one member in each SIMD lane. The algorithm is written
// once, on this interface:
//
//   loop          every thread visits every index of a range
//   share         each index is visited by one thread
//   each_cell     each (row, column) is visited by one thread; then a barrier
//   each_column   some threads take each column: `sum(column, share)` gives each one's part of a
//                 sum, and `use(column, total, share)` follows; then a barrier
//   each_pair     the same for every pair of columns, in cyclic order
//   reduce_max    a maximum over the group's threads
//   any           whether a mask is set for any of the members that share the group's barriers

#include <lacuna/linalg/detail/svd/common.hpp>

namespace lacuna::detail::svd_impl {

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
        const auto equal = index == splat<Real>(i);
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
    (*this)(first, last, [&](int i) { visit(i, index == splat<Real>(i)); });
  }
  KOKKOS_FORCEINLINE_FUNCTION bool leads() const { return true; }
};

/// A group of one thread.
template <class Loop>
struct SingleThread {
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
  KOKKOS_FORCEINLINE_FUNCTION Real reduce_max(const Real& value) const {
    return value;
  }
  template <class Condition>
  KOKKOS_FORCEINLINE_FUNCTION bool any(const Condition& mask) const {
    return any_lane(mask);
  }

  Loop loop;
  Loop share;
};

// A thread group within a GPU team. It needs only scratch memory and barriers.

struct StridedLoop {
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(int first, int last, const Visit& visit) const {
    LACUNA_IMPL_NO_UNROLL
    for (int i = first + offset; i < last; i += step) visit(i);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool leads() const { return offset == 0; }

  int offset;
  int step;
};

/// A group works on `slots` columns or pairs at once, with `depth` threads down each.
struct Split {
  int slots;
  int depth;
};

/// A team holds `members` groups of `threads` threads. Their threads are interleaved, as their
/// matrices are, so that neighbouring threads touch neighbouring strips.
struct TeamShape {
  KOKKOS_FUNCTION int size() const { return members * threads; }

  int members;
  int threads;
  Split columns;
  Split pairs;
};

template <class TeamMember>
class ThreadGroup {
 public:
  /// `exchange` has room for one sum from each thread of the team.
  KOKKOS_FUNCTION ThreadGroup(const TeamMember& team, const TeamShape& shape, void* exchange)
      : share{team.team_rank() / shape.members, shape.threads},
        team_(team),
        members_(shape.members),
        member_(team.team_rank() % shape.members),
        columns_(task_in(shape.columns)),
        pairs_(task_in(shape.pairs)),
        exchange_(exchange) {}

  /// Which of the team's members this group has.
  KOKKOS_FUNCTION int member() const { return member_; }
  KOKKOS_FUNCTION void barrier() const { team_.team_barrier(); }

  /// Neighbouring threads go along a row if `by_rows`, and otherwise down a column.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void each_cell(int rows, int cols, bool by_rows,
                                             const Visit& visit) const {
    const unsigned width = by_rows ? cols : rows;
    share(0, rows * cols, [&](unsigned cell) {
      const auto line = static_cast<int>(cell / width);
      const auto place = static_cast<int>(cell % width);
      visit(by_rows ? line : place, by_rows ? place : line);
    });
    barrier();
  }

  template <class Sum, class Use>
  KOKKOS_FORCEINLINE_FUNCTION void each_column(int first, int last, const Sum& sum,
                                               const Use& use) const {
    LACUNA_IMPL_NO_UNROLL
    for (int start = first; start < last; start += columns_.slots) {
      const int column = start + columns_.slot;
      sum_then_use(columns_, column < last, sum, use, column);
    }
  }

  /// Round `r` has the pairs whose sum is `r` modulo `cols`. That order is equivalent to the cyclic
  /// one, and gives neighbouring threads neighbouring columns.
  template <class Sum, class Use>
  KOKKOS_FORCEINLINE_FUNCTION void each_pair(int cols, const Sum& sum, const Use& use) const {
    LACUNA_IMPL_NO_UNROLL
    for (int round = 1; round <= cols; ++round) {
      LACUNA_IMPL_NO_UNROLL
      for (int start = 0; start < cols >> 1; start += pairs_.slots) {
        const int p = ((round - 1) >> 1) - start - pairs_.slot;
        const int q = round - p;
        sum_then_use(pairs_, q - p < cols, sum, use, p < 0 ? p + cols : p, q < cols ? q : q - cols);
      }
    }
  }

  template <class Real>
  KOKKOS_FUNCTION Real reduce_max(Real value) const {
    Real* const values = static_cast<Real*>(exchange_) + member_;
    values[share.offset * members_] = value;
    barrier();
    for (int rank = 0; rank < share.step; ++rank) value = max(value, values[rank * members_]);
    barrier();
    return value;
  }

  /// The flag must be the same throughout a group.
  KOKKOS_FUNCTION bool any(bool flag) const {
    if (members_ == 1) return flag;
    int* const flags = static_cast<int*>(exchange_);
    if (share.leads()) flags[member_] = flag;
    barrier();
    int raised = 0;
    for (int member = 0; member < members_; ++member) raised |= flags[member];
    barrier();
    return raised != 0;
  }

  PlainLoop loop;
  StridedLoop share;

 private:
  struct Task {
    int slot;
    int slots;
    /// Idle if its offset is not below its step.
    StridedLoop down;
  };

  KOKKOS_FUNCTION Task task_in(const Split& split) const {
    return {share.offset % split.slots, split.slots, {share.offset / split.slots, split.depth}};
  }

  template <class Sum, class Use, class... Columns>
  KOKKOS_FORCEINLINE_FUNCTION void sum_then_use(const Task& task, bool exists, const Sum& sum,
                                                const Use& use, Columns... columns) const {
    using Total = decltype(sum(columns..., task.down));
    const bool works = exists && task.down.offset < task.down.step;
    Total total{};
    if (works) total = sum(columns..., task.down);
    if (task.down.step > 1) {
      Total* const parts = static_cast<Total*>(exchange_) + (task.slot * members_ + member_);
      const int step = task.slots * members_;
      if (works) parts[task.down.offset * step] = total;
      barrier();
      if (works) {
        total = parts[0];
        loop(1, task.down.step, [&](int part) { total = total + Total(parts[part * step]); });
      }
    }
    if (works) use(columns..., total, task.down);
    barrier();
  }

  const TeamMember& team_;
  int members_;
  int member_;
  Task columns_;
  Task pairs_;
  void* exchange_;
};

}  // namespace lacuna::detail::svd_impl
