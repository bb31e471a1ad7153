#pragma once

// add's set-up phase, its checks, and the way to an engine.

#include <lacuna/blas/detail/add/common.hpp>
#include <lacuna/blas/detail/add/host.hpp>
#include <lacuna/blas/detail/canonical_pair.hpp>
#include <lacuna/blas/detail/common.hpp>
#include <lacuna/blas/detail/move_values.hpp>
#include <lacuna/blas/detail/repeat_pattern.hpp>
#include <lacuna/blas/engine.hpp>
#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/team/team.hpp>

#include <cstdint>
#include <optional>

namespace lacuna::detail {

/// How two patterns of one shape merge.
template <class Ordinal, class Offset, class MemorySpace>
struct Merge {
  MergeInputs<Ordinal, Offset> inputs() const {
    return {a.offsets().data(), b.offsets().data(),       a.columns().data(),
            b.columns().data(), a.shape().stacked_rows(), a.nnz() + b.nnz()};
  }

  CanonicalPair<Ordinal, Offset, MemorySpace> operands;
  /// Their patterns, broadcast.
  CsrPattern<Ordinal, Offset, MemorySpace> a;
  CsrPattern<Ordinal, Offset, MemorySpace> b;
  CsrPattern<Ordinal, Offset, MemorySpace> sum;
  Blocks<MemorySpace> memory;
  MergeBlock<Offset>* blocks = nullptr;
  /// Each block's first result.
  std::int64_t* starts = nullptr;
  /// Those that have results, which come first.
  std::int64_t used_blocks = 0;
  std::int64_t nnz = 0;
};

template <class Ordinal, class Offset, class MemorySpace>
using AddPlanBase =
    Plan<PatternPair<Ordinal, Offset, MemorySpace>, Merge<Ordinal, Offset, MemorySpace>>;

template <class Backend, class Exec, class Ordinal, class Offset, class MemorySpace>
void find_merge_blocks(const Exec& exec, const Merge<Ordinal, Offset, MemorySpace>& merge,
                       std::int64_t count) {
  constexpr const char* label = "lacuna::add::merge";
  using OnHost = HostMerge<Ordinal, Offset>;
  // A GPU wants many threads; a CPU thread wants few searches.
  constexpr int run = is_host<Backend> ? OnHost::run : 1;
  const auto runs = divide_up<std::int64_t>(count, run);
  if constexpr (is_host<Backend>) {
    if (merge.a.shape().cols() <= OnHost::most_columns) {
      return for_each_index(exec, label, runs,
                            OnHost{merge.inputs(), merge.blocks, merge.starts, count});
    }
  }
  for_each_index(
      exec, label, runs,
      FindMergeBlocks<Ordinal, Offset>{merge.inputs(), merge.blocks, merge.starts, count, run});
}

/// Fills all of `merge` but its `sum`. Waits. Throws OverflowError if the union does not fit
/// `Offset`.
template <class Backend, class Exec, class Ordinal, class Offset, class MemorySpace>
void merge_patterns(Arena<Exec, MemorySpace>& arena,
                    const PatternPair<Ordinal, Offset, MemorySpace>& inputs, std::int64_t batch,
                    Merge<Ordinal, Offset, MemorySpace>& merge) {
  const Exec& exec = arena.exec();
  merge.operands = {exec, "add", inputs, arena.workspace()};
  merge.a = broadcast_pattern(exec, "add", merge.operands.a.pattern, batch);
  merge.b = broadcast_pattern(exec, "add", merge.operands.b.pattern, batch);
  if (merge.inputs().steps == 0) return;
  const std::int64_t count = divide_up<std::int64_t>(merge.inputs().steps, merge_block_size) + 1;
  merge.blocks = arena.template persistent<MergeBlock<Offset>>(count, "lacuna::add::blocks");
  merge.starts = arena.template persistent<std::int64_t>(count, "lacuna::add::starts");
  find_merge_blocks<BackendFor<Exec, Backend>>(exec, merge, count);
  exclusive_scan(exec, "lacuna::add::starts", merge.starts, count, arena.workspace());
  std::int64_t last[2];
  transfer<Kokkos::HostSpace, MemorySpace>(exec, last, merge.starts + count - 2, sizeof(last));
  merge.nnz = last[1];
  // The last step may have gone to the block before, as the second of a pair.
  merge.used_blocks = count - (last[0] == merge.nnz ? 2 : 1);
  require_fit<Offset>("add", "entries of the sum", merge.nnz, "Offset");
}

/// The pattern of the sum, whose columns are left to be written with the first values.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
CsrPattern<Ordinal, Offset, MemorySpace> union_pattern(
    const Exec& exec, const Merge<Ordinal, Offset, MemorySpace>& merge, const Shape& shape) {
  constexpr const char* label = "lacuna::add::offsets";
  const std::int64_t count = shape.stacked_rows() + 1;
  const auto offsets = allocate<Offset, MemorySpace>(exec, label, count);
  const auto columns = allocate<Ordinal, MemorySpace>(exec, "lacuna::add::columns", merge.nnz);
  if (merge.nnz == 0) {
    fill(exec, label, offsets.data(), count, Offset{0});
  } else {
    generate(exec, label, offsets.data(), count,
             UnionOffset<Ordinal, Offset>{merge.inputs(), merge.blocks, merge.starts});
  }
  const std::int64_t longest =
      PatternAccess::facts(merge.a).longest_row + PatternAccess::facts(merge.b).longest_row;
  return PatternAccess::make(exec, "add", shape, offsets, columns,
                             {true, true, min(longest, shape.cols())});
}

#define LACUNA_IMPL_ADD_PATTERN(Ordinal, Offset)                                            \
  LACUNA_IMPL_ENTRY(merge_patterns<void, DefaultExec, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(union_pattern<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_ADD_PATTERN)

/// Checked arguments. Every engine receives them in their `canonical` form.
template <class Exec, class Matrix>
struct SparseSum {
  using Result = Matrix;

  /// With its operands over the patterns that `merge` has for them.
  SparseSum canonical(Scratch<Exec, MemoryOf<Matrix>>& scratch) const {
    SparseSum sum = *this;
    sum.a = assembled(exec, merge.operands.a, a, scratch, workspace);
    sum.b = assembled(exec, merge.operands.b, b, scratch, workspace);
    return sum;
  }

  const Exec& exec;
  ScalarOf<Matrix> alpha;
  ConstCsr<Matrix> a;
  ScalarOf<Matrix> beta;
  ConstCsr<Matrix> b;
  Shape shape;
  const PlanFor<Merge, Matrix>& merge;
  WorkspaceFor<Matrix>* workspace;
};

/// Writes the sets from `first_set` up to `end_set`.
template <class Backend, bool WithColumns, class Exec, class Matrix>
void write_sum(const SparseSum<Exec, Matrix>& sum, int first_set, int end_set, const Matrix& c) {
  using Scalar = typename Matrix::value_type;
  using Ordinal = typename Matrix::ordinal_type;
  using Kernel = WriteSum<Scalar, Ordinal, typename Matrix::offset_type, WithColumns>;
  constexpr const char* label = "lacuna::add::values";
  const auto& merge = sum.merge;
  if (merge.nnz == 0 || first_set >= end_set) return;
  // For one set of a broadcast operand. The sets share it, so none allocates after a write.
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
        move_values(sum.exec, "lacuna::operand::values", ValuesOf<Matrix>{values, nullptr, false},
                    matrix.nnz(), 1, room, merged.nnz() / matrix.nnz());
      }
      return typename Kernel::Addend{factor, room ? room : values, merged.columns().data()};
    };
    const Kernel kernel{merge.blocks,
                        merge.starts,
                        addend(sum.alpha, sum.a, merge.a, a_room),
                        addend(sum.beta, sum.b, merge.b, b_room),
                        c.values().data() + set * merge.nnz,
                        const_cast<Ordinal*>(c.pattern().columns().data())};
    if constexpr (is_host<BackendFor<Exec, Backend>>) {
      for_each_index(
          sum.exec, label, merge.used_blocks,
          [kernel](std::int64_t number) { write_sum_block(kernel, number); },
          4 * short_loop / merge_block_size);
    } else {
      map_indices(sum.exec, label, merge.used_blocks * merge_block_size, kernel, kernel);
    }
  }
}

/// Returns the shape of the sum.
template <class Input>
Shape check_sum(const Input& a, const Input& b) {
  constexpr const char* op = "add";
  const Shape& shape = a.shape();
  if (shape.rows() != b.shape().rows() || shape.cols() != b.shape().cols()) {
    require_shape(op, "b", b.shape(), "a", shape);
  }
  require_axis(op, "b", "value sets", b.sets(), a.sets());
  return broadcast_shape(op, shape, b.shape(), shape.rows(), shape.cols());
}

template <class Backend = void, class Exec, class Matrix>
void run_add_values(const Exec& exec, ScalarOf<Matrix> alpha, const ConstCsr<Matrix>& a,
                    ScalarOf<Matrix> beta, const ConstCsr<Matrix>& b, const Matrix& c,
                    const PlanFor<AddPlanBase, Matrix>& plan, WorkspaceFor<Matrix>* workspace) {
  constexpr const char* op = "add";
  const Region region("lacuna::add");
  check_sum(a, b);
  const PlanFor<PatternPair, Matrix> patterns{a.pattern(), b.pattern()};
  const auto& merge = PlanAccess::reuse(op, plan, patterns);
  require_planned_output(op, "c", c, merge.sum, a.sets());
  require_apart_from_operands(op, c, a, b);
  Scratch scratch(exec, workspace);
  const auto sum =
      SparseSum<Exec, Matrix>{exec, alpha, a, beta, b, c.shape(), merge, workspace}.canonical(
          scratch);
  write_sum<Backend, false>(sum, 0, c.sets(), c);
}

