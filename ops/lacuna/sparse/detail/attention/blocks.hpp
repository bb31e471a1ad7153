#pragma once

// What attention's block kernels have in common. They run the passes of common.hpp over windows:
// one block product gives all the dot products, and another the weighted sums.
//
// In that second product a vector meets rows that do not refer to it, with a weight of zero. If it
// holds a NaN or an infinity, that spoils them. So a kernel checks its sums, and if any is not
// finite, it does the piece again entry by entry.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/blocks/block_tasks.hpp>
#include <lacuna/sparse/detail/attention/operands.hpp>

#include <cstdint>
#include <initializer_list>

namespace lacuna::detail::attention_impl {

/// The normalising pass is the forward one with another ending, and shares its kernel.
enum class BlockPass { forward, normalising, queries, keys };

KOKKOS_FORCEINLINE_FUNCTION constexpr bool goes_forward(BlockPass pass) {
  return pass == BlockPass::forward || pass == BlockPass::normalising;
}
/// The sides on which a pass needs dot products, and those that it sums.
KOKKOS_FORCEINLINE_FUNCTION constexpr int dots_of(BlockPass pass) {
  return goes_forward(pass) ? 1 : sides;
}
KOKKOS_FORCEINLINE_FUNCTION constexpr int first_output_of(BlockPass pass) {
  return goes_forward(pass) ? value_side : key_side;
}
KOKKOS_FORCEINLINE_FUNCTION constexpr int outputs_of(BlockPass pass) {
  return pass == BlockPass::keys ? sides : 1;
}

template <class Scalar>
struct BlockSweep : Operands<Scalar>, BlockTasks {
  using Real = Accumulator<Scalar>;
  /// A row's partial results start with its SoftmaxCarry.
  static constexpr int carry_numbers = 4;

  KOKKOS_FORCEINLINE_FUNCTION int widest() const {
    return max(this->width(key_side), this->width(value_side));
  }
  KOKKOS_FORCEINLINE_FUNCTION int partial_pitch() const {
    return carry_numbers + outputs_of(pass) * widest();
  }
  /// Where a piece leaves its results for one place of a window that is split.
  KOKKOS_FORCEINLINE_FUNCTION Real* partial(int slot, int set, int place) const {
    return partials + partial_row(slot, set, place) * partial_pitch();
  }
  KOKKOS_FORCEINLINE_FUNCTION Real* partial_sums(Real* row, int output) const {
    return row + carry_numbers + output * widest();
  }

  /// Whether the normalising pass has work in a row.
  KOKKOS_FORCEINLINE_FUNCTION bool wants(const Place& place) const {
    return is_coarse<Scalar>(statistics.at(place)->pivot);
  }

  /// What goes forward stores for each row.
  KOKKOS_FORCEINLINE_FUNCTION void close(const Place& place,
                                         const SoftmaxCarry<Real>& carry) const {
    if (pass == BlockPass::forward) {
      if (log_sum_exp.data) *log_sum_exp.at(place) = carry.log_sum_exp();
    } else if (wants(place)) {
      statistics.at(place)->pivot = carry.pivot;
      statistics.at(place)->factor = carry.factor();
    }
  }

  /// What a gradient's finished sums are multiplied by.
  KOKKOS_FORCEINLINE_FUNCTION Real gradient_factor(int side) const {
    return side == key_side ? this->scale : 1;
  }

  BlockPass pass;
  bool allows_tf32;

  Dense<Real> log_sum_exp{};
  Dense<RowStatistics<Real>> statistics{};
  /// Receives a number for each set and entry; may be null.
  Real* dscores = nullptr;
  std::int64_t entries = 0;

  Real* partials = nullptr;
  /// For the buffers of a CPU's threads.
  Real* room = nullptr;
};

/// Finishes one pack of one row of a window that is split.
template <class Scalar>
struct JoinPieces {
  using Real = Accumulator<Scalar>;
  static constexpr int features = pack_features<Scalar>;

