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
#include <lacuna/detail/team/team.hpp>
#include <lacuna/sparse/detail/attention/common.hpp>
#include <lacuna/sparse/detail/attention/lane_sums.hpp>
#include <lacuna/sparse/detail/attention/passes.hpp>
#include <lacuna/sparse/detail/attention/statistics.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace lacuna::detail::attention_impl {

/// What a kernel is ready for.
enum class Scope {
  /// The rows are the pattern's own, and each head has its own keys.
  plain,
  usual,
  /// Also dropout and a Variation.
  varied
};

/// What a lane holds of every vector. It sums at most eight features.
template <class Exec, class Scalar, bool IsWide, bool InRounds, Scope Ready>
struct LaneShare {
  /// A CPU has one lane.
  static constexpr int line = runs_on_host<Exec> ? 1 : line_lanes;
  static constexpr int packs = IsWide && sizeof(Scalar) > 2 ? 2 : 1;
  static constexpr int most_lanes = IsWide && !runs_on_host<Exec> ? 32 : line;
  static constexpr int fewest_lanes = InRounds ? most_lanes : IsWide ? line : 1;
  /// Whether a vector may have more packs than a group's lanes hold.
  static constexpr bool in_rounds = InRounds;
  static constexpr bool is_plain = Ready == Scope::plain;
  static constexpr bool may_vary = Ready == Scope::varied;

  /// Entries whose vectors are in flight together, and the teams whose registers then fit.
  static constexpr int batch = 4;
  template <class Pass>
  static constexpr unsigned resident_teams() {
    constexpr int lost_to_variation = may_vary && (Pass::dots == 1 || Pass::owns_keys);
    if (InRounds) return 2;
    // It mostly streams the vectors for the statistics.
    if (Pass::is_selective) return 5;
    if (sizeof(Scalar) == 2) return 7 - 2 * Pass::dots - lost_to_variation;
    return Pass::dots == 0 ? 8 : 7 - packs - Pass::dots - (packs - 1) * lost_to_variation;
  }
};

/// Whether the groups of a warp take neighbouring heads of one row. They then share cache lines,
/// and finish together, which counts for the narrow heads and short rows of graph layers.
template <class Share, class Pass>
inline constexpr bool folds = Share::may_vary && !Share::in_rounds;

