#pragma once

// A pass on a GPU. A group of vector lanes walks a row, each lane with one or two packs of every
// vector in its registers. Wider vectors take several rounds, each of which finds the weights
// again.

#include <lacuna/detail/algorithm/sort_buffers.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/rows/cut_totals.hpp>
#include <lacuna/detail/rows/group_walk.hpp>
#include <lacuna/detail/rows/lanes.hpp>
#include <lacuna/detail/rows/team_vectors.hpp>
#include <lacuna/detail/rows/tiles.hpp>
#include <lacuna/detail/team/launch.hpp>
#include <lacuna/sparse/detail/attention/lane_sums.hpp>

#include <cstddef>
#include <cstdint>

namespace lacuna::detail::attend {

/// What a lane holds of every vector.
template <class Exec, int Packs, bool InRounds>
struct LaneShare {
  /// The lanes that load a cache line together. A CPU has one lane.
  static constexpr int line = runs_on_host<Exec> ? 1 : 8;
  static constexpr int packs = Packs;
  static constexpr int most_lanes = Packs == 1 || runs_on_host<Exec> ? line : 32;
  static constexpr int fewest_lanes = InRounds ? most_lanes : Packs == 1 ? 1 : line;
  /// Whether a vector may have more packs than a group's lanes hold.
  static constexpr bool in_rounds = InRounds;

  /// Entries whose vectors are in flight together, and the teams whose registers then fit.
  static constexpr int batch = 4;
  template <class Pass>
  static constexpr unsigned resident_teams = InRounds          ? 2
                                             : Pass::dots == 0 ? 8
                                                               : 7 - Packs - Pass::dots;
};

template <class Exec, class Share, class Offset, class Pass>
struct LaneKernel {
  static constexpr unsigned resident_teams = Share::template resident_teams<Pass>;
  using Member = TeamMember<Exec>;
  using Sums = LaneSums<VectorLanes<Member>, Share, Pass>;
  using Held = typename Sums::Held;

  struct Shared {
    /// Each lane's sums over the part of a long row that its group continues.
    RawArray<Held, device_team_size> continued;
    StagedTile<Exec, typename Pass::Column> staged;
    int is_wanted;
  };

  KOKKOS_FUNCTION void operator()(const Member& member) const {
    const VectorLanes<Member> group(member, lanes);
    const int number = member.league_rank() >> split_bits;
    const int part = member.league_rank() & ((1 << split_bits) - 1);
    const int groups = member.team_size();
    auto& shared = *static_cast<Shared*>(
        member.team_scratch(0).get_shmem_aligned(sizeof(Shared), alignof(Shared)));
    const int thread = member.team_rank() * lanes + group.lane();
    const Tile<Offset> whole = tiles[number];
    if constexpr (Pass::is_selective) {
      if (thread == 0) shared.is_wanted = 0;
      const bool is_wanted = wants_rows(pass, whole, thread, groups * lanes);
      member.team_barrier();
      if (is_wanted) Kokkos::atomic_fetch_or(&shared.is_wanted, 1);
      member.team_barrier();
      if (shared.is_wanted == 0) {
        if (part == 0 && thread == 0) clear_pieces(pieces, whole, number);
        return;
      }
    }
    const auto tile = shared.staged.fill(whole, pass.columns, thread, groups * lanes);
    member.team_barrier();
    // The teams of a tile all take short rows, and the first of them the long ones.
    const GroupWalk in_team(tile, groups, member.team_rank());
    const GroupWalk in_tile(tile, groups << split_bits, part * groups + member.team_rank());

    const int end = Share::in_rounds ? packs : 1;
    const int step = lanes * Share::packs;
    LACUNA_IMPL_NO_UNROLL
    for (int first = 0; first < end; first += step) {
      const Sums sums{pass, group, shared.staged.columns.data(), whole.first.index, lanes, first};
      if (part == 0 && longest_row > in_team.share()) {
        // A group's last part may begin a row, which it then finishes.
        Held held{};
        Span begun{};
        in_team.for_long_parts([&](Span span, bool /*opens*/) {
          held = sums.over(tile, span);
          const Span row = span_of(tile, span.row);
          if (span.begin > row.begin) shared.continued[thread] = held;
          if (span.begin == row.begin) begun = row;
        });
        member.team_barrier();
        for (int next = member.team_rank() + 1; next * in_team.share() < begun.end; ++next) {
          held.join(shared.continued[next * lanes + group.lane()]);
        }
        if (begun.size() > 0) finish(tile, number, begun.row, sums, held);
        if (first + step < end) member.team_barrier();
      }
      in_tile.for_own_rows([&](Span span) {
        if (!in_team.is_long(span)) finish(tile, number, span.row, sums, sums.over(tile, span));
      });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(const NearTile& tile, int number, int row,
                                          const Sums& sums, const Held& held) const {
    if (Piece<Pass>* const cut = pieces.piece(tile, number, row)) {
      LACUNA_IMPL_UNROLL
      for (int p = 0; p < Share::packs; ++p) {
        if (sums.pack(p) < packs) cut[sums.pack(p)] = held.piece(p);
      }
      return;
    }
    const Place place = pass.place_of(tile.first.set, tile.first_row + row);
    LACUNA_IMPL_UNROLL
    for (int p = 0; p < Share::packs; ++p) store_pack(pass, place, sums.pack(p), held.piece(p));
    if (sums.pack(0) == 0) pass.close(place, held);
  }

  Tiles<Offset> tiles;
  Pass pass;
  CutTotals<Piece<Pass>> pieces;
  std::int64_t longest_row;
  int packs;
  int lanes;
  /// A tile is divided among 2^split_bits teams.
  int split_bits;
};

/// The order of the sums follows from the widths alone. On a CPU this serves the tests.
struct LaneSchedule {
  template <class Exec, class Offset, class Pass>
  static void sweep(const Exec& exec, const char* label, const Tiles<Offset>& tiles,
                    std::int64_t longest_row, const Pass& pass,
                    const CutTotals<Piece<Pass>>& pieces) {
    // With few tiles, several teams share each, to fill the GPU.
    constexpr int enough_teams = 1024;
    constexpr int most_split_bits = 5;
    // Passes that find scores all take the same lanes, so that they find the same bits.
    const int widest = max(pass.packs[key_side], Pass::dots > 0 ? pass.packs[value_side] : 0);
    const int split_bits = min(bits_for(enough_teams / tiles.count()), most_split_bits);
    const auto launch = [&](auto share) {
      using Kernel = LaneKernel<Exec, decltype(share), Offset, Pass>;
      const int lanes = 1 << bits_for(min(divide_up(widest, share.packs), share.most_lanes));
      const int groups = min(device_team_size / lanes, static_cast<int>(exec.concurrency()));
      for_each_team<TeamNeeds<device_team_size, sizeof(typename Kernel::Shared) + pack_bytes>>(
          exec, label, {tiles.count() << split_bits, groups, lanes},
          Kernel{tiles, pass, pieces, longest_row, output_packs(pass), lanes, split_bits});
    };
    using Narrow = LaneShare<Exec, 1, false>;
    using Wide = LaneShare<Exec, 2, false>;
    if (widest <= Narrow::packs * Narrow::most_lanes) {
      launch(Narrow{});
    } else if (widest <= Wide::packs * Wide::most_lanes) {
      launch(Wide{});
    } else {
      launch(LaneShare<Exec, 2, true>{});
    }
  }
};

}  // namespace lacuna::detail::attend
