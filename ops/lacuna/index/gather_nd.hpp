#pragma once

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/index/batch_dims.hpp>
#include <lacuna/index/detail/gather_nd.hpp>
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
  detail::run_gather_nd(exec, detail::read_tensor(params), detail::read_tensor(indices),
                        detail::write_tensor(output), detail::OutputKind::given,
                        options.template get<BatchDims>(),
                        detail::index_options<typename Params::memory_space>(options));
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
  detail::run_gather_nd(exec, detail::read_tensor(params), detail::read_tensor(indices),
                        detail::write_tensor(output), detail::OutputKind::discarded_on_error,
                        options.template get<BatchDims>(),
                        detail::index_options<typename Params::memory_space>(options));
  return output;
}

/// The workspace that gather_nd needs, whatever its arguments.
template <class Exec>
std::size_t gather_nd_workspace_bytes(const Exec& /*exec*/) {
  return detail::IndexCheck<Exec, typename Exec::memory_space>::workspace_bytes();
}

}  // namespace lacuna