template <class Exec, class Share, class Offset, class Pass>
struct LaneKernel {
  static constexpr unsigned resident_teams = Share::template resident_teams<Pass>();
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
    const int folded = folds<Share, Pass> ? fold_bits : 0;
    int number = member.league_rank() >> split_bits;
    if constexpr (folds<Share, Pass>) {
      const int block = tiles.set_of(number);
      const int set = (block << folded) + (member.team_rank() & ((1 << folded) - 1));
      number += (set - block) * tiles.per_set;
    }
    const int part = member.league_rank() & ((1 << split_bits) - 1);
    // Of those that work on this set.
    const int groups = member.team_size() >> folded;
    const int rank = member.team_rank() >> folded;
    const int threads = member.team_size() * lanes;
    auto& shared = *static_cast<Shared*>(
        member.team_scratch(0).get_shmem_aligned(sizeof(Shared), alignof(Shared)));
    const int thread = member.team_rank() * lanes + group.lane();
    const Tile<Offset> whole = tiles[number];
    if constexpr (Pass::is_selective) {
      if (thread == 0) shared.is_wanted = 0;
      if (pass.queries.are_found_in_pass)
        find_statistics(whole, group, part * groups + rank, groups << split_bits);
      const int in_set = rank * lanes + group.lane();
      const bool is_wanted = wants_rows(pass, whole, in_set, groups * lanes);
      member.team_barrier();
      if (is_wanted) Kokkos::atomic_fetch_or(&shared.is_wanted, 1);
      member.team_barrier();
      if (shared.is_wanted == 0) {
        if (part == 0 && in_set == 0) clear_pieces(pieces, whole, number);
        return;
      }
    }
    const auto tile = shared.staged.fill(whole, pass.columns, thread, threads);
    member.team_barrier();
    // The teams of a tile all take short rows, and the first of them the long ones.
    const GroupWalk in_team(tile, groups, rank);
    const GroupWalk in_tile(tile, groups << split_bits, part * groups + rank);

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
        for (int next = rank + 1; next * in_team.share() < begun.end; ++next) {
          held.join(shared.continued[thread + ((next - rank) << folded) * lanes]);
        }
        if (begun.size() > 0) finish(tile, number, begun.row, sums, held);
        if (first + step < end) member.team_barrier();
      }
      in_tile.for_own_rows([&](Span span) {
        if (!in_team.is_long(span)) finish(tile, number, span.row, sums, sums.over(tile, span));
      });
    }
  }

  /// Of the rows that end in the tile.
  KOKKOS_FORCEINLINE_FUNCTION void find_statistics(const Tile<Offset>& tile,
                                                   const VectorLanes<Member>& group, int rank,
                                                   int groups) const {
    constexpr int queries = Share::batch / Share::packs;
    LACUNA_IMPL_NO_UNROLL
    for (int row = rank; row < tile.rows; row += queries * groups) {
      pass.queries.template find_in_lanes<queries, Share::packs, Share::most_lanes>(
          group, lanes, divide_up(tile.rows - row, groups),
          [&](int q) { return pass.place_of(tile.first.set, tile.first_row + row + q * groups); });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(const NearTile& tile, int number, int row,
                                          const Sums& sums, const Held& held) const {
    if (PartialSums<Pass>* const cut = pieces.piece(tile, number, row)) {
      LACUNA_IMPL_UNROLL
      for (int p = 0; p < Share::packs; ++p) {
        if (sums.pack(p) < packs) cut[sums.pack(p)] = held.piece(p);
      }
      return;
    }
    const Place place = pass.place_of(tile.first.set, tile.first_row + row, !Share::is_plain);
    LACUNA_IMPL_UNROLL
    for (int p = 0; p < Share::packs; ++p) store_pack(pass, place, sums.pack(p), held.piece(p));
    if (sums.pack(0) == 0) pass.close(place, held);
  }

  Tiles<Offset> tiles;
  Pass pass;
  CutTotals<PartialSums<Pass>> pieces;
  std::int64_t longest_row;
  int packs;
  int lanes;
  /// A tile is divided among 2^split_bits teams.
  int split_bits;
  /// A team takes its tile for 2^fold_bits heads.
  int fold_bits;
};

/// The tiles that a GPU sweeps. The teams of a tile share only its short rows, so a small pattern
/// with long ones needs shorter tiles, unless several sets fill the GPU. Shorter tiles also find
/// the statistics sooner. They must cut no row, whose pieces would take too much scratch.
template <class Pass, class Rows>
Rows tiled_for_teams(const Rows& rows) {
  constexpr std::int64_t longest_short_row = 64;
  const bool is_lopsided = rows.longest_row() > longest_short_row && rows.tiles().sets == 1;
  if (!Pass::is_selective && !is_lopsided) return rows;
  const Rows shorter = rows.for_vectors(1);
  return shorter.most_cuts() == 0 ? shorter : rows;
}

/// With few tiles, several teams share each to fill the GPU, as long as their groups get a row.
inline int split_bits_for(std::int64_t teams, std::int64_t groups, std::int64_t rows_in_tile) {
  // Three rounds of those that a large GPU runs at once.
  constexpr int most_teams = 1536;
  constexpr int most_bits = 5;
  int bits = 0;
  while (bits < most_bits && 2 * teams << bits <= most_teams && groups << bits < rows_in_tile)
    ++bits;
  return bits;
}

/// The order of the sums follows from the tiles, the widths and the heads alone.
template <class Team, class Exec, class Offset, class MemorySpace, class Pass>
void sweep_in_teams(const Exec& exec, const char* label,
                    const experimental::RowPartition<Offset, MemorySpace>& rows, const Pass& pass,
                    const CutTotals<PartialSums<Pass>>& pieces) {
  const Tiles<Offset> tiles = rows.tiles();
  // Passes that find scores all take the same lanes, so that they find the same bits.
  const int widest = max(pass.packs[key_side], Pass::dots > 0 ? pass.packs[value_side] : 0);
  const auto most_lanes = [sure = sure_lanes(exec)](auto share) {
    return min(+share.most_lanes, sure);
  };
  const auto launch = [&](auto share) {
    using Kernel = LaneKernel<Exec, decltype(share), Offset, Pass>;
    const int lanes = 1 << bits_for(min(divide_up(widest, share.packs), most_lanes(share)));
    const int groups = groups_in_team<Team>(exec, lanes);
    int fold_bits = 0;
    if constexpr (folds<decltype(share), Pass>) {
      const std::int64_t sizes = pass.stacking.heads() | groups | max(32 / lanes, 1);
      while ((sizes >> fold_bits & 1) == 0) ++fold_bits;
    }
    const int teams = tiles.count() >> fold_bits;
    const int split_bits = split_bits_for(teams, groups >> fold_bits,
                                          divide_up<std::int64_t>(rows.rows(), tiles.per_set));
    for_each_team<TeamNeeds<device_team_size, sizeof(typename Kernel::Shared) + pack_bytes>>(
        exec, label, {teams << split_bits, groups, lanes},
        Kernel{tiles, pass, pieces, rows.longest_row(), output_packs(pass), lanes, split_bits,
               fold_bits});
  };
  using Scalar = typename Pass::Scalar;
  const auto launch_whole = [&](auto is_wide) {
    constexpr bool wide = decltype(is_wide)::value;
    // Not knowing that costs these passes an eighth on short rows, and the others nothing.
    if constexpr (Pass::first_output == value_side || Pass::dots == 0) {
      if (!pass.origins && pass.group.divisor() == 1 && !pass.varies())
        return launch(LaneShare<Exec, Scalar, wide, false, Scope::plain>{});
    }
    if constexpr (Pass::dots > 0 && !Pass::is_selective) {
      if (pass.varies()) return launch(LaneShare<Exec, Scalar, wide, false, Scope::varied>{});
    }
    // A pass that is seldom needed has only one kernel.
    constexpr Scope scope = Pass::is_selective ? Scope::varied : Scope::usual;
    launch(LaneShare<Exec, Scalar, wide, false, scope>{});
  };
  using Narrow = LaneShare<Exec, Scalar, false, false, Scope::usual>;
  using Wide = LaneShare<Exec, Scalar, true, false, Scope::usual>;
  if (widest <= Narrow::packs * Narrow::most_lanes) {
    launch_whole(std::false_type());
  } else if (widest <= Wide::packs * most_lanes(Wide{})) {
    launch_whole(std::true_type());
  } else {
    launch(LaneShare<Exec, Scalar, true, true, Scope::varied>{});
  }
}

}  // namespace lacuna::detail::attention_impl
