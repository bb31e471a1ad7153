#pragma once

// sddmm over windows, on tensor cores. A team takes one piece, and while it multiplies one step's
// vectors, those of the next are on their way.

#include <lacuna/blas/detail/blocks/common.hpp>
#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/blocks/tensor_product.hpp>
#include <lacuna/detail/blocks/tensor_stages.hpp>

#include <cstdint>

namespace lacuna::detail {

/// In each step the vectors pass through in panels, so that they may have any width.
template <class Team, class Scalar>
struct TensorSddmm {
  using Real = Accumulator<Scalar>;
  static constexpr int columns = 64;
  static constexpr int panel_width = 128 / sizeof(Scalar);
  using Product = TensorProduct<Team, Scalar, columns, panel_width>;
  using Stages = TensorStages<Team, Scalar, columns, panel_width>;
  using Word = std::uint32_t;

  struct Shared {
    typename Product::Own own[2];
    typename Product::Gathered gathered[2];
    typename Stages::Masks masks[2];
  };

  static constexpr unsigned threads = tensor_team_size;
  static constexpr unsigned resident_teams =
      tensor_teams<Team>(sizeof(Shared), Product::is_float   ? 255
                                         : Product::is_short ? 96
                                                             : 128);

  template <class Exec>
  static void launch(const Exec& exec, const char* label, const SddmmBlocks<Scalar>& blocks) {
    Team::launch(exec, label, static_cast<int>(blocks.tasks()), TensorSddmm{blocks});
  }

  KOKKOS_FUNCTION void operator()(Shared& shared) const {
    const BlockTask task = blocks.task(Team::number());
    const Stages stages{blocks.windows, task.number, task.piece, {Team::warp(), Team::rank() % 32}};
    const int steps = stages.steps();
    const int panels = divide_up(blocks.width, panel_width);
    const char* const lefts = Stages::own_share(blocks.left.at(task.place(0)));
    const char* const rights = Stages::own_share(blocks.right.at(task.place(0)));
    typename Stages::Gather gather(stages);
    const auto start = [&](int stage, int step, int panel) {
      const int packs = blocks.width / pack_size<Scalar> - panel * Stages::panel_packs;
      const auto start_copy = [&](auto& to, unsigned offset, const char* first,
                                  const Dense<const Scalar>& from, Word row) {
        const auto row_bytes = static_cast<Word>(from.row.stride * sizeof(Scalar));
        Stages::start_copy(to, offset,
                           first + panel * Product::Own::row_bytes + std::uint64_t{row} * row_bytes,
                           packs, packs);
      };
      gather.for_each([&](unsigned /*place*/, unsigned offset, Word column) {
        start_copy(shared.gathered[stage], offset, rights, blocks.right, column);
      });
      // One or two panels of the rows' own vectors stay where they are.
      if (panels > 2 || step == 0) {
        stages.for_own_rows([&](unsigned place, int row) {
          start_copy(shared.own[stage],
                     Product::Own::offset(place, Team::rank() % Stages::panel_packs), lefts,
                     blocks.left, max(row, 0));
        });
      }
      if (panel == 0) gather.start_masks(shared.masks, step);
      if (panel + 1 == panels) gather.read_columns(min(step + 1, steps - 1));
    };

    gather.read_columns(0);
    start(0, 0, 0);
    int stage = 0;
    int entries_before[2] = {};
    LACUNA_IMPL_NO_UNROLL
    for (int step = 0; step < steps; ++step) {
      typename Product::Weights dots[1];
      Product::clear(dots[0]);
      auto block = stages.block(shared.masks, step);
      LACUNA_IMPL_NO_UNROLL
      for (int panel = 0; panel < panels; ++panel, stage ^= 1) {
        Team::finish_copies();
        const bool is_last = panel + 1 == panels;
        if (!is_last || step + 1 < steps)
          start(stage ^ 1, step + int{is_last}, is_last ? 0 : panel + 1);
        if (!Product::in_groups && !Team::any_in_warp(block.bits() != 0)) continue;
        Product::complete(dots, [&] {
          stages.product.template start_dots<false, false>(
              dots[0], shared.own[panels == 1 ? 0 : stage], shared.gathered[stage], 0, true);
        });
      }
      if constexpr (Product::is_float) mend(dots[0], block.bits(), stages, task, step);
      block.count_from(entries_before);
      write(dots[0], block, blocks.values + task.head * blocks.set_stride);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void write(typename Product::Weights& dots,
                                         const typename Stages::Block& block,
                                         Scalar* values) const {
    if (blocks.scaling.reads_old()) {
      block.for_each_entry(
          blocks.entry_map, values, [&](int tile, int e, bool exists, Scalar* value) {
            dots[tile][e] = blocks.scaling(dots[tile][e], exists ? static_cast<Real>(*value) : 0);
          });
    } else {
      LACUNA_IMPL_UNROLL
      for (int i = 0; i < Product::tiles * 4; ++i)
        dots[i / 4][i % 4] = blocks.scaling(dots[i / 4][i % 4], 0);
    }
    block.for_each_entry(blocks.entry_map, values,
                         [&](int tile, int e, bool exists, Scalar* value) {
                           if (exists) *value = static_cast<Scalar>(dots[tile][e]);
                         });
  }

  /// Finds again, slowly, the dot products that are NaN. An infinity makes them so even where they
  /// should be infinite, since its low part is NaN.
  KOKKOS_FORCEINLINE_FUNCTION void mend(typename Product::Weights& dots, Word live,
                                        const Stages& stages, const BlockTask& task,
                                        int step) const {
    constexpr int count = Product::tiles * 4;
    float sum = 0;
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < count; ++i) sum += dots[i / 4][i % 4];
    if (sum == sum) return;
    // An array with a running index leaves the registers, so the dots themselves must not be it.
    float own[count];
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < count; ++i) own[i] = dots[i / 4][i % 4];
    const int* const own_columns =
        blocks.windows.columns_of(task.piece.first_block) + step * columns;
    LACUNA_IMPL_NO_UNROLL
    for (int i = 0; i < count; ++i) {
      if (own[i] == own[i] || (live & fragment_bit(i / 4, i % 4)) == 0) continue;
      const Scalar* const left = blocks.left.at(task.place(stages.row(stages.place(i % 4 / 2))));
      const Scalar* const right = blocks.right.at(
          task.place(own_columns[i / 4 * tile_columns + stages.product.lane % 4 * 2 + i % 2]));
      double dot = 0;
      LACUNA_IMPL_NO_UNROLL
      for (int f = 0; f < blocks.width && dot == dot; ++f) dot += double{left[f]} * right[f];
      own[i] = static_cast<float>(dot);
    }
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < count; ++i) dots[i / 4][i % 4] = own[i];
  }

  SddmmBlocks<Scalar> blocks;
};

}  // namespace lacuna::detail
