#pragma once

// The union of two canonical patterns.
//
// Their entries form one sequence, by row and then by column, which is cut into blocks of 32. A
// block records with two bit masks where each of its results comes from, so every later pass finds
// its inputs by counting bits, and streams. Row lengths play no part in the balance.

#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/base/scalar.hpp>

#include <cstdint>

namespace lacuna::detail {

inline constexpr int merge_block_size = 32;

/// Bit `i` of a mask: the block's result `i` has an entry of that matrix. Two entries at one
/// position belong to the block of the first.
template <class Offset>
struct alignas(16) MergeBlock {
  KOKKOS_FUNCTION int results() const { return count_bits(in_a | in_b); }
  /// The first entry of `a` or `b` that the results before `i` do not use.
  KOKKOS_FUNCTION Offset a_at(int i) const { return a + count_bits(in_a & ((1U << i) - 1)); }
  KOKKOS_FUNCTION Offset b_at(int i) const { return b + count_bits(in_b & ((1U << i) - 1)); }

  Offset a;
  Offset b;
  std::uint32_t in_a;
  std::uint32_t in_b;
};

template <class Ordinal, class Offset>
struct MergeInputs {
  struct Cursor {
    KOKKOS_FUNCTION std::int64_t step() const {
      return static_cast<std::int64_t>(a) + static_cast<std::int64_t>(b);
    }
    std::int64_t row;
    Offset a;
    Offset a_end;
    Offset b;
    Offset b_end;
  };

  KOKKOS_FUNCTION std::int64_t steps_before(std::int64_t row) const {
    return static_cast<std::int64_t>(a_offsets[row]) + static_cast<std::int64_t>(b_offsets[row]);
  }
  /// The row, from `first` on, that holds a step of the sequence.
  KOKKOS_FUNCTION std::int64_t row_of(std::int64_t step, std::int64_t first) const {
    return partition_point(first, rows,
                           [&](std::int64_t row) { return steps_before(row + 1) <= step; });
  }

  /// At a step, or just after it if it is the second of a pair.
  KOKKOS_FUNCTION Cursor seek(std::int64_t step) const {
    if (step >= steps) {
      const Offset a = a_offsets[rows];
      const Offset b = b_offsets[rows];
      return {rows, a, a, b, b};
    }
    const std::int64_t row = row_of(step, 0);
    Cursor at{row, a_offsets[row], a_offsets[row + 1], b_offsets[row], b_offsets[row + 1]};
    const std::int64_t taken = step - at.step();
    const Ordinal* a = a_columns + at.a;
    const Ordinal* b = b_columns + at.b;
    const std::int64_t from_a =
        partition_point(max<std::int64_t>(taken - static_cast<std::int64_t>(at.b_end - at.b), 0),
                        min(taken, static_cast<std::int64_t>(at.a_end - at.a)),
                        [&](std::int64_t i) { return a[i] <= b[taken - 1 - i]; });
    at.a += static_cast<Offset>(from_a);
    at.b += static_cast<Offset>(taken - from_a);
    if (from_a > 0 && at.b < at.b_end && a[from_a - 1] == b_columns[at.b]) ++at.b;
    return at;
  }

  const Offset* a_offsets;
  const Offset* b_offsets;
  const Ordinal* a_columns;
  const Ordinal* b_columns;
  std::int64_t rows;
  std::int64_t steps;
};

}  // namespace lacuna::detail
