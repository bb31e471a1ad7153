#pragma once

// A GPU's solvers for members of several columns.

#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/team/launch.hpp>
#include <lacuna/linalg/detail/svd/decompose.hpp>
#include <lacuna/linalg/detail/svd/thread_group.hpp>
#include <lacuna/linalg/detail/svd/work.hpp>

#include <algorithm>
#include <cstdint>

namespace lacuna::detail::svd_impl {

/// Two complex double matrices of this side take half of a thread's registers.
inline constexpr int register_side = 4;

/// A thread decomposes a tiny member in its registers. One kernel serves every shape up to that
/// side: all threads skip the same unrolled steps.
template <class Scalar>
struct DecomposeInRegisters {
  KOKKOS_FUNCTION void operator()(std::int64_t member) const {
    RegisterWork<NumberFor<Scalar>, register_side> work{};
    work.rows = work.q.strips = static_cast<int>(problem.rows);
    work.cols = work.x.strips = static_cast<int>(problem.cols);
    work.left_cols = static_cast<int>(problem.left_cols);
    decompose(SingleThread<UnrolledLoop<register_side>>{}, work, problem, member);
  }
  Problem<Scalar> problem;
};

template <class Exec, class Scalar>
struct RegisterSolver {
  std::int64_t scratch_size() const { return 0; }
  void run(const Exec& exec, const Problem<Scalar>& problem, char* /*scratch*/) const {
    for_each_index(exec, "lacuna::svd::members", problem.batch,
                   DecomposeInRegisters<Scalar>{problem});
  }
};

// A GPU team decomposes one member, or several small ones. The parts of their work lie in team
// scratch as far as they fit, and otherwise in global memory.

inline constexpr int largest_team = 256;
/// Leaves Kokkos its share of what every GPU grants a team.
inline constexpr std::int64_t largest_team_scratch = 44 * 1024;

struct TeamTuning {
  /// Small members share a team of this size.
  int smallest_team = 64;
  int most_threads = largest_team;
  /// Each thread of a pair repeats the rotation's arithmetic, so it needs this many rows.
  int rows_to_rotate = 16;
  /// A tall member gets a thread for this many entries.
  int entries_to_reflect = 64;
  std::int64_t team_bytes = largest_team_scratch;
  /// Groups of this many threads share a team of twice the smallest size if they fit. More members
  /// in a team leave fewer idle threads in a warp, since all are idle at the same steps.
  int threads_to_double = 8;
};

template <class Scalar>
using PackedRows = StripFormat<NumberFor<Scalar>, pack_size<NumberFor<Scalar>>>;

template <class Format>
std::int64_t exchange_bytes(int team_size) {
  return team_size * sizeof(Gram<typename Format::Number>);
}

template <class Format>
TeamShape team_shape(const WorkLayout<Format>& layout, const TeamTuning& tuning) {
  const int pairs = layout.cols / 2;
  // With one thread a member, scratch memory has room for too few warps.
  const int wanted = std::max({2, pairs * divide_up(layout.cols, tuning.rows_to_rotate),
                               layout.rows * layout.q_cols / tuning.entries_to_reflect});
  std::int64_t member_bytes = 0;
  for (int part = 0; part < part_count; ++part) member_bytes += layout.bytes(part);
  // Members share a team only as long as they all fit its scratch.
  const auto fits = [&](int team, int count) {
    return team <= count ||
           exchange_bytes<Format>(team) + team / count * member_bytes <= tuning.team_bytes;
  };
  int team = tuning.smallest_team;
  int threads = 1;
  while ((threads < wanted || !fits(team, threads)) && threads < tuning.most_threads) threads *= 2;
  if (threads >= tuning.threads_to_double && fits(2 * team, threads)) team *= 2;
  const auto split = [&](int count, int strips) {
    const int slots = min(count, threads);
    return Split{slots, min(threads / slots, strips)};
  };
  return {max(team / threads, 1), threads, split(layout.q_cols, layout.q.strips),
          split(pairs, divide_up(layout.x.strips, 2))};
}

/// Where a team finds one part of its work.
struct PartPlace {
  bool in_team_scratch;
  std::int64_t offset;
};

template <class Exec, class Scalar>
class TeamSolver {
  using Format = PackedRows<Scalar>;

  /// Teams take further members in turn, which bounds the global scratch.
  static constexpr std::int64_t most_teams = 1 << 20;
  /// Registers let about half of a GPU's threads run this kernel at once.
  static constexpr int threads_per_resident = 2;
  static constexpr std::int64_t most_global_bytes = std::int64_t{1} << 30;

 public:
  TeamSolver(const char* op, const Exec& exec, const Extents& extents, const TeamTuning& tuning)
      : kernel_{{}, WorkLayout<Format>(op, extents, StripOrder::by_rows)} {
    const TeamShape shape = kernel_.shape = team_shape(kernel_.layout, tuning);
    kernel_.team_bytes = exchange_bytes<Format>(shape.size());
    for (int part = 0; part < part_count; ++part) {
      const std::int64_t bytes = kernel_.layout.bytes(part) * shape.members;
      const bool fits = kernel_.team_bytes + bytes <= tuning.team_bytes;
      std::int64_t& used = fits ? kernel_.team_bytes : kernel_.global_bytes;
      kernel_.places[part] = {fits, used};
      used += bytes;
    }
    teams_ = min(divide_up<std::int64_t>(extents.batch, shape.members), most_teams);
    if (kernel_.global_bytes > 0) {
      const std::int64_t resident = exec.concurrency() / (threads_per_resident * shape.size());
      const std::int64_t affordable = most_global_bytes / kernel_.global_bytes;
      teams_ = min(teams_, max<std::int64_t>(min(resident, affordable), 1));
    }
  }

  std::int64_t scratch_size() const { return teams_ * kernel_.global_bytes; }

  void run(const Exec& exec, const Problem<Scalar>& problem, void* scratch) const {
    Kernel kernel = kernel_;
    kernel.problem = problem;
    kernel.global = static_cast<char*>(scratch);
    for_each_team<TeamNeeds<largest_team, largest_team_scratch + pack_bytes>>(
        exec, "lacuna::svd::members",
        {static_cast<int>(teams_), kernel.shape.size(), 1, kernel.team_bytes + pack_bytes}, kernel);
  }

  struct Kernel {
    KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& team) const {
      char* const near =
          static_cast<char*>(team.team_scratch(0).get_shmem_aligned(team_bytes, pack_bytes));
      char* const far = global + team.league_rank() * global_bytes;
      char* parts[part_count];
      LACUNA_IMPL_UNROLL
      for (int part = 0; part < part_count; ++part) {
        parts[part] = (places[part].in_team_scratch ? near : far) + places[part].offset;
      }
      const ThreadGroup group(team, shape, near);
      StoredWork<Format> work(layout, parts, group.member(), shape.members);
      const std::int64_t step = std::int64_t{team.league_size()} * shape.members;
      LACUNA_IMPL_NO_UNROLL
      for (std::int64_t first = std::int64_t{team.league_rank()} * shape.members;
           first < problem.batch; first += step) {
        decompose(group, work, problem, first + group.member());
      }
    }

    Problem<Scalar> problem;
    WorkLayout<Format> layout;
    TeamShape shape{};
    PartPlace places[part_count]{};
    std::int64_t team_bytes = 0;
    std::int64_t global_bytes = 0;
    char* global = nullptr;
  };

 private:
  Kernel kernel_;
  std::int64_t teams_;
};

}  // namespace lacuna::detail::svd_impl
