#pragma once

// sddmm's checks, and the layouts that its kernels need.

#include <lacuna/blas/detail/dense_operands.hpp>
#include <lacuna/blas/detail/sddmm/host_dots.hpp>
#include <lacuna/blas/detail/sddmm/lane_dots.hpp>
#include <lacuna/blas/detail/sddmm/long_dots.hpp>
#include <lacuna/blas/detail/types.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/algorithm/copy.hpp>
#include <lacuna/detail/base/scratch.hpp>

#include <cstdint>
#include <utility>

namespace lacuna::detail {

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
template <bool InLanes, class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void sample_product(const Exec& exec, Scalar alpha, const DenseArgument<const Scalar>& a,
                    const DenseArgument<const Scalar>& b, Scalar beta,
                    const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& c,
                    Workspace<MemorySpace>* workspace) {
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
  if (c.nnz() == 0) return;
  if (alpha == Scalar{} || left.size() == 0 || right.size() == 0) {
    return copy_dense(exec, "lacuna::sddmm::scale", {}, values, beta);
  }

  const auto rows = experimental::rows_of(c);
  Scratch scratch(exec, workspace);
  const Sampling<Scalar, Ordinal, Offset> sampling{rows.tiles(),
                                                   c.pattern().columns().data(),
                                                   values.data,
                                                   fold_into_vectors(exec, left, summed, scratch),
                                                   fold_into_vectors(exec, right, summed, scratch),
                                                   Stacking(shape.rows(), c.sets()),
                                                   shape.batch() == 1 && c.sets() == 1,
                                                   conjugates(a.op) != conjugates(b.op),
                                                   {alpha, beta, conjugates(b.op)}};
  const auto sample = [&](const Sampling<Scalar, Ordinal, Offset>& vectors) {
    if constexpr (InLanes) {
      sample_in_lanes(exec, vectors, rows.longest_row());
    } else {
      using Dots = HostDots<Scalar, Ordinal, Offset>;
      const Dots dots{vectors};
      for_each_index_dynamic(exec, "lacuna::sddmm::dots", vectors.tiles.count(),
                             host_tiles_per_turn, RunHostTile<Dots>{dots});
    }
  };
  if constexpr (has_wide_sum<Scalar>) {
    if (sampling.left.feature.extent > longest_plain_dot) {
      return sample_in_pieces(exec, sampling, extent_of(c.values()), scratch, sample);
    }
  }
  sample(sampling);
}

}  // namespace lacuna::detail
