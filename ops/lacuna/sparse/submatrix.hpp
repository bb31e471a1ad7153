#pragma once

#include <lacuna/detail/base/dense.hpp>
#include <lacuna/sparse/detail/submatrix.hpp>
#include <lacuna/sparse/record_sources.hpp>

#include <type_traits>

namespace lacuna {
namespace detail {

/// `list` is a View, or `Kokkos::ALL`.
template <class Exec, class A, class List>
IndexList<typename A::ordinal_type> index_list(const char* op, const char* name, const A& a,
                                               const List& list, std::int64_t extent) {
  using Ordinal = typename A::ordinal_type;
  if constexpr (is_view<List>) {
    static_assert(can_access_all<Exec, A, List>,
                  "lacuna::submatrix: the execution space cannot access an argument's memory");
    static_assert(
        (rank_of<List> == 1 || rank_of<List> == 2) &&
            std::is_same_v<typename List::non_const_value_type, Ordinal>,
        "lacuna::submatrix: a list must be a rank-1 or rank-2 View of the matrix's Ordinal");
    const Axis members = rank_of<List> == 2 ? axis_of(list, 0) : Axis{};
    const Axis numbers = axis_of(list, rank_of<List> - 1);
    if (members.extent != 1) require_axis(op, name, "members", members.extent, a.shape().batch());
    return {name,
            {list.data(), {members.stride, numbers.stride}},
            members.extent,
            Divider(numbers.extent)};
  } else {
    static_assert(std::is_same_v<List, std::decay_t<decltype(Kokkos::ALL)>>,
                  "lacuna::submatrix: a list must be a View or Kokkos::ALL");
    return IndexList<Ordinal>::all(extent);
  }
}

}  // namespace detail

/// `b(i, j) = a(rows[i], columns[j])`, where `a` is a CsrMatrix or a CsrPattern.
///
/// A list is a rank-1 View for all members, a rank-2 View with a list for each, or `Kokkos::ALL`.
/// Its numbers may repeat, and come in any order. Unless all columns are taken, the result has
/// sorted rows. Waits for `exec`. Throws ShapeError, IndexError, OverflowError.
template <class Exec, class A, class Rows, class Columns, class = detail::IfExec<Exec>>
[[nodiscard]] auto submatrix(const Exec& exec, const A& a, const Rows& rows, const Columns& columns,
                             const detail::SourcesOptionsFor<A>& options = {}) {
  constexpr const char* op = "submatrix";
  const detail::Region region("lacuna::submatrix");
  const auto picked =
      detail::pick_submatrix(exec, op, detail::pattern_of(a),
                             detail::index_list<Exec>(op, "rows", a, rows, a.shape().rows()),
                             detail::index_list<Exec>(op, "columns", a, columns, a.shape().cols()),
                             true, options.template get<Workspace<typename A::memory_space>>());
  return detail::result_like(exec, a, picked, options);
}

/// The submatrix of a square matrix with `nodes` for its rows and its columns.
template <class Exec, class A, class Nodes, class = detail::IfExec<Exec>>
[[nodiscard]] auto subgraph(const Exec& exec, const A& a, const Nodes& nodes,
                            const detail::SourcesOptionsFor<A>& options = {}) {
  constexpr const char* op = "subgraph";
  const detail::Region region("lacuna::subgraph");
  detail::require_square(op, a.shape());
  const auto list = detail::index_list<Exec>(op, "nodes", a, nodes, a.shape().rows());
  const auto picked =
      detail::pick_submatrix(exec, op, detail::pattern_of(a), list, list, true,
                             options.template get<Workspace<typename A::memory_space>>());
  return detail::result_like(exec, a, picked, options);
}

}  // namespace lacuna
