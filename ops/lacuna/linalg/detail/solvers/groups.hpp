#pragma once

// A group of threads solves one member, or one in each SIMD lane. The solvers use this interface:
//
//   for_each   one thread visits each index of a range
//   once       one thread makes a call
//   takes_part whether a thread has any work in a for_each of so many indices; yes if in doubt
//   barrier    what any thread wrote is then seen by all
//   max        the largest of the integers that a for_each returns, or 0; then a barrier
//   sum        the total that a for_each adds up, in a fixed order; then a barrier
//   any        whether a mask is set for any member that shares the group's barriers

#include <lacuna/detail/base/long_sums.hpp>
#include <lacuna/detail/team/team.hpp>
#include <lacuna/linalg/detail/solvers/numbers.hpp>
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
#include <lacuna/detail/cuda/launch.hpp>
#endif

#include <cstddef>
#include <cstdint>

namespace lacuna::detail::solvers {

template <class Real, int Count>
struct Sums {
  KOKKOS_FORCEINLINE_FUNCTION Real& operator[](int k) { return of[k]; }
  KOKKOS_FORCEINLINE_FUNCTION const Real& operator[](int k) const { return of[k]; }

  Real of[Count];
};

/// One thread's part in a sum that `1 << bits` neighbouring threads of a group share.
struct SumPart {
  /// Leaves the total in all of them.
  template <class Number>
  KOKKOS_FORCEINLINE_FUNCTION void add_up([[maybe_unused]] Number& own) const {
#ifdef __CUDA_ARCH__
    if constexpr (is_complex<Number>) {
      add_up(own.real());
      add_up(own.imag());
    } else if (bits > 0) {
      const unsigned lanes = 15U << (threadIdx.x & 28);
      own += __shfl_xor_sync(lanes, own, 1);
      own += __shfl_xor_sync(lanes, own, 2);
    }
#endif
  }

  /// 0, or `most_bits`.
  int bits = 0;
  int number = 0;
  static constexpr int most_bits = 2;
};

/// Only CUDA's groups share a sum.
template <class Group>
KOKKOS_FORCEINLINE_FUNCTION SumPart part_in(const Group& /*group*/) {
  return {};
}

inline namespace LACUNA_IMPL_HOST_ABI {

struct SingleThread {
  static constexpr bool is_single = true;

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(int begin, int end, const Visit& visit) const {
    for (int i = begin; i < end; ++i) visit(i);
  }
  template <class Call>
  KOKKOS_FORCEINLINE_FUNCTION void once(const Call& call) const {
    call();
  }
  KOKKOS_FORCEINLINE_FUNCTION bool takes_part(int /*count*/) const { return true; }
  KOKKOS_FORCEINLINE_FUNCTION void barrier() const {}

  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION auto max(int begin, int end, const Term& term) const {
    decltype(term(0)) most{};
    for (int i = begin; i < end; ++i) most = detail::max(most, term(i));
    return most;
  }

  template <class Real, int Count, class Add>
  KOKKOS_FORCEINLINE_FUNCTION Sums<Real, Count> sum(int end, const Add& add) const {
    Sums<Real, Count> total{};
    for (int i = 0; i < end;) {
      Sums<Real, Count> piece{};
      for (const int stop = i + min<int>(end - i, longest_plain_sum); i < stop; ++i) add(i, piece);
      for (int k = 0; k < Count; ++k) total[k] += piece[k];
    }
    return total;
  }

  template <class Condition>
  KOKKOS_FORCEINLINE_FUNCTION bool any(const Condition& mask) const {
    return any_lane(mask);
  }
};

}  // namespace LACUNA_IMPL_HOST_ABI

/// All the threads and vector lanes of a Kokkos team.
template <class Member>
struct WholeTeam {
  static constexpr bool is_single = false;

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(int begin, int end, const Visit& visit) const {
    if (begin < end) Kokkos::parallel_for(Kokkos::TeamVectorRange(team, begin, end), visit);
  }
  template <class Call>
  KOKKOS_FORCEINLINE_FUNCTION void once(const Call& call) const {
    Kokkos::single(Kokkos::PerTeam(team), call);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool takes_part(int /*count*/) const { return true; }
  KOKKOS_FORCEINLINE_FUNCTION void barrier() const { team.team_barrier(); }

  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION int max(int begin, int end, const Term& term) const {
    int most = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamVectorRange(team, begin, end),
        [&](int i, int& own) { own = detail::max(own, term(i)); }, Kokkos::Max<int>(most));
    barrier();
    return detail::max(most, 0);
  }

