#pragma once

#include <lacuna/sparse/detail/lines.hpp>

#include <cstdint>
#include <optional>

namespace lacuna::detail {

/// Factors for the rows and for the columns. One that has no data is 1.
template <class Scalar>
struct LineFactors {
  using Sum = Accumulator<Scalar>;

  KOKKOS_FORCEINLINE_FUNCTION static Sum times(const Sum& value, const Dense<const Scalar>& factors,
                                               const Place& place) {
    return factors.data ? value * static_cast<Sum>(load_constant(factors.at(place))) : value;
  }

  Dense<const Scalar> of_rows;
  Dense<const Scalar> of_columns;
  Divider rows;
};

template <class Scalar, class Matrix>
LineFactors<Scalar> line_factors(const char* op, const std::optional<Tensor<const Scalar>>& r,
                                 const Matrix& a, const std::optional<Tensor<const Scalar>>& c) {
  const Dense<const Scalar> none{};
  return {r ? line_vector(op, "r", *r, a, a.shape().rows()) : none,
          c ? line_vector(op, "c", *c, a, a.shape().cols()) : none, Divider(a.shape().rows())};
}

/// Factors of the columns that all members share are gathered with the values, ahead of the stores.
template <class Scalar, class Ordinal>
struct ReadScaledByColumn {
  KOKKOS_FUNCTION Accumulator<Scalar> operator()(Entry entry) const {
    if (!shared.data) return read(entry);
    return LineFactors<Scalar>::times(
        read(entry), shared, {0, static_cast<std::int64_t>(columns[entry.index]), entry.set});
  }
  ReadValues<Scalar> read;
  const Ordinal* columns;
  Dense<const Scalar> shared;
};

template <class Scalar, class Ordinal>
struct WriteScaledByLines : LineFactors<Scalar> {
  KOKKOS_FUNCTION void operator()(std::int64_t row, Entry entry, Accumulator<Scalar> value) const {
    const std::int64_t member = this->rows.quotient(row);
    if (this->of_columns.data) {
      const auto column = static_cast<std::int64_t>(load_constant(columns + entry.index));
      value = this->times(value, this->of_columns, {member, column, entry.set});
    }
    write(entry, this->times(value, this->of_rows,
                             {member, row - member * this->rows.divisor(), entry.set}));
  }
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
  LineFactors<Scalar> factors = line_factors(op, r, a, c);
  require_output_like(op, "b", b, "a", a);
  if (r) require_apart(op, "b", b.values(), "r", *r);
  if (c) require_apart(op, "b", b.values(), "c", *c);
  const Ordinal* const columns = a.pattern().columns().data();
  Dense<const Scalar> shared{};
  if (factors.of_columns.member.stride == 0) std::swap(shared, factors.of_columns);
  experimental::map_entries(
      exec, "lacuna::scale_lines::values", experimental::rows_of(a),
      ReadScaledByColumn<Scalar, Ordinal>{{a.values().data()}, columns, shared},
      WriteScaledByLines<Scalar, Ordinal>{factors, columns, {b.values().data()}});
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
  const LineFactors<Scalar> factors = line_factors<Scalar>(op, given.r, a, given.c);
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
                                             db.values().data(),
                                             axis == 0 ? factors.of_columns : factors.of_rows},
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
