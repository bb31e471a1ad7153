#pragma once

// On a CPU each thread takes whole members: one in each SIMD lane, or one at a time.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/scratch.hpp>
#include <lacuna/linalg/detail/lu/common.hpp>

#include <cstddef>
#include <cstdint>

namespace lacuna::detail::solvers {
inline namespace LACUNA_IMPL_HOST_ABI {

template <class Number>
class HostLu {
  using Scalar = ScalarIn<Number>;
  static constexpr int lanes = members_in<Number>;

 public:
  template <class Exec, class MemorySpace>
  static void run(const Exec& exec, const char* label, const LuProblem<Scalar>& problem,
                  Scratch<Exec, MemorySpace>& scratch) {
    const HostLu solver(problem);
    const auto packs = divide_up<std::int64_t>(problem.members, lanes);
    const std::size_t bytes = solver.quick_bytes_ + solver.careful_bytes_;
    auto* const memory = scratch.template take<char>(workers_for(exec, packs) * bytes);
    for_each_share(exec, label, packs,
                   [&](std::int64_t worker, std::int64_t begin, std::int64_t end) {
                     for (auto pack = begin; pack < end; ++pack)
                       solver.solve(pack, memory + worker * bytes);
                   });
  }

 private:
  struct StoreInLane {
    KOKKOS_FUNCTION void operator()(int slot, const Scalar& value) const {
      put(slots[slot], lane, value);
    }
    Number* slots;
    int lane;
  };

  explicit HostLu(const LuProblem<Scalar>& problem)
      : problem_(problem),
        vector_numbers_(problem.schedule.vector_numbers(problem.refines())),
        kept_numbers_(problem.refines() || problem.stores_values ? 2 + problem.schedule.entries
                                                                 : 0),
        quick_bytes_(scratch_bytes<Number>(
            vector_numbers_ + (problem.stored ? 0 : problem.schedule.slots + kept_numbers_))),
        careful_bytes_(
            scratch_bytes<Scalar>(kept_numbers_ + careful_numbers(problem.schedule.rows))) {}

  void solve(std::int64_t pack, char* memory) const {
    auto* const vectors = static_cast<Number*>(static_cast<void*>(memory));
    Number* const slots =
        problem_.stored ? static_cast<Number*>(problem_.stored) + pack * problem_.stored_numbers
                        : vectors + vector_numbers_;
    Number* const kept = slots + problem_.schedule.slots;
    const Members members = Members::from(pack * lanes, lanes, problem_.members);
    // The programs jump about in stored factors, which a cache would not foresee.
    if (!problem_.factors && problem_.schedule.leading > 0) {
      prefetch_gathered(slots, problem_.schedule.slots + kept_numbers_);
    }
    const Integer<Number> unsolved = quickly(members, slots, vectors, kept);
    for (int lane = 0; lane < members.used; ++lane) {
      const auto side = static_cast<int>(lane_of(unsolved, lane));
      if (side == is_done) continue;
      auto* const own = static_cast<Scalar*>(static_cast<void*>(memory + quick_bytes_));
      for (std::int64_t k = 0; k < kept_numbers_; ++k) own[k] = get(kept[k], lane);
      finish_carefully(SingleThread{}, problem_, members[lane], side, own, StoreInLane{slots, lane},
                       own + kept_numbers_);
    }
  }

  LACUNA_IMPL_WHOLE_KERNEL Integer<Number> quickly(const Members& members, Number* slots,
                                                   Number* vectors, Number* kept) const {
    const SingleThread group;
    // A local copy cannot alias the numbers, so its members stay in registers.
    const LuProblem<Scalar> problem = problem_;
    return QuickPass<SingleThread, Number>(group, problem, members, slots, vectors).run(kept);
  }

  const LuProblem<Scalar>& problem_;
  std::int64_t vector_numbers_;
  std::int64_t kept_numbers_;
  std::size_t quick_bytes_;
  std::size_t careful_bytes_;
};

}  // namespace LACUNA_IMPL_HOST_ABI
}  // namespace lacuna::detail::solvers
