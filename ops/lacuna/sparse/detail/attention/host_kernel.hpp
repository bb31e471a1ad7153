#pragma once

// A pass on CPU threads. A row is taken a few entries at a time: their dot products, then their
// weights as one vector, then the weighted sums, while the gathered vectors are still in the cache.

#include <lacuna/detail/host/prefetch.hpp>
#include <lacuna/detail/host/simd_loops.hpp>
#include <lacuna/detail/launch.hpp>
#include <lacuna/detail/rows/cut_totals.hpp>
#include <lacuna/detail/rows/tuning.hpp>
#include <lacuna/detail/vectors/group_walk.hpp>
#include <lacuna/sparse/detail/attention/host_loops.hpp>
#include <lacuna/sparse/detail/attention/sweep.hpp>

#include <algorithm>
#include <cstdint>

namespace lacuna::detail::attend {

template <class Offset, class Pass>
struct HostKernel {
  using Scalar = typename Pass::Scalar;
  using Real = typename Pass::Real;
  static constexpr int features = Pass::features;
  static constexpr int batch_size = cache_line / sizeof(Real);
  using Entries = Batch<Real, batch_size, Pass::dots>;
  /// Wider vectors take several rounds, each of which finds the weights again.
  static constexpr int packs_in_round = 256;

  struct Round {
    int first;
    typename Pass::Carry carry;
    /// Cleared once, since the passes ignore what is left beyond its count.
    Entries batch{};
    int widths[Pass::outputs];
    Real sums[Pass::outputs][packs_in_round * features];
  };

  /// Takes a tile of `heads` consecutive sets row by row, so that a row's heads share what they
  /// fetch.
  void run(int first_number, int heads) const {
    Tile<Offset> tile = tiles[first_number];
    const Entry first = tile.first;
    Round round;
    for (int row = 0; row < span_count(tile); ++row) {
      for (int head = 0; head < heads; ++head) {
        tile.first = tiles.entry(first.set + head, first.index);
        run_row(tile, first_number + head * tiles.per_set, row, round);
      }
    }
  }

  void run_row(const Tile<Offset>& tile, int number, int row, Round& round) const {
    const Place place = pass.place_of(tile.first.set, tile.first_row + row);
    for (int first = 0; first < packs; first += packs_in_round) {
      begin(round, first);
      sum(tile, span_of(tile, row), place, round);
      if (Piece<Pass>* cut = pieces.piece(tile, number, row)) {
        keep(round, cut);
      } else {
        finish(round, place);
      }
    }
  }

  void begin(Round& round, int first) const {
    round.first = first;
    round.carry = {};
    for (int output = 0; output < Pass::outputs; ++output) {
      const int left = pass.packs[Pass::first_output + output] - first;
      round.widths[output] = std::clamp(left, 0, packs_in_round) * features;
      std::fill_n(round.sums[output], smaller(packs - first, packs_in_round) * features, Real{0});
    }
  }

  void sum(const Tile<Offset>& tile, Span span, const Place& place, Round& round) const {
    if (span.size() == 0) return;
    const auto dot = [&](const Scalar* a, const Scalar* b, int side) {
      return dot_on_host<Real>(
          std::int64_t{pass.packs[side]} * features,
          [&](std::int64_t f) { return static_cast<Real>(a[f]); },
          [&](std::int64_t f) { return static_cast<Real>(b[f]); });
    };
    const bool leads = round.first == 0;
    const auto row = pass.open(tile.first.set, place, leads && begins_row(tile, span), dot);
    Entries& batch = round.batch;
    // The entries of a batch, and after them those to ask for. Any of the tile's will do for
    // spares.
    constexpr int window = 2 * batch_size;
    typename Pass::Column columns[window];
    const Scalar* gathered[sides][window];
    for (int i = span.begin; i < span.end; i += batch_size) {
      batch.count = smaller(span.end - i, batch_size);
      const auto* const first = pass.columns + tile.first.index + i;
      if (i + window <= tile.size) {
        for (int k = 0; k < window; ++k) columns[k] = first[k];
      } else {
        for (int k = 0; k < window; ++k) columns[k] = first[smaller(k, tile.size - 1 - i)];
      }
      for (int side = 0; side < sides; ++side) {
        for (int k = 0; k < window; ++k) {
          gathered[side][k] = pass.gather(row.first_gathered[side], side, columns[k]);
        }
      }
      pass.fetch(row, tile.first.index + i, columns, batch);
      for (int k = 0; k < batch.count; k += dots_at_once) {
        for (int side = 0; side < Pass::dots; ++side) {
          find_dots(row.own[side], gathered[side] + k, gathered[side] + k + batch_size,
                    pass.packs[side] * features, &batch.dot(side, k));
        }
      }
      const Real factor = pass.weigh(row, round.carry, batch);
      if (leads) pass.record(row, tile.first.index + i, batch);
      for (int output = 0; output < Pass::outputs; ++output) {
        const int side = Pass::first_output + output;
        WeightedSum<Scalar, Real>{factor, batch.count, batch.weights[side], gathered[side],
                                  gathered[side] + batch_size}
            .add_to(round.sums[output], round.first * features, round.widths[output]);
      }
    }
  }

  void keep(const Round& round, Piece<Pass>* cut) const {
    for (int p = 0; p < smaller(packs - round.first, packs_in_round); ++p) {
      Piece<Pass> piece{round.carry, {}};
      for (int output = 0; output < Pass::outputs; ++output) {
        std::copy_n(round.sums[output] + p * features, features, piece.sums[output]);
      }
      cut[round.first + p] = piece;
    }
  }

  void finish(const Round& round, const Place& place) const {
    if (round.first == 0) pass.close(place, round.carry);
    for (int output = 0; output < Pass::outputs; ++output) {
      const int side = Pass::first_output + output;
      const Real factor = pass.final_factor(round.carry, side);
      Scalar* const target = pass.target[side].at(place) + std::int64_t{round.first} * features;
      for (int j = 0; j < round.widths[output]; ++j) {
        target[j] = Pass::finished(round.sums[output][j], factor);
      }
    }
  }

  Tiles<Offset> tiles;
  Pass pass;
  CutTotals<Piece<Pass>> pieces;
  int packs;
};

struct HostSchedule {
  template <class Exec, class Offset, class Pass>
  static void sweep(const Exec& exec, const char* label, const Tiles<Offset>& tiles,
                    std::int64_t /*longest_row*/, const Pass& pass,
                    const CutTotals<Piece<Pass>>& pieces) {
    // A tile is many times the work of a row primitive's.
    constexpr int tiles_per_turn = 1;
    constexpr int least_tasks_each = 2;
    const auto& keys = pass.gathered[key_side];
    const auto all = static_cast<int>(pass.stacking.heads());
    const bool together = keys.head.stride < keys.row.stride &&
                          tiles.count() / all >= least_tasks_each * exec.concurrency();
    const int heads = together ? all : 1;
    const auto run = [&](std::int64_t task) {
      // A local copy cannot alias the output, so its members stay in registers.
      const HostKernel<Offset, Pass> local{tiles, pass, pieces, output_packs(pass)};
      const auto own = static_cast<int>(task % tiles.per_set);
      local.run((static_cast<int>(task) - own) * heads + own, heads);
    };
    for_each_index_dynamic(exec, label, tiles.count() / heads, tiles_per_turn, run);
  }
};

}  // namespace lacuna::detail::attend
