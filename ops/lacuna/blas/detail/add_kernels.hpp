#pragma once

// The columns and values of a sum, from its merge.

#include <lacuna/blas/detail/merge.hpp>
#include <lacuna/blas/detail/types.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/divider.hpp>
#include <lacuna/detail/host/simd_loops.hpp>
#include <lacuna/detail/multiply_add.hpp>

#include <cstdint>

namespace lacuna::detail {

/// `alpha * values`, which repeat with a period if the matrix is broadcast.
template <class Scalar>
struct Addend {
  KOKKOS_FUNCTION const Scalar* at(int set, std::int64_t k) const {
    if (repeats) k -= nnz.quotient(k) * nnz.divisor();
    return values + set * nnz.divisor() + k;
  }
  Scalar factor;
  const Scalar* values;
  Divider nnz;
  bool repeats;
};

/// Writes the results of one value set, and the columns unless those are null.
template <class Scalar, class Ordinal, class Offset>
struct WriteSum {
  struct Item {
    Scalar value;
    Ordinal column;
    /// Negative for a slot beyond its block's results.
    std::int64_t position;
  };

  /// The operands are chosen by address, which costs a CPU no mispredicted branch.
  KOKKOS_FORCEINLINE_FUNCTION Item item(const MergeBlock<Offset>& block, std::int64_t start,
                                        int i) const {
    const bool has_a = (block.in_a >> i & 1U) != 0;
    const bool has_b = (block.in_b >> i & 1U) != 0;
    const auto in_a = static_cast<std::int64_t>(block.a_at(i));
    const auto in_b = static_cast<std::int64_t>(block.b_at(i));
    const Scalar first = *pick(has_a, a.at(set, in_a), b.at(set, in_b));
    const Scalar second = *pick(has_b, b.at(set, in_b), a.at(set, in_a));
    const Scalar alone = select(has_a, a.factor, b.factor) * first;
    return {select(has_a && has_b, multiply_add(b.factor, second, alone), alone),
            columns ? *pick(has_a, a_columns + in_a, b_columns + in_b) : Ordinal{}, start + i};
  }

  /// A slot of a block, for a GPU thread.
  KOKKOS_FUNCTION Item operator()(std::int64_t slot) const {
    const MergeBlock<Offset> block = blocks[slot / merge_block_size];
    const auto i = static_cast<int>(slot & (merge_block_size - 1));
    if (i >= block.results()) return {{}, {}, -1};
    return item(block, starts[slot / merge_block_size], i);
  }
  KOKKOS_FUNCTION void operator()(std::int64_t /*slot*/, const Item& result) const {
    if (result.position < 0) return;
    values[result.position] = result.value;
    if (columns) columns[result.position] = result.column;
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static const T* pick(bool condition, const T* yes, const T* no) {
#ifdef LACUNA_IMPL_DEVICE_PASS
    return condition ? yes : no;
#else
    const T* const both[] = {no, yes};
    return both[int{condition}];
#endif
  }

  const MergeBlock<Offset>* blocks;
  const std::int64_t* starts;
  Addend<Scalar> a;
  Addend<Scalar> b;
  const Ordinal* a_columns;
  const Ordinal* b_columns;
  int set;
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

template <class Sum, class Scalar, class Ordinal>
void write_sum(const Sum& sum, Scalar* values, Ordinal* columns) {
  using Kernel = WriteSum<Scalar, Ordinal, typename Sum::Matrix::offset_type>;
  constexpr const char* label = "lacuna::add::values";
  const auto& merge = sum.merge;
  const auto addend = [](Scalar factor, const auto& matrix, const auto& merged) {
    return Addend<Scalar>{factor, matrix.values().data(), Divider(matrix.nnz()),
                          matrix.nnz() != merged.nnz()};
  };
  const std::int64_t blocks = extent_of(merge.blocks) - 1;
  for (int set = 0; set < sum.a.sets() && merge.nnz > 0; ++set) {
    const Kernel kernel{merge.blocks.data(),
                        merge.starts.data(),
                        addend(sum.alpha, sum.a, merge.a),
                        addend(sum.beta, sum.b, merge.b),
                        merge.a.columns().data(),
                        merge.b.columns().data(),
                        set,
                        values + set * merge.nnz,
                        set == 0 ? columns : nullptr};
    if constexpr (runs_on_host<typename Sum::Exec>) {
      for_each_index(sum.exec, label, blocks, [&](std::int64_t number) {
        // A local copy cannot alias the output, so its members stay in registers.
        const Kernel local = kernel;
        const auto block = local.blocks[number];
        const std::int64_t start = local.starts[number];
        for (int i = 0; i < block.results(); ++i) local(0, local.item(block, start, i));
      });
    } else {
      map_indices(sum.exec, label, blocks * merge_block_size, kernel, kernel);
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
  const auto values = allocate<typename Sum::Scalar, MemorySpace>(exec, "lacuna::add::values",
                                                                  sum.a.sets() * merge.nnz);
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
  const PatternFacts facts{true, true, smaller(longest(merge.a) + longest(merge.b), shape.cols())};
  // Made first, since it allocates, and on a GPU that would wait for the long pass below.
  const auto pattern = PatternAccess::make(exec, "add", shape, offsets, columns, facts);
  write_sum(sum, values.data(), columns.data());
  return {pattern, values, sum.a.sets()};
}

}  // namespace lacuna::detail
