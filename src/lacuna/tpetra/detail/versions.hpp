#pragma once

// The one place that knows how Tpetra's versions differ.

#include <cstdint>
#include <type_traits>
#include <utility>

namespace lacuna::detail::distributed {

/// Trilinos 16 says `getLocal` where 13.2 says `getNode`.
template <class Map, class = void>
inline constexpr bool says_local = false;
template <class Map>
inline constexpr bool
    says_local<Map, std::void_t<decltype(std::declval<const Map&>().getLocalNumElements())>> = true;

/// How many of a map's indices this rank has.
template <class Map>
std::int64_t local_size(const Map& map) {
  if constexpr (says_local<Map>) {
    return static_cast<std::int64_t>(map.getLocalNumElements());
  } else {
    return static_cast<std::int64_t>(map.getNodeNumElements());
  }
}

/// 13.2 keeps a fill-complete matrix's Frobenius norm in a protected member, which it clears only
/// in resumeFill; the fillComplete after that would communicate.
template <class Matrix>
struct NormCache : Matrix {
  template <class Self = NormCache, auto Member = &Self::frobNorm_>
  static void clear(Matrix* matrix) {
    matrix->*Member = -1;
  }
  /// Trilinos 16 keeps none.
  static void clear(const void* /*matrix*/) {}
};

/// For a matrix whose values are about to change. All ranks must do so, since the next
/// getFrobeniusNorm is then collective.
template <class Matrix>
void forget_norm(const Matrix& matrix) {
  // The member is mutable.
  NormCache<Matrix>::clear(const_cast<Matrix*>(&matrix));
}

}  // namespace lacuna::detail::distributed
