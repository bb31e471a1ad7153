// Row softmax, attention and their gradients on one matrix, and attention on the mask of a weather
// model: checked, timed, and compared.

#include <harness/fused_attention.hpp>
#include <harness/matrices.hpp>
#include <harness/random.hpp>
#include <harness/softmax_baselines.hpp>
#include <harness/softmax_checks.hpp>
#include <harness/timing.hpp>

#include <lacuna/sparse/softmax.hpp>
#include <lacuna/version.hpp>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>

namespace lacuna::bench {
namespace {

/// Prints one line of the table, and returns whether the result was right.
bool report(const char* name, double ms, double bytes, double error) {
  const double floor_ms = bytes / copy_rate();
  const bool is_right = error <= softmax_tolerance;
  std::printf("%-16s %9.3f %9.3f %8.2f   %s (%.1f eps)\n", name, ms, floor_ms, ms / floor_ms,
              is_right ? "matches" : "DIFFERS", error);
  return is_right;
}

bool show_softmax(const Matrix& x) {
  const Exec exec;
  const Matrix y(exec, x.pattern());
  const Matrix dx(exec, x.pattern());
  const Matrix dy = with_random_values<float>(x.pattern(), 2);
  Workspace workspace(exec, softmax_workspace_bytes(exec, x));
  const double forward_ms = median_ms([&] { softmax(exec, x, y, workspace); });
  const double backward_ms = median_ms([&] { softmax_grad(exec, y, dy, dx, workspace); });

  const double bytes = bytes_of(x.pattern().offsets(), x.values(), y.values());
  std::printf("%-16s %9s %9s %8s   %s\n", "float", "ms", "floor ms", "x floor", "reference");
  const bool forward = report("softmax", forward_ms, bytes, softmax_error(x, y));
  const bool backward = report("softmax gradient", backward_ms, bytes + bytes_of(dy.values()),
                               softmax_grad_error(y, dy, dx));

  const double baseline_ms = median_ms([&] { SoftmaxByRow(x, y).thread_per_row(); });
  std::printf("\na thread for each row takes %.3f ms: %.1f times as long as Lacuna's softmax\n",
              baseline_ms, baseline_ms / forward_ms);
  return forward && backward;
}

/// Prints both passes of two implementations, and returns whether they agree.
bool compare(const AttentionPasses<>& a, const AttentionPasses<>& b) {
  const auto line = [](const char* name, double a_ms, double b_ms, bool is_right) {
    std::printf("%-20s %11.3f %13.3f   %s\n", name, a_ms, b_ms, is_right ? "agree" : "DIFFER");
    return is_right;
  };
  const double forward_ms[] = {median_ms(a.forward), median_ms(b.forward)};
  const double backward_ms[] = {median_ms(a.backward), median_ms(b.backward)};
  const bool forward =
      line("attention", forward_ms[0], forward_ms[1], agree(a.outputs.out, b.outputs.out));
  return line("attention gradient", backward_ms[0], backward_ms[1],
              gradients_agree(a.outputs, b.outputs)) &&
         forward;
}

bool show_attention(const CsrPattern<>& pattern) {
  // Twelve arrays of vectors must fit in a few gigabytes.
  constexpr std::int64_t most_numbers = std::int64_t{1} << (on_gpu ? 28 : 26);
  const std::int64_t rows = std::max(pattern.shape().rows(), pattern.shape().cols());
  int width = 64;
  while (width > 4 && rows * width > most_numbers) width /= 2;

  const AttentionProblem problem(pattern, width);
  std::printf("\nfloat, width %-7d %11s %13s   results\n", width, "fused ms", "unfused ms");
  const bool is_right = compare(fused_attention(problem, false), unfused_attention(problem));
  std::printf(
      "\nunfused is sddmm, softmax and spmm, which keep %.1f MB for the gradient; fused keeps "
      "%.1f MB\n",
      static_cast<double>(pattern.nnz() * sizeof(float)) / 1e6,
      static_cast<double>(pattern.shape().rows() * sizeof(float)) / 1e6);
  return is_right;
}

bool show_plan() {
  const AttentionProblem problem(generate_mask(on_gpu ? "gencast" : "mini"), 128, on_gpu ? 4 : 1);
  const AttentionPasses planned = fused_attention(problem);
  const double filling_ms = time_ms(planned.forward);
  std::printf(
      "\na weather model's mask: %s, %lld entries; the call that fills its plan takes %.0f ms\n",
      problem.pattern.shape().to_string().c_str(), static_cast<long long>(problem.pattern.nnz()),
      filling_ms);
  std::printf("float, %d x 128       %11s %13s   results\n", problem.q.extent_int(2), "planned ms",
              "unplanned ms");
  return compare(planned, fused_attention(problem, false));
}

bool run_demo(const char* path) {
  std::printf("%s\n", build_description().c_str());
  Matrix x;
  const double load_ms = time_ms([&] { x = path ? load_matrix(path) : generate_matrix("rmat"); });
  std::printf("%s: %s, %lld entries, longest row %lld; CSR built in %.0f ms\n",
              path ? path : "generated power-law graph", x.shape().to_string().c_str(),
              static_cast<long long>(x.nnz()),
              static_cast<long long>(experimental::rows_of(x).longest_row()), load_ms);
  std::printf("memory copies at %.0f GB/s; the floor is an operator's bytes at that rate\n\n",
              copy_rate() / 1e6);

  const bool softmax_is_right = show_softmax(x);
  const bool attention_is_right = show_attention(x.pattern());
  constexpr std::int64_t cached_entries = 1000000;
  if (x.nnz() < cached_entries) {
    std::printf("(a matrix this small is limited by launches and caches, not by memory)\n");
  }
  return show_plan() && softmax_is_right && attention_is_right;
}

}  // namespace
}  // namespace lacuna::bench

int main(int argc, char** argv) {
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    if (argc > 2) throw lacuna::ArgumentError("usage: lacuna_demo [MATRIX_FILE]");
    return lacuna::bench::run_demo(argc == 2 ? argv[1] : nullptr) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lacuna_demo: %s\n", error.what());
    return 1;
  }
}
