#pragma once

// The blocks of a merge, on a CPU thread. Rows and columns become single keys, so the merge has no
// branch. Each of its steps waits for the one before, so several stretches advance together.

#include <lacuna/blas/detail/add/common.hpp>
#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/host/simd.hpp>

#include <algorithm>
#include <cstdint>

namespace lacuna::detail {
inline namespace LACUNA_IMPL_HOST_ABI {

template <class Ordinal, class Offset>
struct HostMerge {
  /// The blocks of one call.
  static constexpr int run = 256;
  static constexpr int run_steps = run * merge_block_size;
  /// A key has the step at which its row begins above these.
  static constexpr int column_bits = 50;
  static constexpr std::int64_t most_columns = std::int64_t{1} << column_bits;
  static_assert(run_steps < 1 << (64 - column_bits));

  static constexpr int stretches = 4;
  /// The last stretches may run past the last step.
  static constexpr int padding = (stretches + 1) * merge_block_size;

  using Cursor = typename MergeInputs<Ordinal, Offset>::Cursor;
  using Key = std::uint64_t;

  /// The keys from the start of a run. Each list ends in the largest key.
  struct Keys {
    /// How many of the first `step` keys are of `a`.
    int split(int step) const {
      return static_cast<int>(
          partition_point(max(step - b_size, 0), min(step, a_size),
                          [&](std::int64_t i) { return a[i] <= b[step - 1 - i]; }));
    }
    const Key* a;
    const Key* b;
    int a_size;
    int b_size;
  };

  /// Bit `i` is about step `i` of a block.
  struct Steps {
    std::uint32_t takes_b;
    std::uint32_t opens_pair;
  };

  void operator()(std::int64_t number) const {
    const std::int64_t first_block = number * run;
    const std::int64_t first_step = min(number * run_steps, inputs.steps);
    const auto size = static_cast<int>(min<std::int64_t>(count - first_block, run));
    Cursor from = inputs.seek(first_step);
    const Cursor to = inputs.seek(first_step + run_steps);
    if (are_all_pairs(from, to)) return write_pairs(first_block, size, from, to);

    // With the second of a pair put back, every block has the same number of steps.
    const bool starts_in_pair = from.step() > first_step;
    from.b -= static_cast<Offset>(starts_in_pair);
    RawArray<Steps, run> steps;
    merge(from, to, size, steps.data());
    write_blocks(first_block, size, from, starts_in_pair, steps.data());
  }

  bool are_all_pairs(const Cursor& from, const Cursor& to) const {
    const auto& in = inputs;
    if (to.a - from.a != to.b - from.b ||
        !std::equal(in.a_columns + from.a, in.a_columns + to.a, in.b_columns + from.b)) {
      return false;
    }
    Offset differ = 0;
    for (std::int64_t row = from.row + 1; row <= to.row; ++row) {
      differ |= (in.a_offsets[row] - from.a) ^ (in.b_offsets[row] - from.b);
    }
    return differ == 0;
  }

  void write_pairs(std::int64_t first_block, int size, Cursor from, const Cursor& to) const {
    for (int i = 0; i < size; ++i) {
      const auto pairs = min<Offset>(to.a - from.a, merge_block_size / 2);
      const std::uint32_t all = (1U << pairs) - 1;
      write(first_block + i, {from.a, from.b, all, all});
      from.a += pairs;
      from.b += pairs;
    }
  }

  void merge(const Cursor& from, const Cursor& to, int block_count, Steps* steps) const {
    const auto a_size = static_cast<int>(to.a - from.a);
    const auto b_size = static_cast<int>(to.b - from.b);
    // A pair at the end adds a step.
    RawArray<Key, run_steps + 1 + padding + 1> room;
    Key* const a = room.data();
    Key* const b = a + a_size + padding;
    write_keys(from, to, inputs.a_offsets, inputs.a_columns, from.a, a_size, a);
    write_keys(from, to, inputs.b_offsets, inputs.b_columns, from.b, b_size, b);
    std::fill_n(a + a_size, padding, max_value<Key>);
    b[b_size] = max_value<Key>;
    merge_keys({a, b, a_size, b_size}, divide_up(block_count, stretches), steps);
  }

  void write_keys(const Cursor& from, const Cursor& to, const Offset* offsets,
                  const Ordinal* columns, Offset first, int size, Key* keys) const {
    // Of the rows that begin at one entry, the last has it.
    RawArray<std::uint16_t, run_steps + 2> row_steps;
    std::fill_n(row_steps.data(), size, 0);
    for (std::int64_t row = from.row + 1; row <= to.row; ++row) {
      row_steps[offsets[row] - first] =
          static_cast<std::uint16_t>(inputs.steps_before(row) - from.step());
    }
    Key row_step = 0;
    for (int i = 0; i < size; ++i) {
      row_step = max<Key>(row_step, row_steps[i]);
      keys[i] = row_step << column_bits | static_cast<Key>(columns[first + i]);
    }
  }

  [[gnu::flatten]] static void merge_keys(const Keys& keys, int blocks_each, Steps* steps) {
    const Key* a[stretches];
    const Key* b[stretches];
    for (int s = 0; s < stretches; ++s) {
      const int step = min(s * blocks_each * merge_block_size, keys.a_size + keys.b_size);
      a[s] = keys.a + keys.split(step);
      b[s] = keys.b + (step - (a[s] - keys.a));
    }
    for (int block = 0; block < blocks_each; ++block) {
      // Two bits a step, the first step's highest.
      std::uint64_t orders[stretches] = {};
      for (int i = 0; i < merge_block_size; ++i) {
        unroll<stretches>([&](int s) {
          const Key left = *a[s];
          const Key right = *b[s];
          const std::uint64_t takes_b = right < left;
          orders[s] = 4 * orders[s] + 2 * takes_b + std::uint64_t{left < right};
          a[s] += 1 - takes_b;
          b[s] += takes_b;
        });
      }
      for (int s = 0; s < stretches; ++s) {
        const std::uint32_t takes_b = reversed_even_bits(orders[s] >> 1);
        steps[s * blocks_each + block] = {takes_b, ~(takes_b | reversed_even_bits(orders[s]))};
      }
    }
  }

  static std::uint32_t reversed_even_bits(std::uint64_t bits) {
    bits = __builtin_bswap64(bits) & 0x5555555555555555;
    bits = (bits << 1 | bits >> 2) & 0x3333333333333333;
    bits = (bits << 2 | bits >> 4) & 0x0f0f0f0f0f0f0f0f;
    bits = (bits | bits >> 4) & 0x00ff00ff00ff00ff;
    bits = (bits | bits >> 8) & 0x0000ffff0000ffff;
    return static_cast<std::uint32_t>(bits | bits >> 16);
  }

  /// Turns steps into results, of which a pair is one.
  void write_blocks(std::int64_t first_block, int size, const Cursor& from, bool starts_in_pair,
                    const Steps* steps) const {
    Offset a = from.a;
    Offset b = from.b + static_cast<Offset>(starts_in_pair);
    std::uint32_t carried = starts_in_pair ? 1 : 0;
    for (int i = 0; i < size; ++i) {
      const auto left = std::clamp<std::int64_t>(
          inputs.steps - (first_block + i) * merge_block_size, 0, merge_block_size);
      const auto exist = static_cast<std::uint32_t>((std::uint64_t{1} << left) - 1);
      const std::uint32_t opens = steps[i].opens_pair & exist;
      std::uint32_t in_a = ~steps[i].takes_b & exist;
      std::uint32_t in_b = (steps[i].takes_b & exist) | opens;
      for (std::uint32_t seconds = opens << 1 | carried; seconds != 0;) {
        const std::uint32_t below = (seconds - 1) & ~seconds;
        in_a = (in_a & below) | (in_a >> 1 & ~below);
        in_b = (in_b & below) | (in_b >> 1 & ~below);
        seconds = (seconds & (seconds - 1)) >> 1;
      }
      write(first_block + i, {a, b, in_a, in_b});
      a += static_cast<Offset>(count_bits(in_a));
      b += static_cast<Offset>(count_bits(in_b));
      carried = opens >> (merge_block_size - 1);
    }
  }

  void write(std::int64_t number, const MergeBlock<Offset>& block) const {
    blocks[number] = block;
    results[number] = block.results();
  }

  MergeInputs<Ordinal, Offset> inputs;
  MergeBlock<Offset>* blocks;
  std::int64_t* results;
  std::int64_t count;
};

/// A whole block of the sum. A loop for each operand has no branch to mispredict.
template <class Scalar, class Ordinal, class Offset, bool WithColumns>
inline void write_sum_block(const WriteSum<Scalar, Ordinal, Offset, WithColumns>& sum,
                            std::int64_t number) {
  const MergeBlock<Offset> block = sum.blocks[number];
  const std::int64_t start = sum.starts[number];
  const auto& a = sum.a;
  const auto& b = sum.b;
  constexpr int pairs = merge_block_size / 2;
  if (block.in_a == (1U << pairs) - 1 && block.in_b == block.in_a) {
    Scalar sums[pairs];
    for (int i = 0; i < pairs; ++i) {
      sums[i] = scale_add(b.factor, b.values[block.b + i],
                          scale_add(a.factor, a.values[block.a + i], Scalar{}));
    }
    std::copy_n(sums, pairs, sum.values + start);
    if constexpr (WithColumns) std::copy_n(a.columns + block.a, pairs, sum.columns + start);
    return;
  }
  Scalar sums[merge_block_size] = {};
  const auto add = [&](const auto addend, Offset k, std::uint32_t results) {
    for (; results != 0; results &= results - 1, ++k) {
      const int i = lowest_bit(results);
      sums[i] = scale_add(addend.factor, addend.values[k], sums[i]);
      if constexpr (WithColumns) sum.columns[start + i] = addend.columns[k];
    }
  };
  add(a, block.a, block.in_a);
  add(b, block.b, block.in_b);
  std::copy_n(sums, block.results(), sum.values + start);
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