  struct Part {
    SoftmaxCarry<Real> carry;
    Real sums[features];
  };

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const SplitRows::Part split = rows.part(sweep, i);
    const BlockTask& task = split.task;
    const int row = split.row;
    const int pack = split.pack;
    if (row < 0 || (sweep.pass == BlockPass::normalising && !sweep.wants(task.place(row)))) return;
    // Calls `visit(load(partial))` for each piece, with several loads in flight.
    const auto for_each_piece = [&](const auto& load, const auto& visit) {
      constexpr int batch = 8;
      for (int first = 0; first < split.pieces; first += batch) {
        decltype(load(sweep.partials)) loaded[batch];
        LACUNA_IMPL_UNROLL
        for (int k = 0; k < batch; ++k) {
          loaded[k] = load(sweep.partial(task.piece.slot + min(first + k, split.pieces - 1),
                                         task.set, split.place));
        }
        LACUNA_IMPL_UNROLL
        for (int k = 0; k < batch; ++k) {
          if (first + k < split.pieces) visit(loaded[k]);
        }
      }
    };
    using Carry = SoftmaxCarry<Real>;
    const bool is_forward = goes_forward(sweep.pass);
    const auto carry_of = [=](const Real* partial) {
      return is_forward ? Carry{partial[0], partial[1]} : Carry{};
    };
    Carry whole;
    const auto share_of = [&](Carry carry) { return exp_of_difference(carry.pivot - whole.pivot); };
    if (is_forward) {
      for_each_piece(carry_of,
                     [&](Carry carry) { whole.pivot = max_number(whole.pivot, carry.pivot); });
      // There may be thousands of pieces.
      double sum = 0;
      for_each_piece(carry_of, [&](Carry carry) { sum += carry.sum * share_of(carry); });
      whole.sum = static_cast<Real>(sum);
      if (pack == 0) sweep.close(task.place(row), whole);
      if (sweep.pass == BlockPass::normalising) return;
    }
    LACUNA_IMPL_UNROLL
    for (int side = 0; side < sides; ++side) {
      const int output = side - first_output_of(sweep.pass);
      if (output < 0 || output >= outputs_of(sweep.pass) || pack >= sweep.packs[side]) continue;
      const auto part_of = [&](Real* partial) {
        Part part{carry_of(partial), {}};
        LACUNA_IMPL_UNROLL
        for (int j = 0; j < features; ++j)
          part.sums[j] = sweep.partial_sums(partial, output)[pack * features + j];
        return part;
      };
      double sums[features] = {};
      for_each_piece(part_of, [&](const Part& part) {
        const Real share = share_of(part.carry);
        LACUNA_IMPL_UNROLL
        for (int j = 0; j < features; ++j) sums[j] += part.sums[j] * share;
      });
      Real rounded[features];
      LACUNA_IMPL_UNROLL
      for (int j = 0; j < features; ++j) rounded[j] = static_cast<Real>(sums[j]);
      sweep.store(task.place(row), side, pack,
                  is_forward ? whole.factor() : sweep.gradient_factor(side), rounded);
    }
  }

  BlockSweep<Scalar> sweep;
  SplitRows rows;
};

template <class Exec, class Scalar>
void join_pieces(const Exec& exec, const char* label, const BlockSweep<Scalar>& sweep) {
  const int packs =
      sweep.pass == BlockPass::normalising ? 1 : sweep.widest() / pack_features<Scalar>;
  const SplitRows rows(sweep, packs);
  for_each_index(exec, label, rows.count(sweep), JoinPieces<Scalar>{sweep, rows});
}

/// The block kernels for one type and one pair of widths.
template <class Exec, class Scalar>
using SweepKernels = BlockKernels<Exec, BlockSweep<Scalar>>;

template <class Exec, class Scalar>
using ChooseBlockKernels = SweepKernels<Exec, Scalar> (*)(const Exec&, int key_width,
                                                          int value_width);

/// One after the other, the sweeps use the same scratch.
template <class Exec, class Scalar, class MemorySpace>
void take_block_scratch(const SweepKernels<Exec, Scalar>& kernels,
                        Scratch<Exec, MemorySpace>& scratch,
                        std::initializer_list<BlockSweep<Scalar>*> sweeps) {
  using Real = Accumulator<Scalar>;
  std::int64_t numbers = 0;
  bool has_tasks = false;
  for (const BlockSweep<Scalar>* sweep : sweeps) {
    numbers = max(numbers, sweep->partial_rows() * sweep->partial_pitch());
    has_tasks = has_tasks || sweep->tasks() > 0;
  }
  Real* const partials = scratch.template take<Real>(numbers);
  Real* const room = scratch.template take<Real>(has_tasks ? kernels.room_numbers : 0);
  for (BlockSweep<Scalar>* sweep : sweeps) {
    sweep->partials = partials;
    sweep->room = room;
  }
}

}  // namespace lacuna::detail::attention_impl
