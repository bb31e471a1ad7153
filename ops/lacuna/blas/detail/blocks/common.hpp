#pragma once

// The arguments of spmm's and sddmm's kernels over windows. Their vectors are whole, aligned packs
// of real numbers.

#include <lacuna/blas/detail/common.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/blocks/block_tasks.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// In a block a vector meets rows that do not refer to it, with a weight of zero. If it holds a NaN
/// or an infinity, that spoils them. So a kernel checks its sums, and if any is not finite, it does
/// the piece again entry by entry.
template <class Scalar>
struct SpmmBlocks : BlockTasks {
  using Real = Accumulator<Scalar>;

  KOKKOS_FORCEINLINE_FUNCTION Real* partial(int slot, int set, int place) const {
    return partials + partial_row(slot, set, place) * width;
  }

  const Scalar* values;
  /// From one head's values to the next.
  std::int64_t set_stride;
  Dense<const Scalar> x;
  Dense<Scalar> y;
  int width;
  Scaling<Real> scaling;
  Real* partials;
  Real* room;
};

template <class Scalar>
struct SddmmBlocks : BlockTasks {
  using Real = Accumulator<Scalar>;

  Scalar* values;
  std::int64_t set_stride;
  Dense<const Scalar> left;
  Dense<const Scalar> right;
  int width;
  Scaling<Real> scaling;
  Real* room;
};

/// Finishes one pack of sums of a window that is split.
template <class Scalar>
struct JoinWindowSums {
  using Real = Accumulator<Scalar>;
  static constexpr int features = pack_size<Real>;
  using Sums = Pack<Real, features>;
  using Elements = Pack<Scalar, features>;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const SplitRows::Part split = rows.part(blocks, i);
    if (split.row < 0) return;
    // There may be thousands of pieces.
    double sums[features] = {};
    constexpr int batch = 4;
    for (int first = 0; first < split.pieces; first += batch) {
      Sums loaded[batch];
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        const int slot = split.task.piece.slot + min(first + k, split.pieces - 1);
        loaded[k] = reinterpret_cast<const Sums*>(
            blocks.partial(slot, split.task.set, split.place))[split.pack];
      }
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (first + k >= split.pieces) continue;
        LACUNA_IMPL_UNROLL
        for (int j = 0; j < features; ++j) sums[j] += loaded[k][j];
      }
    }
    Elements& target =
        reinterpret_cast<Elements*>(blocks.y.at(split.task.place(split.row)))[split.pack];
    Elements y = blocks.scaling.reads_old() ? target : Elements{};
    LACUNA_IMPL_UNROLL
    for (int j = 0; j < features; ++j) blocks.scaling.update(y[j], static_cast<Real>(sums[j]));
    target = y;
  }

  SpmmBlocks<Scalar> blocks;
  SplitRows rows;
};

template <class Exec, class Scalar>
void join_window_sums(const Exec& exec, const char* label, const SpmmBlocks<Scalar>& blocks) {
  const SplitRows rows(blocks, blocks.width / JoinWindowSums<Scalar>::features);
  for_each_index(exec, label, rows.count(blocks), JoinWindowSums<Scalar>{blocks, rows});
}

template <class Exec, class Arguments>
struct ProductKernels : BlockKernels<Exec, Arguments> {
  /// A call with fewer entries, counting every head and member, ignores the plan's windows and
  /// order.
  double least_entries = infinity<double>;
  /// Rows outside windows keep their order unless the gathered vectors take more than this.
  std::size_t least_ordered_bytes = 0;
  /// The tasks into which the features divide a piece.
  int parts = 1;
};

template <class Exec, class Scalar, bool IsSpmm>
using ProductKernelsOf =
    ProductKernels<Exec, std::conditional_t<IsSpmm, SpmmBlocks<Scalar>, SddmmBlocks<Scalar>>>;

template <class Exec, class Arguments>
using ChooseProductKernels = ProductKernels<Exec, Arguments> (*)(const Exec&, int width);

}  // namespace lacuna::detail
