#pragma once

// Vectors with a number for each row or column of a matrix, and sums along those lines.

#include <lacuna/column_plan.hpp>
#include <lacuna/detail/base/dense.hpp>
#include <lacuna/detail/rows/matrix_arguments.hpp>
#include <lacuna/experimental/row_primitives.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

template <class Exec, class Matrix, class... Vectors>
constexpr void check_line_types() {
  static_assert(can_access_all<Exec, Matrix, Vectors...>,
                "lacuna: the execution space cannot access an argument's memory");
  static_assert(((rank_of<Vectors> >= 1 && rank_of<Vectors> <= 3 &&
                  std::is_same_v<typename Vectors::const_value_type,
                                 const typename Matrix::value_type>)&&...),
                "lacuna: a number for each row or column takes a View of rank 1 to 3, with the "
                "matrix's scalar type");
}

/// A View `[batch][line][value set]` beside `a`. One that is only read may have a single member or
/// set for all, and one that is written must be apart from `a`.
template <class T, class Matrix>
Dense<T> line_vector(const char* op, const char* name, const Tensor<T>& tensor, const Matrix& a,
                     std::int64_t lines) {
  const AxisRule rule = axis_rule(a.shape(), false);
  const Dense<T> dense = rule(tensor);
  const auto require = [&](const char* axis, std::int64_t extent, std::int64_t expected) {
    if (!std::is_const_v<T> || extent != 1) require_axis(op, name, axis, extent, expected);
  };
  explain_shape_error(
      [&] {
        require("members", dense.member.extent, a.shape().batch());
        require_axis(op, name, "rows", dense.row.extent, lines);
        require("heads", dense.head.extent, a.sets());
      },
      [&] {
        return concat(describe_sparse("a", a.shape(), a.sets()), " and ",
                      rule.describe(name, tensor));
      });
  if constexpr (!std::is_const_v<T>) {
    require_apart(op, name, tensor, "a", a.values());
    require_off_patterns(op, name, tensor, a.pattern());
  }
  return dense;
}

/// A Dense of one feature, by value set and stacked line.
template <class T>
struct LineVector {
  explicit LineVector(const Dense<T>& given) : dense(given), lines(given.row.extent) {}

  KOKKOS_FORCEINLINE_FUNCTION T* operator()(int set, std::int64_t stacked) const {
    const std::int64_t member = lines.quotient(stacked);
    return dense.at({member, stacked - member * lines.divisor(), set});
  }

  Dense<T> dense;
  Divider lines;
};

/// The rows of a pattern, or of its transpose, and where their entries' values are.
template <class Ordinal, class Offset>
struct Lines {
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t value_of(Entry entry) const {
    return order ? entry.value - entry.index + static_cast<std::int64_t>(order[entry.index])
                 : entry.value;
  }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t length(std::int64_t line) const {
    return static_cast<std::int64_t>(offsets[line + 1] - offsets[line]);
  }

  const Offset* offsets;
  /// The lines that cross them.
  const Ordinal* others;
  /// Null for the pattern's own rows.
  const Offset* order;
};

template <class Ordinal, class Offset, class MemorySpace>
struct SweptLines : Lines<Ordinal, Offset> {
  SweptLines(const CsrPattern<Ordinal, Offset, MemorySpace>& swept, const Offset* places, int sets)
      : Lines<Ordinal, Offset>{swept.offsets().data(), swept.columns().data(), places},
        rows(experimental::rows_of(swept).repeated(sets)) {}

  experimental::RowPartition<Offset, MemorySpace> rows;
};

/// The rows of `a`, or its columns if it has a `plan` for those.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
SweptLines<Ordinal, Offset, MemorySpace> lines_of(
    const Exec& exec, const char* op, const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& a,
    NonDeduced<ColumnPlan<Ordinal, Offset, MemorySpace>>* plan, Workspace<MemorySpace>* workspace) {
  if (!plan) return {a.pattern(), nullptr, a.sets()};
  const auto& transposed = transposition_of(exec, op, *plan, a.pattern(), workspace);
  return {transposed.pattern, transposed.order.data(), a.sets()};
}

template <class Scalar>
struct WriteLineSum {
  KOKKOS_FUNCTION void operator()(int set, std::int64_t line,
                                  const Accumulator<Scalar>& sum) const {
    *y(set, line) = static_cast<Scalar>(sum);
  }
  LineVector<Scalar> y;
};

/// An uninitialised View of that rank, with a number for each member, line and value set.
template <int Rank, class Exec, class Matrix>
auto allocate_lines(const Exec& exec, const char* label, const Matrix& a, std::int64_t lines) {
  using Data = typename WithRank<std::remove_const_t<typename Matrix::value_type>, Rank>::type;
  const auto present = axis_rule(a.shape(), false).axes_at(Rank);
  const std::int64_t extents[] = {a.shape().batch(), lines, a.sets()};
  Axes axes;
  for (int role = 0; role < 3; ++role) {
    if (present[role]) axes.push_back({extents[role], 0});
  }
  return allocate_tensor<Kokkos::View<Data, Kokkos::LayoutRight, typename Matrix::memory_space>>(
      exec, label, axes);
}

}  // namespace lacuna::detail
