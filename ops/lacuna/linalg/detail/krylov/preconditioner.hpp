#pragma once

// A member's matrix as an iteration reads it, and its preconditioner.

#include <lacuna/linalg/detail/solvers/groups.hpp>
#include <lacuna/linalg/krylov_settings.hpp>

#include <cstdint>

namespace lacuna::detail::solvers {

/// `alpha I + beta A`. Row `i` has the entries from `offsets[i] - offsets[0]` on.
template <class Number, class Ordinal, class Offset>
struct CsrRows {
  KOKKOS_FORCEINLINE_FUNCTION Offset begin(int row) const { return offsets[row] - first; }

  KOKKOS_FORCEINLINE_FUNCTION Number times(int row, const Number* x) const {
    const Offset end = begin(row + 1);
    Number sum{};
    LACUNA_IMPL_UNROLL_THRICE
    for (Offset k = begin(row); k < end; ++k) sum = multiply_add(values[k], x[columns[k]], sum);
    return is_shifted ? multiply_add(beta, sum, fused_product(alpha, x[row])) : sum;
  }

  int rows;
  const Offset* offsets;
  Offset first;
  const Ordinal* columns;
  const Number* values;
  bool is_shifted;
  Number alpha;
  Number beta;
};

/// Rows in levels, so that each comes after all that it refers to on one side of the diagonal. A
/// single thread needs none, since it can take the rows in turn.
struct Levels {
  /// `depths` is spare.
  template <class Rows>
  KOKKOS_FUNCTION void find(const Rows& a, int* depths) const {
    for (int level = 0; level < a.rows; ++level) ends[level] = 0;
    for (int turn = 0; turn < a.rows; ++turn) {
      const int row = is_lower ? turn : a.rows - 1 - turn;
      int depth = 0;
      for (auto k = a.begin(row); k < a.begin(row + 1); ++k) {
        const auto column = static_cast<int>(a.columns[k]);
        if (is_lower ? column < row : column > row) depth = max(depth, depths[column] + 1);
      }
      ++ends[depths[row] = depth];
    }
    for (int level = 0, start = 0; level < a.rows; ++level) {
      start += ends[level];
      ends[level] = start - ends[level];
    }
    for (int row = 0; row < a.rows; ++row) order[ends[depths[row]]++] = row;
  }

  template <class Group, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void each_row(const Group& group, int rows,
                                            const Visit& visit) const {
    if constexpr (Group::is_single) {
      for (int turn = 0; turn < rows; ++turn) visit(is_lower ? turn : rows - 1 - turn);
    } else {
      for (int level = 0, begin = 0; begin < rows; begin = ends[level++]) {
        group.for_each(begin, ends[level], [&](int k) { visit(order[k]); });
        group.barrier();
      }
    }
  }

  bool is_lower;
  int* order;
  int* ends;
};

/// The spare depths, and the two arrays of the Levels on each side.
inline constexpr int level_integers_of_row = 5;

/// Its inverse is applied in two steps: `scaled` for each element, and then `finish`.
template <class Group, class Number, class Rows>
class Preconditioning {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Preconditioning(const Group& group, const Rows& a,
                                              Preconditioner kind, Number* inverses,
                                              Number* factors, int* integers)
      : group_(group),
        a_(a),
        is_incomplete_(kind == Preconditioner::ilu0),
        inverses_(inverses),
        factors_(factors),
        integers_(integers) {
    group.for_each(0, a.rows, [&](int row) {
      Number diagonal = a.alpha;
      for (auto k = a.begin(row); k < a.begin(row + 1); ++k) {
        if (static_cast<int>(a.columns[k]) == row)
          diagonal = multiply_add(a.beta, a.values[k], diagonal);
        if (is_incomplete_) factors[k] = fused_product(a.beta, a.values[k]);
      }
      inverses[row] = is_incomplete_                   ? diagonal
                      : kind == Preconditioner::jacobi ? inverse_or_one(diagonal)
                                                       : everywhere<Number>(1);
    });
    if (is_incomplete_) factor();
  }

  KOKKOS_FORCEINLINE_FUNCTION Number scaled(int row, const Number& value) const {
    return is_incomplete_ ? value : fused_product(inverses_[row], value);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool needs_finish() const { return is_incomplete_; }

  KOKKOS_FORCEINLINE_FUNCTION void finish(Number* z) const {
    if (!is_incomplete_) return;
    levels(true).each_row(group_, a_.rows, [&](int row) {
      Number rest = z[row];
      const auto end = a_.begin(row + 1);
      for (auto k = a_.begin(row); k < end && column(k) < row; ++k) {
        rest = less_product(rest, factors_[k], z[column(k)]);
      }
      z[row] = rest;
    });
    levels(false).each_row(group_, a_.rows, [&](int row) {
      Number rest = z[row];
      const auto begin = a_.begin(row);
      for (auto k = a_.begin(row + 1); k > begin && column(k - 1) > row; --k) {
        rest = less_product(rest, factors_[k - 1], z[column(k - 1)]);
      }
      z[row] = fused_product(rest, inverses_[row]);
    });
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static Number inverse_or_one(const Number& pivot) {
    const Number inverse = reciprocal(pivot);
    return if_else(is_finite(inverse), inverse, everywhere<Number>(1));
  }

  template <class Offset>
  KOKKOS_FORCEINLINE_FUNCTION int column(Offset k) const {
    return static_cast<int>(a_.columns[k]);
  }

  KOKKOS_FORCEINLINE_FUNCTION Levels levels(bool is_lower) const {
    int* const own = integers_ + (is_lower ? 1 : 3) * std::int64_t{a_.rows};
    return {is_lower, own, own + a_.rows};
  }

  /// `inverses_` starts as the diagonal.
  KOKKOS_FORCEINLINE_FUNCTION void factor() const {
    if constexpr (!Group::is_single) {
      group_.once([&] {
        levels(true).find(a_, integers_);
        levels(false).find(a_, integers_);
      });
    }
    group_.barrier();
    levels(true).each_row(group_, a_.rows, [&](int row) {
      Number diagonal = inverses_[row];
      const auto end = a_.begin(row + 1);
      for (auto k = a_.begin(row); k < end && column(k) < row; ++k) {
        const int pivot = column(k);
        const Number multiplier = factors_[k] = fused_product(factors_[k], inverses_[pivot]);
        auto own = k;
        for (auto other = a_.begin(pivot); other < a_.begin(pivot + 1); ++other) {
          const int target = column(other);
          if (target <= pivot) continue;
          while (own + 1 < end && column(own) < target) ++own;
          if (target == row) {
            diagonal = less_product(diagonal, multiplier, factors_[other]);
          } else if (column(own) == target) {
            factors_[own] = less_product(factors_[own], multiplier, factors_[other]);
          }
        }
      }
      inverses_[row] = inverse_or_one(diagonal);
    });
  }

  const Group& group_;
  const Rows& a_;
  bool is_incomplete_;
  Number* inverses_;
  Number* factors_;
  int* integers_;
};

}  // namespace lacuna::detail::solvers
