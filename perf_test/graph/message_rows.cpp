// aggregate and pairwise, beside spmm and beside what gather and reduce_slice make of them.

#include <graph/graphs.hpp>

#include <lacuna/blas/spmm.hpp>
#include <lacuna/graph/aggregate.hpp>
#include <lacuna/graph/pairwise.hpp>
#include <lacuna/index/gather.hpp>
#include <lacuna/index/reduce_slice.hpp>

#include <algorithm>
#include <memory>

namespace lacuna::bench::graphs {
namespace {

constexpr std::int64_t message_width = 64;

enum class Way { fused, with_gradient, by_spmm, composed };

struct MessageState {
  Workspace<> workspace;
  ColumnPlan<> columns;
  SlicePlan<> slices;
};

/// Only a sum has weights.
bool is_aggregate(Reduction reduction, const Matrix& a, const Vectors<float>& x,
                  const Vectors<float>& y) {
  const HostPattern pattern(a.pattern());
  const auto weights = to_host(a.values());
  const auto from = to_host(x);
  const auto to = to_host(y);
  return pattern.all_sampled([&](int row) {
    const int count = pattern.offsets[row + 1] - pattern.offsets[row];
    const std::int64_t f = row % message_width;
    double exact = reduction == Reduction::max ? -1 : 0;
    for (int k = pattern.offsets[row]; k < pattern.offsets[row + 1]; ++k) {
      const double own = from[pattern.columns[k] * message_width + f];
      exact = reduction == Reduction::max
                  ? std::max(exact, own)
                  : exact + (reduction == Reduction::sum ? own * weights[k] : own / count);
    }
    // reduce_slice gives minus infinity for an empty row.
    return count == 0 || is_near(to[row * message_width + f], exact, 1e-3);
  });
}

/// A mean and a max are their own slopes: `x . dx = y . dy`. So is a sum.
bool is_adjoint(const Vectors<float>& x, const Vectors<float>& dx, const Vectors<float>& y) {
  const auto dot = [](const Vectors<float>& a, const Vectors<float>& b) {
    const auto left = to_host(a);
    const auto right = to_host(b);
    double sum = 0;
    for (std::size_t i = 0; i < left.size(); ++i) sum += double{left[i]} * right[i];
    return sum;
  };
  return is_near(dot(x, dx), dot(y, y));
}

Job aggregate_job(const Matrix& a, Reduction reduction, Way way) {
  const auto& pattern = a.pattern();
  const auto x = random_vectors(a.shape().cols(), 1, message_width, 1);
  const auto y = random_vectors(a.shape().rows(), 1, message_width, 2);
  const auto dx =
      random_vectors(way == Way::with_gradient ? a.shape().cols() : 0, 1, message_width, 3);
  const auto messages = random_vectors(way == Way::composed ? a.nnz() : 0, 1, message_width, 4);
  const auto kept = std::make_shared<MessageState>();
  const auto fused = [=](const auto& sparse) {
    aggregate(Exec(), reduction, sparse, x, y, kept->workspace);
    if (way != Way::with_gradient) return;
    aggregate_grad(Exec(), reduction, sparse, x, y, y, dx, {kept->columns, kept->workspace});
  };
  const auto run = [=] {
    if (way == Way::by_spmm) return spmm(Exec(), 1, a, x, 0, y, kept->workspace);
    if (way != Way::composed) return reduction == Reduction::sum ? fused(a) : fused(a.pattern());
    gather(Exec(), x, a.pattern().columns(), 1, messages, {BadIndex::ignore, kept->workspace});
    reduce_slice<Reduction::max>(Exec(), messages, a.pattern().offsets(), 1, y,
                                 {kept->slices, kept->workspace});
  };
  const double bytes = bytes_of(pattern.offsets(), pattern.columns(), x, y) +
                       (reduction == Reduction::sum ? bytes_of(a.values()) : 0);
  return {way == Way::with_gradient ? 2 * bytes : bytes, static_cast<double>(a.nnz()), run, [=] {
            return is_aggregate(reduction, a, x, y) &&
                   (way != Way::with_gradient || is_adjoint(x, dx, y));
          }};
}

Job pairwise_job(const Matrix& a) {
  const auto& pattern = a.pattern();
  const auto x = random_vectors(a.shape().rows(), 1, message_width, 1);
  const auto y = random_vectors(a.shape().cols(), 1, message_width, 2);
  const auto z = random_vectors(a.nnz(), 1, message_width, 3);
  return {bytes_of(pattern.offsets(), pattern.columns(), x, y, z), static_cast<double>(a.nnz()),
          [=] { pairwise(Exec(), Pairwise::sum, a.pattern(), x, y, z); },
          [=] {
            const HostPattern given(a.pattern());
            const auto at = [](const Vectors<float>& from, std::int64_t row) {
              return detail::read_back<Memory>(
                  Exec(), from.data() + row * message_width + message_width - 1);
            };
            return given.all_sampled([&](int row) {
              const int last = given.offsets[row + 1] - 1;
              return last < given.offsets[row] ||
                     at(z, last) == at(x, row) + at(y, given.columns[last]);
            });
          }};
}

}  // namespace

void add_message_rows(Rows& rows, const Case& graph) {
  const auto add = [&](const char* op, const char* implementation, Reduction reduction, Way way) {
    rows.push_back({detail::concat(op, "/", graph.name, "/", implementation),
                    [=] { return aggregate_job(graph.matrix(), reduction, way); }});
  };
  add("aggregate_sum", "lacuna", Reduction::sum, Way::fused);
  add("aggregate_sum", "lacuna_spmm", Reduction::sum, Way::by_spmm);
  add("aggregate_mean", "lacuna", Reduction::mean, Way::fused);
  add("aggregate_max", "lacuna", Reduction::max, Way::fused);
  add("aggregate_max", "lacuna_composed", Reduction::max, Way::composed);
  add("aggregate_mean_both", "lacuna", Reduction::mean, Way::with_gradient);
  add("aggregate_max_both", "lacuna", Reduction::max, Way::with_gradient);
  add_row(rows, "pairwise", graph, "lacuna", pairwise_job);
}

}  // namespace lacuna::bench::graphs
