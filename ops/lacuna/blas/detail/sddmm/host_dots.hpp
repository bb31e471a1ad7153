#pragma once

// A dot product of two dense vectors for each entry, on a CPU thread.

#include <lacuna/blas/detail/sddmm/sampling.hpp>
#include <lacuna/blas/detail/sddmm/vector_dots.hpp>
#include <lacuna/detail/host/prefetch.hpp>
#include <lacuna/detail/host/simd_loops.hpp>
#include <lacuna/detail/host/tile_rows.hpp>
#include <lacuna/detail/multiply_add.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// The vectors of a tile's positions `[begin, end)`, which are in one member.
template <class Scalar, class Ordinal>
struct EntryVectors {
  const Scalar* left(int i) const { return first_left + (rows[i] - first_row) * left_stride; }
  const Scalar* right(int i) const {
    return first_right + static_cast<std::int64_t>(columns[i]) * right_stride;
  }
  const Scalar* later(int i) const { return right(smaller(i + gather_distance, end - 1)); }

  int begin;
  int end;
  int first_row;
  const std::uint16_t* rows;
  const Ordinal* columns;
  const Scalar* first_left;
  const Scalar* first_right;
  std::int64_t left_stride;
  std::int64_t right_stride;
};

template <class Scalar, class Ordinal, class Offset>
struct HostDots {
  using Pairs = EntryVectors<Scalar, Ordinal>;

  void operator()(int number) const {
    constexpr int long_row = 12;
    const Tile<Offset> tile = sampling.tiles[number];
    HostBuffer<std::uint16_t> rows;
    number_rows(tile, rows);
    HostBuffer<Scalar> dots;
    for_each_member(tile, sampling.left.row.extent, [&](const MemberPart& part) {
      const auto first = sampling.row(tile, part.first_row);
      find({part.begin, part.end, part.first_row, rows.data(), sampling.columns + tile.first.index,
            first.left, first.right, sampling.left.row.stride, sampling.right.row.stride},
           tile.size >= long_row * tile.rows, dots.data());
    });
    Scalar* const values = sampling.values + tile.first.value;
    for (int i = 0; i < tile.size; ++i) sampling.scaling.update(values[i], dots[i]);
  }

  void find(const Pairs& pairs, [[maybe_unused]] bool long_rows, Scalar* dots) const {
    const std::int64_t width = sampling.left.feature.extent;
    if constexpr (std::is_floating_point_v<Scalar>) {
      if (width >= vector_lanes<Scalar>) {
        return VectorDots<Scalar, Pairs>{pairs, width}.find(long_rows, dots);
      }
    }
    for (int i = pairs.begin; i < pairs.end; ++i) {
      prefetch_vector(pairs.later(i), width);
      const Scalar* const left = pairs.left(i);
      const Scalar* const right = pairs.right(i);
      dots[i] = dot_on_host<Scalar>(
          width, [&](std::int64_t f) { return conjugate_if(sampling.conjugate_left, left[f]); },
          [&](std::int64_t f) { return right[f]; });
    }
  }

  Sampling<Scalar, Ordinal, Offset> sampling;
};

}  // namespace lacuna::detail
