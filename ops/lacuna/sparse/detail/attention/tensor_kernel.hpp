#pragma once

// A pass over windows on tensor cores: FlashAttention's loop, over gathered vectors. A team takes
// one piece. While it works on some columns, the next ones are on their way.

#include <lacuna/detail/base/cache_hints.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/blocks/tensor_product.hpp>
#include <lacuna/detail/blocks/tensor_stages.hpp>
#include <lacuna/sparse/detail/attention/blocks.hpp>

#include <cstdint>

namespace lacuna::detail::attention_impl {

/// How a piece is swept. It is swept again in the next way if the results are in doubt.
enum class Care {
  /// In 16 bits or TF32, without a bias or dropout: one instruction scales a dot product and
  /// subtracts the pivot. That rounds the pivot, which therefore must not be coarse.
  fused,
  /// Scores are rounded as the other kernels round them.
  exact,
  /// Also, no vector is multiplied for a row that does not refer to it.
  by_entry
};

template <class Team, class Scalar, BlockPass Pass, int Width, int Columns>
class TensorSweep {
  using Product = TensorProduct<Team, Scalar, Columns, Width>;
  using Stages = TensorStages<Team, Scalar, Columns, Width>;
  using Statistics = RowStatistics<float>;
  using Weights = typename Product::Weights;
  using Word = std::uint32_t;
  static constexpr bool is_forward = goes_forward(Pass);
  static constexpr int dots = dots_of(Pass);
  static constexpr int outputs = outputs_of(Pass);
  static constexpr int first_output = first_output_of(Pass);
  static constexpr int tiles = Product::tiles;

 public:
  /// The features that a team sums. Two outputs that are any wider would not fit the registers.
  static constexpr int part_width = outputs > 1 ? min(Width, 128) : Width;
  static constexpr int parts = Width / part_width;
  /// Going back, both sides are used twice. Going forward, narrow vectors leave room for two.
  static constexpr int stage_count = is_forward && Width > 64 ? 1 : 2;
  /// A thread's sums and dot products.
  static constexpr int registers = (outputs * part_width + dots * Columns) / 2;

  struct Shared {
    typename Product::Own own[dots];
    typename Product::Gathered gathered[stage_count][sides];
    typename Stages::Masks masks[2];
    Statistics statistics[2][Pass == BlockPass::keys ? Columns : 1];
  };

  KOKKOS_FORCEINLINE_FUNCTION TensorSweep(const BlockSweep<Scalar>& sweep, Shared& shared,
                                          const BlockTask& task, int part)
      : sweep_(sweep),
        shared_(shared),
        task_(task),
        stages_{sweep.windows, task.number, task.piece, {Team::warp(), Team::rank() % 32}},
        first_panel_(part * part_width / Product::Own::panel_width) {}

  KOKKOS_FORCEINLINE_FUNCTION void run() {
    const bool normalises = is_forward && sweep_.pass == BlockPass::normalising;
    if (normalises) {
      const int row = stages_.row(Team::rank() % tensor_window_rows);
      if (!Team::any(row >= 0 && sweep_.wants(task_.place(row)))) return;
    }
    start_own_copies();
    // With another scale, the largest dot product would not give the largest score.
    const bool may_fuse = (!Product::is_float || sweep_.allows_tf32) && !sweep_.bias &&
                          !sweep_.dscores && !sweep_.dropout.is_on() && !normalises &&
                          sweep_.scale > 0x1p-100F && sweep_.scale < 0x1p100F;
    bool is_done = false;
    if (may_fuse) {
      walk<true>(Care::fused);
      is_done = !Team::any(is_in_doubt(Care::fused));
    }
    LACUNA_IMPL_NO_UNROLL
    for (Care care = Care::exact; !is_done; care = Care::by_entry) {
      walk<false>(care);
      is_done = !Team::any(care == Care::exact && is_in_doubt(care));
    }
    finish(normalises);
  }

 private:
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION static void for_each_weight(const Visit& visit) {
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < tiles * 4; ++i) visit(i / 4, i % 4);
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_sum(const Visit& visit) {
    LACUNA_IMPL_UNROLL
    for (int i = 0; i < outputs * part_tiles * 4; ++i)
      visit(sums_[i / 4 / part_tiles][i / 4 % part_tiles][i % 4], i % 4 / 2);
  }

