#pragma once

// Whole systems on a CPU: LAPACK's elimination, with a system in each SIMD lane.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/linalg/detail/tridiagonal/host_lanes.hpp>
#include <lacuna/linalg/detail/tridiagonal/probe.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace lacuna::detail::tridiagonal {
inline namespace LACUNA_IMPL_HOST_ABI {

/// One thread's solver. Every path through it gives the same bits.
template <class T, int Width>
class WholeSolver {
 public:
  using PivotRows = LaneRows<T, 4, Width>;
  using Access = LaneAccess<T, Width>;

  /// `memory` holds a PivotRows for each row.
  WholeSolver(const Systems<T>& systems, bool pivoting, void* memory)
      : systems_(systems),
        rows_(static_cast<int>(systems.rows)),
        pivoting_(pivoting),
        memory_(memory) {}

  void solve(std::int64_t first_system, const StatusWriter& status) {
    const Access access = Access::of_systems(systems_, first_system);
    int found[Width];
    if (!solve_if_shared(access, found)) solve_apart(access, found);
    int failures = no_failure;
    LACUNA_IMPL_SIMD
    for (int lane = 0; lane < Width; ++lane)
      failures |= found[lane] | check_unknown(first_unknowns_.get(lane));
    if (failures == no_failure) {
      for (int lane = 0; lane < access.used(); ++lane)
        status(access.place(lane)[at_member], Status::ok);
      return;
    }
    for (int lane = 0; lane < access.used(); ++lane) {
      finish(access.place(lane), found[lane], first_unknowns_.get(lane), status);
    }
  }

  /// Solves a long run of systems that share a matrix and lie side by side, in the output itself:
  /// long pieces of a row stream in, where a group of lanes takes two cache lines of each. Returns
  /// how many that were, in whole groups. It is 0 if `first` starts no such run before `end`.
  std::int64_t solve_strip([[maybe_unused]] std::int64_t first, [[maybe_unused]] std::int64_t end,
                           [[maybe_unused]] const StatusWriter& status) {
    if constexpr (Width == 1 || is_complex<T>) {
      return 0;
    } else {
      const BatchAxis& fastest = systems_.axes[0];
      const Place& step = fastest.step;
      if (!step.keeps_matrix() || step[at_input] != 1 || step[at_output] != 1) return 0;
      const std::int64_t run_end = (fastest.extent.quotient(first) + 1) * fastest.extent.divisor();
      // The strip is read twice, and should stay in the cache.
      const auto most = min<std::int64_t>(widest_strip, second_level_cache / 2 / sizeof(T) / rows_);
      const auto lanes = static_cast<int>(min(min(run_end, end) - first, most) / Width * Width);
      if (lanes <= Width) return 0;
      const Place place = systems_.place_of(first);
      factor(place);
      sweep(place, lanes);
      for (int lane = 0; lane < lanes; ++lane) {
        const Place own = place.moved(step, lane);
        finish(own, factor_status_bits_, systems_.output[own[at_output]], status);
      }
      return lanes;
    }
  }

 private:
  static constexpr int widest_strip = 1024 / sizeof(T);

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
    KOKKOS_FORCEINLINE_FUNCTION void observe(int lane, const Row<T, 4>& row) {
      RunningError<T> error = get(lane);
      error.observe(row);
      ratio.set(lane, error.ratio);
      last[lane] = error.last;
      total[lane] = error.total;
    }
    LaneArray<T, Width> ratio;
    RealOf<T> last[Width];
    RealOf<T> total[Width];
  };

  void finish(const Place& place, int status_bits, const T& first_unknown,
              const StatusWriter& status) const {
    status_bits |= check_unknown(first_unknown);
    status(place[at_member], status_of(status_bits));
    if (status_bits != no_failure) fill_with_nan(systems_, place, 0, rows_);
  }

  /// They lie after the right-hand sides of a group.
  Factor* factors() const {
    static_assert(sizeof(LaneArray<T, Width>) + sizeof(Factor) <= sizeof(PivotRows));
    return static_cast<Factor*>(
        static_cast<void*>(static_cast<LaneArray<T, Width>*>(memory_) + rows_));
  }

  /// With the factors of the matrix at `place`.
  [[gnu::noinline]] void sweep(const Place& place, int lanes) const {
    const auto input = [&](int row) {
      return systems_.inputs[at_input] + place[at_input] + row * systems_.row_step[at_input];
    };
    const auto output = [&](int row) {
      return systems_.output + place[at_output] + row * systems_.row_step[at_output];
    };
    constexpr int rows_ahead = 2;
    T carried[widest_strip];
    std::copy_n(input(0), lanes, carried);
    for (int row = 1; row < rows_; ++row) {
      const Factor own = factors()[row - 1];
      const T* const from = input(row);
      T* const to = output(row - 1);
      if (row + rows_ahead < rows_) {
        prefetch(input(row + rows_ahead), lanes);
        prefetch(output(row + rows_ahead), lanes);
      }
      with_pivoting(own.exchanged, [&](auto exchanged) LACUNA_IMPL_INLINE_LAMBDA {
        for (int lane = 0; lane < lanes; ++lane) {
          const Sides<T> step =
              eliminate_sides(own.multiplier, bool{exchanged}, carried[lane], from[lane]);
          to[lane] = step.pivot;
          carried[lane] = step.rest;
        }
      });
    }
    std::copy_n(carried, lanes, output(rows_ - 1));

    // The unknowns past the last are zeros.
    std::fill_n(carried, lanes, T(0));
    for (int row = rows_ - 1; row >= 0; --row) {
      const Row<T, 3> pivot = factors()[row].pivot;
      const T* const next = row + 1 < rows_ ? output(row + 1) : carried;
      const T* const after = row + 2 < rows_ ? output(row + 2) : carried;
      T* const x = output(row);
      for (int lane = 0; lane < lanes; ++lane) {
        const Row<T, 4> equation{{pivot[0], pivot[1], pivot[2], x[lane]}};
        x[lane] = divide(remainder_of(equation, Row<T, 2>{{next[lane], after[lane]}}), pivot[0]);
      }
    }
  }

  /// Finds the status bits of each lane's matrix too.
  void solve_apart(const Access& access, int (&status_bits)[Width]) {
    auto* const pivots = static_cast<PivotRows*>(memory_);
    has_factors_ = false;
    InputBlocks<T, Width> blocks;
    LaneRows<T, 3, Width> carried{};
    LaneChecks<T, Width> checks;
    LaneErrors errors{};
    for (int row = 0; row < rows_; row += block_rows) {
      const int count = min(block_rows, rows_ - row);
      blocks.load(access, row, count);
      if (row == 0) {
        LACUNA_IMPL_SIMD
        for (int lane = 0; lane < Width; ++lane) {
          const Row<T, 4> first = blocks.get(0, lane);
          carried.set(lane, {{first[1], first[2], first[3]}});
          errors.observe(lane, first);
        }
      }
      with_pivoting(pivoting_, [&](auto exchanges) LACUNA_IMPL_INLINE_LAMBDA {
        for (int i = row == 0 ? 1 : 0; i < count; ++i) {
          access.prefetch_row(row + i, at_lower, at_main);
          PivotRows& pivot = pivots[row + i - 1];
          LACUNA_IMPL_SIMD
          for (int lane = 0; lane < Width; ++lane) {
            const auto step = eliminate_in_order<decltype(exchanges)::value>(carried.get(lane),
                                                                             blocks.get(i, lane));
            pivot.set(lane, step.pivot);
            carried.set(lane, step.rest);
            PivotCheck<T> check = checks.get(lane);
            check.observe(step.pivot[0]);
            checks.set(lane, check);
            errors.observe(lane, blocks.get(i, lane));
          }
        }
      });
    }
    PivotRows& last_pivot = pivots[rows_ - 1];
    LACUNA_IMPL_SIMD
    for (int lane = 0; lane < Width; ++lane) {
      const Row<T, 3> last = carried.get(lane);
      last_pivot.set(lane, {{last[0], T(0), T(0), last[2]}});
    }
    int doubts = 0;
    LACUNA_IMPL_SIMD
    for (int lane = 0; lane < Width; ++lane) {
      PivotCheck<T> check = checks.get(lane);
      check.observe(carried.at[0].get(lane));
      status_bits[lane] = check.status_bits();
      doubts += int{errors.get(lane).is_in_doubt()};
    }
    if (doubts > 0) {
      const LaneProbes<T, Width> probes = probe_lanes(access, rows_);
      for (int lane = 0; lane < Width; ++lane) {
        if (errors.get(lane).is_in_doubt()) status_bits[lane] |= check_probe(probes.get(lane));
      }
    }
    substitute_back(access, at_upper, [=](int row) {
      return [&pivot = pivots[row]](int lane) { return pivot.get(lane); };
    });
  }

  /// Lanes that share a matrix share its factors, which are kept for the next group.
  bool solve_if_shared([[maybe_unused]] const Access& access,
                       [[maybe_unused]] int (&status_bits)[Width]) {
    if constexpr (Width > 1) {
      if (!access.shares_matrix()) return false;
      auto* const sides = static_cast<LaneArray<T, Width>*>(memory_);
      factor(access.place(0));
      apply_factors(access, factors(), sides);
      std::fill_n(status_bits, Width, factor_status_bits_);
      substitute_back(access, at_output, [=, all = factors()](int row) {
        return [pivot = all[row].pivot, &side = sides[row]](int lane) {
          return Row<T, 4>{{pivot[0], pivot[1], pivot[2], side.get(lane)}};
        };
      });
    }
    return Width > 1;
  }

  void factor(const Place& place) {
    if (has_factors_ && std::equal(place.at, place.at + at_input, factored_.at)) return;
    has_factors_ = true;
    factored_ = place;
    const auto row_at = [&](int row) {
      return Row<T, 4>{{systems_.entry(place, at_lower, row), systems_.entry(place, at_main, row),
                        systems_.entry(place, at_upper, row), T(0)}};
    };
    PivotCheck<T> check;
    RunningError<T> error;
    const Row<T, 4> first = row_at(0);
    error.observe(first);
    Row<T, 3> carried{{first[1], first[2], T(0)}};
    for (int row = 1; row < rows_; ++row) {
      const Row<T, 4> next = row_at(row);
      error.observe(next);
      const auto step = pivoting_ ? eliminate_in_order<true>(carried, next)
                                  : eliminate_in_order<false>(carried, next);
      const Row<T, 4>& pivot = step.pivot;
      factors()[row - 1] = {{{pivot[0], pivot[1], pivot[2]}}, step.multiplier, step.exchanged};
      check.observe(pivot[0]);
      carried = step.rest;
    }
    factors()[rows_ - 1].pivot = {{carried[0], T(0), T(0)}};
    check.observe(carried[0]);
    factor_status_bits_ = check.status_bits();
    if (error.is_in_doubt())
      factor_status_bits_ |= check_probe(probe_of(systems_, place, 0, rows_));
  }

  void apply_factors(const Access& access, const Factor* steps, LaneArray<T, Width>* sides) const {
    Block<T, Width> block;
    LaneArray<T, Width> carried{};
    for (int row = 0; row < rows_; row += block_rows) {
      const int count = min(block_rows, rows_ - row);
      access.load(at_input, row, count, block);
      if (row == 0) carried = block.at[0];
      with_pivoting(pivoting_, [&](auto exchanges) LACUNA_IMPL_INLINE_LAMBDA {
        for (int i = row == 0 ? 1 : 0; i < count; ++i) {
          access.prefetch_row(row + i, at_input, at_input);
          const T multiplier = steps[row + i - 1].multiplier;
          LaneArray<T, Width>& side = sides[row + i - 1];
          const bool exchanged = exchanges && steps[row + i - 1].exchanged;
          LACUNA_IMPL_SIMD
          for (int lane = 0; lane < Width; ++lane) {
            const Sides<T> step =
                eliminate_sides(multiplier, exchanged, carried.get(lane), block.at[i].get(lane));
            side.set(lane, step.pivot);
            carried.set(lane, step.rest);
          }
        }
      });
    }
    sides[rows_ - 1] = carried;
  }

  /// `pivots_of(row)(lane)` is a pivot row. Arrays from `first_left` on are yet to be prefetched.
  template <class PivotsOf>
  void substitute_back(const Access& access, int first_left, const PivotsOf& pivots_of) {
    Block<T, Width> block;
    LaneRows<T, 2, Width> known{};
    for (int row = (rows_ - 1) / block_rows * block_rows; row >= 0; row -= block_rows) {
      const int count = min(block_rows, rows_ - row);
      for (int i = count - 1; i >= 0; --i) {
        access.prefetch_row(rows_ - 1 - row - i, first_left, at_output);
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
      access.store(row, count, block);
    }
    first_unknowns_ = known.at[0];
  }

  const Systems<T>& systems_;
  int rows_;
  bool pivoting_;
  void* memory_;
  bool has_factors_ = false;
  Place factored_{};
  int factor_status_bits_ = no_failure;
  LaneArray<T, Width> first_unknowns_{};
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

  template <class Exec, class MemorySpace>
  static void solve(const Exec& exec, const Systems<T>& systems, bool pivoting,
                    const StatusWriter& status, Scratch<Exec, MemorySpace>& scratch) {
    const auto groups = divide_up<std::int64_t>(systems.count, Width);
    char* const memory =
        scratch.template take<char>(workspace_bytes(exec, systems.rows, systems.count));
    for_each_share(exec, "lacuna::tridiagonal_solve::whole", groups,
                   [=](std::int64_t worker, std::int64_t begin, std::int64_t end) {
                     WholeSolver<T, Width> solver(systems, pivoting,
                                                  memory + worker * worker_bytes(systems.rows));
                     const std::int64_t stop = min(end * Width, systems.count);
                     for (std::int64_t system = begin * Width; system < stop;) {
                       const std::int64_t solved = solver.solve_strip(system, stop, status);
                       if (solved == 0) solver.solve(system, status);
                       system += max<std::int64_t>(solved, Width);
                     }
                   });
  }
};

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail::tridiagonal
