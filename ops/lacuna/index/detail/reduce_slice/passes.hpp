#pragma once

// The two ways through a list of slices: from the positions of an axis to the slices, and back.

#include <lacuna/detail/algorithm/sort.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/walk.hpp>
#include <lacuna/index/detail/reduce_segments.hpp>
#include <lacuna/index/detail/reduce_slice/set_up.hpp>

#include <any>
#include <cstdint>
#include <functional>
#include <memory>

namespace lacuna::detail {

struct Overwrite {
  template <class T>
  KOKKOS_FUNCTION void operator()(const T& element, T& target) const {
    target = element;
  }
};

template <class Element>
struct LoadWalked {
  struct Item {
    Element element;
    std::int64_t target;
  };
  KOKKOS_FUNCTION Item operator()(std::int64_t i) const {
    const Offsets<2> offsets = walk(i);
    return {from[offsets[0]], offsets[1]};
  }
  const Element* from;
  Walk<2> walk;
};

template <class Target, class Update>
struct StoreWalked {
  template <class Item>
  KOKKOS_FUNCTION void operator()(std::int64_t /*i*/, const Item& item) const {
    update(item.element, to[item.target]);
  }
  Target* to;
  Update update;
};

/// Calls `update(element, target)` for each pair of elements of two tensors of one shape.
template <class Exec, class Element, class Target, class Update>
void map_tensor(const Exec& exec, const char* label, const Tensor<const Element>& from,
                const Tensor<Target>& to, const Update& update) {
  const Walk<2> walk(in_memory_order(SharedAxes<2>{from.axes, to.axes}, 1));
  map_indices(exec, label, walk.size(), LoadWalked<Element>{from.data, walk},
              StoreWalked<Target, Update>{to.data, update});
}

struct RowsAlongAxis {
  KOKKOS_FUNCTION std::int64_t target(std::int64_t row) const { return row * stride; }
  std::int64_t stride;
};

/// Entries are the positions of a contiguous axis.
struct AdjacentLinks : RowsAlongAxis {
  static constexpr bool needs_row = false;
  KOKKOS_FUNCTION static Position source(std::int64_t /*row*/) { return {}; }
};

struct ShiftedLinks : RowsAlongAxis {
  static constexpr bool needs_row = true;
  struct Source {
    KOKKOS_FUNCTION std::int64_t operator()(std::int64_t k) const { return (k + shift) * stride; }
    std::int64_t shift;
    std::int64_t stride;
  };
  KOKKOS_FUNCTION Source source(std::int64_t row) const { return {shifts[row], source_stride}; }

  const std::int64_t* shifts;
  std::int64_t source_stride;
};

struct ListedLinks : RowsAlongAxis {
  static constexpr bool needs_row = false;
  using Source = ListedOffset;
  KOKKOS_FUNCTION Source source(std::int64_t /*row*/) const { return listed; }

  ListedOffset listed;
};

/// Reads a contiguous axis, if the rule wants its elements.
template <class Scalar, class Rule>
struct LoadPosition {
  KOKKOS_FUNCTION Scalar operator()(Entry entry) const {
    return Rule::reads_target() ? data[entry.set * set_stride + entry.index] : Scalar{};
  }
  const Scalar* data;
  std::int64_t set_stride;
};

/// The result at a position that lies in one slice.
template <class Element, class Scalar, class Rule>
struct StorePosition {
  KOKKOS_FUNCTION void operator()(std::int64_t slice, Entry entry, const Scalar& seed) const {
    const auto term = rule.term(from[entry.set * set_strides[1] + slice * slice_stride]);
    to[entry.set * set_strides[0] + entry.index] = rule.result(term, seed);
  }
  const Element* from;
  std::int64_t slice_stride;
  Scalar* to;
  Offsets<2> set_strides;
  Rule rule;
};

template <class Exec, class Index, class MemorySpace>
class SlicePasses {
 public:
  SlicePasses(const Exec& exec, const SlicedAxis<Index>& sliced, const std::any& view,
              SlicePlanBase<MemorySpace>* plan, const IndexOptions<MemorySpace>& options)
      : arena_(exec, options.template get<Workspace<MemorySpace>>()),
        structure_(set_up_slices(arena_, sliced, view, plan, options)),
        ranges_(sliced.ranges),
        axis_(sliced.axis) {}