  KOKKOS_FORCEINLINE_FUNCTION void start_own_copies() {
    stages_.for_own_rows([&](unsigned place, int row) {
      const auto sources = sweep_.sources(task_.place(max(row, 0)), Pass == BlockPass::keys);
      LACUNA_IMPL_UNROLL
      for (int side = 0; side < dots; ++side) {
        Stages::start_copy(shared_.own[side],
                           Product::Own::offset(place, Team::rank() % Stages::panel_packs),
                           Stages::own_share(sources.own[side]), row < 0 ? 0 : sweep_.packs[side],
                           sweep_.packs[side]);
      }
    });
  }

  template <bool Fused>
  KOKKOS_FORCEINLINE_FUNCTION void walk(Care care) {
    const auto sources = sweep_.sources(task_.place(0), Pass == BlockPass::keys);
    const Statistics* const first_statistics = sweep_.statistics.at(task_.place(0));
    for_each_sum([](float& sum, int /*r*/) { sum = 0; });
    Statistics queries[2] = {};
    LACUNA_IMPL_UNROLL
    for (int r = 0; r < 2; ++r) {
      carries_[r] = {};
      if (Pass != BlockPass::queries) continue;
      queries[r] = load_constant(first_statistics + max(stages_.row(stages_.place(r)), 0));
    }
    int entries_before[2] = {};

    const char* const shares[sides] = {
        keep_in_registers(Stages::own_share(sources.first_gathered[key_side])),
        keep_in_registers(Stages::own_share(sources.first_gathered[value_side]))};
    const auto fetch = [&](int side, unsigned stage, unsigned place, unsigned offset, Word column) {
      Stages::start_copy(shared_.gathered[stage][side], offset,
                         shares[side] + std::uint64_t{column} * sweep_.row_bytes[side],
                         sweep_.packs[side], sweep_.packs[side]);
      if (Pass == BlockPass::keys && side == key_side && Team::rank() % 8 == 0) {
        Team::start_copy(&shared_.statistics[stage][place], first_statistics + column, true);
      }
    };
    stages_.template walk<stage_count>(
        shared_.masks, fetch, [&](int stage, int step, const auto& between) {
          auto block = stages_.block(shared_.masks, step);
          if constexpr (!Fused) block.count_from(entries_before);
          Word live = block.bits();
          // Warps that share a barrier in the middle of a step all go through it together.
          if (!Product::in_groups && stage_count == 2 && !Team::any_in_warp(live != 0)) return;
          auto& gathered = shared_.gathered[stage];

          Weights weights[dots];
          Product::complete(weights, [&] {
            LACUNA_IMPL_UNROLL
            for (int side = 0; side < dots; ++side) {
              stages_.product.template start_dots<Pass == BlockPass::keys, Fused>(
                  weights[side], shared_.own[side], gathered[side], sweep_.packs[side]);
            }
          });
          if (!Fused && Product::is_float && care == Care::by_entry) {
            stages_.product.mend_dots(weights[key_side], live, shared_.own[key_side],
                                      gathered[key_side], sweep_.packs[key_side]);
          }
          if constexpr (!Fused) find_scores(weights[key_side], live, block, sources.bias);
          const bool drops = !Fused && sweep_.dropout.is_on();
          const Word kept = drops ? kept_of(live, step) : 0;
          if constexpr (is_forward) {
            weigh<Fused>(weights[0], live);
          } else {
            if (drops) drop(weights[value_side], kept);
            differentiate<Fused>(weights, live, [&](int tile, int e) {
              if constexpr (Pass == BlockPass::queries) return queries[e / 2];
              return shared_
                  .statistics[stage][tile * tile_columns + stages_.product.lane % 4 * 2 + e % 2];
            });
          }
          if (drops && Pass != BlockPass::queries) drop(weights[dots - 1], kept);
          if (!Fused && Pass == BlockPass::queries && sweep_.dscores) {
            block.for_each_entry(sweep_.entry_map, sweep_.dscores + task_.set * sweep_.entries,
                                 [&](int tile, int e, bool exists, float* to) {
                                   if (exists) *to = weights[key_side][tile][e];
                                 });
          }
          between();
          add_sums<Fused>(weights, live, gathered, !Fused && care == Care::by_entry);
        });

    if constexpr (is_forward) {
      LACUNA_IMPL_UNROLL
      for (SoftmaxCarry<float>& carry : carries_) {
        carry.sum += Team::shuffle_xor(carry.sum, 1);
        carry.sum += Team::shuffle_xor(carry.sum, 2);
        if (Fused && carry.pivot > lowest<float>) carry.pivot *= sweep_.scale;
      }
    }
  }

