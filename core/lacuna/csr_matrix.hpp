#pragma once

#include <lacuna/csr_pattern.hpp>
#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/error.hpp>
#include <lacuna/shape.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace lacuna {

/// A pattern and its values. Like a View, it is a handle: copies share both, and a const matrix
/// still lets its values be written unless `Scalar` is const.
///
/// There may be several sets of values over the one pattern (attention heads, an ensemble). Entry
/// `k` of set `s` is `values()[s * nnz + k]`.
template <class Scalar, class Ordinal = int, class Offset = Ordinal,
          class MemorySpace = detail::DefaultMemorySpace>
class CsrMatrix {
 public:
  using value_type = Scalar;
  using ordinal_type = Ordinal;
  using offset_type = Offset;
  using memory_space = MemorySpace;
  using pattern_type = CsrPattern<Ordinal, Offset, MemorySpace>;
  using values_type = Kokkos::View<Scalar*, MemorySpace>;

  /// One 0 x 0 matrix.
  CsrMatrix() = default;

  /// Wraps `values[sets * nnz]`. Throws ShapeError for another extent.
  template <class... Properties>
  CsrMatrix(pattern_type pattern, const Kokkos::View<Properties...>& values, int sets = 1)
      : pattern_(std::move(pattern)),
        values_(detail::contiguous<values_type>("CsrMatrix", "values", values)),
        sets_(sets) {
    detail::require_extent("CsrMatrix", "values", detail::extent_of(values_),
                           value_count(pattern_, sets), "sets * nnz");
  }

  /// Allocates values and leaves them uninitialised: an output for an operator.
  template <class Exec, std::enable_if_t<Kokkos::is_execution_space<Exec>::value, int> = 0>
  CsrMatrix(const Exec& exec, const pattern_type& pattern, int sets = 1)
      : CsrMatrix(pattern,
                  detail::allocate<Scalar, MemorySpace>(exec, "lacuna::CsrMatrix::values",
                                                        value_count(pattern, sets)),
                  sets) {}

  /// A matrix converts to one whose values are read-only.
  template <class Writable, std::enable_if_t<std::is_same_v<const Writable, Scalar>, int> = 0>
  CsrMatrix(const CsrMatrix<Writable, Ordinal, Offset, MemorySpace>& other)
      : pattern_(other.pattern()), values_(other.values()), sets_(other.sets()) {}

  const pattern_type& pattern() const { return pattern_; }
  const Shape& shape() const { return pattern_.shape(); }
  /// Stored entries in one set.
  std::int64_t nnz() const { return pattern_.nnz(); }
  int sets() const { return sets_; }
  const values_type& values() const { return values_; }

  /// One set as a matrix of its own, sharing the values. Throws ArgumentError if there is none
  /// such.
  CsrMatrix value_set(int set) const {
    if (!detail::in_range(set, sets_)) {
      throw ArgumentError(
          detail::message("value_set", "set ", set, " is outside [0, ", sets_, ")"));
    }
    return {pattern_, Kokkos::subview(values_, std::pair(set * nnz(), (set + 1) * nnz()))};
  }

 private:
  static std::int64_t value_count(const pattern_type& pattern, int sets) {
    if (sets < 1) throw ShapeError(detail::message("CsrMatrix", "sets is ", sets, ", below 1"));
    if (pattern.nnz() > detail::max_value<std::int64_t> / sets) {
      throw OverflowError(detail::message("CsrMatrix", "sets * nnz exceeds 63 bits"));
    }
    return sets * pattern.nnz();
  }

  pattern_type pattern_;
  values_type values_;
  int sets_ = 1;
};

template <class Ordinal, class Offset, class MemorySpace, class... Properties>
CsrMatrix(CsrPattern<Ordinal, Offset, MemorySpace>, const Kokkos::View<Properties...>&, int = 1)
    -> CsrMatrix<typename Kokkos::View<Properties...>::value_type, Ordinal, Offset, MemorySpace>;

/// `matrix` with a batch axis, of one if it has none. It shares the pattern and the values.
template <class Scalar, class Ordinal, class Offset, class MemorySpace>
[[nodiscard]] CsrMatrix<Scalar, Ordinal, Offset, MemorySpace> as_batch(
    const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& matrix) {
  return {as_batch(matrix.pattern()), matrix.values(), matrix.sets()};
}

namespace experimental {

/// The matrix's stacked rows, once for each value set, for the row primitives.
template <class Scalar, class Ordinal, class Offset, class MemorySpace>
RowPartition<Offset, MemorySpace> rows_of(
    const CsrMatrix<Scalar, Ordinal, Offset, MemorySpace>& matrix) {
  return rows_of(matrix.pattern()).repeated(matrix.sets());
}

}  // namespace experimental
}  // namespace lacuna
