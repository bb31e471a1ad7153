#pragma once

// What becomes of a system that failed, and the last steps for those in several tiles.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/status_writer.hpp>
#include <lacuna/linalg/detail/tridiagonal/elimination.hpp>
#include <lacuna/linalg/detail/tridiagonal/probe.hpp>
#include <lacuna/linalg/detail/tridiagonal/systems.hpp>

#include <cstdint>

namespace lacuna::detail::tridiagonal {

/// For flaws that several threads may find.
KOKKOS_FORCEINLINE_FUNCTION void add_flaws(int& all, int found) {
  if (found != no_flaw) Kokkos::atomic_fetch_or(&all, found);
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

  int* flaws;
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
    if (findings.flaws[system] & in_doubt)
      findings.probe(system, first) = findings.join_from(system, first);
  }

  Findings<T> findings;
  std::int64_t systems;
};

/// For systems in several tiles, whose flaws are known only when all of those are done.
template <class T>
struct Settle {
  /// Long enough that the pass costs nothing if all is well.
  static constexpr std::int64_t rows_per_thread = 512;

  template <class Exec>
  void launch(const Exec& exec) {
    // A GPU's threads each repeat the last joins, which spares every call a launch.
    const int most_left = runs_on_host<Exec> ? 1 : findings.fan_in;
    for (; findings.tiles > most_left * findings.stride; findings.stride *= findings.fan_in) {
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
    int flaws = findings.flaws[system];
    if (flaws & in_doubt)
      flaws = (flaws & ~in_doubt) | flaws_of_probe(findings.join_from(system, 0));
    const Place place = systems.place_of(system);
    if (begin == 0) status(place[at_member], status_of(flaws));
    if (flaws == no_flaw) return;
    fill_with_nan(systems, place, begin, min(begin + rows_per_thread, systems.rows));
  }

  Systems<T> systems;
  StatusWriter status;
  Findings<T> findings;
};

}  // namespace lacuna::detail::tridiagonal
