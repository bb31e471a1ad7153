#pragma once

// Rows and columns picked by lists. A permutation is the case in which the lists name them all.

#include <lacuna/detail/algorithm/reduce.hpp>
#include <lacuna/detail/rows/assembly.hpp>
#include <lacuna/detail/rows/transposition.hpp>
#include <lacuna/sparse/detail/derived.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// Numbers of rows or of columns: one list for all members, or one for each.
template <class Ordinal>
struct IndexList {
  using Place = std::make_unsigned_t<Ordinal>;
  static constexpr Place unlisted = max_value<Place>;

  /// Without a name, it stands for all of them in order.
  static IndexList all(std::int64_t count) { return {nullptr, {}, 1, Divider(count)}; }

  KOKKOS_FUNCTION std::int64_t list_of(std::int64_t member) const { return lists > 1 ? member : 0; }
  KOKKOS_FUNCTION Ordinal at(std::int64_t member, std::int64_t i) const {
    return name ? numbers(list_of(member), i) : static_cast<Ordinal>(i);
  }
  /// The first place in a member's list that has a number.
  KOKKOS_FUNCTION Place& place_of(std::int64_t member, Ordinal number) const {
    return places[list_of(member) * extent + static_cast<std::int64_t>(number)];
  }

  const char* name;
  Strided<const Ordinal, 2> numbers;
  std::int64_t lists;
  Divider length;
  /// Of the axis.
  std::int64_t extent = 0;
  Place* places = nullptr;
};

/// The first positions, in all the lists together, that are out of range, repeat a number, or
/// descend.
struct ListFacts {
  using value_type = ListFacts;
  KOKKOS_FUNCTION static ListFacts identity() { return {-1, -1, -1}; }
  KOKKOS_FUNCTION static ListFacts join(const ListFacts& a, const ListFacts& b) {
    return {earlier(a.outside, b.outside), earlier(a.repeat, b.repeat),
            earlier(a.descent, b.descent)};
  }

  std::int64_t outside;
  std::int64_t repeat;
  std::int64_t descent;
};

template <class Ordinal>
struct WriteFirstPlace : IndexList<Ordinal> {
  KOKKOS_FUNCTION void operator()(std::int64_t position) const {
    const std::int64_t list = this->length.quotient(position);
    const std::int64_t i = position - list * this->length.divisor();
    if (!in_range(this->at(list, i), this->extent)) return;
    Kokkos::atomic_fetch_min(&this->place_of(list, this->at(list, i)),
                             static_cast<std::make_unsigned_t<Ordinal>>(i));
  }
};

template <class Ordinal>
struct FactsOfPosition : IndexList<Ordinal> {
  KOKKOS_FUNCTION ListFacts operator()(std::int64_t position) const {
    const std::int64_t list = this->length.quotient(position);
    const std::int64_t i = position - list * this->length.divisor();
    const Ordinal number = this->at(list, i);
    if (!in_range(number, this->extent)) return {position, -1, -1};
    const bool repeats =
        this->places && static_cast<std::int64_t>(this->place_of(list, number)) != i;
    return {-1, repeats ? position : -1, i > 0 && number < this->at(list, i - 1) ? position : -1};
  }
};

/// Checks a list, and fills its places if it has room for them. Waits for `exec`.
template <class Exec, class Ordinal, class MemorySpace>
ListFacts check_list(const Exec& exec, const char* op, const IndexList<Ordinal>& list,
                     bool may_repeat, Workspace<MemorySpace>* workspace) {
  constexpr const char* label = "lacuna::submatrix::check";
  if (!list.name) return ListFacts::identity();
  const std::int64_t length = list.length.divisor();
  if (list.places) {
    fill(exec, label, list.places, list.lists * list.extent, +list.unlisted);
    for_each_index(exec, label, list.lists * length, WriteFirstPlace<Ordinal>{list}, short_loop);
  }
  const ListFacts facts = reduce_indices(exec, label, list.lists * length, ListFacts{},
                                         FactsOfPosition<Ordinal>{list}, workspace);
  const std::int64_t bad = earlier(facts.outside, may_repeat ? -1 : facts.repeat);
  if (bad < 0) return facts;
  const Ordinal number = read_back<MemorySpace>(exec, &list.numbers(bad / length, bad % length));
  const std::string text = message(op, list.name, "[", bad, "] is ", number);
  if (bad == facts.outside) {
    throw IndexError(concat(text, " but must be in [0, ", list.extent, ")"), bad);
  }
  const auto first = read_back<MemorySpace>(exec, &list.place_of(bad / length, number));
  throw ArgumentError(concat(text, ", and so is ", list.name, "[",
                             bad / length * length + static_cast<std::int64_t>(first), "]"));
}

