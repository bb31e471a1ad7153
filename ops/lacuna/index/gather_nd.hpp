#pragma once

#include <lacuna/detail/algorithm/index_check.hpp>
#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/index/batch_dims.hpp>
#include <lacuna/index/detail/copy_slices.hpp>
#include <lacuna/index/detail/indexing.hpp>
#include <lacuna/index/detail/tuples.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/workspace.hpp>

#include <cstddef>
#include <type_traits>

namespace lacuna {

template <class MemorySpace = detail::DefaultMemorySpace>
struct GatherNdOptions
    : detail::Options<BatchDims, BadIndex, RecordBadIndex<MemorySpace>, Workspace<MemorySpace>&> {
  using GatherNdOptions::Options::Options;
};

namespace detail {

template <class Exec, class Params, class Indices>
constexpr void check_gather_types() {
  LACUNA_IMPL_REQUIRE_ACCESS("gather_nd", Exec, typename Params::memory_space);
  LACUNA_IMPL_REQUIRE_ACCESS("gather_nd", Exec, typename Indices::memory_space);
  using Scalar = typename Params::non_const_value_type;
  static_assert(rank_of<Params> >= 1 && (std::is_arithmetic_v<Scalar> || is_real_floating<Scalar> ||
                                         is_complex<Scalar>),
                "lacuna::gather_nd: params must be a View of numbers, of rank 1 or more");
  static_assert(rank_of<Indices> >= 1 && is_index<typename Indices::non_const_value_type>,
                "lacuna::gather_nd: indices must be a View of 32- or 64-bit integers, of rank 1 or "
                "more");
}

/// An output that an error discards need not stay untouched, so the copy itself checks the tuples.
enum class OutputKind { given, discarded_on_error };

template <class Exec, class Scalar, class Index, class MemorySpace>
void gather_slices(const Exec& exec, const Tensor<const Scalar>& params,
                   const Tensor<const Index>& indices, const Tensor<Scalar>& output,
                   OutputKind kind, const GatherNdOptions<MemorySpace>& options) {
  constexpr const char* op = "gather_nd";
  const Region region("lacuna::gather_nd");
  const Indexing indexing(op, "params", params.axes, indices.axes,
                          options.template get<BatchDims>());
  indexing.require_listed("output", output.axes);
  require_apart(op, "output", output, "params", params);
  require_apart(op, "output", output, "indices", indices);
  require_record_apart<MemorySpace>(op, options,
                                    {{"params", params}, {"indices", indices}, {"output", output}});

  Scratch scratch(exec, options.template get<Workspace<MemorySpace>>());
  const TupleCheck check(exec, indexing, indices.data, options, scratch);
  if (indexing.count() == 0) return;
  if (kind == OutputKind::given) check.throw_ahead();

  const SlicedAxes from(params.axes, indexing.picking().rank(), sizeof(Scalar));
  const SlicedAxes to(output.axes, indexing.tuples().rank(), sizeof(Scalar));
  copy_slices<alignof(Scalar)>(exec, "lacuna::gather_nd::copy", indexing.count(),
                               RouteOfTuple(indexing, indices.data, to.picking, from.picking,
                                            Direction::gather, check.sink()),
                               find_words(params.data, from, output.data, to, sizeof(Scalar), 1),
                               to.short_way(from), params.data, output.data);
  if (kind == OutputKind::discarded_on_error) check.throw_if_bad();
}

}  // namespace detail

/// `output[i...] = params[indices[i..., :]]`: each tuple along the last axis of `indices` picks a
/// slice of `params`. The shape of `output` is `indices.shape[:-1] + params.shape[depth:]`.
///
/// A coordinate outside its own axis, negative ones too, is a bad index; if that is no error, its
/// slice is zeros. Throws ShapeError, ArgumentError, IndexError.
template <class Exec, class Params, class Indices, class... Properties>
void gather_nd(const Exec& exec, const Params& params, const Indices& indices,
               const Kokkos::View<Properties...>& output,
               const GatherNdOptions<typename Params::memory_space>& options = {}) {
  using Output = Kokkos::View<Properties...>;
  LACUNA_IMPL_REQUIRE_ACCESS("gather_nd", Exec, typename Output::memory_space);
  static_assert(std::is_same_v<typename Output::value_type, typename Params::non_const_value_type>,
                "lacuna::gather_nd: output must be writable, and of the same type as params");
  detail::check_gather_types<Exec, Params, Indices>();
  detail::gather_slices(exec, detail::read_tensor(params), detail::read_tensor(indices),
                        detail::write_tensor(output), detail::OutputKind::given, options);
}

/// The same, into a new View of rank `Rank`: column-major if `params` is, and otherwise row-major.
template <int Rank, class Exec, class Params, class Indices>
[[nodiscard]] detail::ResultLike<Params, Rank> gather_nd(
    const Exec& exec, const Params& params, const Indices& indices,
    const GatherNdOptions<typename Params::memory_space>& options = {}) {
  detail::check_gather_types<Exec, Params, Indices>();
  const detail::Indexing indexing("gather_nd", "params", detail::axes_of(params),
                                  detail::axes_of(indices), options.template get<BatchDims>());
  const detail::Axes shape = indexing.listed_shape();
  if (shape.rank() != Rank) {
    throw ShapeError(
        detail::message("gather_nd", "Rank is ", Rank, " but the result is ", shape.to_string()));
  }
  auto output = detail::allocate_tensor<detail::ResultLike<Params, Rank>>(
      exec, "lacuna::gather_nd::output", shape);
  detail::gather_slices(exec, detail::read_tensor(params), detail::read_tensor(indices),
                        detail::write_tensor(output), detail::OutputKind::discarded_on_error,
                        options);
  return output;
}

/// The workspace that gather_nd needs, whatever its arguments.
template <class Exec>
std::size_t gather_nd_workspace_bytes(const Exec& /*exec*/) {
  return detail::IndexCheck<Exec, typename Exec::memory_space>::workspace_bytes();
}

}  // namespace lacuna
