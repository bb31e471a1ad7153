#pragma once

// A dot product of two dense vectors for each entry, on a GPU.

#include <lacuna/blas/detail/sddmm/common.hpp>
#include <lacuna/detail/algorithm/sort_buffers.hpp>
#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/rows/group_walk.hpp>
#include <lacuna/detail/rows/lanes.hpp>
#include <lacuna/detail/rows/team_vectors.hpp>
#include <lacuna/detail/team/launch.hpp>
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
#include <lacuna/detail/cuda/lanes.hpp>
#endif

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// Eight packs are a cache line; more lanes would only lengthen the sum across them.
inline constexpr int most_sample_lanes = 8;

/// Groups of vector lanes. A lane has the same features with and without wide loads, so alignment
/// does not change the bits. It has `Packs` packs of each vector in flight.
template <class Exec, bool Aligned, bool Shuffles, int Packs, class Scalar, class Ordinal,
          class Offset>
struct SampleInLanes {
  static constexpr int team_threads = runs_on_host<Exec> ? 1 : device_team_size;
  static constexpr int features = pack_size<Scalar>;
  /// Entries whose loads are in flight together, and which share each load of the row's vector.
  static constexpr int batch = Shuffles ? most_sample_lanes : 4;
  static constexpr unsigned resident_teams = !Shuffles            ? 0
                                             : Packs > 1          ? 4
                                             : is_float16<Scalar> ? 5
                                                                  : 6;
  using Member = TeamMember<Exec>;
  using Staged = StagedTile<Exec, Ordinal>;
  using Row = typename Sampling<Scalar, Ordinal, Offset>::Row;

  /// Under a condition, the compiler would wait for each load of 16-bit numbers to split it up.
  static constexpr bool in_words = Aligned && is_float16<Scalar>;
  using Loaded = std::conditional_t<in_words, Pack<std::uint32_t, 4>, Pack<Scalar, features>>;

  using Sum = Accumulator<Scalar>;
  using SumOfDots = SumOfArrays<Sum, batch>;
  using Dots = typename SumOfDots::value_type;

