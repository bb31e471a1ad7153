#pragma once

#include <lacuna/detail/host/unroll.hpp>

#include <cstdint>

namespace lacuna::detail {

/// Calls `finish(i, start(i))` for `begin <= i < end`, in order, but with several starts ahead of
/// their finishes. In a plain loop of updates through indices, a CPU that has once seen a load meet
/// an earlier store makes every load wait for the store before it.
template <class Start, class Finish>
[[gnu::flatten]] inline void scatter_loop(std::int64_t begin, std::int64_t end, const Start start,
                                          const Finish finish) {
  constexpr int step = 8;
  std::int64_t i = begin;
  for (; i + step <= end; i += step) {
    decltype(start(i)) started[step];
    unroll<step>([&](int k) { started[k] = start(i + k); });
    unroll<step>([&](int k) { finish(i + k, started[k]); });
  }
  for (; i < end; ++i) finish(i, start(i));
}

}  // namespace lacuna::detail
