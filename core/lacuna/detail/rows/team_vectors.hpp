#pragma once

// Sums of dense vectors over the rows of a tile, on a team.

#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/rows/cut_totals.hpp>
#include <lacuna/detail/rows/group_walk.hpp>
#include <lacuna/detail/rows/tiles.hpp>
#include <lacuna/experimental/vector_layout.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace lacuna::detail {

// A tile's columns and row offsets in a team's shared memory. Read as they were needed, they would
// put a wait for global memory before every gather.

/// A tile whose entries are counted from its own start.
using NearTile = Tile<std::uint16_t>;

template <class Exec, class Column>
struct StagedTile {
  static constexpr int capacity = (runs_on_host<Exec> ? host_tiles : device_tiles).capacity;

  /// For all of a team's `threads`, which need a barrier before they use the result.
  template <class Offset, class Ordinal>
  KOKKOS_FORCEINLINE_FUNCTION NearTile fill(const Tile<Offset>& tile, const Ordinal* all_columns,
                                            int thread, int threads) {
    // Few tiles have more rows than four for each thread.
    constexpr int offsets_in_flight = 4;
    copy<device_items_per_thread>(all_columns + tile.first.index, tile.size, 0, columns.data(),
                                  thread, threads);
    copy<offsets_in_flight>(tile.offsets + 1, tile.rows, tile.first.index, offsets.data() + 1,
                            thread, threads);
    return {
        offsets.data(), {0, 0, tile.first.set}, tile.first_row,   tile.size, tile.rows, tile.head,
        tile.tail,      tile.head_summary,      tile.tail_summary};
  }

  /// `to[i] = from[i] - base`. Spare loads repeat the last, so that all are issued together.
  template <int Batch, class From, class To>
  KOKKOS_FORCEINLINE_FUNCTION static void copy(const From* from, int count, std::int64_t base,
                                               To* to, int thread, int threads) {
    for (int first = thread; first < count; first += Batch * threads) {
      From loaded[Batch];
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Batch; ++k) {
        loaded[k] = load_once(from + min(first + k * threads, count - 1));
      }
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Batch; ++k) {
        const int i = first + k * threads;
        if (i < count) to[i] = static_cast<To>(static_cast<std::int64_t>(loaded[k]) - base);
      }
    }
  }

  RawArray<Column, capacity> columns;
  RawArray<std::uint16_t, capacity + 2> offsets;
};

// reduce_row_vectors on a GPU. A team takes a block of features over one tile. Its lanes never
// exchange anything, so one kernel serves CUDA and the portable schedule.

/// How the features are spread over lanes. It follows from sizes alone, since it fixes the order
/// of the sums.
struct LaneSplit {
  LaneSplit(std::int64_t packs, std::int64_t tiles, int team_size) {
    // A group's load is then four cache lines; wider groups would leave too few to a team.
    constexpr std::int64_t most_lanes = 32;
    // Two packs are a memory sector.
    constexpr std::int64_t fewest_lanes = 2;
    // Below this a GPU is not full, and more, narrower teams finish sooner.
    constexpr std::int64_t enough_teams = 512;
    auto limit = min<std::int64_t>(most_lanes, team_size);
    while (limit > fewest_lanes && tiles * divide_up(packs, limit) < enough_teams) limit /= 2;
    blocks = divide_up(packs, limit);
    lanes = static_cast<int>(divide_up(packs, blocks));
  }

  int lanes;
  std::int64_t blocks;
};

/// The features of one of `lanes` that take those from `first` on.
template <class Lane>
KOKKOS_FORCEINLINE_FUNCTION Lane lane_features(std::int64_t first, int lane,
                                               [[maybe_unused]] int lanes,
                                               [[maybe_unused]] std::int64_t width) {
  if constexpr (std::is_same_v<Lane, WholePack<Lane::size>>) {
    return {first + lane * Lane::size};
  } else {
    // Interleaved, so that narrow loads coalesce as well.
    return {first + lane, lanes, width};
  }
}

/// A lane's features of all the vectors of one term.
template <class Lane, class Term>
struct LaneElements {
  static constexpr int others = other_vectors<Term>;

