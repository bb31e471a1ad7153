#pragma once

// Whether a matrix is singular to working precision, and what becomes of a system that failed.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/status_writer.hpp>
#include <lacuna/detail/team/team.hpp>
#include <lacuna/linalg/detail/tridiagonal/common.hpp>
#include <lacuna/linalg/detail/tridiagonal/screens.hpp>
#include <lacuna/linalg/detail/tridiagonal/segments.hpp>

#include <cstdint>

namespace lacuna::detail::tridiagonal {

// Numbers that carry their first-order change, with the arithmetic that an elimination needs.

template <class T>
struct Dual {
  Dual() = default;
  KOKKOS_FORCEINLINE_FUNCTION explicit Dual(int exact) : value(exact), change(0) {}
  KOKKOS_FORCEINLINE_FUNCTION Dual(const T& own_value, const T& own_change)
      : value(own_value), change(own_change) {}

  KOKKOS_FORCEINLINE_FUNCTION Dual operator-() const { return {-value, -change}; }

  KOKKOS_FORCEINLINE_FUNCTION friend Dual multiply_add(Dual a, Dual b, Dual c) {
    return {
        detail::multiply_add(a.value, b.value, c.value),
        detail::multiply_add(a.change, b.value, detail::multiply_add(a.value, b.change, c.change))};
  }

  KOKKOS_FORCEINLINE_FUNCTION friend Dual if_else(bool condition, const Dual& a, const Dual& b) {
    return {detail::if_else(condition, a.value, b.value),
            detail::if_else(condition, a.change, b.change)};
  }

