#pragma once

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/sparse/detail/permute.hpp>
#include <lacuna/workspace.hpp>

#include <type_traits>

namespace lacuna {

/// What permute reorders.
enum class Permute { both, rows, columns };

template <class MemorySpace = detail::DefaultMemorySpace>
struct PermuteOptions : detail::Options<Permute, Workspace<MemorySpace>&> {
  using PermuteOptions::Options::Options;
};

namespace detail {

template <class Exec, class Ordinal, class Offset, class MemorySpace, class Order>
Permuted<Ordinal, Offset, MemorySpace> permute_with(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& a, const Order& order,
    const PermuteOptions<MemorySpace>& options) {
  LACUNA_IMPL_REQUIRE_ACCESS("permute", Exec, MemorySpace);
  static_assert(std::is_same_v<typename Order::non_const_value_type, Ordinal>,
                "lacuna::permute: order must be a View of the matrix's Ordinal");
  const Permute axes = options.template get<Permute>();
  return permute_pattern(
      exec, a, contiguous<Kokkos::View<const Ordinal*, MemorySpace>>("permute", "order", order),
      axes != Permute::columns, axes != Permute::rows,
      options.template get<Workspace<MemorySpace>>());
}

}  // namespace detail

/// `b(i, j) = a(order[i], order[j])`, or the same for only the rows or the columns.
///
/// `order` is a permutation that serves every member, or one for each member in turn. Where columns
/// move, the result has sorted rows; duplicates stay, in their order. Waits for `exec`. Throws
/// ShapeError, IndexError, or ArgumentError if a number is repeated.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace, class Order>
[[nodiscard]] detail::OutputMatrix<Scalar, Ordinal, Offset, MemorySpace> permute(
    const Exec& exec, const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& a, const Order& order,
    const detail::NonDeduced<PermuteOptions<MemorySpace>>& options = {}) {
  return detail::with_values_of(exec, CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>(a),
                                detail::permute_with(exec, a.pattern(), order, options));
}

/// The same for a pattern.
template <class Exec, class Ordinal, class Offset, class MemorySpace, class Order>
[[nodiscard]] CsrPattern<Ordinal, Offset, MemorySpace> permute(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& a, const Order& order,
    const detail::NonDeduced<PermuteOptions<MemorySpace>>& options = {}) {
  return detail::permute_with(exec, a, order, options).pattern;
}

}  // namespace lacuna
