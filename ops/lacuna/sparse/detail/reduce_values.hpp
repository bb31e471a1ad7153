#pragma once

#include <lacuna/detail/base/complex.hpp>
#include <lacuna/reduction.hpp>
#include <lacuna/sparse/detail/lines.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// A complex number would meet a complex count with a loss of range.
template <class Sum>
KOKKOS_FORCEINLINE_FUNCTION Sum divided(const Sum& total, std::int64_t count) {
  return total / static_cast<RealOf<Sum>>(count);
}

/// Behind a test for an order, each of a GPU thread's loads would wait for the last.
template <bool HasOrder, class Scalar, class Ordinal, class Offset>
struct ReadLineValue {
  using Sum = Accumulator<Scalar>;

  KOKKOS_FUNCTION Sum operator()(Entry entry) const {
    return sign * static_cast<Sum>(values[HasOrder ? lines.value_of(entry) : entry.value]);
  }
  Lines<Ordinal, Offset> lines;
  const Scalar* values;
  RealOf<Sum> sign;
};

template <class Scalar, class Ordinal, class Offset>
struct WriteLineResult {
  using Sum = Accumulator<Scalar>;

  KOKKOS_FUNCTION void operator()(int set, std::int64_t line, const Sum& total) const {
    const std::int64_t length = reducing.is_mean || reducing.is_extreme ? lines.length(line) : 1;
    write(set, line,
          length == 0 ? Sum{} : divided(total, reducing.is_mean ? length : reducing.sign));
  }
  Lines<Ordinal, Offset> lines;
  Reducing reducing;
  WriteLineSum<Scalar> write;
};

/// Along the columns if it has a `plan`, which may be empty.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void reduce_lines(const Exec& exec, const char* op, Reduction reduction,
                  const CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>& a,
                  const Tensor<Scalar>& output,
                  NonDeduced<ColumnPlan<Ordinal, Offset, MemorySpace>>* plan,
                  Workspace<MemorySpace>* workspace) {
  using Sum = Accumulator<Scalar>;
  const Reducing reducing(op, reduction, !is_complex<Scalar>);
  const LineVector y(line_vector(op, "y", output, a, plan ? a.shape().cols() : a.shape().rows()));
  const auto lines = lines_of(exec, op, a, plan, workspace);
  const auto reduce_with = [&](auto reducer, auto has_order) {
    const ReadLineValue<decltype(has_order)::value, Scalar, Ordinal, Offset> read{
        lines, a.values().data(), static_cast<RealOf<Sum>>(reducing.sign)};
    experimental::reduce_rows(exec, "lacuna::reduce::lines", lines.rows, read, reducer,
                              WriteLineResult<Scalar, Ordinal, Offset>{lines, reducing, {y}},
                              workspace);
  };
  const auto reduce = [&](auto reducer) {
    plan ? reduce_with(reducer, std::true_type()) : reduce_with(reducer, std::false_type());
  };
  if constexpr (!is_complex<Scalar>) {
    if (reducing.is_extreme) return reduce(experimental::Max<Sum>{});
  }
  reduce(experimental::Sum<Sum>{});
}

template <class Scalar, class Ordinal, class Offset>
struct CountTie {
  KOKKOS_FUNCTION Offset operator()(std::int64_t line, Entry entry) const {
    return is_tied<Accumulator<Scalar>>(values[lines.value_of(entry)], *y(entry.set, line)) ? 1 : 0;
  }
  Lines<Ordinal, Offset> lines;
  const Scalar* values;
  LineVector<const Scalar> y;
};

template <class Offset>
struct WriteTies {
  KOKKOS_FUNCTION void operator()(int set, std::int64_t line, Offset count) const {
    ties[set * lines + line] = count;
  }
  Offset* ties;
  std::int64_t lines;
};

template <class Scalar, class Ordinal, class Offset>
struct ShareOut {
  KOKKOS_FUNCTION void operator()(std::int64_t line, Entry entry) const {
    const std::int64_t count =
        counted.ties ? static_cast<std::int64_t>(counted.ties[entry.set * counted.lines + line])
        : is_mean    ? tie.lines.length(line)
                     : 1;
    const bool counts = !counted.ties || tie(line, entry) != 0;
    da[tie.lines.value_of(entry)] = static_cast<Scalar>(
        counts ? divided(static_cast<Accumulator<Scalar>>(*dy(entry.set, line)), count) : 0);
  }
  CountTie<Scalar, Ordinal, Offset> tie;
  WriteTies<Offset> counted;
  bool is_mean;
  LineVector<const Scalar> dy;
  Scalar* da;
};

template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
void reduce_lines_grad(const Exec& exec, const char* op, Reduction reduction,
                       const NonDeduced<CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace>>& a,
                       const Tensor<const Scalar>& given_y, const Tensor<const Scalar>& given_dy,
                       const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& da,
                       NonDeduced<ColumnPlan<Ordinal, Offset, MemorySpace>>* plan,
                       Workspace<MemorySpace>* workspace) {
  constexpr const char* label = "lacuna::reduce_grad::lines";
  const Reducing reducing(op, reduction);
  const std::int64_t extent = plan ? a.shape().cols() : a.shape().rows();
  const LineVector y(line_vector(op, "y", given_y, a, extent));
  const LineVector dy(line_vector(op, "dy", given_dy, a, extent));
  require_output_like(op, "da", da, "a", a);
  require_apart(op, "da", da.values(), "y", given_y);
  require_apart(op, "da", da.values(), "dy", given_dy);
  const auto lines = lines_of(exec, op, a, plan, workspace);
  const CountTie<Scalar, Ordinal, Offset> tie{lines, a.values().data(), y};
  Scratch scratch(exec, workspace);
  WriteTies<Offset> counted{nullptr, lines.rows.rows()};
  if (reducing.is_extreme) {
    counted.ties = scratch.template take<Offset>(a.sets() * counted.lines);
    experimental::reduce_rows(exec, label, lines.rows, tie, experimental::Sum<Offset>{}, counted,
                              workspace);
  }
  experimental::for_each_entry(
      exec, label, lines.rows,
      ShareOut<Scalar, Ordinal, Offset>{tie, counted, reducing.is_mean, dy, da.values().data()});
}

#define LACUNA_IMPL_REDUCE_LINES(Scalar, Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(reduce_lines<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_MATRICES(LACUNA_IMPL_REDUCE_LINES)

#define LACUNA_IMPL_REDUCE_LINES_GRAD(Scalar, Ordinal, Offset) \
  LACUNA_IMPL_ENTRY(reduce_lines_grad<DefaultExec, Scalar, Ordinal, Offset, DefaultMemorySpace>)
LACUNA_IMPL_FOR_REAL_MATRICES(LACUNA_IMPL_REDUCE_LINES_GRAD)

}  // namespace lacuna::detail