  KOKKOS_FUNCTION void operator()(const Member& member) const {
    const Tile<Offset> whole = tile_of(member.league_rank());
    const int vector_length = min(lanes, +team_threads);
    auto& staged = *static_cast<Staged*>(
        member.team_scratch(0).get_shmem_aligned(sizeof(Staged), alignof(Staged)));
    const int thread =
        member.team_rank() * vector_length + VectorLanes<Member>(member, vector_length).lane();
    const NearTile tile = staged.fill(whole, sampling.columns, thread, team_threads);
    member.team_barrier();
    const GroupWalk walk(tile, member.team_size(), member.team_rank());
    const auto visit = [&](Span span) {
      const Row row = sampling.row(whole, span.row);
      sample(member, row, staged.columns.data() + span.begin, span.size(), row.shift + span.begin);
    };
    if (longest_row > walk.share()) {
      walk.for_long_parts([&](Span span, bool /*opens*/) { visit(span); });
    }
    walk.for_own_rows([&](Span span) {
      if (!walk.is_long(span)) visit(span);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION Tile<Offset> tile_of(int team) const {
    Tile<Offset> tile = sampling.tiles[in_pairs ? 2 * team : team];
    if (in_pairs && 2 * team + 1 < sampling.tiles.count()) {
      const Tile<Offset> next = sampling.tiles[2 * team + 1];
      tile.tail = tile.size + next.tail;
      tile.size += next.size;
      tile.rows += next.rows;
    }
    return tile;
  }

  KOKKOS_FORCEINLINE_FUNCTION void sample(const Member& member, const Row& row,
                                          const Ordinal* columns, int size,
                                          std::int64_t position) const {
    LACUNA_IMPL_NO_UNROLL
    for (int i = 0; i < size; i += batch) {
      const int count = min(size - i, +batch);
      const Scalar* partners[batch];
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        partners[k] = sampling.partner(row, columns[i + min(k, count - 1)]);
      }
      finish(member, row.left, partners, count, position + i, std::bool_constant<Shuffles>{});
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(const Member& member, const Scalar* left,
                                          const Scalar* const (&partners)[batch], int count,
                                          std::int64_t position,
                                          std::false_type /*shuffles*/) const {
    Dots dots{};
    Kokkos::parallel_reduce(
        Kokkos::ThreadVectorRange(member, lanes),
        [&](int lane, Dots& partial) { add_lane(lane, left, partners, count, partial); },
        NestedReducer<SumOfDots>{{}, &dots});
    Kokkos::parallel_for(Kokkos::ThreadVectorRange(member, count), [&](int own) {
      Sum dot = dots.of[0];
      LACUNA_IMPL_UNROLL
      for (int k = 1; k < batch; ++k) dot = own == k ? dots.of[k] : dot;
      sampling.store(position + own, dot);
    });
  }

#ifdef LACUNA_IMPL_CUDA_SCHEDULE
  /// With a lane for each entry of the batch.
  __device__ __forceinline__ void finish(const Member& member, const Scalar* left,
                                         const Scalar* const (&partners)[batch], int count,
                                         std::int64_t position, std::true_type /*shuffles*/) const {
    const LaneGroup group(member.team_rank() * batch + static_cast<int>(threadIdx.x), team_threads,
                          batch);
    Dots dots{};
    add_lane(group.lane(), left, partners, count, dots);
    const Sum dot = group.sum_each(dots.of);
    if (group.lane() < count) sampling.store(position + group.lane(), dot);
  }
#endif

  KOKKOS_FORCEINLINE_FUNCTION void add_lane(int lane, const Scalar* left,
                                            const Scalar* const (&partners)[batch], int count,
                                            Dots& dots) const {
    const std::int64_t width = sampling.left.feature.extent;
    const int step = (Shuffles ? most_sample_lanes : lanes) * features;
    LACUNA_IMPL_NO_UNROLL
    for (std::int64_t first = lane * features; first < width; first += Packs * step) {
      Pack<Scalar, features> lefts[Packs] = {};
      Loaded rights[batch][Packs] = {};
      LACUNA_IMPL_UNROLL
      for (int p = 0; p < Packs; ++p) {
        if (p > 0 && first + p * step >= width) continue;
        const auto own = features_from(first + p * step, width);
        lefts[p] = own.read(left, 1);
        // Spare partners repeat the last. Of many loads, that is cheaper than a condition on each.
        LACUNA_IMPL_UNROLL
        for (int k = 0; k < batch; ++k) {
          if (Packs == 1 && k >= count) continue;
          if constexpr (in_words) {
            rights[k][p] = *reinterpret_cast<const Loaded*>(partners[k] + own.first);
          } else {
            rights[k][p] = own.read(partners[k], 1);
          }
        }
      }
      // Or the compiler saves registers by using each load before it starts the next.
      if constexpr (in_words && Packs == 1) issue_loads();
      LACUNA_IMPL_UNROLL
      for (int i = 0; i < batch * Packs * features; ++i) {
        const int k = i / features % batch;
        const int p = i / features / batch;
        const int j = i % features;
        dots.of[k] = multiply_add(
            conjugate_if(sampling.conjugate_left, static_cast<Sum>(lefts[p][j])),
            static_cast<Sum>(bits_as<Pack<Scalar, features>>(rights[k][p])[j]), dots.of[k]);
      }
    }
  }

  KOKKOS_FUNCTION static auto features_from(std::int64_t first,
                                            [[maybe_unused]] std::int64_t width) {
    if constexpr (Aligned) {
      return WholePack<features>{first};
    } else {
      return LoosePack<features>{first, 1, width};
    }
  }

  Sampling<Scalar, Ordinal, Offset> sampling;
  std::int64_t longest_row;
  int lanes;
  bool in_pairs;
};

template <class Exec, class Scalar, class Ordinal, class Offset, class Rows>
void sample_in_lanes(const Exec& exec, const Sampling<Scalar, Ordinal, Offset>& sampling,
                     const Rows& rows) {
  // These teams have many registers, so only half of a small matrix's tiles would run at once.
  const int tiles = sampling.tiles.count();
  const bool in_pairs =
      sampling.tiles.sets == 1 && tiles > enough_tiles / 2 && rows.tiles_fit_in_pairs();
  const std::int64_t width = sampling.left.feature.extent;
  const int lanes =
      1 << bits_for(min<std::int64_t>(divide_up<std::int64_t>(width, pack_size<Scalar>),
                                      min(+most_sample_lanes, sure_lanes(exec))));
  const auto launch = [&](auto aligned, auto shuffles, auto packs) {
    using Kernel = SampleInLanes<Exec, decltype(aligned)::value, decltype(shuffles)::value,
                                 decltype(packs)::value, Scalar, Ordinal, Offset>;
    const int vector_length = min(lanes, +Kernel::team_threads);
    for_each_team<TeamNeeds<Kernel::team_threads, sizeof(typename Kernel::Staged) + pack_bytes>>(
        exec, "lacuna::sddmm::dots",
        {in_pairs ? divide_up(tiles, 2) : tiles, Kernel::team_threads / vector_length,
         vector_length},
        Kernel{sampling, rows.longest_row(), lanes, in_pairs});
  };
  const bool aligned =
      sampling.left.is_aligned() && sampling.right.is_aligned() && width % pack_size<Scalar> == 0;
  const auto by_alignment = [&](auto shuffles) {
    const std::integral_constant<int, 1> one_pack;
    aligned ? launch(std::true_type{}, shuffles, one_pack)
            : launch(std::false_type{}, shuffles, one_pack);
  };
  if constexpr (uses_cuda_schedule<Exec>) {
    if (aligned && width > most_sample_lanes * pack_size<Scalar>) {
      return launch(std::true_type{}, std::true_type{}, std::integral_constant<int, 2>{});
    }
  }
  if (lanes == most_sample_lanes) {
    by_alignment(std::bool_constant<uses_cuda_schedule<Exec>>{});
  } else {
    by_alignment(std::false_type{});
  }
}

}  // namespace lacuna::detail
