#pragma once

// A stable radix sort on teams, eight bits a pass. A team orders its tile in scratch memory first,
// so that keys with one digit go out as one coalesced run.

#include <lacuna/detail/algorithm/scan.hpp>
#include <lacuna/detail/algorithm/sort_buffers.hpp>
#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/team/portable.hpp>
#include <lacuna/experimental/reducers.hpp>

#include <cstdint>

namespace lacuna::detail {

/// What the two kernels of a pass share.
template <class Team, class Key, class Index>
struct RadixPass {
  static constexpr int digit_bits = 8;
  static constexpr int digits = 1 << digit_bits;
  /// Odd, against bank conflicts, and the most that a four-bit counter holds.
  static constexpr int items = 15;
  static constexpr int tile = Team::size * items;

  KOKKOS_FUNCTION std::int64_t first(const Team& team) const {
    return std::int64_t{team.number()} * tile;
  }
  KOKKOS_FUNCTION int size(const Team& team) const {
    return static_cast<int>(min<std::int64_t>(tile, buffers.count - first(team)));
  }
  /// How many of the tile's keys have this digit; after the scan, where they go.
  KOKKOS_FUNCTION Index& start(const Team& team, int d) const {
    return starts[std::int64_t{d} * tiles + team.number()];
  }

  SortBuffers<Key, Index> buffers;
  Index* starts;
  int tiles;
  Digit digit;
};

template <class Team, class Key, class Index>
struct CountDigits {
  using Pass = RadixPass<Team, Key, Index>;
  using Shared = RawArray<int, Pass::digits>;

  KOKKOS_FUNCTION void operator()(const Team& team, Shared& counts) const {
    const Key* keys = pass.buffers.keys + pass.first(team);
    const int size = pass.size(team);
    Key mine[Pass::items];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Pass::items; ++k) {
      const int i = team.rank() + k * Team::size;
      mine[k] = i < size ? keys[i] : 0;
    }
    for (int d = team.rank(); d < Pass::digits; d += Team::size) counts[d] = 0;
    team.barrier();
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Pass::items; ++k) {
      if (team.rank() + k * Team::size < size) Kokkos::atomic_add(&counts[pass.digit(mine[k])], 1);
    }
    team.barrier();
    for (int d = team.rank(); d < Pass::digits; d += Team::size) pass.start(team, d) = counts[d];
  }

  Pass pass;
};

template <class Team, class Key, class Index>
struct MoveByDigit {
  using Pass = RadixPass<Team, Key, Index>;
  static constexpr int items = Pass::items;
  static constexpr int nibbles = 16;

  /// A tag is a key's digit above its position in the tile.
  static constexpr int position_bits = 16;
  static constexpr std::uint32_t position_mask = (1U << position_bits) - 1;

