#pragma once

#include <utility>

namespace lacuna::detail {

template <class Body, int... K>
inline void unroll(const Body& body, std::integer_sequence<int, K...> /*numbers*/) {
  (body(K), ...);
}

/// Calls `body(k)` for `0 <= k < Count`. In a function with `gnu::flatten` each `k` is a constant,
/// so arrays of vectors stay in registers. A loop will not do: nvcc has no pragma to unroll one for
/// the host, and left rolled, a block's loops are miscompiled by GCC 12 at -O3.
template <int Count, class Body>
inline void unroll(const Body& body) {
  unroll(body, std::make_integer_sequence<int, Count>());
}

}  // namespace lacuna::detail
