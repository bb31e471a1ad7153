#pragma once

// A dot product of two dense vectors for each entry.

#include <lacuna/blas/detail/dense.hpp>
#include <lacuna/blas/detail/dense_product.hpp>
#include <lacuna/detail/host/prefetch.hpp>
#include <lacuna/detail/host/simd_loops.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/multiply_add.hpp>
#include <lacuna/detail/rows/lane_pieces.hpp>
#include <lacuna/detail/sort_buffers.hpp>
#include <lacuna/detail/vectors/group_walk.hpp>
#include <lacuna/detail/vectors/pack.hpp>
#include <lacuna/experimental/reducers.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// An entry's row selects a vector of `left` and its column one of `right`. Both are contiguous.
template <class Scalar, class Ordinal, class Offset>
struct Sampling {
  struct Row {
    const Scalar* left;
    /// The first vector of the row's member and head.
    const Scalar* right;
  };

  KOKKOS_FUNCTION Row row(const Tile<Offset>& tile, int number) const {
    const std::int64_t stacked = tile.first_row + number;
    if (is_single) return {left.data + stacked * left.row.stride, right.data};
    const Place place = stacking(tile.first.set, stacked);
    return {left.at(place), right.at({place.member, 0, place.head})};
  }
  KOKKOS_FUNCTION const Scalar* partner(const Row& of, std::int64_t index) const {
    return of.right + static_cast<std::int64_t>(columns[index]) * right.row.stride;
  }

  Tiles<Offset> tiles;
  const Ordinal* columns;
  Scalar* values;
  Dense<const Scalar> left;
  Dense<const Scalar> right;
  Stacking stacking;
  bool is_single;
  bool conjugate_left;
  Scaling<Scalar> scaling;
};

template <class Scalar, class Ordinal, class Offset>
void sample_tile_on_host(const Sampling<Scalar, Ordinal, Offset> sampling, int number) {
  // A cache line of partial sums, whatever the machine's vectors, so that their order is fixed.
  constexpr int lanes = cache_line / sizeof(Scalar);
  // The hardware follows a longer vector by itself.
  constexpr std::int64_t most_prefetched = 8 * lanes;
  const Tile<Offset> tile = sampling.tiles[number];
  const std::int64_t width = sampling.left.feature.extent;
  for (int r = 0; r < span_count(tile); ++r) {
    const Span span = span_of(tile, r);
    const auto row = sampling.row(tile, r);
    const auto left = [&](std::int64_t f) {
      return conjugate_if(sampling.conjugate_left, row.left[f]);
    };
    for (int i = span.begin; i < span.end; ++i) {
      const int ahead = smaller(i + prefetch_distance, tile.size - 1);
      prefetch(sampling.partner(row, tile.first.index + ahead), smaller(width, most_prefetched));
      const Scalar* right = sampling.partner(row, tile.first.index + i);
      Scalar dot{};
      std::int64_t f = 0;
      if (width >= lanes) {
        Scalar sums[lanes] = {};
        for (; f + lanes <= width; f += lanes) {
          LACUNA_IMPL_SIMD
          for (int j = 0; j < lanes; ++j)
            sums[j] = multiply_add(left(f + j), right[f + j], sums[j]);
        }
        dot = join_lanes<lanes>(experimental::Sum<Scalar>{}, sums);
      }
      for (; f < width; ++f) dot = multiply_add(left(f), right[f], dot);
      sampling.scaling.update(sampling.values[tile.first.value + i], dot);
    }
  }
}

/// Groups of vector lanes. A lane has the same features with and without wide loads, so alignment
/// does not change the bits.
template <class Exec, bool Aligned, class Scalar, class Ordinal, class Offset>
struct SampleInLanes {
  static constexpr int team_threads = runs_on_host<Exec> ? 1 : device_team_size;
  static constexpr int features = pack_size<Scalar>;
  /// Entries whose loads are in flight together, and which share each load of the row's vector.
  static constexpr int batch = 4;
  using Policy = Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<team_threads>>;
  using Member = typename Policy::member_type;

