#pragma once

// The three schedules behind the row primitives, and the choice among them.

#include <lacuna/detail/backend.hpp>
#include <lacuna/detail/host/row_schedule.hpp>
#include <lacuna/detail/portable/team.hpp>
#include <lacuna/detail/rows/lane_pieces.hpp>
#include <lacuna/detail/rows/team_kernels.hpp>
#include <lacuna/detail/rows/tuning.hpp>
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
#include <lacuna/detail/cuda/team.hpp>
#endif

#include <string>
#include <type_traits>

namespace lacuna::detail {

/// A team of threads for each tile. The portable and CUDA schedules differ only in `Team`.
template <class Team, int Items>
struct TeamSchedule {
  template <class Exec, class Pieces, class Op>
  static void summarise(const Exec& exec, const std::string& label, int count, const Pieces& pieces,
                        const Op& op, SummaryOf<Op>* summaries) {
    LanePieces<Exec, Pieces, Op>{count, pieces, {op}, summaries}.launch(exec, label);
  }

  template <class Exec, class Offset, class Load, class Store>
  static void map(const Exec& exec, const char* label, const Tiles<Offset>& tiles, const Load& load,
                  const Store& store) {
    Team::launch(exec, label, tiles.count(),
                 MapTile<Team, Items, Offset, Load, Store>{tiles, load, store});
  }

  template <class Exec, class Offset, class Load, class Op, class Store>
  static void reduce(const Exec& exec, const char* label, const Tiles<Offset>& tiles,
                     const Load& load, const Op& op, const CutTotals<SummaryOf<Op>>& pieces,
                     const Store& store) {
    Team::launch(exec, label, tiles.count(),
                 ReduceTile<Team, Items, Offset, Load, Op, Store>{tiles, load, op, pieces, store});
  }

  template <class Exec, class Offset, class Load, class Op, class Store>
  static void transform(const Exec& exec, const char* label, const Tiles<Offset>& tiles,
                        const Load& load, const Op& op, const SummaryOf<Op>* split,
                        const Store& store) {
    Team::launch(
        exec, label, tiles.count(),
        TransformTile<Team, Items, Offset, Load, Op, Store>{tiles, load, op, split, store});
  }
};

template <class Exec>
using PortableSchedule =
    TeamSchedule<PortableTeam<Exec, device_team_size>, device_items_per_thread>;

#ifdef LACUNA_IMPL_CUDA_SCHEDULE
template <class Exec>
using DeviceTeam = std::conditional_t<uses_cuda_schedule<Exec>, CudaTeam<device_team_size>,
                                      PortableTeam<Exec, device_team_size>>;
#else
template <class Exec>
using DeviceTeam = PortableTeam<Exec, device_team_size>;
#endif

template <class Exec>
using DefaultSchedule = std::conditional_t<runs_on_host<Exec>, HostSchedule,
                                           TeamSchedule<DeviceTeam<Exec>, device_items_per_thread>>;

/// `Chosen`, or the execution space's own schedule if that is void.
template <class Chosen, class Exec>
using ScheduleFor = std::conditional_t<std::is_void_v<Chosen>, DefaultSchedule<Exec>, Chosen>;

}  // namespace lacuna::detail