  /// Also takes the entries that the bias masks out of `live`.
  template <class Block>
  KOKKOS_FORCEINLINE_FUNCTION void find_scores(Weights& scores, Word& live, const Block& block,
                                               const Scalar* bias) const {
    if (!sweep_.bias) {
      for_each_weight([&](int tile, int e) {
        scores[tile][e] = multiply_add(sweep_.scale, scores[tile][e], 0.F);
      });
      return;
    }
    block.for_each_entry(
        sweep_.entry_map, bias, [&](int tile, int e, bool exists, const Scalar* from) {
          const auto own = static_cast<float>(exists ? load_constant(from) : Scalar{});
          scores[tile][e] = multiply_add(sweep_.scale, scores[tile][e], own);
          if (own == -infinity<float>) live &= ~fragment_bit(tile, e);
        });
  }

  /// The entries of `live` that dropout leaves.
  KOKKOS_FORCEINLINE_FUNCTION Word kept_of(Word live, int step) const {
    const auto stream = sweep_.dropout.stream(task_.place(0));
    const int* const columns = sweep_.windows.columns_of(task_.piece.first_block) +
                               std::int64_t{step} * Columns + stages_.product.lane % 4 * 2;
    const int rows[2] = {stages_.row(stages_.place(0)), stages_.row(stages_.place(1))};
    Word kept = 0;
    LACUNA_IMPL_NO_UNROLL
    for (int tile = 0; tile < tiles; ++tile) {
      const Word first = fragment_bit(tile, 0);
      if ((live & 15 * first) == 0) continue;
      LACUNA_IMPL_UNROLL
      for (int e = 0; e < 4; ++e) {
        const int column = load_constant(columns + tile * tile_columns + e % 2);
        if (stream.keeps(rows[e / 2], column, Pass == BlockPass::keys)) kept |= first << e;
      }
    }
    return kept;
  }

  KOKKOS_FORCEINLINE_FUNCTION void drop(Weights& weights, Word kept) const {
    for_each_weight([&](int tile, int e) {
      weights[tile][e] *= (kept & fragment_bit(tile, e)) != 0 ? sweep_.dropout.factor : 0;
    });
  }

  /// One step of the online softmax. If it is `Fused`, it takes dot products, and so are its
  /// pivots.
  template <bool Fused>
  KOKKOS_FORCEINLINE_FUNCTION void weigh(Weights& scores, Word live) {
    if (Team::any_in_warp(live != Stages::all_bits)) {
      for_each_weight([&](int tile, int e) {
        if ((live & fragment_bit(tile, e)) == 0) scores[tile][e] = -infinity<float>;
      });
    }
    const float unit = (Fused ? sweep_.scale : 1) * log2_of_e;
    float largest[2] = {lowest<float>, lowest<float>};
    for_each_weight(
        [&](int tile, int e) { largest[e / 2] = max_number(largest[e / 2], scores[tile][e]); });
    // Weights of up to 2^8 fit any type, and then few blocks need shrink the sums.
    constexpr float headroom = Fused ? 8 : 0;
    if (Team::any_in_warp(
            max_number(largest[0] - carries_[0].pivot, largest[1] - carries_[1].pivot) * unit >
            headroom)) {
      float factors[2];
      LACUNA_IMPL_UNROLL
      for (int r = 0; r < 2; ++r) {
        float pivot = max_number(carries_[r].pivot, largest[r]);
        pivot = max_number(pivot, Team::shuffle_xor(pivot, 1));
        pivot = max_number(pivot, Team::shuffle_xor(pivot, 2));
        factors[r] = Team::exp2((carries_[r].pivot - pivot) * unit);
        carries_[r] = {pivot, carries_[r].sum * factors[r]};
      }
      for_each_sum([&](float& sum, int r) { sum *= factors[r]; });
    }
    float totals[2] = {};
    for_each_weight([&](int tile, int e) {
      float& x = scores[tile][e];
      const float pivot = carries_[e / 2].pivot;
      x = Team::exp2(Fused ? multiply_add(x, unit, -max_number(pivot * unit, lowest<float>))
                           : (x - pivot) * unit);
      totals[e / 2] = tile == 0 && e % 2 == 0 ? x : totals[e / 2] + x;
    });
    carries_[0].sum += totals[0];
    carries_[1].sum += totals[1];
  }

