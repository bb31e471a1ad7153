#pragma once

// On a GPU a group factors its member in shared memory, if that holds it. A second kernel looks for
// members that the first has left.

#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/linalg/detail/lu/common.hpp>

#include <cstddef>
#include <cstdint>

namespace lacuna::detail::solvers {

inline constexpr int most_lu_threads = 256;

template <class Scalar>
struct LuBatch {
  KOKKOS_FORCEINLINE_FUNCTION Scalar* stored_of(std::int64_t member) const {
    return static_cast<Scalar*>(problem.stored) + member * problem.stored_numbers;
  }

  LuProblem<Scalar> problem;
  /// Of each member.
  int* unsolved;
  /// Each group has `global_numbers` here.
  Scalar* global;
  std::int64_t global_numbers;
};

/// Unless the slots are `InShared` memory, they are stored ones or the group's in global memory.
template <class Scalar, bool InShared>
struct QuickKernel {
  /// Shared memory leaves room for few threads, which can then have the registers to spill nothing.
  static constexpr unsigned resident_teams = InShared || sizeof(Scalar) > 8 ? 2 : 3;
  static constexpr unsigned most_threads = most_lu_threads;

  template <class Group>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Group& group, const GroupPlace& place,
                                              char* shared) const {
    const LuProblem<Scalar>& problem = batch.problem;
    const int slot_count = problem.schedule.slots;
    auto* const near = static_cast<Scalar*>(static_cast<void*>(shared));
    Scalar* const far = batch.global + place.number * batch.global_numbers;
    LACUNA_IMPL_NO_UNROLL
    for (std::int64_t turn = 0; turn + place.first_of_team < problem.members;
         turn += place.groups) {
      const Members members = Members::from(turn + place.number, 1, problem.members);
      const bool has_store = problem.stored && (members.used > 0 || !problem.factors);
      Scalar* const stored = has_store ? batch.stored_of(members.first) : nullptr;
      Scalar* const slots = InShared ? near : stored ? stored : far;
      Scalar* const vectors = InShared           ? near + slot_count
                              : has_near_vectors ? near
                                                 : far + (stored ? 0 : slot_count);
      const int unsolved = QuickPass<Group, Scalar>(group, problem, members, slots, vectors)
                               .run(stored ? stored + slot_count : nullptr);
      if (InShared && stored) {
        group.for_each(0, slot_count, [&](int slot) { stored[slot] = slots[slot]; });
      }
      if (members.used > 0) group.once([&] { batch.unsolved[members.first] = unsolved; });
      group.barrier();
    }
  }

  LuBatch<Scalar> batch;
  bool has_near_vectors;
};

template <class Scalar>
struct CarefulKernel {
  static constexpr unsigned resident_teams = sizeof(Scalar) > 8 ? 2 : 3;
  static constexpr unsigned most_threads = most_lu_threads;

  template <class Group>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Group& group, const GroupPlace& place,
                                              char* /*shared*/) const {
    const LuProblem<Scalar>& problem = batch.problem;
    const auto member_at = [&](int turn) { return place.number + turn * place.groups; };
    const auto turns = static_cast<int>(divide_up(problem.members - place.number, place.groups));
    const int end = group.max(0, turns, [&](int turn) {
      return batch.unsolved[member_at(turn)] == is_done ? 0 : turn + 1;
    });
    LACUNA_IMPL_NO_UNROLL
    for (int turn = 0; turn < end; ++turn) {
      const std::int64_t member = member_at(turn);
      if (batch.unsolved[member] == is_done) continue;
      Scalar* const stored = problem.stored ? batch.stored_of(member) : nullptr;
      finish_carefully(group, problem, member, batch.unsolved[member],
                       stored ? stored + problem.schedule.slots : nullptr,
                       WriteArray<Scalar>{stored},
                       batch.global + place.number * batch.global_numbers);
    }
  }

  LuBatch<Scalar> batch;
};

template <class Groups, class Scalar>
struct TeamLuSolver {
  template <class Exec, class MemorySpace>
  static void run(const Exec& exec, const char* label, const LuProblem<Scalar>& problem,
                  Scratch<Exec, MemorySpace>& scratch) {
    const Schedule& schedule = problem.schedule;
    const int vector_numbers = schedule.vector_numbers(problem.refines());
    int threads = threads_for(problem);
    const auto fits = [&](int numbers) {
      return Groups::groups_in_team(threads) * shared_bytes(numbers, threads) <=
             Groups::most_shared_bytes(exec);
    };
    // A spare group has nowhere but shared memory to factor in, and a whole warp has none.
    if (problem.factors && !fits(schedule.slots + vector_numbers)) threads = max(threads, 32);
    const int in_team = Groups::groups_in_team(threads);
    const bool in_shared = problem.factors && fits(schedule.slots + vector_numbers);
    const bool has_near_vectors = fits(vector_numbers);
    const int near_numbers = in_shared ? schedule.slots : 0;
    const int far_numbers = (in_shared || problem.stored ? 0 : schedule.slots) +
                            (has_near_vectors ? 0 : vector_numbers);
    const std::int64_t most_groups =
        far_numbers > 0
            ? affordable_groups(exec, threads, far_numbers * sizeof(Scalar), quick_budget)
            : max_value<int>;
    const GroupGrid quick{
        min(problem.members, most_groups), threads,
        shared_bytes(near_numbers + (has_near_vectors ? vector_numbers : 0), threads)};

    const int careful_numbers = solvers::careful_numbers(schedule.rows);
    const int careful_threads = threads_between(32, schedule.rows, most_lu_threads);
    const GroupGrid careful{
        min(problem.members, affordable_groups(exec, careful_threads,
                                               careful_numbers * sizeof(Scalar), careful_budget)),
        careful_threads, 0};

    auto* const unsolved = scratch.template take<int>(problem.members);
    auto* const global = scratch.template take<Scalar>(
        max((quick.groups + in_team - 1) * far_numbers, careful.groups * careful_numbers));
    const LuBatch<Scalar> kernel{problem, unsolved, global, far_numbers};
    if (in_shared) {
      Groups::launch(exec, label, quick, QuickKernel<Scalar, true>{kernel, true});
    } else {
      Groups::launch(exec, label, quick, QuickKernel<Scalar, false>{kernel, has_near_vectors});
    }
    Groups::launch(exec, "lacuna::lu::careful", careful,
                   CarefulKernel<Scalar>{{problem, unsolved, global, careful_numbers}});
  }

 private:
  static constexpr std::size_t quick_budget = std::size_t{1} << 30;
  /// Every call takes this, and few use it.
  static constexpr std::size_t careful_budget = std::size_t{128} << 20;

  static int threads_for(const LuProblem<Scalar>& problem) {
    const Schedule& schedule = problem.schedule;
    // Few threads waste the least on what each repeats, as long as many members share a
    // multiprocessor. Stored factors take none of its memory.
    constexpr int slots_of_thread = 96;
    const int wanted =
        problem.factors ? divide_up(schedule.slots, slots_of_thread) : min(schedule.rows / 4, 32);
    return threads_between(2, wanted, most_lu_threads);
  }

  /// Groups that share a warp start in different banks.
  static std::size_t shared_bytes(int numbers, int threads) {
    constexpr std::size_t bank_bytes = 128;
    const std::size_t offset = max<std::size_t>(threads * sizeof(Scalar), pack_bytes) % bank_bytes;
    return divide_up(max(numbers * sizeof(Scalar), offset) - offset, bank_bytes) * bank_bytes +
           offset;
  }
};

}  // namespace lacuna::detail::solvers