  /// Only for a team without vector lanes.
  template <class Real, int Count, class Add>
  KOKKOS_FORCEINLINE_FUNCTION Sums<Real, Count> sum(int end, const Add& add) const {
    Sums<Real, Count> total{};
    for (int i = team.team_rank(); i < end; i += team.team_size()) add(i, total);
    for (int k = 0; k < Count; ++k) {
      team.team_reduce(Kokkos::Sum<Real>(total[k]));
      barrier();
    }
    return total;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool any(bool flag) const { return flag; }

  const Member& team;
};

/// How a kernel is launched. Group `g` takes the members `g`, `g + groups`, and so on.
struct GroupGrid {
  std::int64_t groups;
  /// In each group; a power of two.
  int threads;
  /// Of each group; a multiple of 16.
  std::size_t shared_bytes;
};

/// A group's place in its grid. Those from `first_of_team` on share their barriers.
struct GroupPlace {
  std::int64_t number;
  std::int64_t first_of_team;
  std::int64_t groups;
};

/// Runs `kernel(group, place, shared memory)` on teams that need only Kokkos' interface.
template <class Exec, int MostThreads>
struct PortableGroups {
  static constexpr std::size_t team_bytes = 44 * 1024;

  static std::size_t most_shared_bytes(const Exec& /*exec*/) { return team_bytes; }
  static int groups_in_team(int /*threads*/) { return 1; }

  template <class Kernel>
  static void launch(const Exec& exec, const char* label, const GroupGrid& grid,
                     const Kernel& kernel) {
    for_each_team<TeamNeeds<MostThreads, team_bytes + pack_bytes>>(
        exec, label,
        {static_cast<int>(grid.groups), min(grid.threads, MostThreads), 1,
         grid.shared_bytes + pack_bytes},
        Launched<Kernel>{kernel, grid.shared_bytes});
  }

  template <class Kernel>
  struct Launched {
    KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& team) const {
      kernel(WholeTeam<TeamMember<Exec>>{team},
             GroupPlace{team.league_rank(), team.league_rank(), team.league_size()},
             static_cast<char*>(team.team_scratch(0).get_shmem_aligned(bytes, pack_bytes)));
    }
    Kernel kernel;
    std::size_t bytes;
  };
};

template <class Exec, class Backend>
struct GroupsOf {
  /// A CPU, which runs these only in tests, has few threads to give.
  using type = PortableGroups<Exec, runs_on_host<Exec> ? Backend::size : 2 * Backend::size>;
};

#ifdef LACUNA_IMPL_CUDA_SCHEDULE

/// A block, or some lanes of a block that is one warp.
class CudaGroup {
 public:
  static constexpr bool is_single = false;
  /// Room for a few sums from each warp.
  static constexpr std::size_t exchange_bytes_of_warp = 4 * sizeof(double);

  __device__ CudaGroup(int threads, void* exchange)
      : rank_(threadIdx.x & (threads - 1)), threads_(threads), exchange_(exchange) {}

  template <class Visit>
  __device__ __forceinline__ void for_each(int begin, int end, const Visit& visit) const {
    LACUNA_IMPL_NO_UNROLL
    for (int i = begin + rank_; i < end; i += threads_) visit(i);
  }

