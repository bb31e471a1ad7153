#pragma once

// spmm of 16-bit numbers over windows, on tensor cores. These can transpose an operand of 16 bits,
// so the weights go straight from memory to their registers, unlike those of tensor_spmm.hpp.

#include <lacuna/blas/detail/blocks/common.hpp>
#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/blocks/tensor_product.hpp>
#include <lacuna/detail/blocks/tensor_stages.hpp>

#include <cstdint>

namespace lacuna::detail {

/// A team sums `Width` features.
template <class Team, class Scalar, int Width>
struct TensorHalfSpmm {
  static constexpr int columns = 64;
  using Real = float;
  using Product = TensorProduct<Team, Scalar, columns, Width>;
  using Stages = TensorStages<Team, Scalar, columns, Width>;
  using Word = std::uint32_t;
  using Sums = Fragments<Real, Width>;

  struct Shared {
    union {
      typename Product::Gathered gathered[2];
      typename Product::Own results;
    };
    typename Stages::Masks masks[2];
  };

  static constexpr unsigned threads = tensor_team_size;
  /// A thread holds its sums and two steps' weights.
  static constexpr unsigned resident_teams =
      tensor_teams<Team>(sizeof(Shared), Width / 2 + columns + 24);

  template <class Exec>
  static void launch(const Exec& exec, const char* label, const SpmmBlocks<Scalar>& blocks) {
    const int parts = divide_up(blocks.width, Width);
    Team::launch(exec, label, static_cast<int>(blocks.tasks() * parts),
                 TensorHalfSpmm{blocks, Divider(parts)});
    join_window_sums(exec, label, blocks);
  }

  KOKKOS_FUNCTION void operator()(Shared& shared) const {
    // The parts of a piece are neighbours, and find its values in the cache.
    const auto number = static_cast<int>(parts.quotient(Team::number() & max_value<int>));
    const int first = (Team::number() - number * static_cast<int>(parts.divisor())) * Width;
    const BlockTask task = blocks.task(number);
    const Stages stages{blocks.windows, task.number, task.piece, {Team::warp(), Team::rank() % 32}};
    const int packs = min(blocks.width - first, Width) / pack_size<Scalar>;
    Sums sums[1];
    walk<false>(shared, stages, task, first, packs, sums);
    Real zero = 0;
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < Width / 2; ++i) zero = multiply_add(sums[0][i / 4][i % 4], Real{0}, zero);
    if (Team::any(zero != 0)) {
      walk<true>(shared, stages, task, first, packs, sums);
      Team::any(false);
    }
    finish(shared, stages, task, first, packs, sums[0]);
  }

  template <bool ByEntry>
  KOKKOS_FORCEINLINE_FUNCTION void walk(Shared& shared, const Stages& stages, const BlockTask& task,
                                        int first, int packs, Sums (&sums)[1]) const {
    const int steps = stages.steps();
    const Scalar* const values = blocks.values + task.head * blocks.set_stride;
    const char* const share =
        keep_in_registers(Stages::own_share(blocks.x.at(task.place(0)) + first));
    const auto row_bytes = static_cast<Word>(blocks.x.row.stride * sizeof(Scalar));
    typename Stages::Gather gather(stages);
    int entries_before[2] = {};
    using Bits = std::uint16_t;
    // In whole registers, so that nothing waits to merge two loads.
    Word next[Product::tiles][4];
    Word next_live = 0;
    // The masks tell where the values are, and so arrive one step earlier.
    const auto start = [&](int step) {
      gather.for_each([&](unsigned /*place*/, unsigned offset, Word column) {
        Stages::start_copy(shared.gathered[step & 1], offset,
                           share + std::uint64_t{column} * row_bytes, packs, packs);
      });
      if (step + 1 < steps) {
        gather.start_masks(shared.masks, step + 1);
        gather.read_columns(step + 1);
      }
      auto block = stages.block(shared.masks, step);
      block.count_from(entries_before);
      next_live = block.bits();
      block.for_each_entry(blocks.entry_map, reinterpret_cast<const Bits*>(values),
                           [&](int tile, int e, bool exists, const Bits* from) {
                             next[tile][e] = exists ? load_constant(from) : 0;
                           });
    };

    Product::clear(sums[0]);
    gather.read_columns(0);
    gather.start_masks(shared.masks, 0);
    Team::finish_copies();
    start(0);
    LACUNA_IMPL_NO_UNROLL
    for (int step = 0; step < steps; ++step) {
      Team::finish_copies();
      typename Product::Weights weights;
      LACUNA_IMPL_UNROLL
      for (int i = 0; i < Product::tiles * 4; ++i)
        weights[i / 4][i % 4] = bits_as<Scalar>(static_cast<Bits>(next[i / 4][i % 4]));
      typename Product::Rounded rounded;
      // Here and now, which frees their registers for the next.
      LACUNA_IMPL_UNROLL
      for (int i = 0; i < Product::tiles * 2; ++i) {
        const Word* const pair = &next[i / 2][i % 2 * 2];
        rounded.steps[i / 4][i % 4] = afresh(static_cast<int>(pair[0] + (pair[1] << 16)));
      }
      const Word live = next_live;
      if (step + 1 < steps) start(step + 1);
      auto& gathered = shared.gathered[step & 1];
      if constexpr (ByEntry) {
        stages.product.add_sums_by_entry(sums[0], weights, live, gathered, 0, packs);
      } else if (Product::in_groups || Team::any_in_warp(live != 0)) {
        Product::complete(sums, [&] {
          stages.product.template start_sums<false>(sums[0], rounded, gathered, 0, packs);
        });
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(Shared& shared, const Stages& stages,
                                          const BlockTask& task, int first, int packs,
                                          Sums& sums) const {
    const int own_first = static_cast<int>(stages.product.lane % 4 * 2);
    const bool is_partial = task.piece.slot >= 0;
    // Calls `visit(pair of sums, feature)` for one of the lane's rows.
    const auto for_each_pair = [&](int r, const auto& visit) {
      LACUNA_IMPL_UNROLL
      for (int tile = 0; tile < Width / tile_columns; ++tile) {
        const int feature = tile * tile_columns + own_first;
        if (feature < packs * pack_size<Scalar>) visit(sums[tile] + 2 * r, first + feature);
      }
    };
    LACUNA_IMPL_UNROLL
    for (int r = 0; r < 2; ++r) {
      if (!is_partial && !blocks.scaling.reads_old()) {
        for_each_pair(r, [&](Real* pair, int /*feature*/) {
          for (int j = 0; j < 2; ++j) pair[j] = blocks.scaling(pair[j], 0);
        });
      } else if (const int row = stages.row(stages.place(r)); row < 0) {
        continue;
      } else if (is_partial) {
        Real* const to = blocks.partial(task.piece.slot, task.set, stages.place(r));
        for_each_pair(r, [&](const Real* pair, int feature) {
          *reinterpret_cast<Pack<Real, 2>*>(to + feature) = {{pair[0], pair[1]}};
        });
      } else {
        const Scalar* const from = blocks.y.at(task.place(row));
        for_each_pair(r, [&](Real* pair, int feature) {
          const auto old = *reinterpret_cast<const Pack<Scalar, 2>*>(from + feature);
          for (int j = 0; j < 2; ++j) pair[j] = blocks.scaling(pair[j], static_cast<Real>(old[j]));
        });
      }
    }
    if (is_partial) return;
    stages.store(sums, {1, 1}, shared.results, packs,
                 [&](int row) { return blocks.y.at(task.place(row)) + first; });
  }

  SpmmBlocks<Scalar> blocks;
  Divider parts;
};

}  // namespace lacuna::detail