  Arena<Exec, MemorySpace>& arena() { return arena_; }

  /// Each slice of `to` gets the rule's result over its positions of `from`.
  template <class Element, class Target, class Rule>
  void to_slices(const char* label, const Tensor<const Element>& from, const Tensor<Target>& to,
                 const Rule& rule) {
    if (to.axes.size() == 0) return;
    const OtherAxes others = other_axes(from.axes, to.axes, ranges_.count);
    const RowsAlongAxis rows{to.axes[axis_].stride};
    if (can_use_given(others, from.axes)) {
      return reduce_scalars(arena_.exec(), label,
                            as_given().partition(arena_, label, others.size()), AdjacentLinks{rows},
                            others, from.data, to.data, rule, arena_.workspace());
    }
    auto& by_slice = rows_by_slice();
    reduce_segments(arena_, label, by_slice.rows,
                    ShiftedLinks{rows, by_slice.shifts, from.axes[axis_].stride}, others,
                    along_axis(from), along_axis(to), rule);
  }

  /// Each position of `to` gets the rule's result over the slices of `from` that hold it. A rule
  /// that reads its target reads `seed`.
  template <class Element, class Scalar, class Rule>
  void to_positions(const char* label, const Tensor<const Element>& from,
                    const Tensor<const Scalar>& seed, const Tensor<Scalar>& to, const Rule& rule) {
    if (to.axes.size() == 0) return;
    const std::int64_t slice_stride = from.axes[axis_].stride;
    const OtherAxes spread = other_axes(to.axes, from.axes, ranges_.count);
    if (can_use_given(spread, to.axes) && (!Rule::reads_target() || seed.axes == to.axes)) {
      return experimental::map_entries(arena_.exec(), label,
                                       as_given().partition(arena_, label, spread.size()),
                                       LoadPosition<Scalar, Rule>{seed.data, spread.step()[0]},
                                       StorePosition<Element, Scalar, Rule>{
                                           from.data, slice_stride, to.data, spread.step(), rule});
    }
    auto& by_position = rows_by_position();
    const auto copy_seed = [&] {
      if constexpr (Rule::reads_target()) {
        if (seed.data != to.data) map_tensor(arena_.exec(), label, seed, to, Overwrite{});
      }
    };
    reduce_segments(arena_, label, by_position.rows,
                    ListedLinks{{to.axes[axis_].stride}, {by_position.slices, slice_stride}},
                    other_axes(from.axes, to.axes, ranges_.extent), along_axis(from),
                    along_axis(to), rule, std::cref(copy_seed));
  }

 private:
  Segments<Index, MemorySpace>& as_given() {
    using Given = Segments<Index, MemorySpace>;
    const SliceFacts& facts = structure_->facts;
    std::any& rows = structure_->as_given;
    if (!rows.has_value()) rows = Given(ranges_.data, ranges_.count, facts.entries, facts.longest);
    return std::any_cast<Given&>(rows);
  }

  RowsBySlice<MemorySpace>& rows_by_slice() {
    auto& rows = structure_->by_slice;
    return rows ? *rows : rows.emplace(find_rows_by_slice(arena_, ranges_, structure_->facts));
  }

  RowsByPosition<MemorySpace>& rows_by_position() {
    auto& rows = structure_->by_position;
    return rows ? *rows
                : rows.emplace(find_rows_by_position(arena_, rows_by_slice(), ranges_.extent,
                                                     structure_->facts.are_disjoint));
  }

  OtherAxes other_axes(const Axes& from, const Axes& to, std::int64_t rows) const {
    return {from.without(axis_), to.without(axis_), from[axis_].stride,
            rows + structure_->facts.entries};
  }

  bool can_use_given(const OtherAxes& others, const Axes& positions) const {
    return structure_->facts.are_offsets && others.is_scalar() && positions[axis_].stride == 1;
  }

  template <class T>
  Tensor<T> along_axis(const Tensor<T>& tensor) const {
    return {tensor.data, tensor.axes.only(axis_)};
  }

  Arena<Exec, MemorySpace> arena_;
  std::shared_ptr<SliceStructure<MemorySpace>> structure_;
  SliceRanges<Index> ranges_;
  int axis_;
};

}  // namespace lacuna::detail
