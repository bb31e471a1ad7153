#pragma once

#include <lacuna/detail/algorithm/index_check.hpp>
#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/plan.hpp>
#include <lacuna/index/batch_dims.hpp>
#include <lacuna/index/detail/rules.hpp>
#include <lacuna/index/detail/scatter_sorted.hpp>
#include <lacuna/index/detail/scatter_unsorted.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/workspace.hpp>

#include <any>
#include <cstdint>
#include <memory>
#include <type_traits>

namespace lacuna {

/// What scatter_nd makes of an element of the target and its updates.
enum class Combine { update, add, subtract, min, max };

/// Whether two tuples of a scatter_nd may name the same slice. A false `absent` is a data race.
enum class Duplicates { possible, absent };

namespace detail {

/// An extent from an integer of any type, which braces would refuse to narrow.
struct AnyExtent {
  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  AnyExtent(Integer extent) : value(static_cast<std::int64_t>(extent)) {}

  std::int64_t value;
};

template <class MemorySpace>
struct PlannedScatter {
  Blocks<MemorySpace> blocks;
  TupleGroups<MemorySpace> groups;
  std::int64_t first_bad = no_bad_index;
};

}  // namespace detail

/// The sorted tuples of a scatter_nd, for calls with the same indices and the same extents to
/// index. The updates' type, layout and slice shape, and the Combine, may change from call to call.
template <class MemorySpace = detail::DefaultMemorySpace>
class ScatterPlan : public detail::Plan<detail::IndexInputs,
                                        std::shared_ptr<detail::PlannedScatter<MemorySpace>>> {};

template <class MemorySpace = detail::DefaultMemorySpace>
struct ScatterNdOptions
    : detail::Options<BatchDims, Duplicates, SumOrder, BadIndex, RecordBadIndex<MemorySpace>,
                      ScatterPlan<MemorySpace>&, Workspace<MemorySpace>&> {
  using ScatterNdOptions::Options::Options;
};

namespace detail {

/// One call of scatter_nd, whatever the ranks of its arguments.
template <class Exec, class Index, class Scalar, class MemorySpace>
class Scatter {
 public:
  using Options = ScatterNdOptions<MemorySpace>;

  Scatter(const Exec& exec, const Indexing& indexing, const Index* indices,
          const Tensor<const Scalar>& updates, const Tensor<Scalar>& target, Combine combine,
          const Options& options)
      : indexing_(indexing),
        indices_(indices),
        updates_(updates),
        target_(target),
        combine_(combine),
        options_(options),
        arena_(exec, options.template get<Workspace<MemorySpace>>()) {}

  void run() {
    const TupleCheck check(arena_.exec(), indexing_, indices_, options_, arena_.scratch());
    if (indexing_.count() == 0) return;
    if (must_sort()) {
      auto groups = group_tuples(arena_, indexing_, indices_, check.sink(),
                                 combine_ == Combine::update ? Runs::none : Runs::bounded);
      check.throw_if_bad();
      return apply(groups);
    }
    check.throw_ahead();
    if (combine_ == Combine::update) {
      return update_unsorted(arena_.exec(), indexing_, indices_, check.sink(), updates_, target_);
    }
    with_rule([&](const auto& rule) {
      combine_unsorted(arena_.exec(), indexing_, indices_, check.sink(), updates_, target_, rule,
                       options_.template get<Duplicates>() == Duplicates::possible);
    });
  }

  void run(ScatterPlan<MemorySpace>& plan, const IndexInputs& inputs) {
    auto& planned = *PlanAccess::prepare("scatter_nd", plan, inputs, [&] { return make_plan(); });
    arena_.keep_in(planned.blocks);
    settle(planned.first_bad);
    if (indexing_.count() > 0) apply(planned.groups);
  }

