#pragma once

#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/index/combine.hpp>
#include <lacuna/index/detail/rules.hpp>
#include <lacuna/index/detail/scatter_nd/sorted.hpp>
#include <lacuna/index/detail/scatter_nd/unsorted.hpp>

#include <any>
#include <cstdint>
#include <memory>

namespace lacuna::detail {

template <class MemorySpace>
struct PlannedScatter {
  Blocks<MemorySpace> blocks;
  TupleGroups<MemorySpace> groups;
  std::int64_t first_bad = no_bad_index;
};

template <class MemorySpace>
using ScatterPlanBase = Plan<IndexInputs, std::shared_ptr<PlannedScatter<MemorySpace>>>;

struct ScatterMethod {
  Combine combine;
  Duplicates duplicates;
  SumOrder order;
};

/// One call of scatter_nd, whatever the ranks of its arguments.
template <class Backend, class Exec, class Scalar, class Index, class MemorySpace>
class Scatter {
 public:
  Scatter(const Exec& exec, const Indexing& indexing, const Index* indices,
          const Tensor<const Scalar>& updates, const Tensor<Scalar>& target,
          const ScatterMethod& method, const IndexOptions<MemorySpace>& options)
      : indexing_(indexing),
        indices_(indices),
        updates_(updates),
        target_(target),
        method_(method),
        options_(options),
        arena_(exec, options.template get<Workspace<MemorySpace>>()) {}

  void run() {
    const TupleCheck check(arena_.exec(), indexing_, indices_, options_, arena_.scratch());
    if (indexing_.count() == 0) return;
    if (must_sort()) {
      auto groups = group_tuples(arena_, indexing_, indices_, check.sink(),
                                 method_.combine == Combine::update ? Runs::none : Runs::bounded);
      check.throw_if_bad();
      return apply(groups);
    }
    check.throw_ahead();
    if (method_.combine == Combine::update) {
      return copy_by_tuples<Backend>(arena_.exec(), "lacuna::scatter_nd::update", indexing_,
                                     indices_, check.sink(), Direction::scatter, updates_, target_);
    }
    with_rule([&](const auto& rule) {
      combine_unsorted<Backend>(arena_.exec(), indexing_, indices_, check.sink(), updates_, target_,
                                rule, method_.duplicates == Duplicates::possible);
    });
  }

  void run(ScatterPlanBase<MemorySpace>& plan, const IndexInputs& inputs) {
    auto& planned = *PlanAccess::prepare(indexing_.op(), plan, inputs, [&] { return make_plan(); });
    arena_.keep_in(planned.blocks);
    report(planned.first_bad);
    if (indexing_.count() > 0) apply(planned.groups);
  }

 private:
  bool must_sort() const {
    if (method_.duplicates == Duplicates::absent) return false;
    if (method_.order != SumOrder::any) return true;
    // No atomic replaces a whole slice, and a CPU sorts a tuple in the time of a few atomics.
    constexpr std::int64_t widest_on_host = 4;
    return method_.combine == Combine::update || !has_atomics<Scalar> ||
           (is_host<BackendFor<Exec, Backend>> && indexing_.slice().size() > widest_on_host);
  }

  std::shared_ptr<PlannedScatter<MemorySpace>> make_plan() {
    auto planned = std::make_shared<PlannedScatter<MemorySpace>>();
    if (indexing_.count() == 0) return planned;
    // A later call may want the error that this one ignores.
    const IndexCheck check(arena_.exec(), IndexOptions<MemorySpace>{BadIndex::error},
                           arena_.scratch());
    arena_.keep_in(planned->blocks);
    planned->groups = group_tuples(arena_, indexing_, indices_, check.sink(), Runs::measured);
    planned->first_bad = check.error_position().value_or(no_bad_index);
    report(planned->first_bad);
    return planned;
  }

  void report(std::int64_t first_bad) const {
    if (report_bad_index(arena_.exec(), options_, first_bad)) {
      throw_bad_tuple<MemorySpace>(arena_.exec(), indexing_, indices_, first_bad);
    }
  }

