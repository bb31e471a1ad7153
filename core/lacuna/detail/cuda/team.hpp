#pragma once

#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/cuda/lanes.hpp>
#include <lacuna/detail/team/launch.hpp>
#include <lacuna/detail/team/portable.hpp>

#include <Kokkos_Core.hpp>

#include <string>

namespace lacuna::detail {

/// PortableTeam's interface on warp shuffles: one barrier a collective instead of one a step.
template <int Size>
class CudaTeam {
  static_assert(Size % warp_size == 0);
  static constexpr int warps = Size / warp_size;

 public:
  using Member = TeamMember<Kokkos::Cuda>;
  static constexpr int size = Size;

  template <class T>
  using ScanStorage = RawArray<T, warps>;
  using RunStorage = ScanStorage<unsigned>;

  template <class Kernel>
  static void launch(const Kokkos::Cuda& exec, const std::string& label, int count,
                     const Kernel& kernel) {
    for_each_team<TeamNeeds<Size, 0, sizeof(typename Kernel::Shared)>>(exec, label, {count, Size},
                                                                       Launched<Kernel>{kernel});
  }

  __device__ explicit CudaTeam(const Member& member)
      : number_(member.league_rank()), rank_(member.team_rank()) {}

  KOKKOS_FUNCTION int number() const { return number_; }
  KOKKOS_FUNCTION int rank() const { return rank_; }
  __device__ void barrier() const { __syncthreads(); }
  /// The vote shows the compiler that a warp agrees, or it would give up its uniform registers.
  __device__ bool any(bool condition) const {
    return __any_sync(~0U, __syncthreads_or(condition)) != 0;
  }

  __device__ Run find_runs(bool flagged, RunStorage& storage) const {
    const LaneGroup lanes(rank_);
    const unsigned flags = lanes.ballot(flagged);
    if (lanes.lane() == 0) storage[warp()] = flags;
    barrier();
    int source = warp();
    unsigned earlier = flags & ((1U << lanes.lane()) - 1);
    while (earlier == 0 && source > 0) earlier = storage[--source];
    return {(source + 1) * warp_size - __clz(static_cast<int>(earlier)), flagged};
  }

  template <class T, class Reducer>
  __device__ T join_before(T value, Run run, const Reducer& reducer,
                           ScanStorage<T>& storage) const {
    const LaneGroup lanes(rank_);
    const int reach = run.flagged ? 0 : min(lanes.lane(), rank_ - run.opener());
    LACUNA_IMPL_UNROLL
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const T other = lanes.shuffle_up(value, distance);
      if (distance <= reach) value = reducer.join(other, value);
    }
    if (lanes.lane() == warp_size - 1) storage[warp()] = value;
    value = lanes.shuffle_up(value, 1);
    if (lanes.lane() == 0) value = reducer.identity();
    barrier();
    const int first_warp = static_cast<unsigned>(run.opener()) / warp_size;
    LACUNA_IMPL_UNROLL
    for (int source = warps - 2; source >= 0; --source) {
      if (source >= first_warp && source < warp()) value = reducer.join(storage[source], value);
    }
    return value;
  }

  template <class Kernel>
  struct Launched {
    static constexpr unsigned resident_teams = resident_teams_of<Kernel>;

    __device__ void operator()(const Member& member) const {
      // Static, unlike team scratch, so that every address in it is a constant.
      __shared__ typename Kernel::Shared shared;
      kernel(CudaTeam(member), shared);
    }
    Kernel kernel;
  };

 private:
  __device__ int warp() const { return static_cast<unsigned>(rank_) / warp_size; }

  int number_;
  int rank_;
};

}  // namespace lacuna::detail
