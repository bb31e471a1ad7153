#pragma once

#include <lacuna/detail/algorithm/index_check.hpp>
#include <lacuna/detail/algorithm/reduce.hpp>
#include <lacuna/sparse/detail/derived.hpp>
#include <lacuna/sparse/detail/lines.hpp>

#include <cstdint>
#include <optional>

namespace lacuna::detail {

inline std::int64_t diagonal_length(const Shape& shape) { return min(shape.rows(), shape.cols()); }

template <class Ordinal, class Offset>
struct DiagonalRows {
  /// The column of a stacked row's diagonal entry, which may lie outside the matrix.
  KOKKOS_FORCEINLINE_FUNCTION Ordinal column_of(std::int64_t row) const {
    return static_cast<Ordinal>(row - rows.quotient(row) * rows.divisor());
  }
  KOKKOS_FORCEINLINE_FUNCTION bool is_on(std::int64_t row, Entry entry) const {
    return find.columns[entry.index] == column_of(row);
  }
  /// The position of the first diagonal entry of a row, or -1.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator()(std::int64_t row) const {
    return found ? found[row] : find(row, column_of(row));
  }

  EntryFinder<Ordinal, Offset> find;
  Divider rows;
  /// Unless the rows are sorted.
  std::int64_t* found;
};

template <class Ordinal, class Offset>
struct FindDiagonal {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t row, Entry entry) const {
    return diagonal.is_on(row, entry) ? entry.index : -1;
  }
  KOKKOS_FUNCTION void operator()(int /*set*/, std::int64_t row, std::int64_t first) const {
    diagonal.found[row] = first;
  }
  DiagonalRows<Ordinal, Offset> diagonal;
};

template <class Exec, class Ordinal, class Offset, class MemorySpace>
DiagonalRows<Ordinal, Offset> find_diagonal(const Exec& exec,
                                            const CsrPattern<Ordinal, Offset, MemorySpace>& a,
                                            Scratch<Exec, MemorySpace>& scratch,
                                            Workspace<MemorySpace>* workspace) {
  DiagonalRows<Ordinal, Offset> diagonal{entry_finder(a), Divider(a.shape().rows()), nullptr};
  if (a.is_sorted()) return diagonal;
  diagonal.found = scratch.template take<std::int64_t>(a.shape().stacked_rows());
  const FindDiagonal<Ordinal, Offset> search{diagonal};
  experimental::reduce_rows(exec, "lacuna::diagonal::find", experimental::rows_of(a), search,
                            EarliestPosition{}, search, workspace);
  return diagonal;
}

/// Numbers the elements of the diagonals of all members and value sets.
struct DiagonalElements {
  DiagonalElements(const Shape& shape, int sets)
      : length(diagonal_length(shape)),
        members(shape.batch()),
        rows(shape.rows()),
        count(sets * shape.batch() * length.divisor()) {}

  KOKKOS_FORCEINLINE_FUNCTION Place operator()(std::int64_t i) const {
    const std::int64_t stacked = length.quotient(i);
    const std::int64_t set = members.quotient(stacked);
    return {stacked - set * members.divisor(), i - stacked * length.divisor(), set};
  }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t row_of(const Place& at) const {
    return at.member * rows + at.row;
  }

  Divider length;
  Divider members;
  std::int64_t rows;
  std::int64_t count;
};

template <class Scalar, class Ordinal, class Offset>
struct ReadDiagonal {
  using Sum = Accumulator<Scalar>;

  /// For a canonical matrix.
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const Place at = elements(i);
    const std::int64_t k = diagonal(elements.row_of(at));
    *d.at(at) = k < 0 ? Scalar{} : values[at.head * nnz + k];
  }
  /// Any other is summed.
  KOKKOS_FUNCTION Sum operator()(std::int64_t row, Entry entry) const {
    return diagonal.is_on(row, entry) ? static_cast<Sum>(values[entry.value]) : Sum{};
  }
  KOKKOS_FUNCTION void operator()(int set, std::int64_t row, const Sum& sum) const {
    const auto column = static_cast<std::int64_t>(diagonal.column_of(row));
    if (column < d.row.extent)
      *d.at({diagonal.rows.quotient(row), column, set}) = static_cast<Scalar>(sum);
  }

  DiagonalElements elements;
  DiagonalRows<Ordinal, Offset> diagonal;
  const Scalar* values;
  std::int64_t nnz;
  Dense<Scalar> d;
};

