#pragma once

// What the analysis of a pattern leaves for the kernels.
//
// The leading unknowns are eliminated on their diagonal entries, in a fixed order. That work is
// written out as sums over numbered slots. The other unknowns form a dense block.

#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/linalg/detail/lu/dense.hpp>

namespace lacuna::detail::solvers {

/// `right[target] = (right[target] - sum of left[term.left] * right[term.right]) * left[factor]`.
struct alignas(16) Sum {
  /// Factors that name no slot.
  static constexpr int plain = -1;
  static constexpr int invert = -2;

  int target;
  int factor;
  int first_term;
  int terms;
};

struct alignas(8) Term {
  int left;
  int right;
};

/// More would not fit the registers of the threads that hide their latency.
inline constexpr int term_batch = 6;

/// Sums in levels. Those of one level are independent.
struct Program {
  /// Calls `add(left[term.left], term.right)`. A GPU loads a batch of terms while it adds the one
  /// before. The array of terms is padded for that.
  template <class Number, class Add>
  KOKKOS_FORCEINLINE_FUNCTION void each_term(const Sum& sum, [[maybe_unused]] const SumPart& part,
                                             const Number* left, const Add& add) const {
    const Term* term = terms + sum.first_term;
#ifdef LACUNA_IMPL_DEVICE_PASS
    const int stride = term_batch << part.bits;
    term += part.number * term_batch * device_term_step;
    Term next[term_batch];
    const auto fetch = [&] {
      unrolled<term_batch>([&](int k) { next[k] = load_constant(term + k * device_term_step); });
      term += stride * device_term_step;
    };
    fetch();
    LACUNA_IMPL_NO_UNROLL
    for (int count = sum.terms - part.number * term_batch; count > 0; count -= stride) {
      Number entries[term_batch];
      int places[term_batch];
      unrolled<term_batch>([&](int k) {
        entries[k] = k < count ? left[next[k].left] : Number{};
        places[k] = next[k].right;
      });
      if (count > stride) fetch();
      unrolled<term_batch>([&](int k) {
        if (k < count) add(entries[k], places[k]);
      });
    }
#else
    for (int k = 0; k < sum.terms; ++k, term += term_step) add(left[term->left], term->right);
#endif
  }

  /// On `Count` arrays that are so far `apart`. A solve has few sums and long ones, so there each
  /// thread takes only a `part` of one.
  template <int Count, class Group, class Number>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Group& group, const Number* left, Number* right,
                                       int apart, const SumPart& part) const {
    int begin = 0;
    int end = level_count > 0 ? load_constant(level_ends) : 0;
    for (int level = 1; level <= level_count; ++level) {
      const int next_end = load_constant(level_ends + min(level, level_count - 1));
      const auto sum_at = [&](int number) {
        return load_constant(sums + begin + (number >> part.bits));
      };
      map_ahead(group, (end - begin) << part.bits, sum_at, [&](const Sum& sum) {
        Number values[Count] = {};
        const Number factor = sum.factor >= 0 ? left[sum.factor] : Number{};
        each_term(sum, part, left, [&](const Number& entry, int at) {
          unrolled<Count>(
              [&](int v) { values[v] = less_product(values[v], entry, right[at + v * apart]); });
        });
        unrolled<Count>([&](int v) {
          part.add_up(values[v]);
          if (part.number > 0) return;
          values[v] = right[sum.target + v * apart] + values[v];
          if (sum.factor >= 0) values[v] = fused_product(dividend(v, values[v]), factor);
          right[sum.target + v * apart] =
              sum.factor == Sum::invert ? reciprocal(values[v]) : values[v];
        });
      });
      group.barrier();
      begin = end;
      end = next_end;
    }
  }

  const int* level_ends = nullptr;
  const Sum* sums = nullptr;
  const Term* terms = nullptr;
  int level_count = 0;
  /// In memory that a GPU may read, the terms of a warp's sums are interleaved.
  static constexpr int device_term_step = 32;
  int term_step = 1;
};

/// For solves with a matrix, or with its transpose. The unknowns are in the order of elimination.
struct Sweeps {
  /// Before and after the dense block.
  Program forward;
  Program backward;
  /// A sum for each row, over the entries of the pattern. Its factor is the diagonal one, if any.
  Program rows;
};

/// The slots hold the dense block, the inverses of the leading pivots, and then the other factors.
struct Schedule {
  /// For any matrix of that size.
  KOKKOS_FUNCTION static Schedule dense(int rows) {
    Schedule schedule;
    schedule.rows = rows;
    schedule.slots = schedule.block_slots();
    return schedule;
  }

  KOKKOS_FORCEINLINE_FUNCTION int block_size() const { return rows - leading; }
  KOKKOS_FORCEINLINE_FUNCTION int block_slots() const {
    return pitch_for(block_size()) * (block_size() + 1);
  }
  /// What Factors need beside the slots.
  KOKKOS_FUNCTION int vector_numbers(bool refines) const {
    return even_up((refines ? 4 : 3) * rows + block_size());
  }
  template <class Number>
  KOKKOS_FORCEINLINE_FUNCTION DenseBlock<Number> block(Number* factors) const {
    return {factors, block_size(), pitch_for(block_size())};
  }
  KOKKOS_FORCEINLINE_FUNCTION int diagonal_slot(int position) const {
    return position < leading ? block_slots() + position
                              : (position - leading) * (pitch_for(block_size()) + 1);
  }
  KOKKOS_FORCEINLINE_FUNCTION int position_of(int row) const {
    return leading > 0 ? load_constant(positions + row) : row;
  }

  int rows = 0;
  int leading = 0;
  int slots = 0;
  /// The pattern, and the slot of each of its entries. All are null without an analysis.
  int entries = 0;
  bool has_duplicates = false;
  const int* offsets = nullptr;
  const int* columns = nullptr;
  const int* entry_slots = nullptr;
  /// These only if there are leading unknowns.
  const int* positions = nullptr;
  Program elimination;
  Sweeps plain;
  Sweeps transposed;
};

}  // namespace lacuna::detail::solvers
