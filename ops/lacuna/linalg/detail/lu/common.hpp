#pragma once

// What a group does for its members, on any machine: a quick pass that nearly all of them finish
// in, and a careful one for the rest.

#include <lacuna/detail/base/status_writer.hpp>
#include <lacuna/linalg/detail/lu/factors.hpp>
#include <lacuna/linalg/detail/solvers/host_lanes.hpp>

#include <cstdint>

namespace lacuna::detail::solvers {

/// A call of lu_factor, lu_solve or solve.
template <class Scalar>
struct LuProblem {
  /// Fixed pivots may be bad ones. The dense block's are those of LAPACK.
  KOKKOS_FUNCTION bool refines() const { return checks && schedule.leading > 0; }

  Schedule schedule;
  std::int64_t members = 0;
  /// Whether it factors `a`, which is otherwise empty.
  bool factors = false;
  Matrices<Scalar> a;
  Sides<Scalar> sides;
  bool transposed = false;
  bool checks = true;
  StatusWriter status{};

  /// Null if no factors are kept. Each member, or each Number of them, has `stored_numbers`: its
  /// slots and then, for refinement, `alpha`, `beta` and the values.
  void* stored = nullptr;
  std::int64_t stored_numbers = 0;
  bool stores_values = false;
  Status* stored_statuses = nullptr;
};

/// In place of the first right-hand side that a member has yet to solve.
inline constexpr int is_done = -1;

/// Puts `beta` times one member's values in the slots of a pattern's schedule, which are zero.
template <class Group, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void place_values(const Group& group, const Schedule& schedule,
                                              const Scalar* values, const Scalar& beta,
                                              Scalar* slots) {
  if (schedule.has_duplicates) {
    return group.once([&] {
      for (int k = 0; k < schedule.entries; ++k) {
        Scalar& entry = slots[schedule.entry_slots[k]];
        entry = multiply_add(beta, values[k], entry);
      }
    });
  }
  struct Placed {
    Scalar value;
    int slot;
  };
  map(
      group, schedule.entries,
      [&](int k) {
        return Placed{values[k], load_constant(schedule.entry_slots + k)};
      },
      [&](int /*k*/, const Placed& entry) {
        slots[entry.slot] = fused_product(beta, entry.value);
      });
}

template <class Group, class Number>
class QuickPass {
  using Scalar = ScalarIn<Number>;
  static constexpr int lanes = members_in<Number>;

 public:
  KOKKOS_FORCEINLINE_FUNCTION QuickPass(const Group& group, const LuProblem<Scalar>& problem,
                                        const Members& members, Number* slots, Number* vectors)
      : group_(group),
        problem_(problem),
        schedule_(problem.schedule),
        members_(members),
        slots_(slots),
        lu_(group, problem.schedule, slots, vectors) {}

  /// `kept` holds the shift and the values, or has room for them. One member's values need no copy,
  /// so it may be null then. Returns each member's first unsolved side, or `is_done`.
  KOKKOS_FORCEINLINE_FUNCTION Integer<Number> run(Number* kept) {
    Integer<Number> unsolved = Integer<Number>{} + is_done;
    rows_.program = problem_.transposed ? schedule_.transposed.rows : schedule_.plain.rows;
    const auto take_side = [&](int side) {
      const auto read = [&](const auto& use) {
        problem_.sides.template read<Number>(group_, members_, side, false, use);
      };
      lu_.take_side(read, problem_.refines());
    };
    const bool joins_probe =
        problem_.factors && problem_.checks && !problem_.transposed && problem_.sides.count > 0;
    if (problem_.factors) {
      if (joins_probe) take_side(0);
      load(problem_.refines() ? kept : nullptr);
      lu_.eliminate();
      unsolved = lu_.is_in_doubt(problem_.checks, joins_probe) ? Integer<Number>{} : unsolved;
    } else {
      if (problem_.refines()) rows_ = {rows_.program, kept + 2, kept[0], kept[1]};
      for (int lane = 0; lane < lanes; ++lane) {
        if (problem_.stored_statuses[members_[lane]] != Status::ok) set_lane(unsolved, lane, 0);
      }
    }
    for (int side = 0; side < problem_.sides.count && group_.any(unsolved == is_done); ++side) {
      if (side > 0 || !joins_probe) {
        take_side(side);
        lu_.substitute(problem_.transposed, lu_.x());
      }
      const Mask<Number> is_good = lu_.accept(rows_, problem_.transposed, problem_.refines());
      unsolved = unsolved == is_done && !is_good ? Integer<Number>{} + side : unsolved;
      each_done(unsolved, [&](int lane) {
        problem_.sides.write(group_, members_[lane], side, [&](int row) {
          return get(lu_.x()[schedule_.position_of(row)], lane);
        });
      });
      group_.barrier();
    }
    each_done(unsolved, [&](int lane) {
      group_.once([&] { report(problem_, members_[lane], Status::ok); });
    });
    return unsolved;
  }

  KOKKOS_FUNCTION static void report(const LuProblem<Scalar>& problem, std::int64_t member,
                                     Status status) {
    problem.status(member, status);
    if (problem.factors && problem.stored) problem.stored_statuses[member] = status;
  }

