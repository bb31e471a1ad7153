#pragma once

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/rows/cut_totals.hpp>
#include <lacuna/sparse/detail/attention/host_kernel.hpp>
#include <lacuna/sparse/detail/attention/lane_kernel.hpp>
#include <lacuna/sparse/detail/attention/problem.hpp>
#include <lacuna/sparse/detail/attention/staging.hpp>

#include <type_traits>

namespace lacuna::detail::attend {

/// `swept` is the problem's pattern or its transpose. A pass ignores the sides that it has no use
/// for.
template <class Scalar, class Pattern>
Sweep<Scalar, typename Pattern::ordinal_type> sweep_of(const Problem<Scalar, Pattern>& problem,
                                                       const Pattern& swept,
                                                       const Dense<const Scalar> (&own)[sides],
                                                       const Dense<const Scalar> (&gathered)[sides],
                                                       const Dense<Scalar> (&target)[sides]) {
  const auto row_bytes = [&](int side) {
    return static_cast<std::uint32_t>(gathered[side].row.stride * sizeof(Scalar));
  };
  return {swept.columns().data(),
          Stacking(swept.shape().rows(), problem.q.head.extent),
          {own[key_side], own[value_side]},
          {gathered[key_side], gathered[value_side]},
          {target[key_side], target[value_side]},
          {packs_of(problem.k), packs_of(problem.v)},
          {row_bytes(key_side), row_bytes(value_side)},
          problem.scale,
          problem.bias.data,
          problem.bias.head.stride};
}

/// A pass with its scratch, which is taken first so that a lack of it leaves the outputs untouched.
template <class Pass, class Offset, class MemorySpace>
class PreparedPass {
 public:
  template <class Exec>
  PreparedPass(const Pass& pass, const experimental::RowPartition<Offset, MemorySpace>& rows,
               Scratch<Exec, MemorySpace>& scratch)
      : pass_(pass),
        rows_(rows),
        pieces_{scratch.template take<Piece<Pass>>(Pieces::count(rows, output_packs(pass))),
                output_packs(pass)} {}

  /// `Chosen` is a schedule for tests, or void for the execution space's own.
  template <class Chosen, class Exec>
  void run(const Exec& exec, const char* label) const {
    using Schedule =
        std::conditional_t<!std::is_void_v<Chosen>, Chosen,
                           std::conditional_t<runs_on_host<Exec>, HostSchedule, LaneSchedule>>;
    if (rows_.tiles().count() == 0) return;
    Schedule::sweep(exec, label, rows_.tiles(), rows_.longest_row(), pass_, pieces_);
    join_cut_totals(exec, label, rows_, pieces_.pitch, pieces_, JoinPieces<Pass>{},
                    FinishPack<Pass>{pass_});
  }

 private:
  using Pieces = CutTotals<Piece<Pass>>;

  Pass pass_;
  experimental::RowPartition<Offset, MemorySpace> rows_;
  Pieces pieces_;
};

}  // namespace lacuna::detail::attend
