#pragma once

// Moving data between std::vector and the default execution space.

#include <lacuna/detail/base/memory.hpp>

#include <Kokkos_Core.hpp>

#include <cstdint>
#include <vector>

namespace lacuna::test {

using Exec = Kokkos::DefaultExecutionSpace;
using Memory = Exec::memory_space;

template <class T>
using Array = Kokkos::View<T*, Memory>;

/// Converts each element to `T`.
template <class T, class From>
Array<T> to_device(const std::vector<From>& host) {
  std::vector<T> converted;
  converted.reserve(host.size());
  for (const From& value : host) converted.push_back(static_cast<T>(value));
  auto view =
      detail::allocate<T, Memory>(Exec(), "test::array", static_cast<std::int64_t>(host.size()));
  detail::transfer<Memory, Kokkos::HostSpace>(Exec(), view.data(), converted.data(),
                                              host.size() * sizeof(T));
  return view;
}

/// The memory of a contiguous View, after the work queued on the default instance.
template <class View>
std::vector<typename View::non_const_value_type> to_host(const View& view) {
  std::vector<typename View::non_const_value_type> host(view.span());
  detail::transfer<Kokkos::HostSpace, Memory>(Exec(), host.data(), view.data(),
                                              host.size() * sizeof(typename View::value_type));
  return host;
}

}  // namespace lacuna::test