template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void read_diagonal(const Exec& exec, const CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>& a,
                   const Tensor<Scalar>& d, Workspace<MemorySpace>* workspace) {
  constexpr const char* label = "lacuna::diagonal::read";
  const Region region("lacuna::diagonal");
  const ReadDiagonal<Scalar, Ordinal, Offset> read{
      {a.shape(), a.sets()},
      {entry_finder(a.pattern()), Divider(a.shape().rows()), nullptr},
      a.values().data(),
      a.nnz(),
      line_vector("diagonal", "d", d, a, diagonal_length(a.shape()))};
  if (a.pattern().is_canonical())
    return for_each_index(exec, label, read.elements.count, read, short_loop);
  experimental::reduce_rows(exec, label, experimental::rows_of(a), read,
                            experimental::Sum<Accumulator<Scalar>>{}, read, workspace);
}

template <class Ordinal, class Offset>
struct IsMissing {
  KOKKOS_FUNCTION bool operator()(std::int64_t i) const {
    return diagonal(elements.row_of(elements(i))) < 0;
  }
  DiagonalElements elements;
  DiagonalRows<Ordinal, Offset> diagonal;
};

template <class Ordinal, class Offset>
struct ReportMissing {
  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    if (is_missing(i)) report(i);
  }
  IsMissing<Ordinal, Offset> is_missing;
  BadIndexSink report;
};

template <class Scalar, class Ordinal, class Offset>
struct WriteDiagonal {
  using Sum = Accumulator<Scalar>;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const Place at = elements(i);
    const std::int64_t k = diagonal(elements.row_of(at));
    if (k < 0) return;
    const Sum own = d.data ? static_cast<Sum>(*d.at(at)) : number;
    Scalar& value = values[at.head * nnz + k];
    value = static_cast<Scalar>(adds ? static_cast<Sum>(value) + own : own);
  }
  /// Clears the duplicates.
  KOKKOS_FUNCTION void operator()(std::int64_t row, Entry entry) const {
    if (diagonal.is_on(row, entry)) values[entry.value] = Scalar{};
  }

  DiagonalElements elements;
  DiagonalRows<Ordinal, Offset> diagonal;
  Dense<const Scalar> d;
  Sum number;
  bool adds;
  Scalar* values;
  std::int64_t nnz;
};

template <class MemorySpace>
using DiagonalSettings = Options<BadIndex, RecordBadIndex<MemorySpace>, Workspace<MemorySpace>&>;

/// Without a View, every element is `number`.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void write_diagonal(const Exec& exec, bool adds,
                    const NonDeduced<std::optional<Tensor<const Scalar>>>& view,
                    const Accumulator<Scalar>& number,
                    const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& a,
                    const DiagonalSettings<MemorySpace>& options) {
  constexpr const char* label = "lacuna::diagonal::write";
  const char* const op = adds ? "add_diagonal" : "set_diagonal";
  const Region region(adds ? "lacuna::add_diagonal" : "lacuna::set_diagonal");
  const std::int64_t length = diagonal_length(a.shape());
  const auto d = view ? line_vector(op, "d", *view, a, length) : Dense<const Scalar>{};
  if (view) require_apart(op, "a", a.values(), "d", *view);
  require_off_patterns(op, "a", a.values(), a.pattern());
  auto* const workspace = options.template get<Workspace<MemorySpace>>();
  Scratch scratch(exec, workspace);
  const auto diagonal = find_diagonal(exec, a.pattern(), scratch, workspace);
  const IndexCheck check(exec, options, scratch);
  if (check.sink().first) {
    for_each_index(exec, label, a.shape().batch() * length,
                   ReportMissing<Ordinal, Offset>{{{a.shape(), 1}, diagonal}, check.sink()},
                   short_loop);
  }
  if (const auto first = check.error_position()) {
    throw IndexError(message(op, "a has no entry at (", *first % length, ", ", *first % length, ")",
                             a.shape().batch() > 1 ? concat(" of member ", *first / length) : "",
                             "; lacuna::with_diagonal adds those that are missing"),
                     *first);
  }
  const WriteDiagonal<Scalar, Ordinal, Offset> write{
      {a.shape(), a.sets()}, diagonal, d, number, adds, a.values().data(), a.nnz()};
  if (!adds && !a.pattern().is_canonical())
    experimental::for_each_entry(exec, label, experimental::rows_of(a), write);
  for_each_index(exec, label, write.elements.count, write, short_loop);
}

