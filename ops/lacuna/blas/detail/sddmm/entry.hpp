#pragma once

// sddmm: its long sums, the layouts that its kernels need, and its checks.

#include <lacuna/blas/detail/blocks/kernels.hpp>
#include <lacuna/blas/detail/sddmm/common.hpp>
#include <lacuna/blas/detail/sddmm/host.hpp>
#include <lacuna/blas/detail/sddmm/team.hpp>
#include <lacuna/blas/product_plan.hpp>
#include <lacuna/detail/algorithm/staging.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/long_sums.hpp>
#include <lacuna/detail/base/scratch.hpp>

#include <cstdint>
#include <utility>

namespace lacuna::detail {

/// Every kernel deals a dot product out to eight sums or more.
inline constexpr std::int64_t longest_plain_dot = 8 * longest_plain_sum;

template <class Scalar>
struct AddPartialDot {
  using Sum = Accumulator<Scalar>;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    auto total = static_cast<WideSum<Sum>>(partials[i]);
    if (!is_first) total += totals[i];
    if (is_last) {
      scaling.update(values[i], static_cast<Sum>(total));
    } else {
      totals[i] = total;
    }
  }
  const Sum* partials;
  WideSum<Sum>* totals;
  Scalar* values;
  Scaling<Sum> scaling;
  bool is_first;
  bool is_last;
};

/// Dot products that are too long for `float`, as wide sums: calls `sample(chunk)` for each chunk
/// of the vectors. `whole` has `count` values.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace, class Sample>
void sample_in_chunks(const Exec& exec, const Sampling<Scalar, Ordinal, Offset>& whole,
                      std::int64_t count, Scratch<Exec, MemorySpace>& scratch,
                      const Sample& sample) {
  auto* const totals = scratch.template take<WideSum<Accumulator<Scalar>>>(count);
  auto chunk = whole;
  chunk.partials = scratch.template take<Accumulator<Scalar>>(count);
  const std::int64_t width = whole.left.feature.extent;
  for (std::int64_t first = 0; first < width; first += longest_plain_dot) {
    const std::int64_t size = min(width - first, longest_plain_dot);
    chunk.left.data = whole.left.data + first;
    chunk.right.data = whole.right.data + first;
    chunk.left.feature.extent = chunk.right.feature.extent = size;
    sample(chunk);
    for_each_index(exec, "lacuna::sddmm::pieces", count,
                   AddPartialDot<Scalar>{chunk.partials, totals, whole.values, whole.scaling,
                                         first == 0, first + size == width},
                   short_loop);
  }
}

/// The extents of the axes that the result lacks, and that are therefore summed over.
struct SummedAxes {
  std::int64_t members;
  std::int64_t heads;
};

/// `dense` with contiguous vectors, into which the summed axes are folded.
template <class Exec, class Scalar, class MemorySpace>
Dense<const Scalar> fold_into_vectors(const Exec& exec, Dense<const Scalar> dense,
                                      const SummedAxes& summed,
                                      Scratch<Exec, MemorySpace>& scratch) {
  constexpr const char* label = "lacuna::sddmm::pack";
  if (summed.members == 1 && summed.heads == 1) {
    return with_contiguous_vectors(exec, label, dense, scratch);
  }
  if (summed.members != 1) dense.member.extent = summed.members;
  if (summed.heads != 1) dense.head.extent = summed.heads;
  using D = Dense<Scalar>;
  const auto [second, third] =
      summed.heads != 1 ? std::pair(&D::head, &D::member) : std::pair(&D::member, &D::head);
  D copy = dense.packed(scratch.template take<Scalar>(dense.size()),
                        {&D::feature, second, third, &D::row});
  copy_dense(exec, label, dense, copy);
  if (summed.members != 1) copy.member = {};
  if (summed.heads != 1) copy.head = {};
  copy.feature = {dense.feature.extent * summed.members * summed.heads, 1};
  return copy.read_only();
}

/// The extent to sum over on one axis: 1 unless the result lacks it.
inline std::int64_t summed_extent(const char* axis, std::int64_t a, std::int64_t b,
                                  const char* result_name, std::int64_t result) {
  const std::int64_t product = broadcast("sddmm", axis, "op(a)", a, "op(b)", b);
  broadcast("sddmm", axis, "the product", product, result_name, result);
  return result == 1 ? product : 1;
}

/// Checks the extents. `b` has the Op that gives the transpose of `op(b)`.
template <class Scalar>
SummedAxes find_summed_axes(const DenseArgument<const Scalar>& a,
                            const DenseArgument<const Scalar>& b, const char* result_name,
                            const Shape& shape, int sets) {
  constexpr const char* op = "sddmm";
  const auto check = [&](const AxisRule& reading) {
    const auto left = a.read(reading);
    const auto right = b.read(reading);
    require_axis(op, "op(a)", "rows", left.row.extent, shape.rows());
    require_axis(op, "op(b)", "columns", right.row.extent, shape.cols());
    require_axis(op, "op(b)", "rows", right.feature.extent, left.feature.extent);
    return SummedAxes{summed_extent("members", left.member.extent, right.member.extent, result_name,
                                    shape.batch()),
                      summed_extent("heads or value sets", left.head.extent, right.head.extent,
                                    result_name, sets)};
  };
  const AxisRule rule = axis_rule(shape);
  const auto explain = [&] {
    return concat(a.describe(rule), ", ", b.describe(rule), " and ",
                  describe_sparse(result_name, shape, sets),
                  batch_remedy(result_name, rule, check));
  };
  return explain_shape_error([&] { return check(rule); }, explain);
}

