#pragma once

// What an operation on rows gives for a piece of a row, and how the pieces of a split row are
// joined.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/rows/tiles.hpp>
#include <lacuna/experimental/entry.hpp>
#include <lacuna/experimental/row_partition.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace lacuna::detail {

// What the kernels need to know about a row operator (see transform_rows for its members).

using experimental::Entry;

template <class Load>
inline constexpr bool takes_row = std::is_invocable_v<const Load&, std::int64_t, Entry>;

/// Calls `load(row, entry)` or `load(entry)`. A kernel looks rows up only for the first kind.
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

// Summaries of the rows that are cut, found before the tiles run, so that each tile can transform
// its entries alone.
//
// Every cut summarises one piece of its row. The pieces are then joined in a tree whose shape
// depends on the row alone, and the row's summary ends up at its first cut.

/// A run of items in one row. Kernels summarise one for each tile boundary; most are empty.
struct Piece {
  std::int64_t row;
  Entry first;
  int size;
};

/// From each cut to the next, or to the row's end. The first cut takes the row's start as well.
template <class Offset, class Load>
struct RowPieces {
  KOKKOS_FUNCTION Piece piece(int number) const {
    const int set = tiles.set_of(number);
    const int own = number - set * tiles.per_set;
    const TileBoundary cut = tiles.boundaries[own];
    const int lead = own == cut.first_cut ? cut.before : 0;
    return {cut.row, tiles.entry(set, cut.entry - lead), lead + cut.after};
  }
  KOKKOS_FUNCTION ItemOf<Load> item(const Piece& piece, std::int64_t i) const {
    return load_entry(load, piece.row, piece.first + i);
  }

  Tiles<Offset> tiles;
  Load load;
};

/// One level of the tree: up to `fan_in` summaries, `stride` apart.
template <class Offset, class Summary>
struct SummaryPieces {
  /// One batch of loads for a group of GPU lanes.
  static constexpr std::int64_t fan_in = 256;

  KOKKOS_FUNCTION Piece piece(int number) const {
    const int own = number - tiles.set_of(number) * tiles.per_set;
    const TileBoundary cut = tiles.boundaries[own];
    // Both factors are powers of two.
    const bool leads = cut.is_cut() && ((own - cut.first_cut) & (stride * fan_in - 1)) == 0;
    if (!leads || cut.last_cut - own < stride) return {};
    const auto size = static_cast<int>(min((cut.last_cut - own) / stride + 1, +fan_in));
    return {0, {number, number, 0}, size};
  }
  KOKKOS_FUNCTION Summary item(const Piece& piece, std::int64_t i) const {
    return summaries[piece.first.index + i * stride];
  }

  Tiles<Offset> tiles;
  const Summary* summaries;
  std::int64_t stride;
};

template <class Op, class Offset, class MemorySpace>
std::size_t split_rows_bytes(const experimental::RowPartition<Offset, MemorySpace>& rows) {
  return rows.most_cuts() > 0 ? scratch_bytes<SummaryOf<Op>>(rows.tiles().count()) : 0;
}

/// Returns the array that `Tile::head_summary` and `Tile::tail_summary` point into.
template <class Kernels, class Exec, class Offset, class MemorySpace, class Load, class Op>
const SummaryOf<Op>* summarise_split_rows(
    const Exec& exec, const char* label,
    const experimental::RowPartition<Offset, MemorySpace>& rows, const Load& load, const Op& op,
    Scratch<Exec, MemorySpace>& scratch) {
  if (rows.most_cuts() == 0) return nullptr;
  const Tiles<Offset> tiles = rows.tiles();
  auto* summaries = scratch.template take<SummaryOf<Op>>(tiles.count());
  Kernels::summarise(exec, concat(label, "::pieces"), tiles.count(),
                     RowPieces<Offset, Load>{tiles, load}, op, summaries);

  using Level = SummaryPieces<Offset, SummaryOf<Op>>;
  for (std::int64_t stride = 1; stride < rows.most_cuts(); stride *= Level::fan_in) {
    Kernels::summarise(exec, concat(label, "::join"), tiles.count(),
                       Level{tiles, summaries, stride}, PlainReduction<Summaries<Op>>{{op}},
                       summaries);
  }
  return summaries;
}

}  // namespace lacuna::detail
