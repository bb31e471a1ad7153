#pragma once

// Whole systems on a CPU: LAPACK's elimination, with a system in each SIMD lane.

#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/linalg/detail/tridiagonal/host_group.hpp>
#include <lacuna/linalg/detail/tridiagonal/host_probe.hpp>
#include <lacuna/linalg/detail/tridiagonal/screens.hpp>
#include <lacuna/linalg/detail/tridiagonal/settle.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace lacuna::detail::tridiagonal {

/// One thread's solver. Every path through it gives the same bits.
template <bool Pivots, class T, int Width>
class WholeSolver {
 public:
  using PivotRows = LaneRows<T, 4, Width>;
  using Group = LaneGroup<T, Width>;

  /// `memory` holds a PivotRows for each row.
  WholeSolver(const Systems<T>& systems, void* memory)
      : systems_(systems), rows_(static_cast<int>(systems.rows)), memory_(memory) {}

  void solve(std::int64_t first_system, const StatusWriter& status) {
    const Group group = Group::of_systems(systems_, first_system);
    int found[Width];
    if (!solve_if_shared(group, found)) solve_apart(group, found);
    for (int lane = 0; lane < group.used(); ++lane) {
      const int flaws = found[lane] | flaws_of_unknown(first_unknowns_.get(lane));
      status(group.place(lane)[at_member], status_of(flaws));
      if (flaws != no_flaw) fill_with_nan(systems_, group.place(lane), 0, rows_);
    }
  }

 private:
  /// What a step does to a right-hand side, and the pivot row that it leaves.
  struct Factor {
    Row<T, 3> pivot;
    T multiplier;
    bool exchanged;
  };

  struct LaneErrors {
    KOKKOS_FORCEINLINE_FUNCTION RunningError<T> get(int lane) const {
      return {ratio.get(lane), last[lane], total[lane]};
    }
    KOKKOS_FORCEINLINE_FUNCTION void see(int lane, const Row<T, 4>& row) {
      RunningError<T> error = get(lane);
      error.see(row);
      ratio.set(lane, error.ratio);
      last[lane] = error.last;
      total[lane] = error.total;
    }
    Lanes<T, Width> ratio;
    RealOf<T> last[Width];
    RealOf<T> total[Width];
  };

  /// Finds the flaws of each lane's matrix too.
  void solve_apart(const Group& group, int (&flaws)[Width]) {
    auto* const pivots = static_cast<PivotRows*>(memory_);
    has_factors_ = false;
    InputBlocks<T, Width> blocks;
    LaneRows<T, 3, Width> carried{};
    LaneWatches<T, Width> watches;
    LaneErrors errors{};
    for (int row = 0; row < rows_; row += block_rows) {
      const int count = min(block_rows, rows_ - row);
      blocks.load(group, row, count);
      if (row == 0) {
        LACUNA_IMPL_SIMD
        for (int lane = 0; lane < Width; ++lane) {
          const Row<T, 4> first = blocks.get(0, lane);
          carried.set(lane, {{first[1], first[2], first[3]}});
          errors.see(lane, first);
        }
      }
      for (int i = row == 0 ? 1 : 0; i < count; ++i) {
        group.prefetch_row(row + i, at_lower, at_main);
        PivotRows& pivot = pivots[row + i - 1];
        LACUNA_IMPL_SIMD
        for (int lane = 0; lane < Width; ++lane) {
          const auto step = eliminate_in_order<Pivots>(carried.get(lane), blocks.get(i, lane));
          pivot.set(lane, step.pivot);
          carried.set(lane, step.rest);
          Watch<T> watch = watches.get(lane);
          watch.see(step.pivot[0]);
          watches.set(lane, watch);
          errors.see(lane, blocks.get(i, lane));
        }
      }
    }
    int doubts = 0;
    for (int lane = 0; lane < Width; ++lane) {
      const Row<T, 3> last = carried.get(lane);
      pivots[rows_ - 1].set(lane, {{last[0], T(0), T(0), last[2]}});
      Watch<T> watch = watches.get(lane);
      watch.see(last[0]);
      flaws[lane] = watch.flaws();
      doubts += int{errors.get(lane).is_in_doubt()};
    }
    if (doubts > 0) {
      const LaneProbes<T, Width> probes = probe_lanes(group, rows_);
      for (int lane = 0; lane < Width; ++lane) {
        if (errors.get(lane).is_in_doubt()) flaws[lane] |= flaws_of_probe(probes.get(lane));
      }
    }
    substitute_back(group, at_upper, [=](int row) {
      return [&pivot = pivots[row]](int lane) { return pivot.get(lane); };
    });
  }

  /// Lanes that share a matrix share its factors, which are kept for the next group.
  bool solve_if_shared([[maybe_unused]] const Group& group, [[maybe_unused]] int (&flaws)[Width]) {
    if constexpr (Width > 1) {
      static_assert(sizeof(Lanes<T, Width>) + sizeof(Factor) <= sizeof(PivotRows));
      if (!group.shares_matrix()) return false;
      auto* const sides = static_cast<Lanes<T, Width>*>(memory_);
      auto* const factors = static_cast<Factor*>(static_cast<void*>(sides + rows_));
      factor(group.place(0), factors);
      apply_factors(group, factors, sides);
      std::fill_n(flaws, Width, factor_flaws_);
      substitute_back(group, at_output, [=](int row) {
        return [pivot = factors[row].pivot, &side = sides[row]](int lane) {
          return Row<T, 4>{{pivot[0], pivot[1], pivot[2], side.get(lane)}};
        };
      });
    }
    return Width > 1;
  }