  T value;
  T change;
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_zero(const Dual<T>& a) {
  return is_zero(a.value);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool outweighs(const Dual<T>& a, const Dual<T>& b) {
  return outweighs(a.value, b.value);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Dual<T> divide(const Dual<T>& a, const Dual<T>& b) {
  const T ratio = divide(a.value, b.value);
  return {ratio, divide(multiply_add(-ratio, b.change, a.change), b.value)};
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Dual<T> inverse_of(const Dual<T>& b) {
  return divide(Dual<T>(1), b);
}

// The rows that a probe eliminates, and how it changes them.
//
// Each row is divided by its main entry, and each pair of entries beside the diagonal is
// given one magnitude. That keeps the determinant's zeros, and leaves no trace of how rows and
// columns were scaled. Where a pair has opposite signs, so have the left and the right null vector
// from there on. The change turns its sign with them, so that the effects of all rows add up.

/// The least change. At half as much again, (-1, 2, -1) would be singular in `float` at 4,096 rows.
template <class Real>
inline constexpr Real relative_change = 2 * epsilon<Real>;

/// Lower, main and upper, and then the lower entry of the row before.
template <class T>
using BalancedRow = Row<T, 4>;

/// Balances the row that is `pending`, given the `next` one, which takes its place. Two calls, with
/// the row before a run and with its first, prepare `pending` from zeros.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION BalancedRow<T> balance(BalancedRow<T>& pending, const Row<T, 3>& next) {
  using Real = RealOf<T>;
  const bool has_zero_main = is_zero(next[1]);
  const Real largest = max(max(max_abs_part(next[0]), max_abs_part(next[2])), +least_normal<Real>);
  const T unit = if_else(has_zero_main, T(largest), next[1]);
  const T coupling = fused_product(pending[2], divide_closely(next[0], unit));
  const Real upper = sqrt_of_modulus(coupling);
  const BalancedRow<T> balanced{{pending[0], pending[1], T(upper), pending[3]}};
  pending = {{divide_parts(coupling, if_else(upper == 0, Real(1), upper)),
              if_else(has_zero_main, T(0), T(1)), divide_closely(next[2], unit), pending[0]}};
  return balanced;
}

/// `size` with a sign, in each part, that is random but the same for a row every time.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T with_random_sign(RealOf<T> size, std::uint32_t row) {
  constexpr std::uint32_t golden = 0x9e3779b9;
  row *= golden;
  row = (row ^ row >> 15) * golden;
  row = (row ^ row >> 13) * golden;
  const RealOf<T> real = if_else((row >> 31 & 1) != 0, size, -size);
  if constexpr (is_complex<T>) {
    return {real, if_else((row >> 30 & 1) != 0, size, -size)};
  } else {
    return real;
  }
}

/// Where the effects of the rows may cancel, the change is this much larger, so that they hardly
/// ever cancel down to the size of the roundings. `float` has no room for more.
template <class Real>
inline constexpr Real uncertain_factor = sizeof(Real) == 4 ? 64 : 1024;

/// The row with its change. `sign` is that of the row before, and becomes its own.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION Row<Dual<T>, 4> changed(const BalancedRow<T>& row, std::uint32_t number,
                                                    RealOf<T>& sign) {
  using Real = RealOf<T>;
  sign = if_else(real_part(row[0]) < 0, -sign, sign);
  const Real size = max_abs_part(row[0]);
  // Coefficients that alternate have more roundings, which may all go one way. Only an indefinite
  // matrix has entries above 1, whose roundings outweigh the main entry's.
  const bool is_steady = std::fabs(size - max_abs_part(row[3])) < 32 * epsilon<Real> * size;
  const Real margin = if_else(size > 1, Real(4), if_else(is_steady, Real(1), Real(2)));
  Real change = sign * margin * relative_change<Real>;
  if constexpr (is_complex<T>) {
    // The null vectors turn by unknown phases.
    constexpr Real factor = uncertain_factor<Real>;
    change *= if_else(64 * std::fabs(row[0].imag()) > size, +factor, Real(1));
  }
  // Along a stretch of tiny main entries the others matter more. Their effects alternate in sign
  // for an unknown number of rows.
  constexpr Real far_larger = 16;
  const bool has_tiny_main =
      min(min(max_abs_part(row[3]), size), max_abs_part(row[2])) > far_larger;
  const Real unit = if_else(has_tiny_main, +relative_change<Real>, Real(0));
  const T beside = with_random_sign<T>(unit * uncertain_factor<Real>, number) +
                   unit * if_else((number & 1) != 0, Real(4), Real(-4));
  return {{{row[0], fused_product(row[0], beside)},
           {row[1], row[1] * change},
           {row[2], T(0)},
           Dual<T>(0)}};
}

// A probe finds whether changing a matrix's entries by a few roundings would change a pivot by as
// much as its size. One pivot's own cancellation does not tell, since it may be spread over
// thousands of rows. So the matrix is eliminated once more, in dual numbers.

/// What is left of a run of rows, as plain numbers: a segment's seven dual coefficients, and a
/// sign.
inline constexpr int probe_fields = 15;
template <class T>
using Probe = Row<T, probe_fields>;

/// A Probe being worked on, and the check of its pivots.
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
  KOKKOS_FORCEINLINE_FUNCTION void observe(const Dual<T>& pivot) {
    sign = if_else(max_abs_part(pivot.change) > max_abs_part(pivot.value), RealOf<T>(0), sign);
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
KOKKOS_FORCEINLINE_FUNCTION int check_probe(const Probe<T>& whole) {
  OpenProbe<T> open(whole);
  eliminate_whole<true>(open.segment, open);
  return open.sign == 0 ? lost_pivot : no_failure;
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

// Failed systems, and the last steps for those in several tiles.

/// For failures that several threads may find.
KOKKOS_FORCEINLINE_FUNCTION void add_status_bits(int& all, int found) {
  if (found != no_failure) Kokkos::atomic_fetch_or(&all, found);
}

template <class T>
KOKKOS_FUNCTION void fill_with_nan(const Systems<T>& systems, const Place& place,
                                   std::int64_t begin, std::int64_t end) {
  LACUNA_IMPL_NO_UNROLL
  for (std::int64_t row = begin; row < end; ++row) {
    systems.output[place[at_output] + row * systems.row_step[at_output]] = not_a_number<T>();
  }
}

/// What the tiles have found out about each system.
template <class T>
struct Findings {
  /// One thread joins so many probes in about the time of a few launches.
  static constexpr int fan_in = 128;

  KOKKOS_FORCEINLINE_FUNCTION Probe<T>& probe(std::int64_t system, std::int64_t tile) const {
    return probes[system * tiles + tile];
  }

  /// The join of up to `fan_in` probes, from that of tile `first` on.
  KOKKOS_FORCEINLINE_FUNCTION Probe<T> join_from(std::int64_t system, std::int64_t first) const {
    Probe<T> all = probe(system, first);
    LACUNA_IMPL_NO_UNROLL
    for (auto tile = first + stride; tile < min(first + fan_in * stride, tiles); tile += stride) {
      all = joined(all, probe(system, tile));
    }
    return all;
  }

  int* status_bits;
  /// Only for systems that are in doubt.
  Probe<T>* probes;
  std::int64_t tiles;
  /// The tiles that each probe covers so far.
  std::int64_t stride = 1;
};

template <class T>
struct JoinProbes {
  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t system = thread % systems;
    const std::int64_t first = thread / systems * findings.fan_in * findings.stride;
    if (findings.status_bits[system] & in_doubt)
      findings.probe(system, first) = findings.join_from(system, first);
  }

  Findings<T> findings;
  std::int64_t systems;
};

/// For systems in several tiles, whose status is known only when all of those are done.
template <class T>
struct ReportFailures {
  /// Long enough that the pass costs nothing if all is well.
  static constexpr std::int64_t rows_per_thread = 512;

  template <class Backend, class Exec>
  void launch(const Exec& exec) {
    // A GPU's threads each repeat the last joins, which spares every call a launch.
    const int most_left = is_host<Backend> ? 1 : findings.fan_in;
    for (; !systems.periodic && findings.tiles > most_left * findings.stride;
         findings.stride *= findings.fan_in) {
      for_each_index(exec, "lacuna::tridiagonal_solve::join_probes",
                     systems.count * divide_up(findings.tiles, findings.fan_in * findings.stride),
                     JoinProbes<T>{findings, systems.count});
    }
    for_each_index(exec, "lacuna::tridiagonal_solve::settle",
                   systems.count * divide_up(systems.rows, rows_per_thread), *this);
  }

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t system = thread % systems.count;
    const std::int64_t begin = thread / systems.count * rows_per_thread;
    int status_bits = findings.status_bits[system];
    if (status_bits & in_doubt && !systems.periodic)
      status_bits = (status_bits & ~in_doubt) | check_probe(findings.join_from(system, 0));
    const Place place = systems.place_of(system);
    if (begin == 0) status(place[at_member], status_of(status_bits));
    if ((status_bits & ~in_doubt) == no_failure) return;
    fill_with_nan(systems, place, begin, min(begin + rows_per_thread, systems.rows));
  }

  Systems<T> systems;
  StatusWriter status;
  Findings<T> findings;
};

}  // namespace lacuna::detail::tridiagonal
