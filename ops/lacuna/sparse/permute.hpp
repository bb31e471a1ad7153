#pragma once

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/options.hpp>
#include <lacuna/sparse/detail/submatrix.hpp>
#include <lacuna/sparse/record_sources.hpp>
#include <lacuna/workspace.hpp>

#include <type_traits>

namespace lacuna {

/// What permute reorders.
enum class Permute { both, rows, columns };

template <class Offset = int, class MemorySpace = detail::DefaultMemorySpace>
struct PermuteOptions
    : detail::Options<Permute, RecordSources<Offset, MemorySpace>, Workspace<MemorySpace>&> {
  using PermuteOptions::Options::Options;
};

namespace detail {

template <class Exec, class A, class Order, class Settings>
auto permute_with(const Exec& exec, const A& a, const Order& order, const Settings& options) {
  using Ordinal = typename A::ordinal_type;
  using MemorySpace = typename A::memory_space;
  using List = IndexList<Ordinal>;
  constexpr const char* op = "permute";
  LACUNA_IMPL_REQUIRE_ACCESS("permute", Exec, MemorySpace);
  static_assert(std::is_same_v<typename Order::non_const_value_type, Ordinal>,
                "lacuna::permute: order must be a View of the matrix's Ordinal");
  const Region region("lacuna::permute");
  const Permute axes = options.template get<Permute>();
  const bool moves_rows = axes != Permute::columns;
  const Shape& shape = a.shape();
  if (axes == Permute::both)
    require_square(op, shape, "; choose Permute::rows or Permute::columns");
  const std::int64_t extent = moves_rows ? shape.rows() : shape.cols();
  const std::int64_t count = extent_of(order);
  if (count != extent && count != shape.batch() * extent) {
    throw ShapeError(message(
        op, "order has ", count, " elements but a has ", extent, moves_rows ? " rows" : " columns",
        shape.batch() == 1 ? "" : concat(" in each of ", shape.batch(), " members")));
  }
  const auto numbers = contiguous<Kokkos::View<const Ordinal*, MemorySpace>>(op, "order", order);
  const List list{
      "order", {numbers.data(), {extent, 1}}, count == extent ? 1 : shape.batch(), Divider(extent)};
  return result_like(
      exec, a,
      pick_submatrix(exec, op, pattern_of(a), moves_rows ? list : List::all(shape.rows()),
                     axes != Permute::rows ? list : List::all(shape.cols()), false,
                     options.template get<Workspace<MemorySpace>>()),
      options);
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
    const detail::NonDeduced<PermuteOptions<Offset, MemorySpace>>& options = {}) {
  return detail::permute_with(exec, a, order, options);
}

/// The same for a pattern.
template <class Exec, class Ordinal, class Offset, class MemorySpace, class Order>
[[nodiscard]] CsrPattern<Ordinal, Offset, MemorySpace> permute(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& a, const Order& order,
    const detail::NonDeduced<PermuteOptions<Offset, MemorySpace>>& options = {}) {
  return detail::permute_with(exec, a, order, options);
}

}  // namespace lacuna
