#pragma once

#include <lacuna/detail/launch.hpp>

#include <cstdint>

namespace lacuna::detail {

template <class Integer>
struct ScanInPlace {
  using value_type = Integer;
  KOKKOS_FUNCTION void operator()(std::int64_t i, Integer& sum, bool is_final) const {
    const Integer term = data[i];
    if (is_final) data[i] = sum;
    sum += term;
  }
  Integer* data;
};

template <class Exec, class Integer>
void host_exclusive_scan(const Exec& exec, const char* label, Integer* data, std::int64_t count) {
  Kokkos::parallel_scan(label, Range<Exec>(exec, 0, count), ScanInPlace<Integer>{data});
}

}  // namespace lacuna::detail
