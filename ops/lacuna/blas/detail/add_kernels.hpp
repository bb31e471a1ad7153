#pragma once

// The columns and values of a sum, from its merge.

#include <lacuna/blas/detail/merge/merge.hpp>
#include <lacuna/blas/detail/move_values.hpp>
#include <lacuna/blas/detail/types.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/complex.hpp>

#include <algorithm>
#include <cstdint>

namespace lacuna::detail {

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

  /// A whole block, for a CPU thread. A loop for each operand has no branch to mispredict.
  void write_block(std::int64_t number) const {
    const MergeBlock<Offset> block = blocks[number];
    const std::int64_t start = starts[number];
    constexpr int pairs = merge_block_size / 2;
    if (block.in_a == (1U << pairs) - 1 && block.in_b == block.in_a) {
      Scalar sums[pairs];
      for (int i = 0; i < pairs; ++i) {
        sums[i] = scale_add(b.factor, b.values[block.b + i],
                            scale_add(a.factor, a.values[block.a + i], Scalar{}));
      }
      std::copy_n(sums, pairs, values + start);
      if constexpr (WithColumns) std::copy_n(a.columns + block.a, pairs, columns + start);
      return;
    }
    Scalar sums[merge_block_size] = {};
    const auto add = [&](const Addend addend, Offset k, std::uint32_t results) {
      for (; results != 0; results &= results - 1, ++k) {
        const int i = lowest_bit(results);
        sums[i] = scale_add(addend.factor, addend.values[k], sums[i]);
        if constexpr (WithColumns) columns[start + i] = addend.columns[k];
      }
    };
    add(a, block.a, block.in_a);
    add(b, block.b, block.in_b);
    std::copy_n(sums, block.results(), values + start);
  }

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

/// Checked arguments, as every engine receives them.
template <class ExecutionSpace, class CsrType>
struct SparseSum {
  using Exec = ExecutionSpace;
  using Matrix = CsrType;
  using Scalar = typename Matrix::value_type;
  using Result = Matrix;

  const Exec& exec;
  Scalar alpha;
  ConstCsr<Matrix> a;
  Scalar beta;
  ConstCsr<Matrix> b;
  Shape shape;
  /// Its patterns are those of `a` and `b`, broadcast.
  const PlanFor<Merge, Matrix>& merge;
  Workspace<MemoryOf<Matrix>>* workspace;
};

/// Writes the sets from `first_set` up to `end_set`.
template <bool WithColumns, class Sum>
void write_sum(const Sum& sum, int first_set, int end_set, const typename Sum::Matrix& c) {
  using Matrix = typename Sum::Matrix;
  using Scalar = typename Sum::Scalar;
  using Ordinal = typename Matrix::ordinal_type;
  using Offset = typename Matrix::offset_type;
  using Kernel = WriteSum<Scalar, Ordinal, Offset, WithColumns>;
  constexpr const char* label = "lacuna::add::values";
  const auto& merge = sum.merge;
  if (merge.nnz == 0 || first_set >= end_set) return;
  // For one set of an operand that is broadcast. The sets share it, so none allocates after a
  // write.
  Scratch scratch(sum.exec, sum.workspace);
  const auto room_for = [&](const auto& matrix, const auto& merged) {
    return scratch.template take<Scalar>(matrix.nnz() == merged.nnz() ? 0 : merged.nnz());
  };
  Scalar* const a_room = room_for(sum.a, merge.a);
  Scalar* const b_room = room_for(sum.b, merge.b);
  for (int set = first_set; set < end_set; ++set) {
    const auto addend = [&](Scalar factor, const auto& matrix, const auto& merged, Scalar* room) {
      const Scalar* const values = matrix.values().data() + set * matrix.nnz();
      if (room) {
        move_values(sum.exec, "lacuna::operand::values",
                    ValueSource<Scalar, Offset>{values, nullptr, false}, matrix.nnz(), 1, room,
                    merged.nnz() / matrix.nnz());
      }
      return typename Kernel::Addend{factor, room ? room : values, merged.columns().data()};
    };
    const Kernel kernel{merge.blocks.data(),
                        merge.starts.data(),
                        addend(sum.alpha, sum.a, merge.a, a_room),
                        addend(sum.beta, sum.b, merge.b, b_room),
                        c.values().data() + set * merge.nnz,
                        const_cast<Ordinal*>(c.pattern().columns().data())};
    if constexpr (runs_on_host<typename Sum::Exec>) {
      for_each_index(
          sum.exec, label, merge.used_blocks,
          [&](std::int64_t number) { kernel.write_block(number); },
          4 * short_loop / merge_block_size);
    } else {
      map_indices(sum.exec, label, merge.used_blocks * merge_block_size, kernel, kernel);
    }
  }
}

template <class Sum>
typename Sum::Matrix merged_sum(const Sum& sum) {
  using Matrix = typename Sum::Matrix;
  using Ordinal = typename Matrix::ordinal_type;
  using Offset = typename Matrix::offset_type;
  using MemorySpace = typename Matrix::memory_space;
  constexpr const char* label = "lacuna::add::offsets";
  const auto& exec = sum.exec;
  const Shape& shape = sum.shape;
  const auto& merge = sum.merge;
  const std::int64_t count = shape.stacked_rows() + 1;
  const auto offsets = allocate<Offset, MemorySpace>(exec, label, count);
  const auto columns = allocate<Ordinal, MemorySpace>(exec, "lacuna::add::columns", merge.nnz);
  if (merge.nnz == 0) {
    fill(exec, label, offsets.data(), count, Offset{0});
  } else {
    generate(
        exec, label, offsets.data(), count,
        UnionOffset<Ordinal, Offset>{merge.inputs(), merge.blocks.data(), merge.starts.data()});
  }
  const auto longest = [](const auto& pattern) {
    return PatternAccess::facts(pattern).longest_row;
  };
  const PatternFacts facts{true, true, min(longest(merge.a) + longest(merge.b), shape.cols())};
  Matrix c(exec, PatternAccess::make(exec, "add", shape, offsets, columns, facts), sum.a.sets());
  write_sum<true>(sum, 0, 1, c);
  write_sum<false>(sum, 1, c.sets(), c);
  return c;
}

}  // namespace lacuna::detail