 private:
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void each_done(Integer<Number> unsolved, const Visit& visit) const {
    for (int lane = 0; lane < min(+lanes, members_.used); ++lane) {
      if (lane_of(unsolved, lane) == is_done) visit(lane);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void load(Number* kept) {
    const Matrices<Scalar>& a = problem_.a;
    rows_.alpha = gather<Number>([&](int lane) { return a.alpha[members_[lane]]; });
    rows_.beta = gather<Number>([&](int lane) { return a.beta[members_[lane]]; });
    if (kept) {
      group_.once([&] {
        kept[0] = rows_.alpha;
        kept[1] = rows_.beta;
      });
    }
    lu_.load(rows_.alpha, [&] {
      if (schedule_.entry_slots) return load_planned(kept);
      const DenseBlock<Number> block = schedule_.block(slots_);
      if constexpr (lanes > 1) {
        if (!a.first.offsets.data) return load_dense_lanes(block);
      }
      for (int lane = 0; lane < lanes; ++lane) {
        const Matrix<Scalar> own = a[members_[lane]];
        own.each_entry(group_, [&](int row, int column, const Scalar& value) {
          Number& entry = block(row, column);
          put(entry, lane, multiply_add(own.beta, value, get(entry, lane)));
        });
      }
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void load_planned(Number* kept) {
    const auto values_of = [&](int lane) { return problem_.a[members_[lane]].values; };
    if constexpr (lanes > 1) {
      rows_.values = kept ? kept + 2 : nullptr;
      lane_arrays<Number>(1, values_of)
          .read(schedule_.entries, [kept, slots = slots_, places = schedule_.entry_slots,
                                    beta = rows_.beta](int k, const Number& value) {
            if (kept) kept[2 + k] = value;
            slots[places[k]] = multiply_add(beta, value, slots[places[k]]);
          });
    } else {
      const Scalar* const values = rows_.values = values_of(0);
      place_values(group_, schedule_, values, rows_.beta, slots_);
      map(
          group_, kept ? schedule_.entries : 0, [&](int k) { return values[k]; },
          [&](int k, const Scalar& value) { kept[2 + k] = value; });
    }
  }

  void load_dense_lanes(const DenseBlock<Number>& block) const {
    const Matrix<Scalar>& first = problem_.a.first;
    const bool by_rows = first.column_stride < first.row_stride;
    auto lines = lane_arrays<Number>(min(first.row_stride, first.column_stride),
                                     [&](int lane) { return problem_.a[members_[lane]].values; });
    for (int line = 0; line < block.size; ++line) {
      lines.read(block.size,
                 [to = by_rows ? &block(line, 0) : &block(0, line),
                  step = by_rows ? block.pitch : 1, beta = rows_.beta](int k, const Number& value) {
                   to[k * step] = fused_product(beta, value);
                 });
      for (const Scalar*& start : lines.of) start += max(first.row_stride, first.column_stride);
    }
  }

  const Group& group_;
  const LuProblem<Scalar>& problem_;
  const Schedule& schedule_;
  Members members_;
  Number* slots_;
  Factors<Group, Number> lu_;
  SparseRows<Number> rows_{};
};

template <class Scalar>
KOKKOS_FUNCTION Matrix<Scalar> planned_matrix(const Schedule& schedule, const Scalar* values,
                                              const Scalar& alpha, const Scalar& beta) {
  return {schedule.rows, values, alpha, beta, {schedule.offsets, false}, {schedule.columns, false}};
}

/// Finishes a member from its first unsolved side on. For stored factors, `kept` is as in
/// QuickPass, and `store(slot, value)` writes to them.
template <class Group, class Scalar, class Store>
KOKKOS_FUNCTION void finish_carefully(const Group& group, const LuProblem<Scalar>& problem,
                                      std::int64_t member, int side, const Scalar* kept,
                                      const Store& store, Scalar* memory) {
  const CarefulFactors<Group, Scalar> lu(group, problem.schedule.rows, memory);
  Status status = problem.factors ? Status::ok : problem.stored_statuses[member];
  // Stored factors without their values fail only on a solution that is not finite.
  if (status == Status::ok && !problem.factors && !problem.stores_values)
    status = Status::not_finite;
  if (status == Status::ok) {
    status =
        lu.factor(problem.factors ? problem.a[member]
                                  : planned_matrix(problem.schedule, kept + 2, kept[0], kept[1]),
                  problem.transposed);
  }
  // Without the values, no later solve could come back here.
  if (status == Status::ok && problem.factors && problem.stored && !problem.stores_values) {
    status = problem.schedule.leading > 0 ? Status::singular
             : lu.store_unscaled(store)   ? Status::ok
                                          : Status::not_finite;
  }
  for (; side < problem.sides.count && status == Status::ok; ++side) {
    status = lu.solve([&](const auto& use) {
      problem.sides.template read<Scalar>(group, Members{member, 1}, side, false, use);
    });
    problem.sides.write(group, member, side, [&](int row) { return lu.x()[row]; });
    group.barrier();
  }
  if (status != Status::ok) problem.sides.spoil(group, member);
  group.once([&] { QuickPass<Group, Scalar>::report(problem, member, status); });
}

}  // namespace lacuna::detail::solvers
