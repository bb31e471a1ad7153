#pragma once

// For operators that take a CsrPattern or a CsrMatrix.

#include <lacuna/csr_matrix.hpp>

#include <type_traits>

namespace lacuna::detail {

template <class A>
inline constexpr bool has_values = false;
template <class... Types>
inline constexpr bool has_values<CsrMatrix<Types...>> = true;

template <class A>
using PatternOf =
    CsrPattern<typename A::ordinal_type, typename A::offset_type, typename A::memory_space>;

template <class A>
const PatternOf<A>& pattern_of(const A& a) {
  if constexpr (has_values<A>) {
    return a.pattern();
  } else {
    return a;
  }
}

}  // namespace lacuna::detail
