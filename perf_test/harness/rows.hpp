#pragma once

// A benchmark's rows, without Kokkos or Google Benchmark, so that neither is compiled with the
// other.

#include <functional>
#include <string>
#include <vector>

namespace lacuna::bench {

/// One implementation with its inputs and outputs in place.
struct Job {
  /// Each input read once and each output written once.
  double bytes;
  /// The size of the problem.
  double entries;
  std::function<void()> run;
  /// Whether the outputs are right, after a run.
  std::function<bool()> is_right;
  /// The outputs that a run allocates, which do not count as extra memory.
  double result_bytes = 0;
};

struct Row {
  /// `operator/case/implementation`.
  std::string name;
  /// Called only if the row is selected.
  std::function<Job()> prepare;
};

using Rows = std::vector<Row>;

/// Runs the rows that Google Benchmark's flags select, and returns the program's exit status.
int run_rows(const Rows& rows, const std::string& build, int argc, char** argv);

}  // namespace lacuna::bench
