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

/// Factors of the columns that all members share are gathered with the values, ahead of the stores.
template <class Scalar, class Ordinal>
struct ReadScaledByColumn {
  KOKKOS_FUNCTION Accumulator<Scalar> operator()(Entry entry) const {
    const Ordinal column = load_constant(columns + (shared.is_given ? entry.index : 0));
    return shared.times(read(entry), {0, static_cast<std::int64_t>(column), entry.set});
  }
  ReadValues<Scalar> read;
  const Ordinal* columns;
  LineFactor<Scalar> shared;
};

template <bool HasOwnColumns, class Scalar, class Ordinal>
struct WriteScaledByLines {
  KOKKOS_FUNCTION void operator()(std::int64_t row, Entry entry, Accumulator<Scalar> value) const {
    const std::int64_t member = rows.quotient(row);
    if constexpr (HasOwnColumns) {
      const auto column = static_cast<std::int64_t>(load_constant(columns + entry.index));
      value = of_columns.times(value, {member, column, entry.set});
    }
    write(entry, of_rows.times(value, {member, row - member * rows.divisor(), entry.set}));
  }
  LineFactor<Scalar> of_rows;
  LineFactor<Scalar> of_columns;
  Divider rows;
  const Ordinal* columns;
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
  const Ordinal* const columns = a.pattern().columns().data();
  // One of the two exists if there is an entry.
  const Scalar* const spare = r ? of_rows.data : of_columns.data;
  const auto scale = [&](auto has_own) {
    constexpr bool own = decltype(has_own)::value;
    experimental::map_entries(exec, "lacuna::scale_lines::values", experimental::rows_of(a),
                              ReadScaledByColumn<Scalar, Ordinal>{
                                  {a.values().data()}, columns, {own ? none : of_columns, spare}},
                              WriteScaledByLines<own, Scalar, Ordinal>{{of_rows, spare},
                                                                       {of_columns, spare},
                                                                       Divider(a.shape().rows()),
                                                                       columns,
                                                                       {b.values().data()}});
  };
  of_columns.member.stride != 0 ? scale(std::true_type()) : scale(std::false_type());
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
