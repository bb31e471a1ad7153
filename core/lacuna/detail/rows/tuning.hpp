#pragma once

#include <lacuna/detail/backend.hpp>
#include <lacuna/detail/rows/tiles.hpp>

namespace lacuna::detail {

/// Threads that share a tile on a GPU. Larger teams wait longer at barriers; smaller ones cut more
/// rows.
inline constexpr int device_team_size = 128;

/// Odd, so that threads reading consecutive runs hit different shared-memory banks.
inline constexpr int device_items_per_thread = 15;

/// Slack is idle lanes on a GPU, so it only just covers the rows of common stencils and meshes.
inline constexpr TileGeometry device_tiles{device_team_size * device_items_per_thread, 96};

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
