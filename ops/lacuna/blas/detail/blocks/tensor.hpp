#pragma once

// spmm and sddmm over windows, on tensor cores. A team takes one piece, and while it multiplies one
// step's vectors, those of the next are on their way.

#include <lacuna/blas/detail/blocks/common.hpp>
#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/blocks/tensor_product.hpp>
#include <lacuna/detail/blocks/tensor_stages.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// A team sums `Width` features.
template <class Team, class Scalar, int Width, int Columns = sizeof(Scalar) == 2 ? 64 : 32>
struct TensorSpmm {
  using Real = Accumulator<Scalar>;
  using Product = TensorProduct<Team, Scalar, Columns, Width>;
  using Stages = TensorStages<Team, Scalar, Columns, Width>;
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
  /// A thread holds its sums, two steps' weights, and in `float` the parts of its operands.
  static constexpr unsigned resident_teams = tensor_teams<Team>(
      sizeof(Shared), (Width / 2 + Columns) * sizeof(Real) / 4 + (Product::is_float ? 64 : 24));

  template <class Exec>
  static void launch(const Exec& exec, const char* label, const SpmmBlocks<Scalar>& blocks) {
    const int parts = divide_up(blocks.width, Width);
    Team::launch(exec, label, static_cast<int>(blocks.tasks() * parts),
                 TensorSpmm{blocks, Divider(parts)});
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
    // In whole registers, so that nothing waits to merge two loads.
    using Bits = std::conditional_t<Product::is_short, std::uint16_t, Scalar>;
    std::conditional_t<Product::is_short, Word, Scalar> next[Product::tiles][4];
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
      const auto rounded = Product::rounded(next);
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
      tensor_teams<Team>(sizeof(Shared), Product::is_float   ? 168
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

template <class Team, class Exec, class Scalar, bool IsSpmm>
ProductKernelsOf<Exec, Scalar, IsSpmm> tensor_product_kernels(const Exec& exec, int width) {
  ProductKernelsOf<Exec, Scalar, IsSpmm> kernels;
  // In entries, as measured on an H200. A float takes three products, and a narrow vector leaves
  // part of each idle.
  constexpr double costs[3][3] = {{8, 3.5, 2.5}, {20, 13, 10}, {7, 7, 4}};
  const double column_cost = costs[sizeof(Scalar) / 4][int{width > 32} + int{width > 64}];
  kernels.rule = {tensor_window_rows, column_cost, 768, 256, true};
  const auto use = [&](auto* kernel) {
    using Kernel = std::remove_pointer_t<decltype(kernel)>;
    const bool pays = sizeof(Scalar) < 8 || Team::is_fast_in_double(exec);
    if (pays && Team::grants(exec, sizeof(typename Kernel::Shared)))
      kernels.launch = Kernel::template launch<Exec>;
  };
  if constexpr (IsSpmm) {
    constexpr int narrow = sizeof(Scalar) == 8 ? 32 : 64;
    width <= narrow ? use(static_cast<TensorSpmm<Team, Scalar, narrow>*>(nullptr))
                    : use(static_cast<TensorSpmm<Team, Scalar, 2 * narrow>*>(nullptr));
    kernels.parts = divide_up(width, 2 * narrow);
  } else {
    use(static_cast<TensorSddmm<Team, Scalar>*>(nullptr));
  }
  return kernels;
}

}  // namespace lacuna::detail
