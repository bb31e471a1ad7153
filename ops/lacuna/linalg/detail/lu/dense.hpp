#pragma once

// LU factors of a dense block, with partial pivoting, and solves with them.
//
// The block is column-major. It ends up with the inverses of the pivots on its diagonal, and with
// one more column, which tells where each row came from.

#include <lacuna/linalg/detail/solvers/groups.hpp>

namespace lacuna::detail::solvers {

/// A row's number shares an integer with its size in the search for a pivot.
inline constexpr int most_lu_rows = 2048;

/// Columns that are eliminated together.
inline constexpr int panel = 4;

template <class Number>
struct DenseBlock {
  KOKKOS_FORCEINLINE_FUNCTION Number& operator()(int row, int column) const {
    return data[row + column * pitch];
  }
  KOKKOS_FORCEINLINE_FUNCTION int origin(int row, int lane) const {
    return static_cast<int>(lane_of(real_part((*this)(row, size)), lane));
  }

  Number* data;
  int size;
  int pitch;
};

/// Twice an odd number. A GPU then loads two entries of a column at once, and those of a row's
/// columns meet every bank of shared memory.
KOKKOS_FORCEINLINE_FUNCTION constexpr int pitch_for(int size) { return (size + 1) / 4 * 4 + 2; }

/// The memory of a block starts at an even number.
KOKKOS_FORCEINLINE_FUNCTION constexpr int even_up(int count) { return count + count % 2; }

/// Crout's method, by panels: an entry takes all its updates at once. They are added up first,
/// since each would otherwise be rounded at the size of a large diagonal entry.
template <class Group, class Number>
class DenseElimination {
 public:
  KOKKOS_FORCEINLINE_FUNCTION DenseElimination(const Group& group, const DenseBlock<Number>& block)
      : group_(group), a_(block) {}

  KOKKOS_FORCEINLINE_FUNCTION void run() const {
    group_.for_each(0, a_.size, [&](int row) {
      a_(row, a_.size) = everywhere<Number>(static_cast<Part<Number>>(row));
    });
    for (int first = 0; first < a_.size; first += panel) {
      const int end = min(first + panel, a_.size);
      Integer<Number> best = group_.max(0, divide_up(a_.size - first, +height), [&](int tile) {
        return update_columns(first, first + tile * height);
      });
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < panel; ++k) {
        if (first + k >= end) break;
        exchange_rows(first + k, (most_lu_rows - 1) - (best & (most_lu_rows - 1)));
        best = eliminate_column(first + k, min(panel - 1 - k, end - 1 - first - k));
      }
      group_.for_each(0, divide_up(a_.size - end, +height),
                      [&](int tile) { update_rows(first, end + tile * height); });
      group_.barrier();
    }
  }

 private:
  /// The rows or columns that a thread updates together: as many as fill a CPU's registers.
  static constexpr int height =
      Group::is_single ? (vector_bytes == 64 ? 4 : 3) / (is_complex<Number> ? 2 : 1) : 1;
  using Tile = Number[height][panel];

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION static void each_cell(const Visit& visit) {
    unrolled<height * panel>([&](int cell) { visit(cell / panel, cell % panel); });
  }

  /// Ties go to the first row. The pivot is within a part in 500 of the largest.
  KOKKOS_FORCEINLINE_FUNCTION static Integer<Number> claim_of(const Number& entry, int row) {
    return (rough_size(entry) & -most_lu_rows) | (most_lu_rows - 1 - row);
  }

  /// The entries in an even row and the next.
  KOKKOS_FORCEINLINE_FUNCTION static Pack<Number, 2> pair_at(const Number* first) {
    return *reinterpret_cast<const Pack<Number, 2>*>(first);
  }
  static constexpr bool loads_pairs = !Group::is_single && !is_complex<Number>;

  /// Returns the best claim of these rows in the panel's first column. Cells beyond the block
  /// repeat its last row or column.
  KOKKOS_FORCEINLINE_FUNCTION Integer<Number> update_columns(int first, int top) const {
    const auto row = [&](int h) { return height > 1 ? min(top + h, a_.size - 1) : top; };
    const auto column = [&](int k) { return min(first + k, a_.size - 1); };
    Tile tile = {};
    if constexpr (loads_pairs) {
      const Number* own = &a_(top, 0);
      LACUNA_IMPL_UNROLL_THRICE
      for (int j = 0; j < first; j += panel, own += panel * a_.pitch) {
        unrolled<panel * panel / 2>([&](int turn) {
          const int k = turn % panel;
          const int at = turn / panel * 2;
          const auto common = pair_at(&a_(j + at, column(k)));
          tile[0][k] = less_product(less_product(tile[0][k], own[at * a_.pitch], common[0]),
                                    own[(at + 1) * a_.pitch], common[1]);
        });
      }
    } else {
      for (int j = 0; j < first; ++j) {
        each_cell([&](int h, int k) {
          tile[h][k] = less_product(tile[h][k], a_(row(h), j), a_(j, column(k)));
        });
      }
    }
    each_cell([&](int h, int k) { tile[h][k] = a_(row(h), column(k)) + tile[h][k]; });
    Integer<Number> best{};
    each_cell([&](int h, int k) {
      a_(row(h), column(k)) = tile[h][k];
      if (k == 0) best = max(best, claim_of(tile[h][0], row(h)));
    });
    return best;
  }

  KOKKOS_FORCEINLINE_FUNCTION void update_rows(int first, int left) const {
    const auto column = [&](int h) { return height > 1 ? min(left + h, a_.size - 1) : left; };
    Tile tile = {};
    if constexpr (loads_pairs) {
      LACUNA_IMPL_UNROLL_THRICE
      for (int j = 0; j < first; j += panel) {
        const Pack<Number, 2> own[] = {pair_at(&a_(j, left)), pair_at(&a_(j + 2, left))};
        unrolled<panel * panel / 2>([&](int turn) {
          const int k = turn % 2 * 2;
          const int at = turn / 2;
          const auto common = pair_at(&a_(first + k, j + at));
          tile[0][k] = less_product(tile[0][k], own[at / 2][at % 2], common[0]);
          tile[0][k + 1] = less_product(tile[0][k + 1], own[at / 2][at % 2], common[1]);
        });
      }
    } else {
      for (int j = 0; j < first; ++j) {
        each_cell([&](int h, int k) {
          tile[h][k] = less_product(tile[h][k], a_(j, column(h)), a_(first + k, j));
        });
      }
    }
    each_cell([&](int h, int k) {
      tile[h][k] = a_(first + k, column(h)) + tile[h][k];
      unrolled<panel - 1>([&](int j) {
        if (j < k) tile[h][k] = less_product(tile[h][k], a_(first + k, first + j), tile[h][j]);
      });
    });
    each_cell([&](int h, int k) { a_(first + k, column(h)) = tile[h][k]; });
  }

  KOKKOS_FORCEINLINE_FUNCTION void exchange_rows(int row, Integer<Number> chosen) const {
    if (!group_.any(chosen != row)) return;
    for (int lane = 0; lane < members_in<Number>; ++lane) {
      const auto other = static_cast<int>(lane_of(chosen, lane));
      if (other == row) continue;
      group_.for_each(0, a_.size + 1, [&](int column) {
        const auto kept = get(a_(row, column), lane);
        put(a_(row, column), lane, get(a_(other, column), lane));
        put(a_(other, column), lane, kept);
      });
    }
    group_.barrier();
  }

  /// Updates the next `later` columns too, and returns the best claim in the first of those.
  KOKKOS_FORCEINLINE_FUNCTION Integer<Number> eliminate_column(int column, int later) const {
    Number inverse{};
    Number upper[panel - 1] = {};
    if (group_.takes_part(a_.size - column - 1)) {
      unrolled<panel - 1>([&](int k) {
        if (k < later) upper[k] = a_(column, column + 1 + k);
      });
      inverse = reciprocal(a_(column, column));
    }
    const Integer<Number> best = group_.max(column + 1, a_.size, [&](int row) {
      Number entries[panel - 1];
      unrolled<panel - 1>(
          [&](int k) { entries[k] = k < later ? a_(row, column + 1 + k) : Number{}; });
      const Number multiplier = fused_product(a_(row, column), inverse);
      a_(row, column) = multiplier;
      unrolled<panel - 1>([&](int k) {
        entries[k] = less_product(entries[k], multiplier, upper[k]);
        if (k < later) a_(row, column + 1 + k) = entries[k];
      });
      return claim_of(entries[0], row);
    });
    group_.once([&] { a_(column, column) = inverse; });
    return best;
  }