  KOKKOS_FORCEINLINE_FUNCTION void read(const Lane& own, const Term& term, std::int64_t stride) {
    packs[0] = own.read(term.vector, stride);
    if constexpr (others > 0) {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < others; ++k) packs[k + 1] = own.read(term.others[k], 1);
    }
  }

  /// `op.add(total, weight, feature j of each vector)`.
  template <class Op, class Total, class Weight, int... Numbers>
  KOKKOS_FORCEINLINE_FUNCTION Total add(const Op& op, const Total& total, const Weight& weight,
                                        int j,
                                        std::integer_sequence<int, Numbers...> /*all*/) const {
    return op.add(total, weight, packs[Numbers][j]...);
  }
  using All = std::make_integer_sequence<int, others + 1>;

  Pack<std::decay_t<decltype(*Term::vector)>, Lane::size> packs[others + 1];
};

/// Calls `launch(lane, teams, lanes, first_block, blocks)` until every block of features has had a
/// team for each tile. `lane` is a WholePack or a LoosePack, of `Features` or of one.
template <int Features, class Launch>
void launch_feature_blocks(const experimental::VectorLayout& layout, int tiles, int team_size,
                           const Launch& launch) {
  // A narrow vector that is no whole number of packs has a lane for each feature.
  constexpr std::int64_t widest_without_packs = 16;
  const bool whole = layout.width % Features == 0;
  const bool packed = whole || layout.width > widest_without_packs;
  const LaneSplit split(packed ? divide_up<std::int64_t>(layout.width, Features) : layout.width,
                        tiles, team_size);
  const std::int64_t per_launch = max_value<int> / tiles;
  for (std::int64_t first = 0; first < split.blocks; first += per_launch) {
    const auto blocks = static_cast<int>(min(split.blocks - first, per_launch));
    const auto with = [&](auto lane) { launch(lane, tiles * blocks, split.lanes, first, blocks); };
    if (whole && layout.aligned && layout.source_stride == 1 && layout.target_stride == 1) {
      with(WholePack<Features>{});
    } else if (packed) {
      with(LoosePack<Features>{});
    } else {
      with(LoosePack<1>{});
    }
  }
}

/// Whether an operator's rows are mostly of an entry or two, so that a row's old target should be
/// on its way while the row is summed. That costs registers.
template <class Op, class = void>
inline constexpr bool reads_target_early = false;
template <class Op>
inline constexpr bool reads_target_early<Op, std::enable_if_t<Op::reads_target_early>> = true;

/// `Lane` is a WholePack or a LoosePack.
template <class Team, class Lane, class Offset, class Op>
struct ReduceVectorTile {
  using Total = typename Op::value_type;
  static constexpr int features = Lane::size;
  using Totals = Pack<Total, features>;

  static constexpr bool is_narrow = features * sizeof(Total) < pack_bytes;
  static constexpr bool is_whole = std::is_same_v<Lane, WholePack<features>>;
  using Term = decltype(std::declval<const Op&>().sources(0, 0)(0));
  using Elements = LaneElements<Lane, Term>;
  /// Terms in flight in each lane, and the teams whose registers then fit.
  static constexpr int batch = Elements::others > 0                  ? 3
                               : is_narrow                           ? 8
                               : is_whole && !reads_target_early<Op> ? 6
                                                                     : 4;
  static constexpr unsigned resident_teams = Elements::others > 0                       ? 4
                                             : is_narrow                                ? 10
                                             : is_whole && sizeof(Totals) <= pack_bytes ? 8
                                                                                        : 6;

  struct Target {
    TargetOf<Op>* vector;
    Pack<TargetOf<Op>, features> old;
  };

