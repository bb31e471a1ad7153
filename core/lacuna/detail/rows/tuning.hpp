#pragma once

#include <lacuna/detail/backend.hpp>
#include <lacuna/detail/rows/tiles.hpp>
#include <lacuna/detail/scalar.hpp>

#include <cstdint>

namespace lacuna::detail {

/// Threads that share a tile on a GPU. Larger teams wait longer at barriers; smaller ones cut more
/// rows.
inline constexpr int device_team_size = 128;

/// Odd, so that threads reading consecutive runs hit different shared-memory banks.
inline constexpr int device_items_per_thread = 15;

/// Slack is idle lanes on a GPU, so it only just covers the rows of common stencils and meshes.
inline constexpr TileGeometry device_tiles{device_team_size * device_items_per_thread, 96};

/// With a vector at each entry a tile is long work, so a small matrix gets shorter ones, to fill a
/// GPU. They follow from its sizes alone, since they fix the order of the sums.
constexpr TileGeometry device_vector_tiles(std::int64_t rows_and_entries,
                                           std::int64_t longest_row) {
  // About as many teams as run at once.
  constexpr std::int64_t enough_tiles = 1024;
  constexpr std::int64_t least_pitch = 32;
  // Up to here, one team adds a row in less time than a second kernel takes to join its pieces.
  constexpr std::int64_t longest_whole = 512;
  const std::int64_t pitch = larger(divide_up(rows_and_entries, enough_tiles), least_pitch);
  const std::int64_t slack = longest_row <= longest_whole
                                 ? longest_row
                                 : smaller<std::int64_t>(pitch - 1, device_tiles.slack);
  if (pitch + slack >= device_tiles.capacity) return device_tiles;
  return {static_cast<int>(pitch + slack), static_cast<int>(slack)};
}

/// A host tile stays in the first-level cache. Slack costs nothing there, and spares rows a second
/// reading.
inline constexpr TileGeometry host_tiles{4096, 2000};

/// Tiles that gather miss the cache unequally, so threads take a few at a time.
inline constexpr int host_tiles_per_turn = 4;

/// The same for tiles of single numbers, where one of many short rows takes the longest.
inline constexpr int light_host_tiles_per_turn = 32;

/// So few of those are done before other threads could start.
inline constexpr int light_host_tiles_alone = 3;

template <class MemorySpace>
inline constexpr TileGeometry tiles_for = is_device_memory<MemorySpace> ? device_tiles : host_tiles;

}  // namespace lacuna::detail
