#pragma once

// Checks on sparse arguments, and the functors through which kernels read and write their values.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/footprint.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/error.hpp>
#include <lacuna/experimental/entry.hpp>

#include <type_traits>

namespace lacuna::detail {

/// The matrix type that an operator returns for a `CsrMatrix<Scalar, ...>`.
template <class Scalar, class Ordinal, class Offset, class MemorySpace>
using OutputMatrix = CsrMatrix<std::remove_const_t<Scalar>, Ordinal, Offset, MemorySpace>;

inline Shape with_matrix_extents(const Shape& shape, std::int64_t rows, std::int64_t cols) {
  return shape.rank() == 2 ? Shape(rows, cols) : Shape(shape.batch(), rows, cols);
}

inline Shape transposed_shape(const Shape& shape) {
  return with_matrix_extents(shape, shape.cols(), shape.rows());
}

template <class A, class B>
void require_same_extents(const char* op, const char* a_name, const A& a, const char* b_name,
                          const B& b) {
  require_shape(op, a_name, a.shape(), b_name, b.shape());
  if (a.sets() != b.sets()) {
    throw ShapeError(
        message(op, a_name, " has ", a.sets(), " value sets but ", b_name, " has ", b.sets()));
  }
}

/// For an output that holds one value for each of the input's, and may be the input itself.
template <class Output, class Input>
void require_output_like(const char* op, const char* output_name, const Output& output,
                         const char* input_name, const Input& input) {
  require_same_extents(op, output_name, output, input_name, input);
  if (!output.pattern().is_same_as(input.pattern())) {
    throw ArgumentError(message(op, output_name, " must share the pattern of ", input_name,
                                "; build it as CsrMatrix(exec, ", input_name, ".pattern())"));
  }
  require_same_or_apart(op, output_name, output.values(), input_name, input.values());
  require_off_patterns(op, output_name, output.values(), output.pattern());
}

/// For an output whose pattern a plan has made.
template <class Output, class Pattern>
void require_planned_output(const char* op, const char* name, const Output& output,
                            const Pattern& planned, int sets) {
  require_shape(op, name, output.shape(), "the planned result", planned.shape());
  if (output.sets() != sets) {
    throw ShapeError(message(op, name, " has ", output.sets(), " value sets but must have ", sets));
  }
  if (!output.pattern().is_same_as(planned)) {
    throw ArgumentError(
        message(op, name, " must share the pattern of the matrix that was made with the plan"));
  }
  require_off_patterns(op, name, output.values(), planned);
}

/// For a pattern from PatternAccess::with_known_order.
template <class Pattern>
void require_canonical(const char* op, const char* name, const Pattern& pattern) {
  if (!pattern.is_canonical()) {
    throw ArgumentError(message(op, name, " must have sorted rows without duplicates; ",
                                "lacuna::sum_duplicates makes such a matrix"));
  }
}

/// The same for a pattern whose order may not be known yet, which it then waits to check.
template <class Exec, class Pattern>
void require_canonical(const Exec& exec, const char* op, const char* name, const Pattern& pattern,
                       Workspace<typename Pattern::memory_space>* workspace = nullptr) {
  if (pattern.is_canonical()) return;
  require_canonical(op, name, PatternAccess::with_known_order(exec, pattern, workspace));
}

template <class Matrix>
void require_one_set(const char* op, const char* name, const Matrix& matrix) {
  if (matrix.sets() != 1) {
    throw ShapeError(message(op, name, " has ", matrix.sets(), " value sets but must have 1; ",
                             "choose one with value_set"));
  }
}

template <class Scalar>
struct ReadValues {
  KOKKOS_FUNCTION Accumulator<Scalar> operator()(experimental::Entry entry) const {
    return static_cast<Accumulator<Scalar>>(values[entry.value]);
  }
  const Scalar* values;
};

template <class Scalar>
struct WriteValues {
  KOKKOS_FUNCTION void operator()(experimental::Entry entry,
                                  const Accumulator<Scalar>& value) const {
    values[entry.value] = static_cast<Scalar>(value);
  }
  Scalar* values;
};

}  // namespace lacuna::detail
