#pragma once

// sddmm on CPU threads, a tile at a time.

#include <lacuna/blas/detail/sddmm/common.hpp>
#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/host/dots.hpp>
#include <lacuna/detail/host/loops.hpp>
#include <lacuna/detail/rows/host_tile.hpp>

#include <cstdint>

namespace lacuna::detail {
inline namespace LACUNA_IMPL_HOST_ABI {

template <class Scalar, class Ordinal, class Offset>
struct HostDots {
  void operator()(int number) const {
    const Tile<Offset> tile = sampling.tiles[number];
    HostBuffer<std::uint16_t> rows;
    number_rows(tile, rows);
    HostBuffer<Scalar> dots;
    for_each_member(tile, sampling.left.row.extent, [&](const MemberPart& part) {
      const auto first = sampling.row(tile, part.first_row);
      const int size = part.end - part.begin;
      find_dots<Scalar, Ordinal>({size, size, part.first_row, &rows[part.begin],
                                  sampling.columns + tile.first.index + part.begin, first.left,
                                  first.right, sampling.left.row.stride, sampling.right.row.stride},
                                 sampling.left.feature.extent, sampling.conjugate_left,
                                 &dots[part.begin]);
    });
    Scalar* const values = sampling.values + tile.first.value;
    for (int i = 0; i < tile.size; ++i) sampling.scaling.update(values[i], dots[i]);
  }

  Sampling<Scalar, Ordinal, Offset> sampling;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
void sample_on_host(const Exec& exec, const Sampling<Scalar, Ordinal, Offset>& sampling) {
  using Dots = HostDots<Scalar, Ordinal, Offset>;
  const Dots dots{sampling};
  for_each_index_dynamic(exec, "lacuna::sddmm::dots", sampling.tiles.count(), host_tiles_per_turn,
                         RunHostTile<Dots>{dots});
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail
