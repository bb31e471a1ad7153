#pragma once

// What a call of any graph operator does: it checks its operands, lays them out, and sweeps.

#include <lacuna/column_plan.hpp>
#include <lacuna/detail/algorithm/copy.hpp>
#include <lacuna/detail/rows/either.hpp>
#include <lacuna/detail/rows/map_vectors.hpp>
#include <lacuna/experimental/vector_primitives.hpp>
#include <lacuna/graph/detail/messages.hpp>

#include <cstdint>
#include <utility>
#include <vector>

namespace lacuna::detail::graph {

template <class Exec, class Pattern, class First, class... Views>
constexpr void check_types() {
  using Scalar = typename First::non_const_value_type;
  static_assert(
      can_access_all<Exec, Pattern, First, Views...>,
      "lacuna: the execution space cannot access the memory of a graph operator's argument");
  static_assert(
      (std::is_floating_point_v<Scalar> || is_float16<Scalar>)&&rank_of<First> >= 2 &&
          rank_of<First> <= 4 &&
          ((std::is_same_v<typename Views::non_const_value_type, Scalar> && rank_of<Views> >= 2 &&
            rank_of<Views> <= 4) &&
           ...),
      "lacuna: a graph operator's Views must have rank 2 to 4, and be all float, double, half or "
      "bfloat16");
}

/// An uninitialised operand with the members, heads and features of `like`.
template <class Exec, class Pattern, class View>
ResultLike<View> allocate_like(const Exec& exec, const char* label, const Pattern& pattern,
                               const View& like, By by) {
  const Shape& shape = pattern.shape();
  Axes axes = axes_of(like);
  const bool has_batch = axis_rule(shape).axes_at(axes.rank())[0];
  if (!has_batch && shape.batch() != 1 && by == By::row) {
    throw ShapeError(concat(label, " needs a batch axis, which x lacks; give x one"));
  }
  if (has_batch && shape.batch() != 1) axes[0].extent = by == By::entry ? 1 : shape.batch();
  axes[int{has_batch}].extent = by == By::entry ? pattern.nnz() : shape.rows();
  return allocate_tensor<ResultLike<View>>(exec, label, axes);
}

template <class Backend, class Exec, class Scalar, class Pattern>
class Call {
 public:
  using Ordinal = typename Pattern::ordinal_type;
  using Offset = typename Pattern::offset_type;
  using MemorySpace = typename Pattern::memory_space;
  using Rows = experimental::RowPartition<Offset, MemorySpace>;
  using Input = Picked<const Scalar>;
  using Output = Picked<Scalar>;
  template <int Count>
  using ReaderOf = Reader<Scalar, Ordinal, Offset, Count>;

  /// Every operand must have the members, heads and features of `like`.
  Call(const Exec& exec, const char* op, const Pattern& pattern, const Tensor<const Scalar>& like,
       Workspace<MemorySpace>* workspace)
      : exec_(exec),
        op_(op),
        pattern_(pattern),
        like_(axis_rule(pattern.shape())(like)),
        copies_(pattern.shape().batch() == 1 ? like_.member.extent : 1),
        workspace_(workspace),
        scratch_(exec, workspace) {
    if (copies_ > 0 && heads() > max_value<int> / copies_) {
      throw OverflowError(message(op, "the pattern would serve over 2^31 members and heads"));
    }
  }

  std::int64_t copies() const { return copies_; }
  std::int64_t heads() const { return like_.head.extent; }
  std::int64_t width() const { return like_.feature.extent; }

  /// Checks an operand. Outputs come after the inputs, and must be apart from all before them.
  template <class T>
  Picked<T> take(const char* name, const Tensor<T>& tensor, By by) {
    const Shape& shape = pattern_.shape();
    const AxisRule rule = axis_rule(shape);
    const Dense<T> dense = rule(tensor);
    const auto check = [&] {
      require_axis(op_, name, "members", dense.member.extent,
                   by == By::entry ? copies_ : copies_ * shape.batch());
      require_axis(op_, name, "rows", dense.row.extent,
                   by == By::entry ? pattern_.nnz()
                   : by == By::row ? shape.rows()
                                   : shape.cols());
      require_axis(op_, name, "heads", dense.head.extent, heads());
      require_axis(op_, name, "features", dense.feature.extent, width());
    };
    explain_shape_error(check, [&] {
      return concat(describe_sparse("the pattern", shape), " with ", pattern_.nnz(),
                    " entries, and ", rule.describe(name, tensor));
    });
    keep_apart(name, dense);
    return {dense, by};
  }

  /// The same for the values of a matrix on the pattern.
  template <class T>
  Dense<T> take(const char* name, const CsrMatrix<T, Ordinal, Offset, MemorySpace>& matrix) {
    if (!matrix.pattern().is_same_as(pattern_)) {
      throw ArgumentError(
          message(op_, name, " must share the pattern; build it as CsrMatrix(exec, pattern)"));
    }
    if (matrix.sets() != 1) require_axis(op_, name, "value sets", matrix.sets(), heads());
    const Axis sets{matrix.sets(), matrix.sets() == 1 ? 0 : matrix.nnz()};
    const Dense<T> dense{matrix.values().data(), {}, {matrix.nnz(), 1}, sets, {}};
    keep_apart(name, dense);
    return dense;
  }

