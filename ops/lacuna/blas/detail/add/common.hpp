#pragma once

// The union of two canonical patterns.
//
// Their entries form one sequence, by row and then by column, which is cut into blocks of 32. A
// block records with two bit masks where each of its results comes from, so every later pass finds
// its inputs by counting bits, and streams. Row lengths play no part in the balance.

#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/complex.hpp>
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

/// Merges `run` consecutive blocks, a step at a time. The last block of all is empty.
template <class Ordinal, class Offset>
struct FindMergeBlocks {
  using Cursor = typename MergeInputs<Ordinal, Offset>::Cursor;

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const MergeInputs<Ordinal, Offset> in = inputs;
    const std::int64_t end = min((thread + 1) * run, count);
    Cursor at = in.seek(thread * run * merge_block_size);
    for (std::int64_t number = thread * run; number < end; ++number) {
      MergeBlock<Offset> block{at.a, at.b, 0, 0};
      auto left = static_cast<int>(min((number + 1) * merge_block_size, in.steps) - at.step());
      for (std::uint32_t bit = 1; left > 0; bit <<= 1) {
        if (at.a == at.a_end && at.b == at.b_end) next_row(at);
        const Ordinal a = at.a < at.a_end ? in.a_columns[at.a] : max_value<Ordinal>;
        const Ordinal b = at.b < at.b_end ? in.b_columns[at.b] : max_value<Ordinal>;
        const auto takes_a = static_cast<std::uint32_t>(a <= b);
        const auto takes_b = static_cast<std::uint32_t>(b <= a);
        block.in_a |= bit * takes_a;
        block.in_b |= bit * takes_b;
        at.a += takes_a;
        at.b += takes_b;
        left -= static_cast<int>(takes_a + takes_b);
      }
      blocks[number] = block;
      results[number] = block.results();
    }
  }

  KOKKOS_FUNCTION void next_row(Cursor& at) const {
    // A few empty rows are stepped over, and a long run of them is searched.
    constexpr int most_steps = 4;
    for (int tries = 0; at.a == at.a_end && at.b == at.b_end; ++tries) {
      at.row = tries < most_steps ? at.row + 1 : inputs.row_of(at.step(), at.row);
      at.a_end = inputs.a_offsets[at.row + 1];
      at.b_end = inputs.b_offsets[at.row + 1];
    }
  }

  MergeInputs<Ordinal, Offset> inputs;
  MergeBlock<Offset>* blocks;
  std::int64_t* results;
  std::int64_t count;
  int run;
};

template <class Ordinal, class Offset>
struct UnionOffset {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t row) const {
    const std::int64_t number = inputs.steps_before(row) / merge_block_size;
    const MergeBlock<Offset> block = blocks[number];
    // The results before the row's first are those that use an earlier entry of either matrix.
    const auto a = static_cast<int>(inputs.a_offsets[row] - block.a);
    const auto b = static_cast<int>(inputs.b_offsets[row] - block.b);
#ifndef LACUNA_IMPL_DEVICE_PASS
    if (block.in_a == block.in_b) return starts[number] + a;
    if ((block.in_a & block.in_b) == 0) return starts[number] + a + b;
#endif
    int before = 0;
    LACUNA_IMPL_UNROLL
    for (int step = merge_block_size / 2; step > 0; step /= 2) {
      const std::uint32_t earlier = (1U << (before + step - 1)) - 1;
      const int used = count_bits(block.in_a & earlier) + count_bits(block.in_b & earlier);
      before += used < a + b ? step : 0;
    }
    return starts[number] + before;
  }
  MergeInputs<Ordinal, Offset> inputs;
  const MergeBlock<Offset>* blocks;
  const std::int64_t* starts;
};

/// Writes the values of one set, and the columns too if `WithColumns`.
template <class Scalar, class Ordinal, class Offset, bool WithColumns>
struct WriteSum {
  struct Addend {
    Scalar factor;
    const Scalar* values;
    const Ordinal* columns;
  };
  struct Item {
    Scalar value;
    Ordinal column;
    std::int64_t position;
  };

  /// A slot of a block, for a GPU thread. The operands are chosen by address, and slots beyond the
  /// results repeat the last, so that no load waits behind a branch.
  KOKKOS_FUNCTION Item operator()(std::int64_t slot) const {
    const auto number = static_cast<std::uint64_t>(slot) / merge_block_size;
    const MergeBlock<Offset> block = load_constant(blocks + number);
    const auto own = static_cast<int>(slot & (merge_block_size - 1));
    const int i = min(own, block.results() - 1);
    const bool has_a = (block.in_a >> i & 1U) != 0;
    const bool has_b = (block.in_b >> i & 1U) != 0;
    const Offset in_a = block.a_at(i);
    const Offset in_b = block.b_at(i);
    const Scalar first = load_constant(has_a ? a.values + in_a : b.values + in_b);
    const Scalar second = load_constant(has_b ? b.values + in_b : a.values + in_a);
    const Scalar alone = scale_add(has_a ? a.factor : b.factor, first, Scalar{});
    const std::int64_t position = load_constant(starts + number) + i;
    return {has_a && has_b ? scale_add(b.factor, second, alone) : alone,
            WithColumns ? load_constant(has_a ? a.columns + in_a : b.columns + in_b) : Ordinal{},
            i == own ? position : -1};
  }
  KOKKOS_FUNCTION void operator()(std::int64_t /*slot*/, const Item& result) const {
    if (result.position < 0) return;
    values[result.position] = result.value;
    if constexpr (WithColumns) columns[result.position] = result.column;
  }

  const MergeBlock<Offset>* blocks;
  const std::int64_t* starts;
  Addend a;
  Addend b;
  Scalar* values;
  Ordinal* columns;
};

}  // namespace lacuna::detail
