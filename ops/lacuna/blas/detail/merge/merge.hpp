#pragma once

// The set-up phase of a sum.

#include <lacuna/blas/detail/merge/find_blocks.hpp>
#include <lacuna/blas/detail/merge/host_merge.hpp>
#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/detail/base/plan.hpp>

#include <cstdint>

namespace lacuna::detail {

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

/// How two patterns of one shape merge.
template <class Ordinal, class Offset, class MemorySpace>
struct Merge {
  using Pattern = CsrPattern<Ordinal, Offset, MemorySpace>;

  /// Waits for `exec`. Throws OverflowError if the union does not fit `Offset`.
  template <class Exec>
  Merge(const Exec& exec, const Pattern& first, const Pattern& second,
        Scratch<Exec, MemorySpace>* lent, Workspace<MemorySpace>* workspace)
      : a(first), b(second) {
    if (inputs().steps == 0) return;
    const std::int64_t count = divide_up<std::int64_t>(inputs().steps, merge_block_size) + 1;
    blocks = plan_array<MergeBlock<Offset>>(exec, "lacuna::add::blocks", count, lent);
    starts = plan_array<std::int64_t>(exec, "lacuna::add::starts", count, lent);
    find_blocks(exec, count);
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

 private:
  template <class Exec>
  void find_blocks(const Exec& exec, std::int64_t count) const {
    constexpr const char* label = "lacuna::add::merge";
    using OnHost = HostMerge<Ordinal, Offset>;
    // A GPU wants many threads; a CPU thread wants few searches.
    constexpr int run = runs_on_host<Exec> ? OnHost::run : 1;
    const auto runs = divide_up<std::int64_t>(count, run);
    if constexpr (runs_on_host<Exec>) {
      if (a.shape().cols() <= OnHost::most_columns) {
        return for_each_index(exec, label, runs,
                              OnHost{inputs(), blocks.data(), starts.data(), count});
      }
    }
    for_each_index(
        exec, label, runs,
        FindMergeBlocks<Ordinal, Offset>{inputs(), blocks.data(), starts.data(), count, run});
  }
};

}  // namespace lacuna::detail