  struct Dots {
    Scalar of[batch];
  };
  struct SumOfDots {
    using value_type = Dots;
    KOKKOS_FUNCTION static Dots identity() { return {}; }
    KOKKOS_FUNCTION static Dots join(Dots a, const Dots& b) {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) a.of[k] += b.of[k];
      return a;
    }
  };

  KOKKOS_FUNCTION void operator()(const Member& member) const {
    const Tile<Offset> tile = sampling.tiles[member.league_rank() >> split_bits];
    const int part = member.league_rank() & ((1 << split_bits) - 1);
    const GroupWalk<Offset> walk(tile, member.team_size() << split_bits,
                                 part * member.team_size() + member.team_rank());
    if (longest_row > walk.share()) {
      walk.for_long_parts([&](Span span, bool /*opens*/) { sample(member, tile, span); });
    }
    walk.for_own_rows([&](Span span) {
      if (!walk.is_long(span)) sample(member, tile, span);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void sample(const Member& member, const Tile<Offset>& tile,
                                          Span span) const {
    const auto row = sampling.row(tile, span.row);
    LACUNA_IMPL_NO_UNROLL
    for (int i = span.begin; i < span.end; i += batch) {
      const int count = smaller(span.end - i, +batch);
      const Scalar* partners[batch];
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        partners[k] = sampling.partner(row, tile.first.index + i + smaller(k, count - 1));
      }
      Dots dots{};
      Kokkos::parallel_reduce(
          Kokkos::ThreadVectorRange(member, lanes),
          [&](int lane, Dots& partial) { add_lane(lane, row.left, partners, partial); },
          NestedReducer<SumOfDots>{{}, &dots});
      Kokkos::parallel_for(Kokkos::ThreadVectorRange(member, count), [&](int own) {
        Scalar dot = dots.of[0];
        LACUNA_IMPL_UNROLL
        for (int k = 1; k < batch; ++k) dot = own == k ? dots.of[k] : dot;
        sampling.scaling.update(sampling.values[tile.first.value + i + own], dot);
      });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_lane(int lane, const Scalar* left,
                                            const Scalar* const (&partners)[batch],
                                            Dots& dots) const {
    const std::int64_t width = sampling.left.feature.extent;
    LACUNA_IMPL_NO_UNROLL
    for (std::int64_t first = lane * features; first < width; first += lanes * features) {
      const auto own = features_from(first, width);
      const auto lefts = own.read(left, 1);
      Pack<Scalar, features> rights[batch];
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) rights[k] = own.read(partners[k], 1);
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        LACUNA_IMPL_UNROLL
        for (int j = 0; j < features; ++j) {
          dots.of[k] = multiply_add(conjugate_if(sampling.conjugate_left, lefts[j]), rights[k][j],
                                    dots.of[k]);
        }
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
  /// A tile is divided among 2^split_bits teams.
  int split_bits;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
void sample_in_lanes(const Exec& exec, const Sampling<Scalar, Ordinal, Offset>& sampling,
                     std::int64_t longest_row) {
  // Eight packs are a cache line; more lanes would only lengthen the sum across them.
  constexpr int most_lane_bits = 3;
  // With few tiles, several teams share each, to fill the GPU.
  constexpr int enough_teams = 1024;
  constexpr int most_split_bits = 3;
  const std::int64_t width = sampling.left.feature.extent;
  const int tiles = sampling.tiles.count();
  const int lanes =
      1 << smaller(bits_for(divide_up<std::int64_t>(width, pack_size<Scalar>)), most_lane_bits);
  const int split_bits = smaller(bits_for(enough_teams / tiles), most_split_bits);
  const auto launch = [&](auto aligned) {
    using Kernel = SampleInLanes<Exec, decltype(aligned)::value, Scalar, Ordinal, Offset>;
    const int vector_length = smaller(lanes, +Kernel::team_threads);
    const typename Kernel::Policy policy(exec, tiles << split_bits,
                                         Kernel::team_threads / vector_length, vector_length);
    for_each_team("lacuna::sddmm::dots", policy, Kernel{sampling, longest_row, lanes, split_bits});
  };
  const bool aligned =
      sampling.left.is_aligned() && sampling.right.is_aligned() && width % pack_size<Scalar> == 0;
  aligned ? launch(std::true_type{}) : launch(std::false_type{});
}

}  // namespace lacuna::detail
