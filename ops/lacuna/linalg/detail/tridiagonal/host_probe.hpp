#pragma once

// A probe in each of a CPU's lanes.

#include <lacuna/linalg/detail/tridiagonal/host_group.hpp>
#include <lacuna/linalg/detail/tridiagonal/probe.hpp>

namespace lacuna::detail::tridiagonal {

template <class T, int Width>
using LaneProbes = LaneRows<T, probe_fields, Width>;

/// Of the first `rows` rows of each lane.
template <class T, int Width>
[[gnu::noinline]] LACUNA_IMPL_FLATTEN LaneProbes<T, Width> probe_lanes(
    const LaneGroup<T, Width>& group, int rows) {
  LaneProbes<T, Width> probes{};
  LaneRows<T, 4, Width> pending{};
  LaneRows<T, 4, Width> balanced;
  Block<T, Width> inputs[at_input];
  // A row is balanced once the next is known, and the row before the first is loaded alone.
  for (int row = -1, count = 1; row <= rows; row += count) {
    if (row >= 0) count = min(block_rows, rows + 1 - row);
    for (int input = 0; input < at_input; ++input) group.load(input, row, count, inputs[input]);
    for (int i = 0; i < count; ++i) {
      LACUNA_IMPL_SIMD
      for (int lane = 0; lane < Width; ++lane) {
        const auto entry = [&](int input) { return inputs[input].at[i].get(lane); };
        BalancedRow<T> own = pending.get(lane);
        balanced.set(lane, balance(own, {{entry(at_lower), entry(at_main), entry(at_upper)}}));
        pending.set(lane, own);
      }
      for (int lane = 0; lane < (row + i == 1 ? Width : 0); ++lane) {
        probes.set(lane, started(balanced.get(lane), group.row_number(lane, 0)));
      }
      if (row + i <= 1) continue;
      LACUNA_IMPL_SIMD
      for (int lane = 0; lane < Width; ++lane) {
        probes.set(lane, extended(probes.get(lane), balanced.get(lane),
                                  group.row_number(lane, row + i - 1)));
      }
    }
  }
  return probes;
}

}  // namespace lacuna::detail::tridiagonal
