#pragma once

// A dot product of two dense vectors for each entry, on a CPU thread.

#include <lacuna/blas/detail/sddmm/sampling.hpp>
#include <lacuna/detail/host/prefetch.hpp>
#include <lacuna/detail/host/simd_loops.hpp>
#include <lacuna/detail/multiply_add.hpp>
#include <lacuna/detail/vectors/group_walk.hpp>

#include <cstdint>

namespace lacuna::detail {

template <class Scalar, class Ordinal, class Offset>
void sample_tile_on_host(const Sampling<Scalar, Ordinal, Offset> sampling, int number) {
  const Tile<Offset> tile = sampling.tiles[number];
  const std::int64_t width = sampling.left.feature.extent;
  const Ordinal* columns = sampling.columns + tile.first.index;
  for (int r = 0; r < span_count(tile); ++r) {
    const Span span = span_of(tile, r);
    const auto row = sampling.row(tile, r);
    const auto left = [&](std::int64_t f) {
      return conjugate_if(sampling.conjugate_left, row.left[f]);
    };
    for (int i = span.begin; i < span.end; ++i) {
      const int ahead = smaller(i + gather_distance, tile.size - 1);
      prefetch_vector(sampling.partner(row, columns[ahead]), width);
      const Scalar* right = sampling.partner(row, columns[i]);
      const auto dot = dot_on_host<Scalar>(width, left, [&](std::int64_t f) { return right[f]; });
      sampling.scaling.update(sampling.values[tile.first.value + i], dot);
    }
  }
}

}  // namespace lacuna::detail
