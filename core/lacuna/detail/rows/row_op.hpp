#pragma once

// What the schedules need to know about a row operator (see transform_rows for its members).

#include <lacuna/detail/backend.hpp>
#include <lacuna/experimental/entry.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace lacuna::detail {

using experimental::Entry;

template <class Load>
inline constexpr bool takes_row = std::is_invocable_v<const Load&, std::int64_t, Entry>;

/// Calls `load(row, entry)` or `load(entry)`. A schedule looks rows up only for the first kind.
template <class Load, std::enable_if_t<takes_row<Load>, int> = 0>
KOKKOS_FORCEINLINE_FUNCTION auto load_entry(const Load& load, std::int64_t row, Entry entry) {
  return load(row, entry);
}
template <class Load, std::enable_if_t<!takes_row<Load>, int> = 0>
KOKKOS_FORCEINLINE_FUNCTION auto load_entry(const Load& load, std::int64_t /*row*/, Entry entry) {
  return load(entry);
}

template <class Load>
using ItemOf = decltype(load_entry(std::declval<const Load&>(), 0, Entry{}));

/// Whether a load fills a GPU thread's items itself, in `load_tile`. If a load is long, the
/// compiler puts each call behind a branch of its own, and they wait for memory one after another.
template <class Load, class = void>
inline constexpr bool loads_tiles = false;
template <class Load>
inline constexpr bool loads_tiles<Load, std::void_t<decltype(Load::loads_tiles)>> = true;

/// Whether a load gathers, and a CPU should call its `expect(entry)` some entries beforehand.
template <class Load, class = void>
inline constexpr bool expects_entries = false;
template <class Load>
inline constexpr bool expects_entries<Load, std::void_t<decltype(Load::gathers)>> = Load::gathers;

template <class Op, class = void>
inline constexpr bool has_pivot = false;
template <class Op>
inline constexpr bool has_pivot<Op, std::void_t<typename Op::PivotReducer>> = true;

/// The row operator whose items are the terms themselves.
template <class Reducer>
struct PlainReduction : Reducer {
  using value_type = typename Reducer::value_type;
  template <class Item>
  KOKKOS_FUNCTION value_type term(const Item& item) const {
    return static_cast<value_type>(item);
  }
};

template <class Op>
struct TermOf {
  template <class Item>
  KOKKOS_FUNCTION auto operator()(const Item& item) const {
    return op.term(item);
  }
  const Op& op;
};

template <class Op>
struct PivotOf {
  template <class Item>
  KOKKOS_FUNCTION auto operator()(const Item& item) const {
    return op.pivot_of(item);
  }
  const Op& op;
};

/// Reduces pieces of one row to summaries that can be joined: their totals, with the pivots that
/// the totals are relative to if the operator has one.
template <class Op, bool = has_pivot<Op>>
struct Summaries {
  using value_type = typename Op::value_type;

  KOKKOS_FUNCTION value_type identity() const { return op.identity(); }
  KOKKOS_FUNCTION value_type join(const value_type& a, const value_type& b) const {
    return op.join(a, b);
  }
  KOKKOS_FUNCTION static value_type total(const value_type& summary) { return summary; }

  /// `loops.reduce(reducer, f)` joins `f(item)` over the piece; `loops.update(f)` replaces each
  /// item.
  template <class Loops>
  KOKKOS_FORCEINLINE_FUNCTION value_type of(Loops& loops) const {
    return loops.reduce(op, TermOf<Op>{op});
  }

  Op op;
};

template <class Op>
struct Summaries<Op, true> {
  using Pivots = typename Op::PivotReducer;
  struct value_type {
    typename Pivots::value_type pivot;
    typename Op::value_type total;
  };

  KOKKOS_FUNCTION value_type identity() const { return {Pivots{}.identity(), op.identity()}; }
  KOKKOS_FUNCTION value_type join(const value_type& a, const value_type& b) const {
    const auto pivot = Pivots{}.join(a.pivot, b.pivot);
    return {pivot, op.join(op.move(a.total, a.pivot, pivot), op.move(b.total, b.pivot, pivot))};
  }
  KOKKOS_FUNCTION static auto total(const value_type& summary) { return summary.total; }

  template <class Loops>
  KOKKOS_FORCEINLINE_FUNCTION value_type of(Loops& loops) const {
    const auto pivot = loops.reduce(Pivots{}, PivotOf<Op>{op});
    loops.update([&](const auto& item) { return op.rebase(item, pivot); });
    return {pivot, loops.reduce(op, TermOf<Op>{op})};
  }

  Op op;
};

template <class Op>
using SummaryOf = typename Summaries<Op>::value_type;

}  // namespace lacuna::detail
