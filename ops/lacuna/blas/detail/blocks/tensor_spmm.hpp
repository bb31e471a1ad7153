#pragma once

// spmm of floats and doubles over windows, on tensor cores. A team takes one piece, and while it
// multiplies one step's vectors, those of the next are on their way.
//
// It finds the transpose of its block of `y`, so a warp has 16 features of all the rows. Each
// gathered number then passes through one warp only, and the weights are the operand in shared
// memory, whose layout the team can choose: Hopper cannot transpose an operand in TF32.

#include <lacuna/blas/detail/blocks/common.hpp>
#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/blocks/tensor_product.hpp>
#include <lacuna/detail/blocks/tensor_stages.hpp>

#include <cstdint>
#include <type_traits>

namespace lacuna::detail {

/// The values of one step as a dense block. A warp reads its rows one at a time, with its lanes
/// across the columns, so that each load touches one or two cache lines.
template <class Team, class Scalar>
class StepWeights {
  using Word = std::uint32_t;
  /// A float is split as a word.
  using Loaded = std::conditional_t<sizeof(Scalar) == 8, double, Word>;

 public:
  static constexpr int columns = block_columns;
  using Tile = SharedVectors<Scalar, tensor_window_rows, columns>;
  /// A float is kept as two TF32 numbers, the larger first.
  using Tiles = Tile[sizeof(Scalar) == 4 ? 2 : 1];

  struct alignas(pack_bytes) Run {
    std::int64_t start;
    Word mask;
  };
  using Runs = Run[tensor_window_rows];

  KOKKOS_FORCEINLINE_FUNCTION StepWeights(const Windows& windows, const BlockTask& task)
      : first_row_(Team::warp() * warp_rows),
        lane_(Team::rank() % 32),
        masks_(windows.masks_of(task.piece.first_block) + first_row_ + lane_ % warp_rows),
        mask_(load_constant(masks_)),
        start_(load_constant(windows.starts_of(task.number) + first_row_ + lane_ % warp_rows)) {}

