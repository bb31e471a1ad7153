#pragma once

#include <lacuna/detail/base/arguments.hpp>
#include <lacuna/detail/base/launch.hpp>
#include <lacuna/detail/base/memory.hpp>
#include <lacuna/io/detail/dense_array.hpp>
#include <lacuna/io/detail/tasks.hpp>

#include <Kokkos_Core.hpp>

#include <complex>
#include <cstdint>
#include <type_traits>
#include <utility>

// What joins the compiled readers and writers, which know no Kokkos, to its threads, types and
// memory spaces.

namespace lacuna::detail {

/// A ParallelFor on Kokkos' host threads.
template <class HostExec = Kokkos::DefaultHostExecutionSpace>
void host_parallel_for(std::size_t count, const Task& task) {
  const HostExec host;
  HostLoop(static_cast<std::int64_t>(count), task).take_turns(host, "lacuna::io::chunks", 1);
  fence(host, "lacuna::io::chunks");
}

#define LACUNA_IMPL_HOST_TASKS() LACUNA_IMPL_ENTRY(host_parallel_for<>)
LACUNA_IMPL_FOR_ANY(LACUNA_IMPL_HOST_TASKS)

/// The type in which `Scalar` crosses into the readers and writers. The two have the same bytes.
template <class Scalar>
struct FileValue {
  static_assert(std::is_same_v<Scalar, float> || std::is_same_v<Scalar, double> ||
                    (is_index<Scalar> && std::is_signed_v<Scalar>),
                "lacuna::read_csr, read_dense and write_matrix take float, double, Kokkos::complex "
                "of either, and signed integers of 32 or 64 bits");
  using integer = std::conditional_t<sizeof(Scalar) == 4, std::int32_t, std::int64_t>;
  using type = std::conditional_t<std::is_integral_v<Scalar>, integer, Scalar>;

  static type from_scalar(Scalar scalar) { return scalar; }
  static Scalar to_scalar(type value) { return value; }
};

template <class Real>
struct FileValue<Kokkos::complex<Real>> {
  using type = std::complex<typename FileValue<Real>::type>;

  static type from_scalar(const Kokkos::complex<Real>& z) { return {z.real(), z.imag()}; }
  static Kokkos::complex<Real> to_scalar(type z) { return {z.real(), z.imag()}; }
};

template <class View>
Extents all_extents(const View& view) {
  Extents extents;
  for (int axis = 0; axis < rank_of<View>; ++axis) extents.push_back(extent_of(view, axis));
  return extents;
}

template <class View>
Extents all_strides(const View& view) {
  Extents strides;
  if constexpr (rank_of<View> != 0) {
    for (int axis = 0; axis < rank_of<View>; ++axis) strides.push_back(stride_of(view, axis));
  }
  return strides;
}

template <class T>
Kokkos::View<T*, Kokkos::HostSpace> allocate_on_host(const char* label, std::int64_t count) {
  return allocate<T, Kokkos::HostSpace>(Kokkos::DefaultHostExecutionSpace(), label, count);
}

/// A contiguous rank-1 View where the host can read it: itself, or a copy. Waits for `exec`.
template <class Exec, class View>
auto bring_to_host(const Exec& exec, const char* label, const View& view) {
  if constexpr (runs_on_host<Exec>) {
    fence(exec, label);
    return view;
  } else {
    using T = typename View::non_const_value_type;
    auto copy = allocate_on_host<T>(label, extent_of(view));
    transfer<Kokkos::HostSpace, typename View::memory_space>(exec, copy.data(), view.data(),
                                                             view.size() * sizeof(T));
    return copy;
  }
}

/// The first `count` elements of `host` in the memory of `exec`: themselves, or a finished copy.
template <class Exec, class T>
auto send_from_host(const Exec& exec, const char* label,
                    const Kokkos::View<T*, Kokkos::HostSpace>& host, std::int64_t count) {
  using Memory = typename Exec::memory_space;
  if constexpr (std::is_same_v<Memory, Kokkos::HostSpace>) {
    return Kokkos::subview(host, std::pair<std::int64_t, std::int64_t>(0, count));
  } else {
    auto copy = allocate<T, Memory>(exec, label, count);
    transfer<Memory, Kokkos::HostSpace>(exec, copy.data(), host.data(), count * sizeof(T));
    return copy;
  }
}

}  // namespace lacuna::detail