  /// Calls `use(i, load(i))`, with several loads in flight.
  template <class Load, class Use>
  __device__ __forceinline__ void map(int end, const Load& load, const Use& use) const {
    constexpr int batch = 8;
    LACUNA_IMPL_NO_UNROLL
    for (int first = rank_; first < end; first += batch * threads_) {
      decltype(load(0)) items[batch];
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) items[k] = load(min(first + k * threads_, end - 1));
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (first + k * threads_ < end) use(first + k * threads_, items[k]);
      }
    }
  }

  /// Calls `use(load(i))`, while the next load is under way.
  template <class Load, class Use>
  __device__ __forceinline__ void map_ahead(int end, const Load& load, const Use& use) const {
    auto next = load(min(rank_, end - 1));
    for_each(0, end, [&](int i) {
      const auto item = next;
      next = load(min(i + threads_, end - 1));
      use(item);
    });
  }

  template <class Call>
  __device__ __forceinline__ void once(const Call& call) const {
    if (rank_ == 0) call();
  }
  __device__ bool takes_part(int count) const {
    return (rank_ & -warp_size) < detail::max(count, 1);
  }
  __device__ void barrier() const { __syncthreads(); }

  template <class Term>
  __device__ __forceinline__ int max(int begin, int end, const Term& term) const {
    int most = 0;
    for_each(begin, end, [&](int i) { most = detail::max(most, term(i)); });
    most = max_of_lanes(most);
    if (threads_ <= warp_size) {
      __syncwarp();
      return most;
    }
    int* const parts = next_exchange<int>();
    if ((rank_ & (warp_size - 1)) == 0) parts[rank_ / warp_size] = most;
    barrier();
    return max_of_lanes(parts[rank_ & (threads_ / warp_size - 1)]);
  }

  template <class Real, int Count, class Add>
  __device__ __forceinline__ Sums<Real, Count> sum(int end, const Add& add) const {
    Sums<Real, Count> total{};
    for_each(0, end, [&](int i) { add(i, total); });
    static_assert(sizeof(total) <= exchange_bytes_of_warp);
    add_lanes(total, threads_);
    if (threads_ <= warp_size) {
      __syncwarp();
      return total;
    }
    // Shuffles take the time of loads, so only one warp adds the parts.
    auto* const parts = next_exchange<Sums<Real, Count>>();
    if ((rank_ & (warp_size - 1)) == 0) parts[rank_ / warp_size] = total;
    barrier();
    if (rank_ < warp_size) {
      total = parts[rank_ & (threads_ / warp_size - 1)];
      add_lanes(total, threads_ / warp_size);
      __syncwarp();
      if (rank_ == 0) parts[0] = total;
    }
    barrier();
    return parts[0];
  }

  friend __device__ SumPart part_in(const CudaGroup& group) {
    if (group.threads_ < warp_size) return {};
    return {SumPart::most_bits, group.rank_ & ((1 << SumPart::most_bits) - 1)};
  }

  __device__ bool any(bool flag) const {
    return threads_ >= warp_size ? flag : __any_sync(~0U, flag) != 0;
  }

 private:
  __device__ __forceinline__ int max_of_lanes(int own) const {
#if __CUDA_ARCH__ >= 800
    if (threads_ >= warp_size) return __reduce_max_sync(~0U, own);
#endif
    LACUNA_IMPL_UNROLL
    for (int distance = 1; distance < warp_size; distance *= 2) {
      if (distance >= threads_) break;
      own = detail::max(own, __shfl_xor_sync(~0U, own, distance));
    }
    return own;
  }

  template <class Real, int Count>
  __device__ __forceinline__ static void add_lanes(Sums<Real, Count>& own, int lanes) {
    LACUNA_IMPL_UNROLL
    for (int distance = 1; distance < warp_size; distance *= 2) {
      if (distance >= lanes) break;
      LACUNA_IMPL_UNROLL
      for (int k = 0; k < Count; ++k) own[k] += __shfl_xor_sync(~0U, own[k], distance);
    }
  }

  /// Two halves in turn, so that no barrier is needed before a write.
  template <class T>
  __device__ __forceinline__ T* next_exchange() const {
    half_ = threads_ / warp_size - half_;
    return reinterpret_cast<T*>(static_cast<char*>(exchange_) + half_ * exchange_bytes_of_warp);
  }

  int rank_;
  int threads_;
  void* exchange_;
  mutable int half_ = 0;
};

