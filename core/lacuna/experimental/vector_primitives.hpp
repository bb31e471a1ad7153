#pragma once

// The row primitives' sibling for dense vectors: lanes run across a feature dimension, and time
// follows the number of rows plus entries, times the width.

#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/rows/cut_totals.hpp>
#include <lacuna/detail/rows/host_vectors.hpp>
#include <lacuna/detail/rows/team_vectors.hpp>
#include <lacuna/detail/team/team.hpp>
#include <lacuna/experimental/reducers.hpp>
#include <lacuna/experimental/row_partition.hpp>
#include <lacuna/experimental/vector_layout.hpp>
#include <lacuna/workspace.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

template <class Backend>
using VectorKernels = std::conditional_t<is_host<Backend>, HostVectors, TeamVectors<Backend>>;

/// From one piece of a cut row to the next: whole packs.
template <class Total>
std::int64_t piece_pitch(std::int64_t width) {
  return divide_up<std::int64_t>(width, pack_size<Total>) * pack_size<Total>;
}

template <class Op>
struct FinishFeature {
  KOKKOS_FUNCTION void operator()(int set, std::int64_t row, std::int64_t feature,
                                  const typename Op::value_type& total) const {
    if (auto* target = op.target(set, row)) {
      target += feature * stride;
      *target =
          results_of(op, set, row).result(total, op.reads_target() ? *target : TargetOf<Op>{});
    }
  }
  Op op;
  std::int64_t stride;
};

}  // namespace lacuna::detail

namespace lacuna::experimental {
inline namespace LACUNA_IMPL_HOST_ABI {

/// For each row, empty ones too, and each feature `f`:
///
///     source = op.sources(set, row)
///     total = op.identity()
///     for each entry of the row:   term = source(entry.index)            a WeightedVector
///                                  total = op.add(total, term.weight, term.vector[f])
///     target = op.target(set, row)                                       null skips the row
///     target[f] = op.result(total, op.reads_target() ? target[f] : {})
///
/// `op` is a reducer, whose `join` combines the totals of a long row's pieces in a fixed order.
/// `source` may also be asked about the entries of later rows; those vectors are not read.
/// `op.target` may be called more than once for a row.
///
/// If the terms are WeightedVectors, `add` also gets an element of each other vector. If `op` has
/// `results(set, row)`, what that returns has the `result`.
/// `Backend` is for tests and benchmarks.
template <class Backend = void, class Exec, class Offset, class MemorySpace, class Op>
void reduce_row_vectors(const Exec& exec, const char* label,
                        const RowPartition<Offset, MemorySpace>& rows, const VectorLayout& layout,
                        const Op& op,
                        Workspace<detail::NonDeduced<MemorySpace>>* workspace = nullptr) {
  using Total = typename Op::value_type;
  const detail::Tiles<Offset> tiles = rows.tiles();
  if (tiles.count() == 0 || layout.width == 0) return;
  detail::Scratch scratch(exec, workspace);
  const std::int64_t pitch = detail::piece_pitch<Total>(layout.width);
  const detail::CutTotals<Total> pieces{
      scratch.template take<Total>(detail::CutTotals<Total>::count(rows, pitch)), pitch};
  detail::VectorKernels<detail::BackendFor<Exec, Backend>>::reduce(
      exec, label, tiles, rows.longest_row(), layout, op, pieces);
  detail::join_cut_totals(exec, label, rows, layout.width, pieces, op,
                          detail::FinishFeature<Op>{op, layout.target_stride});
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::experimental
