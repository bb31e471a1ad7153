#pragma once

// How a GPU's threads are dealt out. Each takes one part of a system: a few rows, or at a higher
// level one segment. A team takes a tile: consecutive parts of each of several systems.

#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/message.hpp>
#include <lacuna/detail/base/scalar.hpp>
#include <lacuna/error.hpp>

#include <cstdint>

namespace lacuna::detail::tridiagonal {

/// Elements in the 32 bytes that a GPU reads at least.
template <class T>
inline constexpr int sector_elements = 32 / sizeof(T);

/// One thread's work.
struct Seat {
  std::int64_t system;
  std::int64_t tile;
  /// The system and the part, within the team.
  int lane;
  int part;
  /// Whether the thread has a place in the tile. Even then its system may lie beyond the batch.
  bool in_tile;
};

struct Tiling {
  /// A tile has up to `most_parts` of the `all_parts` of each of its systems. Those are a
  /// multiple of `lane_unit` if it has room for so many.
  Tiling(int team_size, std::int64_t systems, std::int64_t all_parts, int most_parts,
         bool parts_are_fastest, int lane_unit = 1)
      : count(systems),
        tiles(divide_up<std::int64_t>(all_parts, most_parts)),
        parts(static_cast<int>(divide_up(all_parts, tiles))),
        lanes(team_size / parts < lane_unit ? team_size / parts
                                            : team_size / parts / lane_unit * lane_unit),
        parts_fastest(parts_are_fastest),
        groups(divide_up<std::int64_t>(count, lanes)) {}

  /// Throws OverflowError.
  int teams() const {
    const std::int64_t all = groups.divisor() * tiles;
    if (all > max_value<int>)
      throw OverflowError(message("tridiagonal_solve", all, " tiles are too many for one launch"));
    return static_cast<int>(all);
  }

  /// Neighbouring teams take the same tile of other systems, which may share cache lines with it.
  KOKKOS_FORCEINLINE_FUNCTION Seat seat(int team, int rank) const {
    const std::int64_t tile = groups.quotient(team);
    const unsigned fast_extent = parts_fastest ? parts : lanes;
    const auto slow = static_cast<int>(rank / fast_extent);
    const auto fast = static_cast<int>(rank % fast_extent);
    const int lane = parts_fastest ? slow : fast;
    const std::int64_t system = (team - tile * groups.divisor()) * lanes + lane;
    return {system, tile, lane, parts_fastest ? fast : slow, rank < parts * lanes};
  }

  std::int64_t count;
  /// In each system.
  std::int64_t tiles;
  int parts;
  int lanes;
  /// Whether consecutive threads take consecutive parts, and not consecutive systems.
  bool parts_fastest;
  Divider groups;
};

}  // namespace lacuna::detail::tridiagonal