  const Group& group_;
  DenseBlock<Number> a_;
};

/// A lower triangle, and `Count` vectors to solve for. Negative steps turn an upper one into that.
template <class Number, int Count>
struct Triangle {
  /// It overwrites `from`.
  template <class Group>
  KOKKOS_FORCEINLINE_FUNCTION void solve(const Group& group) const {
    for (int first = 0; first < size; first += panel) {
      if (group.takes_part(size - first - panel)) solve_panel(group, first);
      group.barrier();
    }
  }

  /// Every thread finds the panel's unknowns for itself, which spares them a barrier for each.
  template <class Group>
  KOKKOS_FORCEINLINE_FUNCTION void solve_panel(const Group& group, int first) const {
    const auto at = [&](int k) { return min(first + k, size - 1); };
    Number known[panel][Count];
    unrolled<panel>([&](int k) {
      unrolled<Count>([&](int v) { known[k][v] = from[at(k) * step + v * apart]; });
      unrolled<panel - 1>([&](int j) {
        if (j < k) subtract(known[k], entry(at(k), at(j)), known[j]);
      });
      if (!has_inverses) return;
      unrolled<Count>([&](int v) {
        known[k][v] = fused_product(dividend(v, known[k][v]), entry(at(k), at(k)));
      });
    });
    group.for_each(first + panel, size, [&](int row) {
      Number change[Count] = {};
      unrolled<panel>([&](int k) { subtract(change, entry(row, first + k), known[k]); });
      unrolled<Count>([&](int v) {
        Number& rest = from[row * step + v * apart];
        rest = rest + change[v];
      });
    });
    group.once([&] {
      unrolled<panel * Count>([&](int turn) {
        const int k = turn / Count;
        if (first + k < size)
          to[(first + k) * step + turn % Count * apart] = known[k][turn % Count];
      });
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION static void subtract(Number (&rest)[Count], const Number factor,
                                                   const Number (&known)[Count]) {
    unrolled<Count>([&](int v) { rest[v] = less_product(rest[v], factor, known[v]); });
  }

  KOKKOS_FORCEINLINE_FUNCTION const Number& entry(int row, int column) const {
    return corner[row * row_step + column * column_step];
  }

  const Number* corner;
  int size;
  int row_step;
  int column_step;
  /// On the diagonal, which otherwise counts as ones.
  bool has_inverses;
  Number* from;
  Number* to;
  int step;
  /// From one vector to the next.
  int apart;
};

/// Multiplies the vectors `x` by the inverse of the factored block, or of its transpose. They are
/// so far `apart`, and so are as many spare ones.
template <int Count, class Group, class Number>
KOKKOS_FORCEINLINE_FUNCTION void solve_dense(const Group& group, const DenseBlock<Number>& a,
                                             bool transposed, Number* x, Number* spare, int apart) {
  const int last = a.size - 1;
  const int down = transposed ? a.pitch : 1;
  const int across = transposed ? 1 : a.pitch;
  const auto each_element = [&](const auto& visit) {
    group.for_each(0, a.size, [&](int row) {
      unrolled<Count>([&](int v) { visit(row, x + v * apart, spare[row + v * apart]); });
    });
    group.barrier();
  };
  each_element([&](int row, const Number* own, Number& other) {
    other = transposed
                ? own[row]
                : gather<Number>([&](int lane) { return get(own[a.origin(row, lane)], lane); });
  });
  Triangle<Number, Count>{a.data, a.size, down, across, transposed, spare, x, 1, apart}.solve(
      group);
  Triangle<Number, Count>{&a(last, last), a.size,       -down, -across, !transposed,
                          x + last,       spare + last, -1,    apart}
      .solve(group);
  each_element([&](int row, Number* own, const Number& other) {
    if (!transposed) own[row] = other;
    for (int lane = 0; transposed && lane < members_in<Number>; ++lane) {
      put(own[a.origin(row, lane)], lane, get(other, lane));
    }
  });
}

}  // namespace lacuna::detail::solvers