template <class Kernel>
__global__ void __launch_bounds__(Kernel::most_threads, Kernel::resident_teams)
    run_cuda_groups(const Kernel kernel, int threads, int shared_bytes) {
  extern __shared__ __align__(16) char lacuna_group_memory[];
  const int in_team = blockDim.x / threads;
  const int local = threadIdx.x / threads;
  const std::int64_t first = std::int64_t{blockIdx.x} * in_team;
  kernel(CudaGroup(threads, lacuna_group_memory + in_team * shared_bytes),
         GroupPlace{first + local, first, std::int64_t{gridDim.x} * in_team},
         lacuna_group_memory + local * shared_bytes);
}

/// It launches without Kokkos, which grants a team only 48 KB.
struct CudaGroups {
  static std::size_t exchange_bytes(int threads) {
    return threads > warp_size ? 2 * (threads / warp_size) * CudaGroup::exchange_bytes_of_warp : 0;
  }
  static std::size_t most_shared_bytes(const Kokkos::Cuda& exec) {
    return exec.cuda_device_prop().sharedMemPerBlockOptin - exchange_bytes(most_team_threads);
  }
  static int groups_in_team(int threads) { return max(warp_size / threads, 1); }

  template <class Kernel>
  static void launch(const Kokkos::Cuda& exec, const char* label, const GroupGrid& grid,
                     const Kernel& kernel) {
    const auto threads = min<int>(grid.threads, Kernel::most_threads);
    const int in_team = groups_in_team(threads);
    launch_blocks(exec, label, run_cuda_groups<Kernel>,
                  static_cast<int>(divide_up<std::int64_t>(grid.groups, in_team)),
                  in_team * threads, in_team * grid.shared_bytes + exchange_bytes(threads), kernel,
                  threads, static_cast<int>(grid.shared_bytes));
  }
};

template <int Size>
struct GroupsOf<Kokkos::Cuda, CudaTeam<Size>> {
  using type = CudaGroups;
};

template <class Load, class Use>
__device__ __forceinline__ void map(const CudaGroup& group, int end, const Load& load,
                                    const Use& use) {
  group.map(end, load, use);
}
template <class Load, class Use>
__device__ __forceinline__ void map_ahead(const CudaGroup& group, int end, const Load& load,
                                          const Use& use) {
  group.map_ahead(end, load, use);
}

#endif

/// Calls `use(i, load(i))` for `0 <= i < end`.
template <class Group, class Load, class Use>
KOKKOS_FORCEINLINE_FUNCTION void map(const Group& group, int end, const Load& load,
                                     const Use& use) {
  group.for_each(0, end, [&](int i) { use(i, load(i)); });
}

/// Calls `use(load(i))` for `0 <= i < end`, which is positive.
template <class Group, class Load, class Use>
KOKKOS_FORCEINLINE_FUNCTION void map_ahead(const Group& group, int end, const Load& load,
                                           const Use& use) {
  group.for_each(0, end, [&](int i) { use(load(i)); });
}

/// The least power of two from `wanted` up, within these.
inline int threads_between(int least, std::int64_t wanted, int most) {
  while (least < wanted && least < most) least *= 2;
  return least;
}

/// How many groups may each have so much global memory: those that a GPU runs at once, in a budget.
template <class Exec>
std::int64_t affordable_groups(const Exec& exec, int threads, std::size_t bytes,
                               std::size_t budget) {
  // Registers let about half of a GPU's threads run at once.
  const std::int64_t resident = exec.concurrency() / (2 * threads);
  return max<std::int64_t>(min<std::int64_t>(resident, budget / max<std::size_t>(bytes, 1)), 1);
}

}  // namespace lacuna::detail::solvers
