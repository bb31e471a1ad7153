#pragma once

// The tag that chooses an operator's kernels: Host, or the type of a team. Tests choose a small
// PortableTeam on a CPU, to run a GPU's kernels there.

#include <lacuna/detail/base/backend.hpp>
#include <lacuna/detail/team/portable.hpp>
#ifdef LACUNA_IMPL_CUDA_SCHEDULE
#include <lacuna/detail/cuda/team.hpp>
#endif

#include <type_traits>

namespace lacuna::detail {

/// The kernels for CPU threads and their vector units.
struct Host {};

template <class Backend>
inline constexpr bool is_host = std::is_same_v<Backend, Host>;

/// Threads that share a tile on a GPU. Larger teams wait longer at barriers; smaller ones cut more
/// rows.
inline constexpr int device_team_size = 128;

#ifdef LACUNA_IMPL_CUDA_SCHEDULE
template <class Exec, int Size = device_team_size>
using DeviceTeam =
    std::conditional_t<uses_cuda_schedule<Exec>, CudaTeam<Size>, PortableTeam<Exec, Size>>;
#else
template <class Exec, int Size = device_team_size>
using DeviceTeam = PortableTeam<Exec, Size>;
#endif

/// `Chosen`, or the execution space's own back end if that is void.
template <class Exec, class Chosen = void>
using BackendFor =
    std::conditional_t<!std::is_void_v<Chosen>, Chosen,
                       std::conditional_t<runs_on_host<Exec>, Host, DeviceTeam<Exec>>>;

}  // namespace lacuna::detail