  struct Shared {
    /// Each thread's totals over its two parts of long rows.
    RawArray<Totals, Team::size> parts[2];
  };

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, Shared& shared) const {
    // Neighbouring teams share a tile, whose entries are then in the cache.
    const int number = team.number() / blocks;
    const std::int64_t block = first_block + team.number() - number * blocks;
    const int groups = Team::size / lanes;
    const int group = team.rank() / lanes;
    const int lane = team.rank() - group * lanes;
    const Lane own = lane_features<Lane>(block * lanes * features, lane, lanes, layout.width);
    const bool active = group < groups && own.first < layout.width;
    const Tile<Offset> tile = tiles[number];
    const GroupWalk<Offset> walk(tile, groups, group);

    if (longest_row > walk.share()) {
      if (active) {
        walk.for_long_parts([&](Span part, bool opens) {
          shared.parts[int{opens}][team.rank()] = sum(tile, part, own);
        });
      }
      team.barrier();
    }
    if (!active) return;
    walk.for_own_rows([&](Span row) {
      const auto open_target = [&] { return open(tile, row.row, own); };
      Target target{};
      if (reads_target_early<Op> && !pieces.is_cut(tile, row.row)) target = open_target();
      const Totals totals =
          walk.is_long(row) ? join_parts(row, walk.share(), lane, shared) : sum(tile, row, own);
      if (Total* piece = pieces.piece(tile, number, row.row)) return own.write(piece, 1, totals);
      store(reads_target_early<Op> ? target : open_target(),
            results_of(op, tile.first.set, tile.first_row + row.row), own, totals);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION Totals sum(const Tile<Offset>& tile, Span span,
                                         const Lane& own) const {
    const auto source = op.sources(tile.first.set, tile.first_row + span.row);
    Totals totals;
    LACUNA_IMPL_UNROLL
    for (int j = 0; j < features; ++j) totals[j] = op.identity();
    std::int64_t index = tile.first.index + span.begin;
    int left = span.size();
    LACUNA_IMPL_NO_UNROLL
    for (; left >= batch; left -= batch, index += batch)
      add<batch>(totals, source, index, batch, own);
    // Narrow groups are many to a warp, which would take both branches anyway.
    if (left > (is_narrow ? 0 : batch / 2)) {
      add<batch - 1>(totals, source, index, left, own);
    } else if (left > 0) {
      add<batch / 2>(totals, source, index, left, own);
    }
    return totals;
  }

  /// Adds `count` entries. Spare loads repeat the last, which is cheaper than a branch for each.
  template <int Loads, class Source>
  KOKKOS_FORCEINLINE_FUNCTION void add(Totals& totals, const Source& source, std::int64_t index,
                                       int count, const Lane& own) const {
    Term terms[Loads];
    Elements elements[Loads];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Loads; ++k) terms[k] = source(index + min(k, count - 1));
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Loads; ++k) elements[k].read(own, terms[k], layout.source_stride);
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < Loads; ++k) {
      LACUNA_IMPL_UNROLL
      for (int j = 0; j < features; ++j) {
        const Total added =
            elements[k].add(op, totals[j], terms[k].weight, j, typename Elements::All());
        totals[j] = k < count ? added : totals[j];
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Totals join_parts(Span row, int share, int lane,
                                                Shared& shared) const {
    int group = row.begin / share;
    Totals totals = shared.parts[int{row.begin > group * share}][group * lanes + lane];
    for (++group; group * share < row.end; ++group) {
      const Totals part = shared.parts[0][group * lanes + lane];
      LACUNA_IMPL_UNROLL
      for (int j = 0; j < features; ++j) totals[j] = op.join(totals[j], part[j]);
    }
    return totals;
  }

  KOKKOS_FORCEINLINE_FUNCTION Target open(const Tile<Offset>& tile, int row,
                                          const Lane& own) const {
    Target target{op.target(tile.first.set, tile.first_row + row), {}};
    if (target.vector && op.reads_target())
      target.old = own.read(target.vector, layout.target_stride);
    return target;
  }

  template <class Results>
  KOKKOS_FORCEINLINE_FUNCTION void store(Target target, const Results& results, const Lane& own,
                                         const Totals& totals) const {
    if (!target.vector) return;
    LACUNA_IMPL_UNROLL
    for (int j = 0; j < features; ++j) target.old[j] = results.result(totals[j], target.old[j]);
    own.write(target.vector, layout.target_stride, target.old);
  }

  Tiles<Offset> tiles;
  Op op;
  CutTotals<Total> pieces;
  experimental::VectorLayout layout;
  std::int64_t longest_row;
  int lanes;
  std::int64_t first_block;
  int blocks;
};

/// A team for each tile and block of features.
template <class Team>
struct TeamVectors {
  template <class Exec, class Offset, class Op>
  static void reduce(const Exec& exec, const char* label, const Tiles<Offset>& tiles,
                     std::int64_t longest_row, const experimental::VectorLayout& layout,
                     const Op& op, const CutTotals<typename Op::value_type>& pieces) {
    constexpr int features =
        is_float16<TargetOf<Op>> ? pack_size<half> : pack_size<typename Op::value_type>;
    launch_feature_blocks<features>(
        layout, tiles.count(), Team::size,
        [&](auto lane, int teams, int lanes, std::int64_t first, int blocks) {
          using Kernel = ReduceVectorTile<Team, decltype(lane), Offset, Op>;
          Team::launch(exec, label, teams,
                       Kernel{tiles, op, pieces, layout, longest_row, lanes, first, blocks});
        });
  }
};

}  // namespace lacuna::detail
