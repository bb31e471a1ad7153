#pragma once

#include <lacuna/detail/launch.hpp>

#include <cstdint>
#include <utility>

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
  // Threads pass over the data twice.
  if (stays_on_caller(count, 4 * short_loop)) {
    Integer sum = 0;
    for (std::int64_t i = 0; i < count; ++i) sum += std::exchange(data[i], sum);
    return;
  }
  with_kokkos_errors(label, [&] {
    Kokkos::parallel_scan(label, Range<Exec>(exec, 0, count), ScanInPlace<Integer>{data});
  });
}

}  // namespace lacuna::detail
