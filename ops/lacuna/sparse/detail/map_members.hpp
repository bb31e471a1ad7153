#pragma once

// Maps each entry with a value that belongs to its member, without finding the entry's row.

#include <lacuna/detail/base/index_math.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/rows/host_tile.hpp>
#include <lacuna/detail/team/team.hpp>

#include <cstdint>

namespace lacuna::detail {

template <class Team, class Offset, class Load, class OfMember, class Store>
struct MapMembersInTeam {
  static constexpr int items = device_items_per_thread;
  using Steps = TeamTile<Team, items, Offset>;
  using Shared = typename Steps::RowStorage;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const Tile<Offset> tile = tiles[team.number()];
    if (tile.size == 0) return;
    const Steps steps(team, tile);
    // Loaded first, so that they arrive while the members are found.
    ItemOf<Load> loaded[items];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) {
      loaded[k] = steps.striped_below(k, tile.size) ? load(steps.striped_entry(k)) : ItemOf<Load>{};
    }
    const std::int64_t first = member_rows.quotient(tile.first_row);
    const auto last = static_cast<int>(member_rows.quotient(tile.first_row + tile.rows) - first);
    if (last == 0) {
      const auto own = of_member(first);
      return store_all(steps, tile, loaded, [&](int /*k*/) { return own; });
    }
    steps.number_spans(shared, last, [&](int member) {
      return tile.row_begin(
          static_cast<int>((first + member) * member_rows.divisor() - tile.first_row));
    });
    // A store between two of these loads would make the second wait for the first.
    decltype(of_member(first)) own[items];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) own[k] = of_member(first + shared.rows[steps.striped(k)]);
    store_all(steps, tile, loaded, [&](int k) { return own[k]; });
  }

  template <class Own>
  KOKKOS_FORCEINLINE_FUNCTION void store_all(const Steps& steps, const Tile<Offset>& tile,
                                             const ItemOf<Load> (&loaded)[items],
                                             const Own& own) const {
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) {
      if (steps.striped_below(k, tile.size)) store(steps.striped_entry(k), own(k), loaded[k]);
    }
  }

  Tiles<Offset> tiles;
  Divider member_rows;
  Load load;
  OfMember of_member;
  Store store;
};

/// Calls `store(entry, of_member(member), load(entry))` once for each entry.
template <class Exec, class Offset, class MemorySpace, class Load, class OfMember, class Store>
void map_members(const Exec& exec, const char* label,
                 const experimental::RowPartition<Offset, MemorySpace>& rows,
                 std::int64_t member_rows, const Load& load, const OfMember& of_member,
                 const Store& store) {
  const auto tiles = rows.tiles();
  if (rows.entries() == 0 || tiles.count() == 0) return;
  if constexpr (runs_on_host<Exec>) {
    for_each_host_tile(exec, label, tiles.count(), [=](int number) {
      const auto tile = tiles[number];
      for_each_member(tile, member_rows, [&](const MemberPart& part) {
        const auto own = of_member(part.member);
        for (int i = part.begin; i < part.end; ++i)
          store(tile.first + i, own, load(tile.first + i));
      });
    });
  } else {
    using Team = DeviceTeam<Exec>;
    Team::launch(exec, label, tiles.count(),
                 MapMembersInTeam<Team, Offset, Load, OfMember, Store>{tiles, Divider(member_rows),
                                                                       load, of_member, store});
  }
}

}  // namespace lacuna::detail