template <class Ordinal, class Offset>
struct PickedRows {
  KOKKOS_FUNCTION const Offset* bounds_of(std::int64_t row) const {
    const std::int64_t member = list.length.quotient(row);
    return offsets + member * list.extent + list.at(member, row - member * list.length.divisor());
  }
  /// A row's length, and 0 after the last.
  KOKKOS_FUNCTION Offset operator()(std::int64_t row) const {
    return row == count ? 0 : bounds_of(row)[1] - bounds_of(row)[0];
  }

  IndexList<Ordinal> list;
  std::int64_t count;
  const Offset* offsets;
};

/// Rows that repeat may have more entries than an Offset counts.
template <class Offset>
struct WideLength {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t row) const {
    return static_cast<std::int64_t>(lengths[row]);
  }
  const Offset* lengths;
};

template <class Ordinal, class Offset>
struct RowShift {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t row) const {
    return static_cast<std::int64_t>(*from.bounds_of(row)) -
           static_cast<std::int64_t>(offsets[row]);
  }
  PickedRows<Ordinal, Offset> from;
  const Offset* offsets;
};

template <class Ordinal, class Offset>
struct WritePickedEntry {
  KOKKOS_FUNCTION void operator()(std::int64_t row, Entry entry) const {
    const std::int64_t source = entry.index + load_constant(shifts + row);
    const Ordinal column = load_constant(old_columns + source);
    const auto place = list.name ? load_constant(&list.place_of(rows.quotient(row), column))
                                 : static_cast<typename IndexList<Ordinal>::Place>(column);
    sources[entry.index] = static_cast<Offset>(source);
    columns[entry.index] = static_cast<Ordinal>(place);
    if (flags) flags[entry.index] = place != list.unlisted;
  }

  const std::int64_t* shifts;
  Divider rows;
  IndexList<Ordinal> list;
  const Ordinal* old_columns;
  Ordinal* columns;
  Offset* sources;
  bool* flags;
};

/// For checked lists, with columns that do not repeat. Waits for `exec`.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
Derived<Ordinal, Offset, MemorySpace> pick_entries(
    const Exec& exec, const char* op, const CsrPattern<Ordinal, Offset, MemorySpace>& a,
    const IndexList<Ordinal>& row_list, const IndexList<Ordinal>& column_list, bool sorts,
    Workspace<MemorySpace>* workspace) {
  constexpr const char* label = "lacuna::submatrix::entries";
  const Shape shape =
      with_matrix_extents(a.shape(), row_list.length.divisor(), column_list.length.divisor());
  const std::int64_t rows = shape.stacked_rows();
  const bool drops = shape.cols() < a.shape().cols();
  Scratch scratch(exec, workspace);
  const auto offsets = array_in<Offset>(exec, drops ? &scratch : nullptr, label, rows + 1);
  const PickedRows<Ordinal, Offset> from{row_list, rows, a.offsets().data()};
  generate(exec, label, offsets.data(), rows + 1, from);
  const std::int64_t nnz = reduce_indices(exec, label, rows, experimental::Sum<std::int64_t>{},
                                          WideLength<Offset>{offsets.data()}, workspace);
  require_fit<Offset>(op, "entries", nnz, "Offset");
  exclusive_scan(exec, label, offsets.data(), rows + 1, workspace);
  auto* const shifts = scratch.template take<std::int64_t>(rows);
  generate(exec, label, shifts, rows, RowShift<Ordinal, Offset>{from, offsets.data()});

  auto* const room = drops || sorts ? &scratch : nullptr;
  const auto columns = array_in<Ordinal>(exec, room, label, nnz);
  PatternFacts facts = PatternAccess::facts(a);
  if (sorts) facts.sorted = facts.canonical = false;
  Derived<Ordinal, Offset, MemorySpace> picked{
      PatternAccess::make(exec, op, shape, offsets, columns, facts),
      array_in<Offset>(exec, room, label, nnz)};
  bool* const flags = drops ? take_flags(exec, scratch, nnz) : nullptr;
  experimental::for_each_entry(
      exec, label, experimental::rows_of(picked.pattern),
      WritePickedEntry<Ordinal, Offset>{shifts, row_list.length, column_list, a.columns().data(),
                                        columns.data(), picked.sources.data(), flags});
  if (drops) {
    picked = select_entries(exec, op, picked.pattern, flags, picked.sources.data(), scratch,
                            sorts ? Lasting::nothing : Lasting::everything, workspace);
  }
  if (!sorts) return picked;

  const std::int64_t kept = picked.pattern.nnz();
  auto* const order = scratch.template take<Offset>(kept);
  const auto sorted = allocate<Ordinal, MemorySpace>(exec, label, kept);
  const auto sources = allocate<Offset, MemorySpace>(exec, label, kept);
  row_order(exec, picked.pattern, order, workspace);
  permute(exec, label, sorted.data(), kept, picked.pattern.columns().data(), order);
  permute(exec, label, sources.data(), kept, picked.sources.data(), order);
  const auto& final_offsets = picked.pattern.offsets();
  if (!a.is_canonical()) {
    // The check finds out whether there are duplicates.
    return {PatternAccess::make_checked(exec, op, shape, final_offsets, sorted, Assume::nothing,
                                        workspace),
            sources};
  }
  return {
      PatternAccess::make(exec, op, shape, final_offsets, sorted,
                          {true, true, longest_row(exec, final_offsets.data(), rows, workspace)}),
      sources};
}

/// The result has sorted rows if the columns have a list. Waits for `exec`.
template <class Exec, class Ordinal, class Offset, class MemorySpace>
Derived<Ordinal, Offset, MemorySpace> pick_submatrix(
    const Exec& exec, const char* op, const CsrPattern<Ordinal, Offset, MemorySpace>& a,
    IndexList<Ordinal> rows, IndexList<Ordinal> columns, bool may_repeat,
    Workspace<MemorySpace>* workspace) {
  using List = IndexList<Ordinal>;
  const Shape& shape = a.shape();
  require_ordinal_fit<Ordinal>(
      op, with_matrix_extents(shape, rows.length.divisor(), columns.length.divisor()));
  rows.extent = shape.rows();
  columns.extent = shape.cols();
  Scratch scratch(exec, workspace);
  List& inverted = columns.name || may_repeat ? columns : rows;
  if (inverted.name)
    inverted.places = scratch.template take<typename List::Place>(inverted.lists * inverted.extent);
  // One list for both axes of a square matrix needs only one check.
  if (rows.name != columns.name) check_list(exec, op, rows, may_repeat, workspace);
  const ListFacts facts = check_list(exec, op, columns, may_repeat, workspace);
  if (facts.repeat < 0) {
    const bool sorts = columns.name && (facts.descent >= 0 || !a.is_sorted());
    return pick_entries(exec, op, a, rows, columns, sorts, workspace);
  }

  // Columns that repeat are picked as the rows of the transpose.
  constexpr const char* label = "lacuna::submatrix::sources";
  const auto by_row = pick_entries(exec, op, a, rows, List::all(shape.cols()), false, workspace);
  const auto turned = make_transposition(exec, by_row.pattern, workspace);
  const auto by_column = pick_entries(exec, op, turned.pattern, columns,
                                      List::all(rows.length.divisor()), false, workspace);
  const auto back = make_transposition(exec, by_column.pattern, workspace);
  const Offset* const steps[] = {by_column.sources.data(), turned.order.data(),
                                 by_row.sources.data()};
  for (const Offset* step : steps) {
    permute(exec, label, back.order.data(), extent_of(back.order), step, back.order.data());
  }
  fence(exec, label);
  return {back.pattern, back.order};
}

#define LACUNA_IMPL_SUBMATRIX(Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(pick_submatrix<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_SUBMATRIX)

}  // namespace lacuna::detail
