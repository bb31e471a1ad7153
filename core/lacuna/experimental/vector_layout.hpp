#pragma once

#include <Kokkos_Macros.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace lacuna::detail {

template <class Op>
using TargetOf = std::remove_pointer_t<decltype(std::declval<const Op&>().target(0, 0))>;

/// How many vectors a term has besides its first.
template <class Term, class = void>
inline constexpr int other_vectors = 0;
template <class Term>
inline constexpr int other_vectors<Term, std::void_t<decltype(Term::others)>> =
    std::extent_v<decltype(Term::others)>;

template <class Op, class = void>
inline constexpr bool has_row_results = false;
template <class Op>
inline constexpr bool has_row_results<Op, std::void_t<decltype(&Op::results)>> = true;

/// Whatever has the `result` of a row.
template <class Op>
KOKKOS_FORCEINLINE_FUNCTION decltype(auto) results_of(const Op& op, [[maybe_unused]] int set,
                                                      [[maybe_unused]] std::int64_t row) {
  if constexpr (has_row_results<Op>) {
    return op.results(set, row);
  } else {
    return op;
  }
}

}  // namespace lacuna::detail

namespace lacuna::experimental {

/// Where the features of the vectors in reduce_row_vectors are.
struct VectorLayout {
  std::int64_t width;
  /// Elements from one feature to the next. Only 1 is fast.
  std::int64_t source_stride = 1;
  std::int64_t target_stride = 1;
  /// Whether every vector starts at a multiple of 16 bytes. It changes the speed, not the result.
  bool aligned = false;
};

/// What one entry adds to its row.
template <class Element, class Weight>
struct WeightedVector {
  const Element* vector;
  Weight weight;
};

/// The same with further vectors, whose features are contiguous.
template <class Element, class Weight, int Others>
struct WeightedVectors {
  const Element* vector;
  Weight weight;
  const Element* others[Others];
};

}  // namespace lacuna::experimental
