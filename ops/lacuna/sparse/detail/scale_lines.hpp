#pragma once

#include <lacuna/sparse/detail/lines.hpp>

#include <cstdint>
#include <optional>
#include <type_traits>

namespace lacuna::detail {

/// A factor for each line. Where there is none, some other number is read and ignored, since a
/// branch would make each of a GPU thread's loads wait for the last.
template <class Scalar>
struct LineFactor {
  using Sum = Accumulator<Scalar>;

  LineFactor(const Dense<const Scalar>& given, const Scalar* spare)
      : factors(given.data ? given : Dense<const Scalar>{spare, {}, {}, {}, {}}),
        is_given(given.data != nullptr) {}

  KOKKOS_FORCEINLINE_FUNCTION Sum times(const Sum& value, const Place& place) const {
    const Sum product = value * static_cast<Sum>(load_constant(factors.at(place)));
    return is_given ? product : value;
  }

  Dense<const Scalar> factors;
  bool is_given;
};

/// Nothing here depends on another load, so a GPU thread issues all of its own together.
template <class Scalar, class Ordinal>
struct ReadValueAndColumn {
  struct Item {
    Scalar value;
    Ordinal column;
  };

  KOKKOS_FUNCTION Item operator()(Entry entry) const {
    return {values[entry.value], columns[needs_columns ? entry.index : 0]};
  }
  const Scalar* values;
  const Ordinal* columns;
  bool needs_columns;
};

/// Finding a row's member would be most of the work.
template <bool IsBatch, class Scalar>
struct WriteScaledByLines {
  template <class Item>
  KOKKOS_FUNCTION void operator()(std::int64_t row, Entry entry, const Item& item) const {
    const std::int64_t member = IsBatch ? rows.quotient(row) : 0;
    const auto value =
        of_columns.times(static_cast<Accumulator<Scalar>>(item.value),
                         {member, static_cast<std::int64_t>(item.column), entry.set});
    write(entry, of_rows.times(value, {member, row - member * rows.divisor(), entry.set}));
  }
  LineFactor<Scalar> of_rows;
  LineFactor<Scalar> of_columns;
  Divider rows;
  WriteValues<Scalar> write;
};

template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void scale_lines(const Exec& exec, const char* op,
                 const NonDeduced<std::optional<Tensor<const Scalar>>>& r,
                 const NonDeduced<CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>>& a,
                 const NonDeduced<std::optional<Tensor<const Scalar>>>& c,
                 const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& b) {
  const Region region("lacuna::scale_lines");
  const Dense<const Scalar> none{};
  const auto of_rows = r ? line_vector(op, "r", *r, a, a.shape().rows()) : none;
  const auto of_columns = c ? line_vector(op, "c", *c, a, a.shape().cols()) : none;
  require_output_like(op, "b", b, "a", a);
  if (r) require_apart(op, "b", b.values(), "r", *r);
  if (c) require_apart(op, "b", b.values(), "c", *c);
  // One of the two exists if there is an entry.
  const Scalar* const spare = r ? of_rows.data : of_columns.data;
  const ReadValueAndColumn<Scalar, Ordinal> read{a.values().data(), a.pattern().columns().data(),
                                                 c.has_value()};
  const auto scale = [&](auto is_batch) {
    const WriteScaledByLines<decltype(is_batch)::value, Scalar> write{
        {of_rows, spare}, {of_columns, spare}, Divider(a.shape().rows()), {b.values().data()}};
    experimental::map_entries(exec, "lacuna::scale_lines::values", experimental::rows_of(a), read,
                              write);
  };
  a.shape().batch() > 1 ? scale(std::true_type()) : scale(std::false_type());
}

/// `db * a`, times the factor of the line that crosses.
template <class Scalar, class Ordinal, class Offset>
struct FactorSlope {
  using Sum = Accumulator<Scalar>;

  KOKKOS_FUNCTION Sum operator()(std::int64_t line, Entry entry) const {
    const std::int64_t k = lines.value_of(entry);
    const auto other = static_cast<std::int64_t>(lines.others[entry.index]);
    return static_cast<Sum>(db[k]) * static_cast<Sum>(a[k]) *
           static_cast<Sum>(*crossing.at({extent.quotient(line), other, entry.set}));
  }
  Lines<Ordinal, Offset> lines;
  Divider extent;
  const Scalar* a;
  const Scalar* db;
  Dense<const Scalar> crossing;
};

template <class Scalar>
struct FactorGradients {
  Tensor<const Scalar> r;
  Tensor<const Scalar> c;
  Tensor<Scalar> dr;
  Tensor<Scalar> dc;
};

template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void scale_lines_grad(const Exec& exec, const FactorGradients<Scalar>& given,
                      const CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>& a,
                      const CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>& db,
                      ColumnPlan<Ordinal, Offset, MemorySpace>* given_plan,
                      Workspace<MemorySpace>* workspace) {
  using Sum = Accumulator<Scalar>;
  constexpr const char* op = "scale_rows_and_columns_grad";
  const Region region("lacuna::scale_lines_grad");
  const Dense<const Scalar> factors[] = {line_vector(op, "r", given.r, a, a.shape().rows()),
                                         line_vector(op, "c", given.c, a, a.shape().cols())};
  require_same_extents(op, "db", db, "a", a);
  if (!db.pattern().is_same_as(a.pattern()))
    throw ArgumentError(message(op, "db must share the pattern of a"));
  const auto output = [&](const char* name, const Tensor<Scalar>& tensor, std::int64_t lines) {
    require_apart(op, name, tensor, "r", given.r);
    require_apart(op, name, tensor, "c", given.c);
    require_apart(op, name, tensor, "db", db.values());
    return LineVector(line_vector(op, name, tensor, a, lines));
  };
  const LineVector<Scalar> outputs[] = {output("dr", given.dr, a.shape().rows()),
                                        output("dc", given.dc, a.shape().cols())};
  require_apart(op, "dc", given.dc, "dr", given.dr);
  const PlanForCall plan(exec, given_plan);
  const SweptLines<Ordinal, Offset, MemorySpace> lines[] = {
      lines_of(exec, op, a, nullptr, workspace), lines_of(exec, op, a, &*plan, workspace)};
  Scratch scratch(exec, workspace);
  auto pieces = scratch.set_aside(scratch_bytes<Sum>(
      max(CutTotals<Sum>::count(lines[0].rows, 1), CutTotals<Sum>::count(lines[1].rows, 1))));
  for (int axis = 0; axis < 2; ++axis) {
    experimental::reduce_rows(
        exec, "lacuna::scale_lines_grad::sums", lines[axis].rows,
        FactorSlope<Scalar, Ordinal, Offset>{lines[axis], outputs[axis].lines, a.values().data(),
                                             db.values().data(), factors[1 - axis]},
        experimental::Sum<Sum>{}, WriteLineSum<Scalar>{outputs[axis]}, &pieces);
  }
}

#define LACUNA_IMPL_SCALE_LINES(Scalar, Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(scale_lines<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_MATRICES(LACUNA_IMPL_SCALE_LINES)

#define LACUNA_IMPL_SCALE_LINES_GRAD(Scalar, Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(scale_lines_grad<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_REAL_MATRICES(LACUNA_IMPL_SCALE_LINES_GRAD)

}  // namespace lacuna::detail
