#pragma once

// A crew (see crew.hpp) within a GPU team. It needs only scratch memory and barriers.

#include <lacuna/linalg/detail/svd/crew.hpp>

namespace lacuna::detail::singular {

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

/// A crew works on `slots` columns or pairs at once, with `depth` threads down each.
struct Split {
  int slots;
  int depth;
};

/// A team holds `members` crews of `threads` threads. Their threads are interleaved, as their
/// matrices are, so that neighbouring threads touch neighbouring strips.
struct TeamShape {
  KOKKOS_FUNCTION int size() const { return members * threads; }

  int members;
  int threads;
  Split columns;
  Split pairs;
};

template <class TeamMember>
class TeamCrew {
 public:
  /// `exchange` has room for one sum from each thread of the team.
  KOKKOS_FUNCTION TeamCrew(const TeamMember& team, const TeamShape& shape, void* exchange)
      : share{team.team_rank() / shape.members, shape.threads},
        team_(team),
        members_(shape.members),
        member_(team.team_rank() % shape.members),
        columns_(seat_in(shape.columns)),
        pairs_(seat_in(shape.pairs)),
        exchange_(exchange) {}

  /// Which of the team's members this crew has.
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
  KOKKOS_FUNCTION Real greatest(Real value) const {
    Real* const values = static_cast<Real*>(exchange_) + member_;
    values[share.offset * members_] = value;
    barrier();
    for (int rank = 0; rank < share.step; ++rank) value = max(value, values[rank * members_]);
    barrier();
    return value;
  }

  /// The flag must be the same throughout a crew.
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
  struct Seat {
    int slot;
    int slots;
    /// Idle if its offset is not below its step.
    StridedLoop down;
  };

  KOKKOS_FUNCTION Seat seat_in(const Split& split) const {
    return {share.offset % split.slots, split.slots, {share.offset / split.slots, split.depth}};
  }

  template <class Sum, class Use, class... Columns>
  KOKKOS_FORCEINLINE_FUNCTION void sum_then_use(const Seat& seat, bool exists, const Sum& sum,
                                                const Use& use, Columns... columns) const {
    using Total = decltype(sum(columns..., seat.down));
    const bool works = exists && seat.down.offset < seat.down.step;
    Total total{};
    if (works) total = sum(columns..., seat.down);
    if (seat.down.step > 1) {
      Total* const parts = static_cast<Total*>(exchange_) + (seat.slot * members_ + member_);
      const int step = seat.slots * members_;
      if (works) parts[seat.down.offset * step] = total;
      barrier();
      if (works) {
        total = parts[0];
        loop(1, seat.down.step, [&](int part) { total = total + Total(parts[part * step]); });
      }
    }
    if (works) use(columns..., total, seat.down);
    barrier();
  }

  const TeamMember& team_;
  int members_;
  int member_;
  Seat columns_;
  Seat pairs_;
  void* exchange_;
};

}  // namespace lacuna::detail::singular