 private:
  bool must_sort() const {
    if (options_.template get<Duplicates>() == Duplicates::absent) return false;
    if (options_.template get<SumOrder>() != SumOrder::any) return true;
    // No atomic replaces a whole slice, and a CPU sorts a tuple in the time of a few atomics.
    constexpr std::int64_t widest_on_host = 4;
    return combine_ == Combine::update || !has_atomics<Scalar> ||
           (runs_on_host<Exec> && indexing_.slice().size() > widest_on_host);
  }

  std::shared_ptr<PlannedScatter<MemorySpace>> make_plan() {
    auto planned = std::make_shared<PlannedScatter<MemorySpace>>();
    if (indexing_.count() == 0) return planned;
    // A later call may want the error that this one ignores.
    const IndexCheck check(arena_.exec(), Options{BadIndex::error}, arena_.scratch());
    arena_.keep_in(planned->blocks);
    planned->groups = group_tuples(arena_, indexing_, indices_, check.sink(), Runs::measured);
    planned->first_bad = check.error_position().value_or(no_bad_index);
    settle(planned->first_bad);
    return planned;
  }

  void settle(std::int64_t first_bad) const {
    if (settle_bad_index<MemorySpace>(arena_.exec(), options_, first_bad)) {
      throw_bad_tuple<MemorySpace>(arena_.exec(), indexing_, indices_, first_bad);
    }
  }

  void apply(TupleGroups<MemorySpace>& groups) {
    if (combine_ == Combine::update) {
      return update_sorted(arena_.exec(), indexing_, groups, updates_, target_);
    }
    with_rule([&](const auto& rule) {
      combine_sorted(arena_, indexing_, groups, updates_, target_, rule);
    });
  }

  template <class Use>
  void with_rule(const Use& use) const {
    if (combine_ == Combine::add || combine_ == Combine::subtract) {
      use(AddToTarget<Scalar>{{}, combine_ == Combine::subtract});
    } else if constexpr (is_ordered_number<Scalar>) {
      use(BoundTarget<Scalar>{combine_ == Combine::max});
    }
  }

