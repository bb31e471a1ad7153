#pragma once

// A dot product of two dense vectors for each entry, on a CPU thread.

#include <lacuna/blas/detail/sddmm/sampling.hpp>
#include <lacuna/detail/host/prefetch.hpp>
#include <lacuna/detail/host/simd_loops.hpp>
#include <lacuna/detail/multiply_add.hpp>
#include <lacuna/detail/vectors/group_walk.hpp>
#include <lacuna/experimental/reducers.hpp>

#include <cstdint>

namespace lacuna::detail {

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

}  // namespace lacuna::detail