  /// Starts to load the next step's.
  KOKKOS_FORCEINLINE_FUNCTION void read(Runs& runs, const EntryMap& map, const Scalar* values,
                                        bool is_last) {
    if (lane_ < warp_rows) runs[first_row_ + lane_] = {start_, mask_};
    start_ += count_bits(mask_);
    masks_ += tensor_window_rows;
    if (!is_last) mask_ = load_constant(masks_);
    Team::warp_barrier();

    const Word own = Word{1} << lane_;
    map.around(reinterpret_cast<const Loaded*>(values), [&](const auto& run_at) {
      LACUNA_IMPL_UNROLL
      for (int r = 0; r < warp_rows; ++r) {
        const Run run = runs[first_row_ + r];
        const bool exists = (run.mask & own) != 0;
        const Loaded* const from = run_at(run.start)(count_bits(run.mask & (own - 1)), exists);
        loaded_[r][0] = exists ? load_constant(from) : 0;
      }
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void write(Tiles& tiles) const {
    LACUNA_IMPL_UNROLL
    for (int r = 0; r < warp_rows; ++r) {
      const auto place = [&](int part) {
        return reinterpret_cast<Loaded*>(tiles[part].at(first_row_ + r, depth()));
      };
      if constexpr (sizeof(Scalar) == 4) {
        const Tf32Parts<Team, 1> parts(loaded_[r]);
        *place(0) = parts.high[0];
        *place(1) = parts.low[0];
      } else {
        *place(0) = loaded_[r][0];
      }
    }
  }

 private:
  /// Where the lane's column goes. In this order, the products read both operands without bank
  /// conflicts.
  KOKKOS_FORCEINLINE_FUNCTION unsigned depth() const {
    if (sizeof(Scalar) == 4) return lane_ / 8 * 8 + lane_ % 2 * 4 + lane_ % 8 / 2;
    return lane_ / 16 * 16 + lane_ % 8 / 2 * 4 + lane_ / 8 % 2 * 2 + lane_ % 2;
  }

  unsigned first_row_;
  unsigned lane_;
  /// Of one row, which the lane follows for its warp.
  const Word* masks_;
  Word mask_;
  std::int64_t start_;
  Loaded loaded_[warp_rows][1];
};

/// A team sums `Width` features.
template <class Team, class Scalar, int Width>
struct TensorSpmm {
  using Word = std::uint32_t;
  using Weights = StepWeights<Team, Scalar>;
  using Stages = TensorStages<Team, Scalar, Weights::columns, Width>;
  using Gathered = typename Stages::Product::Gathered;
  using Results = SharedVectors<Scalar, tensor_window_rows, Width>;
  /// Of the features that the team's warps take together.
  static constexpr int slice_width = 4 * warp_rows;
  static constexpr int slices = Width / slice_width;
  static constexpr int tiles = tensor_window_rows / tile_columns;
  /// The products that a step takes for one slice.
  static constexpr int depths = 4;
  static constexpr bool in_groups = Team::has_warp_groups && sizeof(Scalar) < 8;
  using Sums = Scalar[tiles][4];

  struct Shared {
    union {
      Gathered gathered[2];
      Results results;
    };
    typename Weights::Tiles weights[2];
    typename Weights::Runs runs;
  };

  static constexpr unsigned threads = tensor_team_size;
  /// Besides its sums a thread holds the next weights, and in `float` a step's sums and parts.
  static constexpr unsigned resident_teams = tensor_teams<Team>(
      sizeof(Shared), Width * sizeof(Scalar) / 8 + (sizeof(Scalar) == 4 ? 104 : 80));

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
    const int width = min(blocks.width - first, Width);
    Sums sums[slices] = {};
    walk(shared, stages, task, first, width, sums);

    Team::any(false);
    Scalar zero = 0;
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < slices * tiles * 4; ++i) {
      const Scalar sum = sums[i / 4 / tiles][i / 4 % tiles][i % 4];
      const unsigned feature = feature_of(stages, i / 4 / tiles) + i % 4 / 2 * 8;
      *shared.results.at(i / 4 % tiles * tile_columns + stages.product.lane % 4 * 2 + i % 2,
                         feature) = sum;
      zero = multiply_add(sum, Scalar{0}, zero);
    }
    if (Team::any(zero != 0)) mend(shared.results, task, first, width);
    finish(shared.results, stages, task, first, width);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static unsigned feature_of(const Stages& stages, int slice) {
    return slice * slice_width + stages.product.warp * warp_rows + stages.product.lane / 4;
  }

  KOKKOS_FORCEINLINE_FUNCTION void walk(Shared& shared, const Stages& stages, const BlockTask& task,
                                        int first, int width, Sums (&sums)[slices]) const {
    const int steps = stages.steps();
    const int packs = width / pack_size<Scalar>;
    const Scalar* const values = blocks.values + task.head * blocks.set_stride;
    const char* const share =
        keep_in_registers(Stages::own_share(blocks.x.at(task.place(0)) + first));
    const auto row_bytes = static_cast<Word>(blocks.x.row.stride * sizeof(Scalar));
    typename Stages::Gather gather(stages);
    gather.read_columns(0);
    Weights next(blocks.windows, task);
    LACUNA_IMPL_NO_UNROLL
    for (int step = -1; step < steps; ++step) {
      if (step >= 0) Team::finish_copies();
      if (step + 1 < steps) {
        gather.for_each([&](unsigned /*place*/, unsigned offset, Word column) {
          Stages::start_copy(shared.gathered[~step & 1], offset,
                             share + std::uint64_t{column} * row_bytes, packs, packs);
        });
        gather.read_columns(min(step + 2, steps - 1));
        next.read(shared.runs, blocks.entry_map, values, step + 2 == steps);
      }
      LACUNA_IMPL_UNROLL
      for (int slice = 0; slice < slices; ++slice) {
        if (step >= 0 && slice * slice_width < width)
          add_step(sums[slice], stages, slice, shared.gathered[step & 1], shared.weights[step & 1]);
      }
      if (step + 1 < steps) next.write(shared.weights[~step & 1]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void add_step(Sums& sums, const Stages& stages, int slice,
                                                   Gathered& gathered,
                                                   typename Weights::Tiles& weights) {
    const unsigned lane = stages.product.lane;
    // Element `e` of the lane's share of the vectors, for one product.
    const auto element = [&](int depth, int e) {
      return *gathered.at(depth * 8 + lane % 4 * 2 + e / 2, feature_of(stages, slice) + e % 2 * 8);
    };
    if constexpr (sizeof(Scalar) == 4) {
      Tf32Parts<Team, 4> a[depths];
      LACUNA_IMPL_UNROLL
      for (int depth = 0; depth < depths; ++depth) {
        Word whole[4];
        LACUNA_IMPL_UNROLL
        for (int e = 0; e < 4; ++e) whole[e] = bits_as<Word>(element(depth, e));
        a[depth] = Tf32Parts<Team, 4>(whole);
      }
      // Tensor cores cut off their sums, so these are short, and start with the small terms.
      Sums own = {};
      complete_products<Team, in_groups>(&own, 1, [&] {
        LACUNA_IMPL_UNROLL
        for (int depth = 0; depth < depths; ++depth) {
          start_product(own, a[depth].low, weights[0], depth, lane, depth > 0);
          start_product(own, a[depth].high, weights[1], depth, lane, true);
        }
        LACUNA_IMPL_UNROLL
        for (int depth = 0; depth < depths; ++depth)
          start_product(own, a[depth].high, weights[0], depth, lane, true);
      });
      LACUNA_IMPL_UNROLL
      for (int i = 0; i < tiles * 4; ++i) sums[i / 4][i % 4] += own[i / 4][i % 4];
    } else {
      LACUNA_IMPL_UNROLL
      for (int depth = 0; depth < depths; ++depth) {
        const double a[4] = {element(depth, 0), element(depth, 1), element(depth, 2),
                             element(depth, 3)};
        LACUNA_IMPL_UNROLL
        for (int tile = 0; tile < tiles; ++tile) {
          const auto b = *reinterpret_cast<const Pack<double, 2>*>(weights[0].pack(
              tile * tile_columns + lane / 4, depth / 2 * 8 + lane % 4 * 2 + depth % 2));
          Team::multiply(sums[tile], a, b[0], b[1]);
        }
      }
    }
  }

  /// Unless it `adds`, the sums must be zero.
  KOKKOS_FORCEINLINE_FUNCTION static void start_product(Sums& sums, const Word (&a)[4],
                                                        typename Weights::Tile& weights, int depth,
                                                        [[maybe_unused]] unsigned lane,
                                                        [[maybe_unused]] bool adds) {
    if constexpr (in_groups) {
      Team::start_tf32_dots(sums, a, Team::advanced(Team::describe(weights.bytes), depth * 32),
                            adds);
    } else {
      LACUNA_IMPL_UNROLL
      for (int tile = 0; tile < tiles; tile += 2) {
        Word b[4];
        Team::template load_matrices<false>(
            b,
            weights.pack((tile + lane / 16) * tile_columns + lane % 8, depth * 2 + lane / 8 % 2));
        Team::template multiply<Scalar>(sums[tile], a, b[0], b[1]);
        Team::template multiply<Scalar>(sums[tile + 1], a, b[2], b[3]);
      }
    }
  }

  // From here on a thread has one pack of `y` in each of a few rows.

  static constexpr int features = pack_size<Scalar>;
  static constexpr int row_threads = Width / features;
  static constexpr int rows_at_once = tensor_team_size / row_threads;
  using Totals = Pack<Scalar, features>;

  /// Finds again, entry by entry, the sums that are not finite.
  KOKKOS_FORCEINLINE_FUNCTION void mend(Results& results, const BlockTask& task, int first,
                                        int width) const {
    const int feature = static_cast<int>(Team::rank() % row_threads) * features;
    if (feature >= width) return;
    LACUNA_IMPL_NO_UNROLL
    for (unsigned place = Team::rank() / row_threads; place < tensor_window_rows;
         place += rows_at_once) {
      Scalar zero = 0;
      for (int j = 0; j < features; ++j) zero += *results.at(place, feature + j) * 0;
      if (zero == 0) continue;
      const Totals totals = sum_by_entry(task, place, first + feature);
      LACUNA_IMPL_UNROLL
      for (int j = 0; j < features; ++j) *results.at(place, feature + j) = totals[j];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Totals sum_by_entry(const BlockTask& task, unsigned place,
                                                  int feature) const {
    const Windows& windows = blocks.windows;
    const Scalar* const values = blocks.values + task.head * blocks.set_stride;
    std::int64_t entry = windows.starts_of(task.number)[place];
    Totals totals{};
    // No further term changes a NaN.
    bool has_numbers = true;
    LACUNA_IMPL_NO_UNROLL
    for (int block = 0; block < task.piece.blocks && has_numbers; ++block) {
      const int* const columns = windows.columns_of(task.piece.first_block + block);
      Totals own{};
      for (Word mask = windows.masks_of(task.piece.first_block + block)[place]; mask != 0;
           mask &= mask - 1, ++entry) {
        const auto weight = values[blocks.entry_map(entry)];
        const auto vector = WholePack<features>{feature}.read(
            blocks.x.at(task.place(columns[count_bits(~mask & (mask - 1))])), 1);
        LACUNA_IMPL_UNROLL
        for (int j = 0; j < features; ++j) own[j] = multiply_add(weight, vector[j], own[j]);
      }
      has_numbers = false;
      LACUNA_IMPL_UNROLL
      for (int j = 0; j < features; ++j) {
        totals[j] += own[j];
        has_numbers |= totals[j] == totals[j];
      }
    }
    return totals;
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(Results& results, const Stages& stages,
                                          const BlockTask& task, int first, int width) const {
    constexpr int count = tensor_window_rows / rows_at_once;
    const int feature = static_cast<int>(Team::rank() % row_threads) * features;
    if (feature >= width) return;
    const WholePack<features> own{first + feature};
    const auto place = [](int k) { return Team::rank() / row_threads + k * rows_at_once; };
    const auto sums_at = [&](int k) {
      return *reinterpret_cast<const Totals*>(results.at(place(k), feature));
    };
    if (task.piece.slot >= 0) {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < count; ++k) {
        Scalar* const to = blocks.partial(task.piece.slot, task.set, place(k)) + own.first;
        *reinterpret_cast<Totals*>(to) = sums_at(k);
      }
      return;
    }
    int rows[count];
    Totals old[count];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < count; ++k) rows[k] = stages.row(place(k));
    if (blocks.scaling.reads_old()) {
      // An empty place reads the window's first row, which is the team's own.
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < count; ++k)
        old[k] = own.read(blocks.y.at(task.place(rows[k] < 0 ? stages.row(0) : rows[k])), 1);
    } else {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < count; ++k) old[k] = {};
    }
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < count; ++k) {
      const Totals sums = sums_at(k);
      LACUNA_IMPL_UNROLL
      for (int j = 0; j < features; ++j) old[k][j] = blocks.scaling(sums[j], old[k][j]);
      if (rows[k] >= 0) own.write(blocks.y.at(task.place(rows[k])), 1, old[k]);
    }
  }

 public:
  SpmmBlocks<Scalar> blocks;
  Divider parts;
};

}  // namespace lacuna::detail
