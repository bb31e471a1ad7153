#pragma once

// Whether a matrix is singular to working precision: whether changing its entries by a few
// roundings would change a pivot by as much as its size. One pivot's own cancellation does not
// tell, since it may be spread over thousands of rows. So the matrix is eliminated once more, in
// dual numbers.

#include <lacuna/linalg/detail/tridiagonal/balanced_rows.hpp>
#include <lacuna/linalg/detail/tridiagonal/segments.hpp>
#include <lacuna/linalg/detail/tridiagonal/systems.hpp>

#include <cstdint>

namespace lacuna::detail::tridiagonal {

/// What is left of a run of rows, as plain numbers: a segment's seven dual coefficients, and a
/// sign.
inline constexpr int probe_fields = 15;
template <class T>
using Probe = Row<T, probe_fields>;

/// A Probe being worked on, and the Watcher of its pivots.
template <class T>
struct OpenProbe {
  KOKKOS_FORCEINLINE_FUNCTION explicit OpenProbe(const Probe<T>& probe, RealOf<T> turn = 1)
      : sign(real_part(probe[probe_fields - 1])) {
    const auto at = [&](int k) { return Dual<T>(probe[2 * k], probe[2 * k + 1] * turn); };
    segment = {{{at(0), at(1), at(2), at(3), Dual<T>(0)}}, {{at(4), at(5), at(6), Dual<T>(0)}}};
  }

  KOKKOS_FORCEINLINE_FUNCTION Probe<T> closed() const {
    const auto& t = segment.top;
    const auto& b = segment.bottom;
    return {{t[0].value, t[0].change, t[1].value, t[1].change, t[2].value, t[2].change, t[3].value,
             t[3].change, b[0].value, b[0].change, b[1].value, b[1].change, b[2].value, b[2].change,
             T(sign)}};
  }

  template <int Size>
  KOKKOS_FORCEINLINE_FUNCTION void record(const Step<Dual<T>, Size>& /*step*/) {}
  KOKKOS_FORCEINLINE_FUNCTION void see(const Dual<T>& pivot) {
    sign = choose(size_of(pivot.change) > size_of(pivot.value), RealOf<T>(0), sign);
  }

  Segment<Dual<T>> segment;
  /// Of the last row's change; 0 once a pivot has been lost.
  RealOf<T> sign;
};

/// Of one row, which is the top. The bottom says that its first unknown is also its last.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Probe<T> started(const BalancedRow<T>& row, std::uint32_t number) {
  OpenProbe<T> open(Probe<T>{});
  open.sign = 1;
  const Dual<T> zero(0);
  const Row<Dual<T>, 4> own = changed(row, number, open.sign);
  open.segment = {{{zero, own[2], own[1], own[0], zero}}, {{Dual<T>(-1), zero, Dual<T>(1), zero}}};
  return open.closed();
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Probe<T> extended(const Probe<T>& probe, const BalancedRow<T>& row,
                                              std::uint32_t number) {
  OpenProbe<T> open(probe);
  extend<true>(open.segment, changed(row, number, open.sign), open);
  return open.closed();
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Probe<T> joined(const Probe<T>& probe, const Probe<T>& next) {
  OpenProbe<T> open(probe);
  const OpenProbe<T> second(next, open.sign);
  join<true>(open.segment, second.segment, open);
  open.sign *= second.sign;
  return open.closed();
}

/// Given the probe of all a system's rows.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION int flaws_of_probe(const Probe<T>& whole) {
  OpenProbe<T> open(whole);
  eliminate_whole<true>(open.segment, open);
  return open.sign == 0 ? lost_pivot : no_flaw;
}

/// Of one system's rows from `begin` to `end`, which is greater.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Probe<T> probe_of(const Systems<T>& systems, const Place& place,
                                              std::int64_t begin, std::int64_t end) {
  const auto row_at = [&](std::int64_t row) {
    return Row<T, 3>{{systems.entry(place, at_lower, row), systems.entry(place, at_main, row),
                      systems.entry(place, at_upper, row)}};
  };
  BalancedRow<T> pending{};
  Row<T, 3> next = row_at(begin - 1);
  Probe<T> probe{};
  LACUNA_IMPL_NO_UNROLL
  for (std::int64_t row = begin - 2; row < end; ++row) {
    const Row<T, 3> current = next;
    // On its way during the arithmetic.
    next = row_at(row + 2);
    const BalancedRow<T> balanced = balance(pending, current);
    if (row == begin) probe = started(balanced, static_cast<std::uint32_t>(row));
    if (row > begin) probe = extended(probe, balanced, static_cast<std::uint32_t>(row));
  }
  return probe;
}

}  // namespace lacuna::detail::tridiagonal
