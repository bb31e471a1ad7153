#pragma once

#include <lacuna/blas/detail/merge/blocks.hpp>

#include <cstdint>

namespace lacuna::detail {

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

}  // namespace lacuna::detail
