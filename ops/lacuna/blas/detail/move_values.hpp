#pragma once

// A matrix's values in the order of a pattern derived from its own.

#include <lacuna/csr_matrix.hpp>
#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/complex.hpp>
#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scratch.hpp>

#include <cstdint>

namespace lacuna::detail {

/// One set of values, perhaps permuted and conjugated.
template <class Scalar, class Offset>
struct ValueSource {
  KOKKOS_FUNCTION Scalar operator()(std::int64_t k) const {
    if (order) k = static_cast<std::int64_t>(load_once(order + k));
    return conjugate_if(conjugate, load_constant(values + k));
  }
  KOKKOS_FUNCTION ValueSource shifted(std::int64_t distance) const {
    return {values + distance, order, conjugate};
  }
  bool is_plain() const { return !order && !(conjugate && is_complex<Scalar>); }

  const Scalar* values;
  /// Entry `k` was entry `order[k]`. Null if nothing moved.
  const Offset* order;
  bool conjugate;
};

template <class Matrix>
using ValuesOf = ValueSource<typename Matrix::value_type, typename Matrix::offset_type>;

template <class Scalar, class Offset>
struct ReadRepeatedSets {
  KOKKOS_FUNCTION Scalar operator()(std::int64_t i) const {
    const std::int64_t copy = nnz.quotient(i);
    const std::int64_t set = copy - sets.quotient(copy) * sets.divisor();
    return source.shifted(set * nnz.divisor())(i - copy * nnz.divisor());
  }
  ValueSource<Scalar, Offset> source;
  Divider nnz;
  Divider sets;
};

/// Writes `copies` sets of `nnz` values, going round the source's `sets`.
template <class Exec, class Scalar, class Offset>
void move_values(const Exec& exec, const char* label, const ValueSource<Scalar, Offset>& source,
                 std::int64_t nnz, std::int64_t sets, Scalar* to, std::int64_t copies) {
  if (copies == 1) return generate(exec, label, to, nnz, source);
  generate(exec, label, to, copies * nnz,
           ReadRepeatedSets<Scalar, Offset>{source, Divider(nnz), Divider(sets)});
}

/// A matrix over `pattern` whose values are the `nnz` of `source`, as often as they fit: the
/// source's own if they will do, else moved ones in `scratch`.
template <class Exec, class Scalar, class Ordinal, class Offset, class MemorySpace>
CsrMatrix<const Scalar, Ordinal, Offset, MemorySpace> values_over(
    const Exec& exec, const ValueSource<Scalar, Offset>& source, std::int64_t nnz,
    const CsrPattern<Ordinal, Offset, MemorySpace>& pattern, Scratch<Exec, MemorySpace>& scratch) {
  using Values = Kokkos::View<const Scalar*, MemorySpace>;
  if (source.is_plain() && nnz == pattern.nnz()) return {pattern, Values(source.values, nnz)};
  auto* moved = scratch.template take<Scalar>(pattern.nnz());
  move_values(exec, "lacuna::operand::values", source, nnz, 1, moved, pattern.nnz() / nnz);
  return {pattern, Values(moved, pattern.nnz())};
}

}  // namespace lacuna::detail
