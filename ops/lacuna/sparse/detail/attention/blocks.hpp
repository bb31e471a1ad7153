#pragma once

// What attention's block kernels have in common. They run the passes of common.hpp over windows:
// one block product gives all the dot products, and another the weighted sums.
//
// In that second product a vector meets rows that do not refer to it, with a weight of zero. If it
// holds a NaN or an infinity, that spoils them. So a kernel checks its sums, and if any is not
// finite, it does the piece again entry by entry.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/detail/blocks/windows.hpp>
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

/// One piece of a window, for one member and head.
struct BlockTask {
  KOKKOS_FORCEINLINE_FUNCTION Place place(int row) const { return {member, row, head}; }

  int number;
  WindowPiece piece;
  int member;
  int head;
  int set;
};

template <class Scalar>
struct BlockSweep : Operands<Scalar> {
  using Real = Accumulator<Scalar>;
  /// A row's partial results start with its SoftmaxCarry.
  static constexpr int carry_numbers = 4;

  KOKKOS_FUNCTION std::int64_t sets() const { return copies * heads.divisor(); }
  std::int64_t tasks() const { return windows.piece_count * sets(); }

  /// The heads of a piece are neighbours, since their vectors are. Then come its neighbours.
  KOKKOS_FORCEINLINE_FUNCTION BlockTask task(int number) const {
    const auto stacked = static_cast<int>(heads.quotient(number & max_value<int>));
    const auto copy = static_cast<int>(pieces.quotient(stacked & max_value<int>));
    return task(stacked - copy * windows.piece_count, copy,
                number - stacked * static_cast<int>(heads.divisor()));
  }
  KOKKOS_FORCEINLINE_FUNCTION BlockTask task(int number, int copy, int head) const {
    const WindowPiece piece = windows.pieces[number];
    return {number, piece, copy + static_cast<int>(windows.member_of(piece)), head,
            copy * static_cast<int>(heads.divisor()) + head};
  }

  KOKKOS_FORCEINLINE_FUNCTION int widest() const {
    return max(this->width(key_side), this->width(value_side));
  }
  KOKKOS_FORCEINLINE_FUNCTION int partial_pitch() const {
    return carry_numbers + outputs_of(pass) * widest();
  }
  /// Where a piece leaves its results for one place of a window that is split.
  KOKKOS_FORCEINLINE_FUNCTION Real* partial(int slot, int set, int place) const {
    return partials + ((slot * sets() + set) * windows.height + place) * partial_pitch();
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
  Windows windows;
  EntryMap entry_map;
  Divider heads;
  Divider pieces;
  /// The members that a single pattern serves.
  int copies;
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
    const Windows& windows = sweep.windows;
    const std::int64_t vector = packs.quotient(i);
    const auto pack = static_cast<int>(i - vector * packs.divisor());
    const std::int64_t stacked = height.quotient(vector);
    const auto own = static_cast<int>(vector - stacked * height.divisor());
    const std::int64_t number = sets.quotient(stacked);
    const auto set = static_cast<int>(stacked - number * sets.divisor());
    const auto copy = static_cast<int>(sweep.heads.quotient(set));
    const SplitWindow split = windows.splits[number];
    const BlockTask task =
        sweep.task(split.first_piece, copy, set - copy * static_cast<int>(sweep.heads.divisor()));
    const int row = windows.rows_of(split.first_piece)[own];
    if (row < 0 || (sweep.pass == BlockPass::normalising && !sweep.wants(task.place(row)))) return;
    // Calls `visit(load(partial))` for each piece, with several loads in flight.
    const auto for_each_piece = [&](const auto& load, const auto& visit) {
      constexpr int batch = 8;
      for (int first = 0; first < split.pieces; first += batch) {
        decltype(load(sweep.partials)) loaded[batch];
        LACUNA_IMPL_UNROLL
        for (int k = 0; k < batch; ++k) {
          loaded[k] =
              load(sweep.partial(task.piece.slot + min(first + k, split.pieces - 1), set, own));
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
  Divider packs;
  Divider height;
  Divider sets;
};

template <class Exec, class Scalar>
void join_pieces(const Exec& exec, const char* label, const BlockSweep<Scalar>& sweep) {
  const int packs =
      sweep.pass == BlockPass::normalising ? 1 : sweep.widest() / pack_features<Scalar>;
  const int height = sweep.windows.height;
  for_each_index(exec, label, sweep.windows.split_count * sweep.sets() * height * packs,
                 JoinPieces<Scalar>{sweep, Divider(packs), Divider(height), Divider(sweep.sets())});
}

/// The block kernels for one type and one pair of widths.
template <class Exec, class Scalar>
struct BlockKernels {
  using Real = Accumulator<Scalar>;

  /// The time of a pass with these windows, if it takes 1 without them, and `elsewhere` for the
  /// rows outside them.
  double cost_of(const Windows& windows, std::int64_t sets, double elsewhere = 1) const {
    if (windows.piece_count == 0) return elsewhere;
    // A piece takes up to two teams.
    const bool fits =
        windows.piece_count * sets <= max_value<int> / 2 && windows.height == rule.height;
    if (!launch || !fits) return infinity<double>;
    return windows.share * rule.column_cost * handicap / windows.work_per_column +
           (1 - windows.share) * elsewhere;
  }

  /// One after the other, the sweeps use the same scratch.
  template <class MemorySpace>
  void take_scratch(Scratch<Exec, MemorySpace>& scratch,
                    std::initializer_list<BlockSweep<Scalar>*> sweeps) const {
    std::int64_t numbers = 0;
    bool has_tasks = false;
    for (const BlockSweep<Scalar>* sweep : sweeps) {
      const Windows& windows = sweep->windows;
      numbers = max(numbers,
                    windows.slot_count * sweep->sets() * windows.height * sweep->partial_pitch());
      has_tasks = has_tasks || sweep->tasks() > 0;
    }
    Real* const partials = scratch.template take<Real>(numbers);
    Real* const room = scratch.template take<Real>(has_tasks ? room_numbers : 0);
    for (BlockSweep<Scalar>* sweep : sweeps) {
      sweep->partials = partials;
      sweep->room = room;
    }
  }

  void run(const Exec& exec, const char* label, const BlockSweep<Scalar>& sweep) const {
    if (sweep.tasks() > 0) launch(exec, label, sweep);
  }

  /// For a plan that this call fills.
  WindowRule rule;
  /// Null if there is none for these widths.
  void (*launch)(const Exec&, const char*, const BlockSweep<Scalar>&) = nullptr;
  /// How much more than the rule says a column costs at these widths.
  double handicap = 1;
  std::int64_t room_numbers = 0;
};

template <class Exec, class Scalar>
using ChooseBlockKernels = BlockKernels<Exec, Scalar> (*)(const Exec&, int key_width,
                                                          int value_width);

}  // namespace lacuna::detail::attention_impl
