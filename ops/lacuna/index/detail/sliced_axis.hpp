#pragma once

#include <lacuna/detail/base/plan.hpp>
#include <lacuna/index/detail/slice_passes.hpp>

#include <any>
#include <cstdint>
#include <memory>

namespace lacuna::detail {

template <class MemorySpace>
using SlicePlanBase = Plan<IndexInputs, std::shared_ptr<SliceStructure<MemorySpace>>>;

/// The arguments that reduce_slice and its gradient share, checked.
template <class Index>
struct SlicedAxis {
  SlicedAxis(const char* op_name, const Axes& x, const Tensor<const Index>& list, int given_axis)
      : op(op_name),
        axis(checked_axis(op, "x", x, given_axis)),
        slices(list),
        ranges(slice_ranges(op, list, x[axis].extent)),
        result(x) {
    result[axis].extent = ranges.count;
  }

  void require_reduced(const char* name, const Axes& axes) const {
    require_extents(op, name, axes, result, "x, with the slices along axis");
  }

  /// Sets the slices up, or takes them from the plan. `view` holds their View.
  template <class Exec, class MemorySpace, class Options>
  SlicePasses<Exec, Index, MemorySpace> passes(Arena<Exec, MemorySpace>& arena,
                                               const std::any& view,
                                               SlicePlanBase<MemorySpace>* plan,
                                               const Options& options) const {
    const auto settle = [&](std::int64_t first_bad) {
      if (settle_bad_index<MemorySpace>(arena.exec(), options, first_bad)) {
        throw_bad_slice<MemorySpace>(arena.exec(), op, ranges, first_bad);
      }
    };
    const auto inspect = [&] {
      const SliceFacts facts = inspect_slices(arena.exec(), ranges, arena.workspace());
      settle(facts.first_bad);
      return std::make_shared<SliceStructure<MemorySpace>>(facts);
    };
    if (!plan) return {arena, inspect(), ranges, axis};

    const IndexInputs inputs(view, slices, axes_of_shape(op, &ranges.extent, 1));
    const auto& structure = PlanAccess::prepare(op, *plan, inputs, inspect);
    settle(structure->facts().first_bad);
    arena.keep_in(structure->blocks());
    return {arena, structure, ranges, axis};
  }

  const char* op;
  int axis;
  Tensor<const Index> slices;
  SliceRanges<Index> ranges;
  /// The shape of the reduced tensor.
  Axes result;
};

template <class Slices>
auto sliced_axis(const char* op, const Axes& x, const Slices& slices, int axis) {
  using Index = typename Slices::non_const_value_type;
  static_assert((rank_of<Slices> == 1 || rank_of<Slices> == 2) && is_index<Index>,
                "lacuna::reduce_slice: slices must be a rank-1 or rank-2 View of 32- or 64-bit "
                "integers");
  return SlicedAxis<Index>(op, x, read_tensor(slices), axis);
}

}  // namespace lacuna::detail
