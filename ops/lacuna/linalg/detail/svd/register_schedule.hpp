#pragma once

// A GPU thread decomposes a tiny member in its registers.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/linalg/detail/svd/crew.hpp>
#include <lacuna/linalg/detail/svd/decompose.hpp>
#include <lacuna/linalg/detail/svd/work.hpp>

#include <cstdint>

namespace lacuna::detail::singular {

/// Two complex double matrices of this side take half of a thread's registers.
inline constexpr int register_side = 4;

/// One kernel serves every shape up to that side: all threads skip the same unrolled steps.
template <class Scalar>
struct DecomposeInRegisters {
  KOKKOS_FUNCTION void operator()(std::int64_t member) const {
    RegisterWork<NumberFor<Scalar>, register_side> work{};
    work.rows = work.q.strips = static_cast<int>(problem.rows);
    work.cols = work.x.strips = static_cast<int>(problem.cols);
    work.left_cols = static_cast<int>(problem.left_cols);
    decompose(Solo<UnrolledLoop<register_side>>{}, work, problem, member);
  }
  Problem<Scalar> problem;
};

template <class Exec, class Scalar>
struct RegisterSchedule {
  std::int64_t scratch_size() const { return 0; }
  void run(const Exec& exec, const Problem<Scalar>& problem, char* /*scratch*/) const {
    for_each_index(exec, "lacuna::svd::members", problem.batch,
                   DecomposeInRegisters<Scalar>{problem});
  }
};

}  // namespace lacuna::detail::singular
