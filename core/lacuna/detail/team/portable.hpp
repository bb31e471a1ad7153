#pragma once

#include <lacuna/detail/base/pack.hpp>
#include <lacuna/detail/team/launch.hpp>
#include <lacuna/experimental/reducers.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <string>

namespace lacuna::detail {

/// A GPU team for scan, sort and histogram. Large, so that a tile pays for its counters and the
/// runs that leave a sorted tile are long.
inline constexpr int streaming_team_size = 256;

/// A thread's place among runs of consecutive threads. A flagged thread closes one run and opens
/// the next; the first run is open from the start.
struct Run {
  /// The rank of the thread that opened the run reaching this one.
  KOKKOS_FUNCTION int opener() const { return incoming > 0 ? incoming - 1 : 0; }

  /// The run that reaches this thread: 1 + the rank of the last flagged thread before it, or 0.
  int incoming;
  bool flagged;
};

/// A team of `Size` threads that cooperate through scratch memory and barriers alone.
///
/// A collective must be reached by the whole team, and its storage used once between barriers.
template <class Exec, int Size>
class PortableTeam {
 public:
  using Member = TeamMember<Exec>;
  static constexpr int size = Size;

  template <class T>
  using ScanStorage = RawArray<T, 2 * Size>;
  using RunStorage = ScanStorage<int>;

  /// Runs `kernel(team, shared)` on `count` teams, each with a `Kernel::Shared` of its own.
  template <class Kernel>
  static void launch(const Exec& exec, const std::string& label, int count, const Kernel& kernel) {
    using Shared = typename Kernel::Shared;
    for_each_team<TeamNeeds<Size, sizeof(Shared) + alignof(Shared)>>(exec, label, {count, Size},
                                                                     Launched<Kernel>{kernel});
  }

  KOKKOS_FUNCTION explicit PortableTeam(const Member& member) : member_(member) {}

  KOKKOS_FUNCTION int number() const { return member_.league_rank(); }
  KOKKOS_FUNCTION int rank() const { return member_.team_rank(); }
  KOKKOS_FUNCTION void barrier() const { member_.team_barrier(); }

  /// A barrier that tells whether the condition holds in any thread.
  KOKKOS_FUNCTION bool any(bool condition) const {
    int count = condition;
    member_.team_reduce(Kokkos::Sum<int>(count));
    barrier();
    return count > 0;
  }

  KOKKOS_FUNCTION Run find_runs(bool flagged, RunStorage& storage) const {
    return {join_before(flagged ? rank() + 1 : 0, Run{0, false}, LastFlagged{}, storage), flagged};
  }

  /// The join of `value` over the threads from `run.opener()` up to, but without, this one.
  template <class T, class Reducer>
  KOKKOS_FUNCTION T join_before(T value, Run run, const Reducer& reducer,
                                ScanStorage<T>& storage) const {
    const int reach = run.flagged ? 0 : rank() - run.opener();
    // Two halves in turn, so that one barrier a step is enough.
    T* values = storage.data() + rank();
    int half = 0;
    LACUNA_IMPL_UNROLL
    for (int distance = 1; distance < Size; distance *= 2) {
      values[half] = value;
      barrier();
      if (distance <= reach) value = reducer.join(values[half - distance], value);
      half = Size - half;
    }
    values[half] = value;
    barrier();
    return rank() > 0 ? values[half - 1] : reducer.identity();
  }

 private:
  struct LastFlagged : experimental::Max<int> {
    KOKKOS_FUNCTION static int identity() { return 0; }
  };

 public:
  template <class Kernel>
  struct Launched {
    KOKKOS_FUNCTION void operator()(const Member& member) const {
      using Shared = typename Kernel::Shared;
      void* memory = member.team_scratch(0).get_shmem_aligned(sizeof(Shared), alignof(Shared));
      kernel(PortableTeam(member), *static_cast<Shared*>(memory));
    }
    Kernel kernel;
  };

 private:
  const Member& member_;
};

/// For kernels that stream through a range on any back end. On a CPU each thread is a team.
template <class Exec>
using StreamingTeam = PortableTeam<Exec, runs_on_host<Exec> ? 1 : streaming_team_size>;

}  // namespace lacuna::detail
