#pragma once

#include <harness/attention_problem.hpp>
#include <harness/cases.hpp>

#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

namespace lacuna::bench::graphs {

void add_entry_rows(Rows& rows, const Case& graph);
void add_message_rows(Rows& rows, const Case& graph);
void add_gat_rows(Rows& rows, const Case& graph);
void add_edge_rows(Rows& rows, const Case& mesh);
void add_dropout_rows(Rows& rows);

/// `[1][row][head][feature]`, in [-1, 1].
template <class Scalar = float>
Vectors<Scalar> random_vectors(std::int64_t rows, std::int64_t heads, std::int64_t width,
                               std::uint64_t seed) {
  auto x = detail::allocate_view<Vectors<Scalar>>(Exec(), "bench::vectors", 1, rows, heads, width);
  detail::generate(Exec(), "bench::random", x.data(), rows * heads * width, RandomFeature{{seed}});
  return x;
}

/// A pattern on the host, for the checks.
struct HostPattern {
  explicit HostPattern(const CsrPattern<>& pattern)
      : offsets(to_host(pattern.offsets())), columns(to_host(pattern.columns())) {}

  int rows() const { return static_cast<int>(offsets.size()) - 1; }

  /// Whether `is_right(row)` holds for a few hundred rows, the first and the last among them.
  bool all_sampled(const std::function<bool(int)>& is_right) const {
    constexpr std::int64_t samples = 257;
    for (std::int64_t k = 0; k <= samples; ++k) {
      if (rows() > 0 && !is_right(static_cast<int>(k * (rows() - 1) / samples))) return false;
    }
    return true;
  }

  std::vector<int> offsets;
  std::vector<int> columns;
};

inline bool is_near(double found, double exact, double tolerance = 1e-4) {
  return std::abs(found - exact) <= tolerance * (1 + std::abs(exact));
}

}  // namespace lacuna::bench::graphs