template <class Backend = void, class Exec, class Matrix>
Matrix run_add(const Exec& exec, ScalarOf<Matrix> alpha, const ConstCsr<Matrix>& a,
               ScalarOf<Matrix> beta, const ConstCsr<Matrix>& b,
               EngineChoice<SparseSum<Exec, Matrix>> engine, RecordEngine record,
               PlanFor<AddPlanBase, Matrix>* given, WorkspaceFor<Matrix>* workspace) {
  constexpr const char* op = "add";
  const Region region("lacuna::add");
  const Shape shape = check_sum(a, b);
  if (engine.outside) require_one_set(op, "an operand of Engine::kokkos_kernels", a);
  Arena arena(exec, workspace);
  const PlanForCall plan(exec, given);

  record(EngineKind::lacuna);
  std::optional<Matrix> c;
  const PlanFor<PatternPair, Matrix> inputs{a.pattern(), b.pattern()};
  const auto& merge = PlanAccess::prepare(op, *plan, inputs, [&] {
    PlanFor<Merge, Matrix> made;
    if (given) arena.keep_in(made.memory);
    merge_patterns<Backend>(arena, inputs, shape.batch(), made);
    Scratch scratch(exec, workspace);
    const auto sum =
        SparseSum<Exec, Matrix>{exec, alpha, a, beta, b, shape, made, workspace}.canonical(scratch);
    // With an empty operand there is nothing to merge.
    if (engine.outside && made.a.nnz() > 0 && made.b.nnz() > 0) {
      c = engine.outside(sum);
      record(engine.kind);
    } else {
      c.emplace(exec, union_pattern(exec, made, shape), a.sets());
      write_sum<Backend, true>(sum, 0, 1, *c);
      write_sum<Backend, false>(sum, 1, c->sets(), *c);
    }
    made.sum = c->pattern();
    return made;
  });
  if (!c) {
    c.emplace(exec, PatternAccess::with_shape(merge.sum, shape), a.sets());
    run_add_values<Backend>(exec, alpha, a, beta, b, *c, *plan, workspace);
  }
  return *c;
}

#define LACUNA_IMPL_ADD(...)                                                   \
  LACUNA_IMPL_ENTRY(run_add_values<void, DefaultExec, CsrMatrix<__VA_ARGS__>>) \
  LACUNA_IMPL_ENTRY(run_add<void, DefaultExec, CsrMatrix<__VA_ARGS__>>)
LACUNA_IMPL_FOR_BLAS_MATRICES(LACUNA_IMPL_ADD)

}  // namespace lacuna::detail