  void factor(const Place& place, Factor* factors) {
    if (has_factors_ && std::equal(place.at, place.at + at_input, factored_.at)) return;
    has_factors_ = true;
    factored_ = place;
    const auto row_at = [&](int row) {
      return Row<T, 4>{{systems_.entry(place, at_lower, row), systems_.entry(place, at_main, row),
                        systems_.entry(place, at_upper, row), T(0)}};
    };
    Watch<T> watch;
    RunningError<T> error;
    const Row<T, 4> first = row_at(0);
    error.see(first);
    Row<T, 3> carried{{first[1], first[2], T(0)}};
    for (int row = 1; row < rows_; ++row) {
      const Row<T, 4> next = row_at(row);
      error.see(next);
      const auto step = eliminate_in_order<Pivots>(carried, next);
      const Row<T, 4>& pivot = step.pivot;
      factors[row - 1] = {{{pivot[0], pivot[1], pivot[2]}}, step.multiplier, step.exchanged};
      watch.see(pivot[0]);
      carried = step.rest;
    }
    factors[rows_ - 1].pivot = {{carried[0], T(0), T(0)}};
    watch.see(carried[0]);
    factor_flaws_ = watch.flaws();
    if (error.is_in_doubt()) factor_flaws_ |= flaws_of_probe(probe_of(systems_, place, 0, rows_));
  }

  void apply_factors(const Group& group, const Factor* factors, Lanes<T, Width>* sides) const {
    Block<T, Width> block;
    Lanes<T, Width> carried{};
    for (int row = 0; row < rows_; row += block_rows) {
      const int count = min(block_rows, rows_ - row);
      group.load(at_input, row, count, block);
      if (row == 0) carried = block.at[0];
      for (int i = row == 0 ? 1 : 0; i < count; ++i) {
        group.prefetch_row(row + i, at_input, at_input);
        const T multiplier = factors[row + i - 1].multiplier;
        const bool exchanged = Pivots && factors[row + i - 1].exchanged;
        Lanes<T, Width>& side = sides[row + i - 1];
        LACUNA_IMPL_SIMD
        for (int lane = 0; lane < Width; ++lane) {
          const Sides<T> step =
              eliminate_sides(multiplier, exchanged, carried.get(lane), block.at[i].get(lane));
          side.set(lane, step.pivot);
          carried.set(lane, step.rest);
        }
      }
    }
    sides[rows_ - 1] = carried;
  }

  /// `pivots_of(row)(lane)` is a pivot row. Arrays from `first_left` on are yet to be prefetched.
  template <class PivotsOf>
  void substitute_back(const Group& group, int first_left, const PivotsOf& pivots_of) {
    Block<T, Width> block;
    LaneRows<T, 2, Width> known{};
    for (int row = (rows_ - 1) / block_rows * block_rows; row >= 0; row -= block_rows) {
      const int count = min(block_rows, rows_ - row);
      for (int i = count - 1; i >= 0; --i) {
        group.prefetch_row(rows_ - 1 - row - i, first_left, at_output);
        const auto pivot_of = pivots_of(row + i);
        LACUNA_IMPL_SIMD
        for (int lane = 0; lane < Width; ++lane) {
          const Row<T, 4> pivot = pivot_of(lane);
          const Row<T, 2> next = known.get(lane);
          const T x = divide(remainder_of(pivot, next), pivot[0]);
          known.set(lane, {{x, next[0]}});
          block.at[i].set(lane, x);
        }
      }
      group.store(row, count, block);
    }
    first_unknowns_ = known.at[0];
  }

  const Systems<T>& systems_;
  int rows_;
  void* memory_;
  bool has_factors_ = false;
  Place factored_{};
  int factor_flaws_ = no_flaw;
  Lanes<T, Width> first_unknowns_{};
};

template <class T, int Width>
struct HostWhole {
  using PivotRows = LaneRows<T, 4, Width>;

  /// In whole cache lines, so that no two threads share one.
  static std::size_t worker_bytes(std::int64_t rows) { return scratch_bytes<PivotRows>(rows); }

  template <class Exec>
  static std::size_t workspace_bytes(const Exec& exec, std::int64_t rows, std::int64_t count) {
    return workers_for(exec, divide_up<std::int64_t>(count, Width)) * worker_bytes(rows);
  }

  template <bool Pivots, class Exec, class MemorySpace>
  static void solve(const Exec& exec, const Systems<T>& systems, const StatusWriter& status,
                    Scratch<Exec, MemorySpace>& scratch) {
    const auto groups = divide_up<std::int64_t>(systems.count, Width);
    char* const memory =
        scratch.template take<char>(workspace_bytes(exec, systems.rows, systems.count));
    for_each_share(exec, "lacuna::tridiagonal_solve::whole", groups,
                   [=](std::int64_t worker, std::int64_t begin, std::int64_t end) {
                     WholeSolver<Pivots, T, Width> solver(
                         systems, memory + worker * worker_bytes(systems.rows));
                     for (auto group = begin; group < end; ++group) {
                       solver.solve(group * Width, status);
                     }
                   });
  }
};

}  // namespace lacuna::detail::tridiagonal
