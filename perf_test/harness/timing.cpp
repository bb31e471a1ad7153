#include <harness/random.hpp>
#include <harness/timing.hpp>
#include <harness/types.hpp>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <vector>

namespace lacuna::bench {

double time_ms(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  Exec().fence();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

double median_ms(const std::function<void()>& work) {
  constexpr double budget_ms = 200;
  constexpr double fewest = 3;
  constexpr double most = 51;
  const double first_ms = time_ms(work);
  std::vector<double> times(
      static_cast<std::size_t>(std::clamp(budget_ms / first_ms, fewest, most)));
  for (double& time : times) time = time_ms(work);
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

double peak_bytes(const std::function<void()>& work) {
  namespace tools = Kokkos::Tools::Experimental;
  static double now = 0;
  static double peak = 0;
  now = peak = 0;
  const auto earlier = tools::get_callbacks();
  tools::set_allocate_data_callback(
      [](auto /*space*/, auto /*label*/, auto /*address*/, auto bytes) {
        now += static_cast<double>(bytes);
        peak = std::max(peak, now);
      });
  tools::set_deallocate_data_callback([](auto /*space*/, auto /*label*/, auto /*address*/,
                                         auto bytes) { now -= static_cast<double>(bytes); });
  try {
    time_ms(work);
  } catch (...) {
    tools::set_callbacks(earlier);
    throw;
  }
  tools::set_callbacks(earlier);
  return peak;
}

namespace {

double measure_copy_rate() {
  const Exec exec;
  const std::int64_t count = std::int64_t{1} << (on_gpu ? 28 : 26);
  const auto from = uninitialised<double>(count);
  const auto to = uninitialised<double>(count);
  detail::generate(exec, "bench::random", from.data(), count, RandomValue{0});
  const double library_ms = median_ms([&] { Kokkos::deep_copy(exec, to, from); });
  const double kernel_ms =
      median_ms([&] { detail::copy(exec, "bench::copy", to.data(), count, from.data()); });
  return bytes_of(from, to) / std::min(library_ms, kernel_ms);
}

}  // namespace

double copy_rate() {
  static const double rate = measure_copy_rate();
  return rate;
}

}  // namespace lacuna::bench