  struct Ranking {
    RawArray<std::uint32_t, Pass::tile> tags;
    RawArray<int, (nibbles + 1) * Team::size> counters;
    typename Team::template ScanStorage<int> scan;
  };
  struct Shared {
    union {
      Ranking ranking;
      RawArray<Key, Pass::tile> keys;
      RawArray<Index, Pass::tile> values;
    };
    /// For each digit, the way from a position in the ordered tile to one in the output.
    RawArray<Index, Pass::digits> shifts;
  };

  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const std::int64_t first = pass.first(team);
    const int size = pass.size(team);
    auto& ordered = shared.ranking.tags;
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) {
      const int i = team.rank() + k * Team::size;
      // Padding takes the last digit, and so stays last.
      const unsigned d = i < size ? pass.digit(pass.buffers.keys[first + i]) : Pass::digits - 1;
      ordered[i] = d << position_bits | i;
    }
    for (int d = team.rank(); d < Pass::digits; d += Team::size) {
      shared.shifts[d] = pass.start(team, d);
    }
    team.barrier();
    for (int bit = 0; bit < pass.digit.bits; bit += 4) {
      order_by_nibble(team, position_bits + bit, shared.ranking);
    }

    std::uint32_t tags[items];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) {
      const int i = team.rank() + k * Team::size;
      tags[k] = ordered[i];
      const std::uint32_t d = tags[k] >> position_bits;
      if (i > 0 && i < size && d != ordered[i - 1] >> position_bits) shared.shifts[d] -= i;
    }
    move(team, tags, pass.buffers.keys, pass.buffers.spare_keys, shared.keys, shared);
    move(team, tags, pass.buffers.values, pass.buffers.spare_values, shared.values, shared);
  }

  /// One stable counting sort of the tags. A thread counts its own run in one 64-bit register.
  KOKKOS_FORCEINLINE_FUNCTION void order_by_nibble(const Team& team, int shift,
                                                   Ranking& ranking) const {
    // Counters are in nibble-major order, with a gap after every 16 against bank conflicts.
    const auto counter = [&](unsigned nibble) -> int& {
      const unsigned flat = nibble * Team::size + team.rank();
      return ranking.counters[flat + flat / nibbles];
    };
    std::uint32_t tags[items];
    std::uint64_t counts = 0;
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) {
      tags[k] = ranking.tags[team.rank() * items + k];
      counts += std::uint64_t{1} << 4 * (tags[k] >> shift & 15);
    }
    LACUNA_IMPL_UNROLL
    for (int nibble = 0; nibble < nibbles; ++nibble) counter(nibble) = counts >> 4 * nibble & 15;
    team.barrier();

    int* run = &ranking.counters[team.rank() * (nibbles + 1)];
    int sum = 0;
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < nibbles; ++k) sum += run[k];
    sum = team.join_before(sum, {0, false}, experimental::Sum<int>{}, ranking.scan);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < nibbles; ++k) {
      const int count = run[k];
      run[k] = sum;
      sum += count;
    }
    team.barrier();

    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) ranking.tags[counter(tags[k] >> shift & 15)++] = tags[k];
    team.barrier();
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void move(const Team& team, const std::uint32_t (&tags)[items],
                                        const T* from, T* to, RawArray<T, Pass::tile>& staged,
                                        Shared& shared) const {
    const int size = pass.size(team);
    from += pass.first(team);
    T mine[items];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) {
      const int i = team.rank() + k * Team::size;
      mine[k] = i < size ? from[i] : 0;
    }
    team.barrier();
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) staged[team.rank() + k * Team::size] = mine[k];
    team.barrier();
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) {
      const int i = team.rank() + k * Team::size;
      if (i < size)
        to[shared.shifts[tags[k] >> position_bits] + i] = staged[tags[k] & position_mask];
    }
  }

  Pass pass;
};

template <class Team, class Exec, class Key, class Index, class MemorySpace>
void portable_radix_sort(const Exec& exec, SortBuffers<Key, Index>& buffers, int bits,
                         Workspace<MemorySpace>* workspace) {
  using Pass = RadixPass<Team, Key, Index>;
  const auto tiles = static_cast<int>(divide_up<std::int64_t>(buffers.count, Pass::tile));
  const std::int64_t counters = std::int64_t{Pass::digits} * tiles;
  Scratch scratch(exec, workspace);
  auto* starts = scratch.template take<Index>(counters);
  for (int shift = 0; shift < bits; shift += Pass::digit_bits) {
    const Pass pass{buffers, starts, tiles, {shift, min(+Pass::digit_bits, bits - shift)}};
    Team::launch(exec, "lacuna::sort_by_key::count", tiles, CountDigits<Team, Key, Index>{pass});
    portable_exclusive_scan<Team>(exec, "lacuna::sort_by_key::scan", starts, counters, workspace);
    Team::launch(exec, "lacuna::sort_by_key::move", tiles, MoveByDigit<Team, Key, Index>{pass});
    buffers.swap();
  }
}

}  // namespace lacuna::detail