/// `b` has the Op that gives the transpose of `op(b)`, so that both have a vector for each row.
/// Tests have their own `choose`.
template <class Backend = void, class Exec, class Matrix>
void run_sddmm(const Exec& exec, SumOf<Matrix> alpha,
               const DenseArgument<const ScalarOf<Matrix>>& a,
               const DenseArgument<const ScalarOf<Matrix>>& b, SumOf<Matrix> beta, const Matrix& c,
               PlanFor<ProductPlan, Matrix>* plan, WorkspaceFor<Matrix>* workspace,
               ChooseProductKernels<Exec, SddmmBlocks<ScalarOf<Matrix>>> choose =
                   product_kernels<Exec, ScalarOf<Matrix>, false>) {
  using Scalar = ScalarOf<Matrix>;
  using Vectors = Sampling<Scalar, typename Matrix::ordinal_type, typename Matrix::offset_type>;
  constexpr const char* op = "sddmm";
  const Region region("lacuna::sddmm");
  const Shape& shape = c.shape();
  const SummedAxes summed = find_summed_axes(a, b, "c", shape, c.sets());
  const auto left = a.read(axis_rule(shape));
  const auto right = b.read(axis_rule(shape));
  const Dense<Scalar> values = dense_of<false>(c.values(), {});
  require_no_shared_elements(op, "c", values, "a", left);
  require_no_shared_elements(op, "c", values, "b", right);
  require_off_patterns(op, "c", c.values(), c.pattern());
  auto* const set_up = plan ? &set_up_of(op, *plan, c.pattern()) : nullptr;
  if (set_up && !workspace) workspace = &set_up->workspace;
  if (c.nnz() == 0) return;
  if (alpha == SumOf<Matrix>{} || left.size() == 0 || right.size() == 0) {
    return copy_dense(exec, "lacuna::sddmm::scale", {}, values, beta);
  }

  Scratch scratch(exec, workspace);
  auto lefts = fold_into_vectors(exec, left, summed, scratch);
  auto rights = fold_into_vectors(exec, right, summed, scratch);
  const ProductRows<Exec, typename Matrix::pattern_type, SddmmBlocks<Scalar>> rows(
      exec, op, c.pattern(), c.sets(), rights, set_up ? &set_up->windows : nullptr, choose);
  const Scaling<SumOf<Matrix>> scaling{alpha, beta, conjugates(b.op)};
  if (rows.has_windows()) {
    const Staging<Exec, Scalar, MemoryOf<Matrix>> staging(exec, "lacuna::sddmm::pack", scratch);
    lefts = staging.input(lefts);
    rights = staging.input(rights);
    rows.kernels.run(exec, "lacuna::sddmm::blocks",
                     {{rows.windows, rows.entry_map, c.sets(), 1},
                      values.data,
                      c.nnz(),
                      lefts,
                      rights,
                      static_cast<int>(padded_width(lefts)),
                      scaling,
                      scratch.template take<SumOf<Matrix>>(rows.kernels.room_numbers)});
  }
  if (rows.rest.rows.entries() == 0) return;

  const auto tiled = rows.rest.rows.for_vectors(1);
  const Vectors sampling{tiled.tiles(),
                         rows.rest.columns.data(),
                         rows.rest.origins.data(),
                         values.data,
                         c.nnz(),
                         lefts,
                         rights,
                         Stacking(shape.rows(), c.sets()),
                         shape.batch() == 1 && c.sets() == 1,
                         conjugates(a.op) != conjugates(b.op),
                         scaling};
  const auto sample = [&](const Vectors& vectors) {
    if constexpr (is_host<BackendFor<Exec, Backend>>) {
      sample_on_host(exec, vectors);
    } else {
      sample_in_lanes(exec, vectors, tiled);
    }
  };
  if constexpr (has_wide_sum<SumOf<Matrix>>) {
    static_assert(widest_planned <= longest_plain_dot, "chunks cover every row");
    if (lefts.feature.extent > longest_plain_dot) {
      return sample_in_chunks(exec, sampling, extent_of(c.values()), scratch, sample);
    }
  }
  sample(sampling);
}

/// Checks the extents, and allocates a value set for each head.
template <class Exec, class Matrix>
Matrix allocate_sddmm_result(const Exec& exec, const DenseArgument<const ScalarOf<Matrix>>& a,
                             const DenseArgument<const ScalarOf<Matrix>>& b,
                             const typename Matrix::pattern_type& pattern) {
  // As for one set, which would sum over all the heads.
  const SummedAxes summed = find_summed_axes(a, b, "the pattern", pattern.shape(), 1);
  const auto sets = max<std::int64_t>(summed.heads, 1);
  require_fit<int>("sddmm", "heads", sets, "count of value sets");
  return {exec, pattern, static_cast<int>(sets)};
}

#define LACUNA_IMPL_SDDMM(...)                                            \
  LACUNA_IMPL_ENTRY(run_sddmm<void, DefaultExec, CsrMatrix<__VA_ARGS__>>) \
  LACUNA_IMPL_ENTRY(allocate_sddmm_result<DefaultExec, CsrMatrix<__VA_ARGS__>>)
LACUNA_IMPL_FOR_BLAS_MATRICES(LACUNA_IMPL_SDDMM)
LACUNA_IMPL_FOR_HALF_MATRICES(LACUNA_IMPL_SDDMM)

}  // namespace lacuna::detail