  /// With contiguous features, unless that would take a copy of a vector for each entry.
  Input staged(const Input& input) {
    if (input.by == By::entry) return input;
    return {with_contiguous_vectors(exec_, label, input.dense, scratch_), input.by};
  }
  Output staged(const Output& output) {
    if (output.by == By::entry || output.dense.has_contiguous_vectors()) return output;
    return {room_for(output.dense), output.by};
  }
  void deliver(const Output& written, const Output& output) const {
    if (written.dense.data != output.dense.data)
      copy_dense(exec_, label, written.dense.read_only(), output.dense);
  }
  template <class T>
  Dense<Scalar> room_for(const Dense<T>& dense) {
    return dense.packed(scratch_.template take<Scalar>(dense.size()));
  }

  /// Takes the scratch of all the sweeps, so that none can fail once another has written. A `plan`
  /// lets them go along the columns too.
  void prepare(ColumnPlanFor<Pattern>* plan = nullptr) {
    using Real = Accumulator<Scalar>;
    if (plan) transposed_ = &transposition_of(exec_, op_, *plan, pattern_, workspace_);
    const auto count = [&](By by) {
      return CutTotals<Real>::count(rows(by), piece_pitch<Real>(width()));
    };
    pieces_ =
        scratch_.set_aside(scratch_bytes<Real>(max(count(By::row), plan ? count(By::column) : 0)));
  }

  /// For a sweep that writes `output`.
  template <int Count>
  ReaderOf<Count> reader(const Output& output, const Input (&inputs)[Count],
                         const Dense<const Scalar>& weights = {}) const {
    const bool mirrors = output.by == By::column;
    const Pattern& swept = mirrors ? transposed_->pattern : pattern_;
    ReaderOf<Count> result{{swept.offsets().data(), swept.columns().data(),
                            mirrors ? transposed_->order.data() : nullptr,
                            Stacking(swept.shape().rows(), heads()), weights},
                           {},
                           output.dense};
    for (int i = 0; i < Count; ++i) result.operands[i] = mirrors ? inputs[i].mirrored() : inputs[i];
    return result;
  }

  template <class Op>
  void reduce(const char* kernel, By by, const Op& op) {
    experimental::reduce_row_vectors<Backend>(exec_, kernel, rows(by), layout_of(op), op, &pieces_);
  }
  /// `sign` multiplies the results, and for a maximum also the messages.
  template <bool IsExtreme>
  void reduce_plainly(const char* kernel, const Output& output, const Input& input,
                      const Dense<const Scalar>& weights, int sign, bool is_mean = false) {
    const PlainMessages<IsExtreme, Scalar, Ordinal, Offset> op{
        reader(output, {input}, weights), static_cast<Accumulator<Scalar>>(sign), is_mean};
    if (input.by == By::entry || (output.by == By::column && weights.data)) {
      reduce(kernel, output.by, op);
    } else {
      reduce(kernel, output.by, NeighbourMessages<IsExtreme, Scalar, Ordinal, Offset>{op});
    }
  }
  template <class Op>
  void map(const char* kernel, const Op& op) const {
    map_entry_vectors<Backend>(exec_, kernel, rows(By::row), layout_of(op), op);
  }

 private:
  static constexpr const char* label = "lacuna::graph::layout";

  Rows rows(By by) const {
    return experimental::rows_of(by == By::column ? transposed_->pattern : pattern_)
        .repeated(static_cast<int>(copies_ * heads()))
        .for_vectors(width());
  }

  template <class Op>
  experimental::VectorLayout layout_of(const Op& op) const {
    const auto step = [](const auto& dense) {
      return dense.has_contiguous_vectors() ? 1 : dense.feature.stride;
    };
    bool aligned = op.output.is_aligned();
    for (const Input& input : op.operands) aligned = aligned && input.dense.is_aligned();
    return {width(), step(op.operands[0].dense), step(op.output), aligned};
  }

  template <class T>
  void keep_apart(const char* name, const Dense<T>& dense) {
    if constexpr (!std::is_const_v<T>) {
      require_off_patterns(op_, name, footprint_of(dense), pattern_);
      for (const auto& [other_name, other] : taken_)
        require_no_shared_elements(op_, name, dense, other_name, other);
    }
    taken_.emplace_back(name, dense.read_only());
  }

  const Exec& exec_;
  const char* op_;
  const Pattern& pattern_;
  Dense<const Scalar> like_;
  /// The members that a single pattern serves.
  std::int64_t copies_;
  Workspace<MemorySpace>* workspace_;
  Scratch<Exec, MemorySpace> scratch_;
  Workspace<MemorySpace> pieces_;
  const Transposition<Ordinal, Offset, MemorySpace>* transposed_ = nullptr;
  std::vector<std::pair<const char*, Dense<const Scalar>>> taken_;
};

}  // namespace lacuna::detail::graph
