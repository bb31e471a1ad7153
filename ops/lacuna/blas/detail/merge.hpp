#pragma once

// The union of two canonical patterns.
//
// Their entries form one sequence, by row and then by column, which is cut into blocks of 32. A
// block records with two bit masks where each of its results comes from, so every later pass finds
// its inputs by counting bits, and streams. Row lengths play no part in the balance.

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/device_math.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/memory.hpp>
#include <lacuna/detail/plan.hpp>
#include <lacuna/detail/scan.hpp>
#include <lacuna/detail/search.hpp>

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
  KOKKOS_FUNCTION std::int64_t steps_before(std::int64_t row) const {
    return static_cast<std::int64_t>(a_offsets[row]) + static_cast<std::int64_t>(b_offsets[row]);
  }
  /// The row, from `first` on, that holds a step of the sequence.
  KOKKOS_FUNCTION std::int64_t row_of(std::int64_t step, std::int64_t first) const {
    return partition_point(first, rows,
                           [&](std::int64_t row) { return steps_before(row + 1) <= step; });
  }

  const Offset* a_offsets;
  const Offset* b_offsets;
  const Ordinal* a_columns;
  const Ordinal* b_columns;
  std::int64_t rows;
  std::int64_t steps;
};

/// Merges `run` consecutive blocks. The last block of all is empty. With `Strides`, which suits a
/// CPU, columns that both rows share are taken several at a time.
template <class Ordinal, class Offset, bool Strides>
struct FindMergeBlocks {
  static constexpr int stride = 4;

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

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const MergeInputs<Ordinal, Offset> in = inputs;
    const std::int64_t end = smaller((thread + 1) * run, count);
    Cursor at = seek(thread * run * merge_block_size);
    [[maybe_unused]] bool expects_pairs = true;
    for (std::int64_t number = thread * run; number < end; ++number) {
      MergeBlock<Offset> block{at.a, at.b, 0, 0};
      auto left = static_cast<int>(smaller((number + 1) * merge_block_size, in.steps) - at.step());
      for (std::uint32_t bit = 1; left > 0; bit <<= 1) {
        if (at.a == at.a_end && at.b == at.b_end) next_row(at);
        if constexpr (Strides) {
          if (expects_pairs && shares_stride(at, left)) {
            block.in_a |= bit * ((1U << stride) - 1);
            block.in_b |= bit * ((1U << stride) - 1);
            bit <<= stride - 1;
            at.a += stride;
            at.b += stride;
            left -= 2 * stride;
            continue;
          }
        }
        const Ordinal a = at.a < at.a_end ? in.a_columns[at.a] : highest<Ordinal>;
        const Ordinal b = at.b < at.b_end ? in.b_columns[at.b] : highest<Ordinal>;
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
      expects_pairs = block.results() <= merge_block_size / 2 + 1;
    }
  }

  /// Whether the next columns are the same in both rows, and fit the `left` steps of a block.
  KOKKOS_FUNCTION bool shares_stride(const Cursor& at, int left) const {
    const auto& in = inputs;
    if (smaller(at.a_end - at.a, at.b_end - at.b) < stride || left < 2 * stride) return false;
    Ordinal differ = 0;
    for (int i = 0; i < stride; ++i) differ |= in.a_columns[at.a + i] ^ in.b_columns[at.b + i];
    return differ == 0;
  }

  KOKKOS_FUNCTION Cursor seek(std::int64_t step) const {
    const auto& in = inputs;
    if (step >= in.steps) {
      const Offset a = in.a_offsets[in.rows];
      const Offset b = in.b_offsets[in.rows];
      return {in.rows, a, a, b, b};
    }
    const std::int64_t row = in.row_of(step, 0);
    Cursor at{row, in.a_offsets[row], in.a_offsets[row + 1], in.b_offsets[row],
              in.b_offsets[row + 1]};
    const std::int64_t taken = step - at.step();
    const Ordinal* a = in.a_columns + at.a;
    const Ordinal* b = in.b_columns + at.b;
    const std::int64_t from_a =
        partition_point(larger<std::int64_t>(taken - static_cast<std::int64_t>(at.b_end - at.b), 0),
                        smaller(taken, static_cast<std::int64_t>(at.a_end - at.a)),
                        [&](std::int64_t i) { return a[i] <= b[taken - 1 - i]; });
    at.a += static_cast<Offset>(from_a);
    at.b += static_cast<Offset>(taken - from_a);
    if (from_a > 0 && at.b < at.b_end && a[from_a - 1] == in.b_columns[at.b]) ++at.b;
    return at;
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

/// How two patterns of one shape merge.
template <class Ordinal, class Offset, class MemorySpace>
struct Merge {
  using Pattern = CsrPattern<Ordinal, Offset, MemorySpace>;

  /// Waits for `exec`. Throws OverflowError if the union does not fit `Offset`.
  template <class Exec>
  Merge(const Exec& exec, const Pattern& first, const Pattern& second,
        Scratch<Exec, MemorySpace>* lent, Workspace<MemorySpace>* workspace)
      : a(first), b(second) {
    // A GPU wants many threads; a CPU thread wants few searches.
    constexpr int run = runs_on_host<Exec> ? 256 : 1;
    if (inputs().steps == 0) return;
    const std::int64_t count = divide_up<std::int64_t>(inputs().steps, merge_block_size) + 1;
    blocks = plan_array<MergeBlock<Offset>>(exec, "lacuna::add::blocks", count, lent);
    starts = plan_array<std::int64_t>(exec, "lacuna::add::starts", count, lent);
    for_each_index(exec, "lacuna::add::merge", divide_up<std::int64_t>(count, run),
                   FindMergeBlocks<Ordinal, Offset, runs_on_host<Exec>>{inputs(), blocks.data(),
                                                                        starts.data(), count, run});
    exclusive_scan(exec, "lacuna::add::starts", starts.data(), count, workspace);
    std::int64_t last[2];
    transfer<Kokkos::HostSpace, MemorySpace>(exec, last, starts.data() + count - 2, sizeof(last));
    nnz = last[1];
    // The last step may have gone to the block before, as the second of a pair.
    used_blocks = count - (last[0] == nnz ? 2 : 1);
    require_fit<Offset>("add", "entries of the sum", nnz, "Offset");
  }

  MergeInputs<Ordinal, Offset> inputs() const {
    return {a.offsets().data(), b.offsets().data(),       a.columns().data(),
            b.columns().data(), a.shape().stacked_rows(), a.nnz() + b.nnz()};
  }

  Pattern a;
  Pattern b;
  Kokkos::View<MergeBlock<Offset>*, MemorySpace> blocks;
  /// Each block's first result.
  Kokkos::View<std::int64_t*, MemorySpace> starts;
  /// Those that have results, which come first.
  std::int64_t used_blocks = 0;
  std::int64_t nnz = 0;
};

}  // namespace lacuna::detail
