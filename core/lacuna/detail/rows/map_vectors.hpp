#pragma once

// A dense vector for each entry, from the terms that reduce_row_vectors would add up:
//
//     op.entry_targets(set, row)[entry] = op.add(op.identity(), the entry's term)
//
// `entry_targets` is a Strided over the entries' first features.

#include <lacuna/detail/rows/host_vectors.hpp>
#include <lacuna/detail/rows/team_vectors.hpp>
#include <lacuna/detail/team/team.hpp>

#include <cstdint>
#include <utility>

namespace lacuna::detail {

template <class Team, class Lane, class Offset, class Op>
struct MapVectorTile {
  using Term = decltype(std::declval<const Op&>().sources(0, 0)(0));
  using Elements = LaneElements<Lane, Term>;
  /// Terms in flight in each lane.
  static constexpr int batch = Elements::others > 1 ? 2 : 4;
  static constexpr unsigned resident_teams = 4;
  struct Shared {};

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, Shared& /*shared*/) const {
    const int number = team.number() / blocks;
    const std::int64_t block = first_block + team.number() - number * blocks;
    const int group = team.rank() / lanes;
    const Lane own = lane_features<Lane>(block * lanes * Lane::size, team.rank() - group * lanes,
                                         lanes, layout.width);
    if (group >= Team::size / lanes || own.first >= layout.width) return;
    const Tile<Offset> tile = tiles[number];
    const GroupWalk<Offset> walk(tile, Team::size / lanes, group);
    if (longest_row > walk.share()) {
      walk.for_long_parts([&](Span part, bool /*opens*/) { map(tile, part, own); });
    }
    walk.for_own_rows([&](Span row) {
      if (!walk.is_long(row)) map(tile, row, own);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void map(const Tile<Offset>& tile, Span span, const Lane& own) const {
    const auto source = op.sources(tile.first.set, tile.first_row + span.row);
    const auto targets = op.entry_targets(tile.first.set, tile.first_row + span.row);
    using Target = std::decay_t<decltype(targets[0])>;
    LACUNA_IMPL_NO_UNROLL
    for (int first = span.begin; first < span.end; first += batch) {
      Term terms[batch];
      Elements elements[batch];
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k)
        terms[k] = source(tile.first.index + min(first + k, span.end - 1));
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) elements[k].read(own, terms[k], layout.source_stride);
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        Pack<Target, Lane::size> results;
        LACUNA_IMPL_UNROLL
        for (int j = 0; j < Lane::size; ++j) {
          results[j] = static_cast<Target>(
              elements[k].add(op, op.identity(), terms[k].weight, j, typename Elements::All()));
        }
        if (first + k < span.end)
          own.write(&targets[tile.first.index + first + k], layout.target_stride, results);
      }
    }
  }

  Tiles<Offset> tiles;
  Op op;
  experimental::VectorLayout layout;
  std::int64_t longest_row;
  int lanes;
  std::int64_t first_block;
  int blocks;
};

inline namespace LACUNA_IMPL_HOST_ABI {

template <class Offset, class Op>
struct HostMapVectors {
  using Term = decltype(std::declval<const Op&>().sources(0, 0)(0));
  using Others = std::make_integer_sequence<int, other_vectors<Term>>;

  void operator()(int number) const {
    const Tile<Offset> tile = tiles[number];
    for (int row = 0; row < span_count(tile); ++row) {
      const Span span = span_of(tile, row);
      const auto source = op.sources(tile.first.set, tile.first_row + row);
      const auto targets = op.entry_targets(tile.first.set, tile.first_row + row);
      for (int i = span.begin; i < span.end; ++i) {
        const Term coming = source(tile.first.index + min(i + gather_distance, tile.size - 1));
        prefetch_vector(coming.others[0], layout.width);
        write(source(tile.first.index + i), &targets[tile.first.index + i]);
      }
    }
  }

  template <class Target>
  void write(const Term& term, Target* target) const {
    const auto result = [&](std::int64_t f, std::int64_t stride) {
      return static_cast<Target>(
          add_feature(op, op.identity(), term, term.vector[f * stride], f, Others()));
    };
    if (layout.source_stride == 1 && layout.target_stride == 1) {
      LACUNA_IMPL_SIMD
      for (std::int64_t f = 0; f < layout.width; ++f) target[f] = result(f, 1);
    } else {
      for (std::int64_t f = 0; f < layout.width; ++f)
        target[f * layout.target_stride] = result(f, layout.source_stride);
    }
  }

  Tiles<Offset> tiles;
  Op op;
  experimental::VectorLayout layout;
};

template <class Backend, class Exec, class Offset, class MemorySpace, class Op>
void map_entry_vectors(const Exec& exec, const char* label,
                       const experimental::RowPartition<Offset, MemorySpace>& rows,
                       const experimental::VectorLayout& layout, const Op& op) {
  using Team = BackendFor<Exec, Backend>;
  const Tiles<Offset> tiles = rows.tiles();
  if (rows.entries() == 0 || tiles.count() == 0 || layout.width == 0) return;
  if constexpr (is_host<Team>) {
    const HostMapVectors<Offset, Op> kernel{tiles, op, layout};
    for_each_index_dynamic(exec, label, tiles.count(), host_tiles_per_turn,
                           RunHostTile<decltype(kernel)>{kernel});
  } else {
    launch_feature_blocks<pack_size<std::decay_t<decltype(op.entry_targets(0, 0)[0])>>>(
        layout, tiles.count(), Team::size,
        [&](auto lane, int teams, int lanes, std::int64_t first, int blocks) {
          using Kernel = MapVectorTile<Team, decltype(lane), Offset, Op>;
          Team::launch(exec, label, teams,
                       Kernel{tiles, op, layout, rows.longest_row(), lanes, first, blocks});
        });
  }
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