  void apply(TupleGroups<MemorySpace>& groups) {
    if (method_.combine == Combine::update) {
      return update_sorted<Backend>(arena_.exec(), indexing_, groups, updates_, target_);
    }
    with_rule([&](const auto& rule) {
      combine_sorted(arena_, indexing_, groups, updates_, target_, rule);
    });
  }

  template <class Use>
  void with_rule(const Use& use) const {
    if (method_.combine == Combine::add || method_.combine == Combine::subtract) {
      use(AddToTarget<Scalar>{{}, method_.combine == Combine::subtract});
    } else if constexpr (is_ordered_number<Scalar>) {
      use(BoundTarget<Scalar>{method_.combine == Combine::max});
    }
  }

  const Indexing& indexing_;
  const Index* indices_;
  Tensor<const Scalar> updates_;
  Tensor<Scalar> target_;
  ScatterMethod method_;
  const IndexOptions<MemorySpace>& options_;
  Arena<Exec, MemorySpace> arena_;
};

/// `indices_view` holds the View of `indices`, for a plan to keep.
template <class Backend = void, class Exec, class Scalar, class Index, class MemorySpace>
void run_scatter_nd(const Exec& exec, const std::any& indices_view,
                    const Tensor<const Index>& indices, const Tensor<const Scalar>& updates,
                    const Tensor<Scalar>& target, BatchDims batch_dims, const ScatterMethod& method,
                    NonDeduced<ScatterPlanBase<MemorySpace>>* plan,
                    const IndexOptions<MemorySpace>& options, const char* op = "scatter_nd") {
  const Region region("lacuna::scatter_nd");
  // Empty indices of rank 1 are one tuple of depth 0, which would have a whole target of updates.
  const bool is_empty_list = batch_dims.count() == 0 && indices.axes.rank() == 1 &&
                             indices.axes.size() == 0 && updates.axes.size() == 0;
  Axes tuples = indices.axes;
  if (is_empty_list) tuples.push_back({1, 1});
  const Indexing indexing(op, "target", target.axes, tuples, batch_dims);
  if (!is_empty_list) indexing.require_listed("updates", updates.axes);
  if (is_complex<Scalar> && (method.combine == Combine::min || method.combine == Combine::max)) {
    throw ArgumentError(message(op, "combine is min or max, but updates are complex"));
  }
  require_apart(op, "target", target, "updates", updates);
  require_apart(op, "target", target, "indices", indices);
  require_record_apart<MemorySpace>(
      op, options, {{"indices", indices}, {"updates", updates}, {"target", target}});

  Scatter<Backend, Exec, Scalar, Index, MemorySpace> scatter(exec, indexing, indices.data, updates,
                                                             target, method, options);
  if (plan) {
    scatter.run(*plan, {indices_view, indices, indexing.picking()});
  } else {
    scatter.run();
  }
}

template <class Exec, class Scalar>
void zero_scatter_target(const Exec& exec, Scalar* target, std::int64_t count) {
  fill(exec, "lacuna::scatter_nd::zeros", target, count, Scalar{});
}

#define LACUNA_IMPL_SCATTER_SUMS(Scalar)                              \
  LACUNA_IMPL_SEGMENTS(RunLinks, Scalar, Scalar, AddToTarget<Scalar>) \
  LACUNA_IMPL_ENTRY(zero_scatter_target<DefaultExec, Scalar>)
LACUNA_IMPL_FOR_SCALARS(LACUNA_IMPL_SCATTER_SUMS)

#define LACUNA_IMPL_SCATTER_BOUNDS(Scalar) \
  LACUNA_IMPL_SEGMENTS(RunLinks, Scalar, Scalar, BoundTarget<Scalar>)
LACUNA_IMPL_FOR_REALS(LACUNA_IMPL_SCATTER_BOUNDS)

#define LACUNA_IMPL_SCATTER_ND(Scalar, Index, Offset) \
  LACUNA_IMPL_ENTRY(run_scatter_nd<void, DefaultExec, Scalar, Index, DefaultMemorySpace>)
LACUNA_IMPL_FOR_MATRICES(LACUNA_IMPL_SCATTER_ND)

}  // namespace lacuna::detail