  /// Leaves the scores' gradients as the weights of the key side, and the probabilities as those of
  /// the value side.
  template <bool Fused, class StatisticsOf>
  KOKKOS_FORCEINLINE_FUNCTION void differentiate(Weights (&weights)[dots], Word live,
                                                 const StatisticsOf& statistics_of) const {
    Weights& scores = weights[key_side];
    if (Fused && Team::any_in_warp(live != Stages::all_bits)) {
      for_each_weight([&](int tile, int e) {
        if ((live & fragment_bit(tile, e)) == 0) scores[tile][e] = -infinity<float>;
      });
    }
    for_each_weight([&](int tile, int e) {
      const Statistics query = statistics_of(tile, e);
      const float p =
          Fused
              ? Team::exp2(multiply_add(scores[tile][e], sweep_.scale * log2_of_e, -query.exponent))
              : query.probability(scores[tile][e]);
      const bool counts = Fused || (live & fragment_bit(tile, e)) != 0;
      scores[tile][e] = counts ? p * (weights[value_side][tile][e] - query.delta) : 0;
      weights[value_side][tile][e] = counts ? p : 0;
    });
  }

  template <bool Fused>
  KOKKOS_FORCEINLINE_FUNCTION void add_sums(const Weights (&weights)[dots], Word live,
                                            typename Product::Gathered (&gathered)[sides],
                                            bool by_entry) {
    const Product& product = stages_.product;
    if (by_entry) {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < outputs; ++k) {
        product.add_sums_by_entry(sums_[k], weights[k], live, gathered[first_output + k],
                                  first_panel_, sweep_.packs[first_output + k]);
      }
      return;
    }
    typename Product::Rounded rounded[outputs];
    LACUNA_IMPL_UNROLL
    for (int k = 0; k < outputs; ++k) rounded[k] = Product::rounded(weights[k]);
    Product::complete(sums_, [&] {
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < outputs; ++k) {
        product.template start_sums<Fused>(sums_[k], rounded[k], gathered[first_output + k],
                                           first_panel_, sweep_.packs[first_output + k]);
      }
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_in_doubt(Care care) {
    float zeros[2] = {};
    for_each_sum([&](float sum, int r) { zeros[r] = multiply_add(sum, 0.F, zeros[r]); });
    const auto is_rounded = [&](const SoftmaxCarry<float>& carry) {
      return is_forward && care == Care::fused && carry.pivot != lowest<float> &&
             !(math::fabs(carry.pivot) < least_coarse<Scalar>);
    };
    return zeros[0] + zeros[1] != 0 || is_rounded(carries_[0]) || is_rounded(carries_[1]);
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(bool normalises) {
    const unsigned lane = stages_.product.lane;
    const int first_feature = first_panel_ * Product::Own::panel_width;
    const bool is_partial = task_.piece.slot >= 0;
    LACUNA_IMPL_UNROLL
    for (int r = 0; r < 2; ++r) {
      const int row = stages_.row(stages_.place(r));
      if (row < 0) continue;
      if (!is_partial) {
        if (is_forward && lane % 4 == 0) sweep_.close(task_.place(row), carries_[r]);
        continue;
      }
      using Pair = Pack<float, 2>;
      float* const partial = sweep_.partial(task_.piece.slot, task_.set, stages_.place(r));
      if (is_forward && lane % 4 == 0)
        *reinterpret_cast<Pair*>(partial) = {{carries_[r].pivot, carries_[r].sum}};
      LACUNA_IMPL_UNROLL
      for (int i = 0; i < outputs * part_tiles; ++i) {
        const int feature = first_feature + i % part_tiles * tile_columns + lane % 4 * 2;
        const float* const pair = sums_[i / part_tiles][i % part_tiles] + 2 * r;
        if (feature >= sweep_.widest()) continue;
        *reinterpret_cast<Pair*>(sweep_.partial_sums(partial, i / part_tiles) +
                                 feature) = {{pair[0], pair[1]}};
      }
    }
    if (is_partial || normalises) return;

    LACUNA_IMPL_UNROLL
    for (int k = 0; k < outputs; ++k) {
      const int side = first_output + k;
      const auto factor = [&](int r) {
        return is_forward ? carries_[r].factor() : sweep_.gradient_factor(side);
      };
      stages_.store(sums_[k], {factor(0), factor(1)}, shared_.own[k],
                    sweep_.packs[side] - first_feature / pack_size<Scalar>, [&](int row) {
                      return sweep_.target[side].at(task_.place(row)) + first_feature;
                    });
    }
  }

  static constexpr int part_tiles = part_width / tile_columns;

  const BlockSweep<Scalar>& sweep_;
  Shared& shared_;
  const BlockTask task_;
  const Stages stages_;
  const int first_panel_;
  Fragments<float, part_width> sums_[outputs];
  /// Of the lane's two rows. Until the end of a walk, a sum covers only the lane's own columns.
  SoftmaxCarry<float> carries_[2];
};

}  // namespace lacuna::detail::attention_impl
