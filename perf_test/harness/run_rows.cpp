#include <harness/rows.hpp>
#include <harness/timing.hpp>

#include <benchmark/benchmark.h>

#include <algorithm>
#include <exception>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

namespace lacuna::bench {
namespace {

/// Google Benchmark enters a row several times; its job is prepared and checked once.
class Runner {
 public:
  void run(const Row& row, benchmark::State& state) {
    if (current_ != &row) {
      fault_ = prepare(row);
      all_right_ = all_right_ && fault_.empty();
      current_ = &row;
      times_ms_.clear();
    }
    if (!fault_.empty()) return state.SkipWithError(fault_.c_str());

    while (state.KeepRunning()) times_ms_.push_back(time_ms(job_.run));
    const double median = median_of_enough_calls();
    const double floor_ms = job_.bytes / copy_rate();
    state.counters["entries"] = job_.entries;
    state.counters["extra_mb"] = extra_bytes_ / 1e6;
    state.counters["floor_ms"] = floor_ms;
    state.counters["median_ms"] = median;
    state.counters["x_floor"] = median / floor_ms;
  }

  bool all_right() const { return all_right_; }

 private:
  /// Google Benchmark is content with one long call, which a shared machine may slow severalfold.
  double median_of_enough_calls() {
    constexpr std::size_t calls = 5;
    constexpr double budget_ms = 1500;
    while (times_ms_.size() < calls &&
           std::accumulate(times_ms_.begin(), times_ms_.end(), 0.0) < budget_ms) {
      times_ms_.push_back(time_ms(job_.run));
    }
    const auto middle = times_ms_.begin() + (times_ms_.size() - 1) / 2;
    std::nth_element(times_ms_.begin(), middle, times_ms_.end());
    return *middle;
  }

  /// Returns what went wrong, if anything did: one row's fault should not end the others.
  std::string prepare(const Row& row) {
    try {
      // The old job's memory goes before the new one's comes.
      job_ = {};
      job_ = row.prepare();
      extra_bytes_ = std::max(peak_bytes(job_.run) - job_.result_bytes, 0.0);
      return job_.is_right() ? "" : "wrong result";
    } catch (const std::exception& error) {
      return std::string("error: ") + error.what();
    }
  }

  const Row* current_ = nullptr;
  Job job_;
  std::vector<double> times_ms_;
  double extra_bytes_ = 0;
  std::string fault_;
  bool all_right_ = true;
};

}  // namespace

int run_rows(const Rows& rows, const std::string& build, int argc, char** argv) {
  if (argc == 2 && argv[1] == std::string("--version")) {
    std::cout << build << '\n';
    return 0;
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::AddCustomContext("build", build);
  benchmark::AddCustomContext("copy_rate_gb_per_s", std::to_string(copy_rate() / 1e6));
  Runner runner;
  for (const Row& row : rows) {
    benchmark::RegisterBenchmark(row.name.c_str(), [&](benchmark::State& state) {
      runner.run(row, state);
    })->Unit(benchmark::kMillisecond);
  }
  const bool any_ran = benchmark::RunSpecifiedBenchmarks() > 0;
  benchmark::Shutdown();
  return any_ran && runner.all_right() ? 0 : 1;
}

}  // namespace lacuna::bench