  const Indexing& indexing_;
  const Index* indices_;
  Tensor<const Scalar> updates_;
  Tensor<Scalar> target_;
  Combine combine_;
  const Options& options_;
  Arena<Exec, MemorySpace> arena_;
};

template <class Exec, class Index, class Scalar, class MemorySpace>
void scatter_slices(const Exec& exec, const std::any& indices_view,
                    const Tensor<const Index>& indices, const Tensor<const Scalar>& updates,
                    const Tensor<Scalar>& target, Combine combine,
                    const ScatterNdOptions<MemorySpace>& options) {
  constexpr const char* op = "scatter_nd";
  const Region region("lacuna::scatter_nd");
  const auto batch_dims = options.template get<BatchDims>();
  // Empty indices of rank 1 are one tuple of depth 0, which would have a whole target of updates.
  const bool is_empty_list = batch_dims.count() == 0 && indices.axes.rank() == 1 &&
                             indices.axes.size() == 0 && updates.axes.size() == 0;
  Axes tuples = indices.axes;
  if (is_empty_list) tuples.push_back({1, 1});
  const Indexing indexing(op, "target", target.axes, tuples, batch_dims);
  if (!is_empty_list) indexing.require_listed("updates", updates.axes);
  if (is_complex<Scalar> && (combine == Combine::min || combine == Combine::max)) {
    throw ArgumentError(message(op, "combine is min or max, but updates are complex"));
  }
  require_apart(op, "target", target, "updates", updates);
  require_apart(op, "target", target, "indices", indices);
  require_record_apart<MemorySpace>(
      op, options, {{"indices", indices}, {"updates", updates}, {"target", target}});

  Scatter<Exec, Index, Scalar, MemorySpace> scatter(exec, indexing, indices.data, updates, target,
                                                    combine, options);
  if (auto* plan = options.template get<ScatterPlan<MemorySpace>>()) {
    scatter.run(*plan, {indices_view, indices, indexing.picking()});
  } else {
    scatter.run();
  }
}

}  // namespace detail

/// `target[indices[i..., :]] = combine(that slice, updates[i...])`, for every tuple along the last
/// axis of `indices`. The shape of `updates` is `indices.shape[:-1] + target.shape[depth:]`. Empty
/// `indices` of rank 1 with empty `updates` change nothing.
///
/// With Combine::update the last tuple for a slice wins, as a whole. NaN propagates in min and max,
/// which complex numbers do not have. The tuples are sorted, unless the options have SumOrder::any
/// or Duplicates::absent.
///
/// A coordinate outside its own axis is a bad index; if that is no error, its tuple is skipped.
/// Throws ShapeError, ArgumentError, IndexError.
template <class Exec, class Indices, class Updates, class... Properties>
void scatter_nd(const Exec& exec, const Indices& indices, const Updates& updates,
                const Kokkos::View<Properties...>& target, Combine combine,
                const ScatterNdOptions<typename Updates::memory_space>& options = {}) {
  using Target = Kokkos::View<Properties...>;
  using Scalar = typename Updates::non_const_value_type;
  LACUNA_IMPL_REQUIRE_ACCESS("scatter_nd", Exec, typename Indices::memory_space);
  LACUNA_IMPL_REQUIRE_ACCESS("scatter_nd", Exec, typename Updates::memory_space);
  LACUNA_IMPL_REQUIRE_ACCESS("scatter_nd", Exec, typename Target::memory_space);
  static_assert(
      detail::rank_of<Indices> >= 1 && detail::is_index<typename Indices::non_const_value_type>,
      "lacuna::scatter_nd: indices must be a View of 32- or 64-bit integers, of rank 1 "
      "or more");
  static_assert(detail::is_number<Scalar>,
                "lacuna::scatter_nd: updates must be float, double, half, complex, or 32- or "
                "64-bit integers");
  static_assert(detail::rank_of<Target> >= 1 && std::is_same_v<typename Target::value_type, Scalar>,
                "lacuna::scatter_nd: target must be writable, of rank 1 or more, and of the same "
                "type as updates");
  detail::scatter_slices(exec, indices, detail::read_tensor(indices), detail::read_tensor(updates),
                         detail::write_tensor(target), combine, options);
}

/// The sum of the updates, in a new View of zeros of the given shape: column-major if `updates` is,
/// and otherwise row-major. This is the gradient of gather_nd.
template <class Exec, class Indices, class Updates, int Rank, class Extent>
[[nodiscard]] detail::ResultLike<Updates, Rank> scatter_nd(
    const Exec& exec, const Indices& indices, const Updates& updates, const Extent (&shape)[Rank],
    const ScatterNdOptions<typename Updates::memory_space>& options = {}) {
  static_assert(Rank <= detail::most_view_axes, "lacuna::scatter_nd: shape has at most 8 extents");
  static_assert(std::is_convertible_v<Extent, detail::AnyExtent>,
                "lacuna::scatter_nd: shape must be integers");
  std::int64_t extents[Rank];
  for (int axis = 0; axis < Rank; ++axis) extents[axis] = detail::AnyExtent(shape[axis]).value;
  const detail::Axes axes = detail::axes_of_shape("scatter_nd", extents, Rank);
  auto target = detail::allocate_tensor<detail::ResultLike<Updates, Rank>>(
      exec, "lacuna::scatter_nd::target", axes);
  detail::fill(exec, "lacuna::scatter_nd::zeros", target.data(), axes.size(),
               typename Updates::non_const_value_type{});
  scatter_nd(exec, indices, updates, target, Combine::add, options);
  return target;
}

/// The same, for a braced list of integers of several types.
template <class Exec, class Indices, class Updates, int Rank>
[[nodiscard]] detail::ResultLike<Updates, Rank> scatter_nd(
    const Exec& exec, const Indices& indices, const Updates& updates,
    const detail::AnyExtent (&shape)[Rank],
    const ScatterNdOptions<typename Updates::memory_space>& options = {}) {
  return scatter_nd<Exec, Indices, Updates, Rank, detail::AnyExtent>(exec, indices, updates, shape,
                                                                     options);
}

}  // namespace lacuna
