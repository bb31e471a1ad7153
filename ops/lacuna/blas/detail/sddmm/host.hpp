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
    HostBuffer<Accumulator<Scalar>> dots;
    const auto sample = [&](const MemberPart& part) {
      const auto first = sampling.row(tile, part.first_row);
      const int size = part.end - part.begin;
      find_dots<Scalar, Ordinal>({size, tile.size - part.begin, part.first_row, &rows[part.begin],
                                  sampling.columns + tile.first.index + part.begin, first.left,
                                  first.right, sampling.left.row.stride, sampling.right.row.stride,
                                  sampling.origins ? ordered_gather_distance : gather_distance},
                                 sampling.left.feature.extent, sampling.conjugate_left,
                                 dots.data());
      const auto own = sampling;
      for (int i = 0; i < size; ++i) own.store(first.shift + part.begin + i, dots[i]);
    };
    sampling.origins ? for_each_run(tile, sample)
                     : for_each_member(tile, sampling.left.row.extent, sample);
  }

  /// Calls `visit(part)` for each run of rows that are neighbours in one member of the pattern.
  template <class Visit>
  void for_each_run(const Tile<Offset>& tile, const Visit& visit) const {
    const RowOrigin* const origins = sampling.origins + tile.first_row;
    const int count = span_count(tile);
    for (MemberPart part{}; part.first_row < count; part.first_row = part.end_row) {
      if (const int later = part.first_row + prefetch_distance; later < count) {
        const auto row = sampling.row(tile, later);
        const Span span = span_of(tile, later);
        prefetch_vector(row.left, sampling.left.feature.extent);
        prefetch_vector(sampling.values + row.shift + span.begin, span.size());
      }
      const std::int64_t first = origins[part.first_row].row;
      const std::int64_t end = (sampling.stacking.member(first) + 1) * sampling.left.row.extent;
      std::int64_t next = first;
      while (part.end_row < count && next < end && origins[part.end_row].row == next) {
        ++part.end_row;
        ++next;
      }
      part.begin = part.end;
      part.end = span_of(tile, part.end_row - 1).end;
      visit(part);
    }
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