struct IdentityOffset {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t row) const {
    const std::int64_t member = rows.quotient(row);
    return member * length + min(row - member * rows.divisor(), length);
  }
  Divider rows;
  std::int64_t length;
};

struct IdentityColumn : DiagonalElements {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const {
    return i - length.quotient(i) * length.divisor();
  }
};

template <class Exec, class Ordinal, class Offset, class MemorySpace>
CsrPattern<Ordinal, Offset, MemorySpace> identity_pattern(const Exec& exec, const char* op,
                                                          const Shape& shape) {
  constexpr const char* label = "lacuna::identity::pattern";
  require_ordinal_fit<Ordinal>(op, shape);
  const DiagonalElements elements(shape, 1);
  require_fit<Offset>(op, "entries", elements.count, "Offset");
  const auto offsets = allocate<Offset, MemorySpace>(exec, label, shape.stacked_rows() + 1);
  const auto columns = allocate<Ordinal, MemorySpace>(exec, label, elements.count);
  generate(exec, label, offsets.data(), extent_of(offsets),
           IdentityOffset{Divider(max<std::int64_t>(shape.rows(), 1)), elements.length.divisor()});
  generate(exec, label, columns.data(), elements.count, IdentityColumn{elements});
  return PatternAccess::make(exec, op, shape, offsets, columns, {true, true, 1});
}

template <class Exec, class Ordinal, class Offset, class MemorySpace>
Derived<Ordinal, Offset, MemorySpace> complete_diagonal(
    const Exec& exec, const CsrPattern<Ordinal, Offset, MemorySpace>& given,
    Workspace<MemorySpace>* workspace) {
  constexpr const char* op = "with_diagonal";
  const auto a = PatternAccess::with_known_order(exec, given, workspace);
  Scratch scratch(exec, workspace);
  const auto all = identity_pattern<Exec, Ordinal, Offset, MemorySpace>(exec, op, a.shape());
  bool* const flags = take_flags(exec, scratch, all.nnz());
  generate(exec, "lacuna::with_diagonal::flags", flags, all.nnz(),
           IsMissing<Ordinal, Offset>{{a.shape(), 1}, find_diagonal(exec, a, scratch, workspace)});
  const auto missing =
      select_entries(exec, op, all, flags, nullptr, scratch, Lasting::nothing, workspace);
  return insert_entries(exec, op, a, missing.pattern, nullptr, workspace);
}

#define LACUNA_IMPL_DIAGONAL_PATTERN(Ordinal, Offset)                                   \
  LACUNA_IMPL_ENTRY(find_diagonal<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)    \
  LACUNA_IMPL_ENTRY(identity_pattern<DefaultExec, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(complete_diagonal<DefaultExec, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_PATTERNS(LACUNA_IMPL_DIAGONAL_PATTERN)

#define LACUNA_IMPL_DIAGONAL(Scalar, Ordinal, Offset)                                        \
  LACUNA_IMPL_ENTRY(read_diagonal<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>) \
  LACUNA_IMPL_ENTRY(write_diagonal<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_MATRICES(LACUNA_IMPL_DIAGONAL)

}  // namespace lacuna::detail
