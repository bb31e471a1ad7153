#pragma once

// An exclusive scan on teams: sum each tile, scan the sums, then scan each tile from its sum.
// Kokkos 3's own scan on CUDA counts its elements in an int.

#include <lacuna/detail/backend.hpp>
#include <lacuna/detail/portable/team.hpp>
#include <lacuna/detail/raw_array.hpp>
#include <lacuna/detail/scratch.hpp>
#include <lacuna/experimental/reducers.hpp>

#include <cstdint>

namespace lacuna::detail {

template <class Team, class Integer>
struct ScanTile {
  /// Odd, against bank conflicts.
  static constexpr int items = 11;
  static constexpr int tile = Team::size * items;

  struct Shared {
    RawArray<Integer, tile> terms;
    typename Team::template ScanStorage<Integer> scan;
  };

  KOKKOS_FUNCTION void operator()(const Team& team, Shared& shared) const {
    const std::int64_t first = std::int64_t{team.number()} * tile + team.rank();
    Integer terms[items];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) {
      terms[k] = first + k * Team::size < count ? data[first + k * Team::size] : 0;
    }
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) shared.terms[team.rank() + k * Team::size] = terms[k];
    team.barrier();

    Integer* run = &shared.terms[team.rank() * items];
    Integer own = 0;
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) own += terms[k] = run[k];
    Integer sum = team.join_before(own, {0, false}, experimental::Sum<Integer>{}, shared.scan);
    if (sum_only) {
      if (team.rank() == Team::size - 1) tile_sums[team.number()] = sum + own;
      return;
    }

    if (tile_sums) sum += tile_sums[team.number()];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) {
      run[k] = sum;
      sum += terms[k];
    }
    team.barrier();
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < items; ++k) {
      if (first + k * Team::size >= count) break;
      data[first + k * Team::size] = shared.terms[team.rank() + k * Team::size];
    }
  }

  Integer* data;
  std::int64_t count;
  Integer* tile_sums;
  bool sum_only;
};

template <class Team, class Exec, class Integer, class MemorySpace>
void portable_exclusive_scan(const Exec& exec, const char* label, Integer* data, std::int64_t count,
                             Workspace<MemorySpace>* workspace) {
  using Kernel = ScanTile<Team, Integer>;
  if (count == 0) return;
  const auto tiles = static_cast<int>(divide_up<std::int64_t>(count, Kernel::tile));
  Scratch scratch(exec, workspace);
  Integer* tile_sums = nullptr;
  if (tiles > 1) {
    tile_sums = scratch.template take<Integer>(tiles);
    Team::launch(exec, label, tiles, Kernel{data, count, tile_sums, true});
    portable_exclusive_scan<Team>(exec, label, tile_sums, tiles, workspace);
  }
  Team::launch(exec, label, tiles, Kernel{data, count, tile_sums, false});
}

}  // namespace lacuna::detail
