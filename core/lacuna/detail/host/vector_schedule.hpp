#pragma once

// reduce_row_vectors on CPU threads. A row is summed in blocks of features that fit the vector
// registers.

#include <lacuna/detail/host/prefetch.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/rows/tiles.hpp>
#include <lacuna/detail/rows/tuning.hpp>
#include <lacuna/detail/vectors/cut_vectors.hpp>
#include <lacuna/detail/vectors/group_walk.hpp>
#include <lacuna/experimental/vector_layout.hpp>

#include <cstdint>

namespace lacuna::detail {

template <class Offset, class Op>
struct HostVectorTile {
  using Total = typename Op::value_type;

  /// Eight registers of AVX2, which leaves as many for the operands.
  static constexpr int widest_block = larger<int>(256 / sizeof(Total), 1);

  void run(int number) const {
    const Tile<Offset> tile = tiles[number];
    const int count = span_count(tile);
    const bool contiguous = layout.source_stride == 1 && layout.target_stride == 1;
    for (int row = 0; row < count; ++row) {
      Total* piece = pieces.piece(tile, number, row);
      const Span span = span_of(tile, row);
      if (contiguous) {
        sum_blocks<widest_block>(tile, span, piece, 0);
      } else {
        sum_blocks<1>(tile, span, piece, 0);
      }
    }
  }

  template <int Size>
  void sum_blocks(const Tile<Offset>& tile, Span span, Total* piece, std::int64_t first) const {
    for (; first + Size <= layout.width; first += Size) sum_block<Size>(tile, span, piece, first);
    if constexpr (Size > 1) {
      if (first < layout.width) sum_blocks<larger(Size / 4, 1)>(tile, span, piece, first);
    }
  }

  template <int Size>
  void sum_block(const Tile<Offset>& tile, Span span, Total* piece, std::int64_t first) const {
    const auto source = op.sources(tile.first.set, tile.first_row + span.row);
    const std::int64_t offset = first * layout.source_stride;
    Total totals[Size];
    for (int j = 0; j < Size; ++j) totals[j] = op.identity();
    for (int i = span.begin; i < span.end; ++i) {
      const int ahead = smaller(i + prefetch_distance, tile.size - 1);
      prefetch(source(tile.first.index + ahead).vector + offset, Size);
      const auto term = source(tile.first.index + i);
      const auto* elements = term.vector + offset;
      for (int j = 0; j < Size; ++j) totals[j] = op.add(totals[j], term.weight, elements[j]);
    }

    if (piece) {
      for (int j = 0; j < Size; ++j) piece[first + j] = totals[j];
    } else if (auto* target = op.target(tile.first.set, tile.first_row + span.row)) {
      target += first * layout.target_stride;
      if (op.reads_target()) {
        for (int j = 0; j < Size; ++j) target[j] = op.result(totals[j], target[j]);
      } else {
        for (int j = 0; j < Size; ++j) target[j] = op.result(totals[j], TargetOf<Op>{});
      }
    }
  }

  Tiles<Offset> tiles;
  Op op;
  CutVectors<Total> pieces;
  experimental::VectorLayout layout;
};

struct HostVectorSchedule {
  template <class Exec, class Offset, class Op>
  static void reduce(const Exec& exec, const char* label, const Tiles<Offset>& tiles,
                     std::int64_t /*longest_row*/, const experimental::VectorLayout& layout,
                     const Op& op, const CutVectors<typename Op::value_type>& pieces) {
    for_each_index_dynamic(exec, label, tiles.count(), host_tiles_per_turn,
                           [&](std::int64_t number) {
                             // A local copy cannot alias the output, so its members stay in
                             // registers.
                             const HostVectorTile<Offset, Op> local{tiles, op, pieces, layout};
                             local.run(static_cast<int>(number));
                           });
  }
};

}  // namespace lacuna::detail
