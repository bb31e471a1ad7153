#pragma once

// A pass over windows on CPU threads. Every loop runs across the rows of a window.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/math.hpp>
#include <lacuna/detail/blocks/host_product.hpp>
#include <lacuna/sparse/detail/attention/blocks.hpp>
#include <lacuna/sparse/detail/attention/host_dropout.hpp>

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace lacuna::detail::attention_impl {
inline namespace LACUNA_IMPL_HOST_ABI {

/// One thread's work on its tasks.
template <class Scalar>
class HostBlockKernel {
  using Real = Accumulator<Scalar>;
  using Product = HostBlockProduct<Real>;
  using Lanes = RowLanes<Real>;
  using Panel = GatheredPanel<Real>;
  static constexpr int height = host_window_rows;

 public:
  /// Own vectors, sums and gathered vectors, on both sides.
  static std::int64_t room_numbers(int widest) {
    return std::int64_t{sides} * divide_up(widest, host_panel) * host_panel *
           (2 * height + block_columns);
  }

  HostBlockKernel(const BlockSweep<Scalar>& sweep, Real* room) : sweep_(sweep) {
    const std::int64_t each = room_numbers(sweep.widest()) / sides / (2 * height + block_columns);
    for (int side = 0; side < sides; ++side) {
      own_[side] = reinterpret_cast<Lanes*>(room);
      sums_[side] = own_[side] + each;
      gathered_[side] = reinterpret_cast<Panel*>(sums_[side] + each);
      // The sums take whole groups of features, so what follows a vector must be a number.
      std::fill_n(room + 2 * height * each, each * block_columns, Real{0});
      room += each * (2 * height + block_columns);
    }
  }

  void run(int number) {
    task_ = sweep_.task(number);
    rows_ = sweep_.windows.rows_of(task_.number);
    row_count_ = static_cast<int>(std::find(rows_, rows_ + height, -1) - rows_);
    const bool normalises = sweep_.pass == BlockPass::normalising;
    const auto is_wanted = [&](int row) { return sweep_.wants(task_.place(row)); };
    if (normalises && std::none_of(rows_, rows_ + row_count_, is_wanted)) return;
    open();
    walk(false);
    if (!normalises && !are_sums_finite()) walk(true);
    finish();
  }

 private:
  template <class Visit>
  void for_each_output(const Visit& visit) const {
    const int count = sweep_.pass == BlockPass::normalising ? 0 : outputs_of(sweep_.pass);
    for (int output = 0; output < count; ++output) visit(first_output_of(sweep_.pass) + output);
  }

  int padded_width(int side) const {
    return divide_up(sweep_.width(side), Product::width_unit) * Product::width_unit;
  }

  void open() {
    for (int row = 0; row < height; ++row) {
      // Spare rows repeat the first, under empty masks.
      const Place place = task_.place(rows_[row < row_count_ ? row : 0]);
      const auto sources = sweep_.sources(place, sweep_.pass == BlockPass::keys);
      for (int side = 0; side < dots_of(sweep_.pass); ++side) {
        for (int f = 0, width = sweep_.width(side); f < width; ++f) {
          own_[side][f][row] = static_cast<Real>(sources.own[side][f]);
        }
      }
      if (sweep_.pass != BlockPass::queries) continue;
      const RowStatistics<Real> query = *sweep_.statistics.at(place);
      pivots_[row] = query.pivot;
      totals_[row] = query.factor;
      deltas_[row] = query.delta;
    }
  }

  void walk(bool by_entry) {
    const Windows& windows = sweep_.windows;
    const auto sources = sweep_.sources(task_.place(0), sweep_.pass == BlockPass::keys);
    BlockEntries entries(sweep_, task_.number);
    std::fill_n(factors_, height, Real{1});
    if (goes_forward(sweep_.pass)) {
      std::fill_n(pivots_, height, lowest<Real>);
      std::fill_n(totals_, height, Real{0});
    }
    for_each_output(
        [&](int side) { std::memset(sums_[side], 0, padded_width(side) * sizeof(Lanes)); });

    const int end = task_.piece.first_block + task_.piece.blocks;
    for (int block = task_.piece.first_block; block < end; ++block) {
      const std::uint32_t* const masks = windows.masks_of(block);
      if (BlockEntries::is_empty(masks)) continue;
      std::copy_n(masks, height, live_);
      const int* const columns = windows.columns_of(block);
      for (int side = 0; side < dots_of(sweep_.pass); ++side) {
        gather(sources.first_gathered[side], side, columns, block + 1 < end);
        Product::find_dots(weights_[side], own_[side], gathered_[side], sweep_.width(side));
      }
      find_scores(sources.bias, entries, masks);
      if (sweep_.dropout.is_on()) find_all_shares(columns);
      if (goes_forward(sweep_.pass)) {
        gather(sources.first_gathered[value_side], value_side, columns, block + 1 < end);
        weigh();
      } else {
        drop();
        differentiate(columns);
        if (sweep_.dscores) record(entries, masks);
      }
      drop();
      for_each_output([&](int side) {
        const int width = padded_width(side);
        by_entry ? Product::add_sums_by_entry(sums_[side], factors_, weights_[side],
                                              gathered_[side], width, live_)
                 : Product::add_sums(sums_[side], factors_, weights_[side], gathered_[side], width);
      });
      if (sweep_.bias || sweep_.dscores) entries.pass(masks);
    }
  }

  void gather(const Scalar* first, int side, const int* columns, bool has_next) {
    Product::gather_block(gathered_[side], first, sweep_.gathered[side].row.stride, columns,
                          sweep_.width(side), has_next);
  }

  bool is_live(int column, int row) const { return (live_[row] >> column & 1) != 0; }

  /// Turns the dot products into scores, which are minus infinity where there is no entry.
  void find_scores(const Scalar* bias, const BlockEntries& entries, const std::uint32_t* masks) {
    Lanes* const scores = weights_[key_side];
    const Real scale = sweep_.scale;
    if (sweep_.bias) {
      entries.for_each(masks, bias, [&](int column, int row, Real own) {
        scores[column][row] = multiply_add(scale, scores[column][row], own);
        if (own == -infinity<Real>) live_[row] &= ~(std::uint32_t{1} << column);
      });
    }
    const Real factor = sweep_.bias ? 1 : scale;
    for (int column = 0; column < block_columns; ++column) {
      LACUNA_IMPL_SIMD
      for (int row = 0; row < height; ++row) {
        weights_[key_side][column][row] = select<Real>(
            is_live(column, row), factor * weights_[key_side][column][row], -infinity<Real>);
      }
    }
  }

  void find_all_shares(const int* columns) {
    for (int column = 0; column < block_columns; ++column) {
      find_shares(
          sweep_.dropout, task_.place(0), sweep_.pass == BlockPass::keys, height,
          [rows = rows_](int row) { return static_cast<std::uint32_t>(rows[row]); },
          [other = columns[column]](int /*row*/) { return static_cast<std::uint32_t>(other); },
          shares_[column]);
    }
  }

  /// Applies dropout to the value side, which has the probabilities or their gradients.
  void drop() {
    if (!sweep_.dropout.is_on()) return;
    for (int column = 0; column < block_columns; ++column) {
      LACUNA_IMPL_SIMD
      for (int row = 0; row < height; ++row)
        weights_[value_side][column][row] *= shares_[column][row];
    }
  }

  /// One step of the online softmax.
  [[gnu::noinline]] void weigh() {
    Lanes pivots;
    Lanes sums = {};
    std::copy_n(pivots_, height, pivots);
    for (int column = 0; column < block_columns; ++column) {
      LACUNA_IMPL_SIMD
      for (int row = 0; row < height; ++row)
        pivots[row] = max(pivots[row], weights_[key_side][column][row]);
    }
    for (int column = 0; column < block_columns; ++column) {
      LACUNA_IMPL_SIMD
      for (int row = 0; row < height; ++row) {
        const Real weight = exp_of_difference(weights_[key_side][column][row] - pivots[row]);
        weights_[value_side][column][row] = weight;
        sums[row] += weight;
      }
    }
    LACUNA_IMPL_SIMD
    for (int row = 0; row < height; ++row) {
      factors_[row] = exp_of_difference(pivots_[row] - pivots[row]);
      totals_[row] = multiply_add(totals_[row], factors_[row], sums[row]);
      pivots_[row] = pivots[row];
    }
  }

  /// Leaves the scores' gradients as the weights of the key side, and the probabilities as those of
  /// the value side.
  [[gnu::noinline]] void differentiate(const int* columns) {
    for (int column = 0; column < block_columns; ++column) {
      if (sweep_.pass == BlockPass::keys) {
        const RowStatistics<Real> query = *sweep_.statistics.at(task_.place(columns[column]));
        std::fill_n(pivots_, height, query.pivot);
        std::fill_n(totals_, height, query.factor);
        std::fill_n(deltas_, height, query.delta);
      }
      LACUNA_IMPL_SIMD
      for (int row = 0; row < height; ++row) {
        Real& score = weights_[key_side][column][row];
        Real& dot = weights_[value_side][column][row];
        const Real p = RowStatistics<Real>{pivots_[row], totals_[row], 0, 0}.probability(score);
        score = select<Real>(is_live(column, row), p * (dot - deltas_[row]), 0);
        dot = select<Real>(is_live(column, row), p, 0);
      }
    }
  }

  void record(const BlockEntries& entries, const std::uint32_t* masks) const {
    entries.for_each(masks, sweep_.dscores + task_.set * sweep_.entries,
                     [&](int column, int row, Real& to) { to = weights_[key_side][column][row]; });
  }

  bool are_sums_finite() const {
    bool all = true;
    for_each_output(
        [&](int side) { all = all && Product::are_finite(sums_[side], sweep_.width(side)); });
    return all;
  }

  void finish() const {
    const bool is_forward = goes_forward(sweep_.pass);
    for (int row = 0; row < row_count_; ++row) {
      const Place place = task_.place(rows_[row]);
      const SoftmaxCarry<Real> carry{pivots_[row], totals_[row]};
      if (task_.piece.slot >= 0) {
        Real* const partial = sweep_.partial(task_.piece.slot, task_.set, row);
        partial[0] = carry.pivot;
        partial[1] = carry.sum;
        for_each_output([&](int side) {
          Real* const to = sweep_.partial_sums(partial, side - first_output_of(sweep_.pass));
          for (int f = 0, width = sweep_.width(side); f < width; ++f) to[f] = sums_[side][f][row];
        });
        continue;
      }
      if (is_forward) sweep_.close(place, carry);
      for_each_output([&](int side) {
        const Real factor = is_forward ? carry.factor() : sweep_.gradient_factor(side);
        Scalar* const to = sweep_.target[side].at(place);
        for (int f = 0, width = sweep_.width(side); f < width; ++f) {
          to[f] = sweep_.finished(sums_[side][f][row], factor);
        }
      });
    }
  }

  /// Each side's dot products, and then its weights.
  alignas(cache_line) Lanes weights_[sides][block_columns];
  /// What dropout multiplies each probability by.
  Lanes shares_[block_columns];
  /// Going forward, a SoftmaxCarry; going back, the pivot and the factor of the RowStatistics.
  Lanes pivots_ = {};
  Lanes totals_ = {};
  Lanes deltas_ = {};
  /// What the sums shrink by at this block.
  Lanes factors_;
  /// The masks, without the entries that the bias masks.
  std::uint32_t live_[height];

  const BlockSweep<Scalar>& sweep_;
  Lanes* own_[sides];
  Lanes* sums_[sides];
  Panel* gathered_[sides];
  BlockTask task_{};
  const int* rows_ = nullptr;
  int row_count_ = 0;
};

template <class Exec, class Scalar>
void sweep_blocks_on_host(const Exec& exec, const char* label, const BlockSweep<Scalar>& sweep) {
  using Kernel = HostBlockKernel<Scalar>;
  run_host_tasks<Kernel>(exec, label, sweep, sweep.tasks(), Kernel::room_numbers(sweep.widest()));
  join_pieces(exec, label, sweep);
}

template <class Exec, class Scalar>
SweepKernels<Exec, Scalar> host_block_kernels(const Exec& exec, int key_width, int value_width) {
  // Blocks are limited by arithmetic and entries by loads, so wider vectors pay on emptier blocks.
  constexpr double column_cost = vector_bytes == 64 ? 10 : 18;
  // Other rows keep their order, which prefetching follows.
  constexpr WindowRule rule{host_window_rows, column_cost, 256, 128, false};
  // A thread's buffers must stay in its cache.
  constexpr int most_width = 512;
  const int widest = max(key_width, value_width);
  if (min(key_width, value_width) == 0 || widest > most_width) return {rule};
  return {rule, sweep_blocks_on_host<Exec, Scalar>, 1,
          exec.concurrency() * HostBlockKernel<Scalar>::room_numbers(widest)};
}

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail::attention_impl
