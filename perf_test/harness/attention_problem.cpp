#include <harness/attention_problem.hpp>
#include <harness/random.hpp>

#include <lacuna/detail/algorithm/reduce.hpp>
#include <lacuna/experimental/reducers.hpp>

namespace lacuna::bench {
namespace {

Vectors vectors_like(const Vectors& x) {
  return detail::allocate_view<Vectors>(Exec(), "bench::vectors", x.extent(0), x.extent(1),
                                        x.extent(2), x.extent(3));
}

/// In [-1, 1].
struct RandomFeature {
  KOKKOS_FUNCTION double operator()(std::int64_t i) const { return value(i) / value_bound; }
  RandomValue value;
};

Vectors random_vectors(std::int64_t members, std::int64_t rows, std::int64_t heads,
                       std::int64_t width, std::uint64_t seed) {
  auto x = detail::allocate_view<Vectors>(Exec(), "bench::vectors", members, rows, heads, width);
  detail::generate(Exec(), "bench::random", x.data(), static_cast<std::int64_t>(x.size()),
                   RandomFeature{{seed}});
  return x;
}

struct CountsAsDifferent {
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t vector) const {
    constexpr float tolerance = 1e-5F;
    float size = 1;
    float distance = 0;
    for (std::int64_t i = vector * width; i < (vector + 1) * width; ++i) {
      size += a[i] * a[i];
      distance += (a[i] - b[i]) * (a[i] - b[i]);
    }
    return distance <= tolerance * tolerance * size ? 0 : 1;
  }
  const float* a;
  const float* b;
  std::int64_t width;
};

}  // namespace

AttentionProblem::AttentionProblem(const CsrPattern<>& on, std::int64_t width, std::int64_t heads)
    : pattern(on),
      q(random_vectors(on.shape().batch(), on.shape().rows(), heads, width, 1)),
      k(random_vectors(on.shape().batch(), on.shape().cols(), heads, width, 2)),
      v(random_vectors(on.shape().batch(), on.shape().cols(), heads, width, 3)),
      dout(random_vectors(on.shape().batch(), on.shape().rows(), heads, width, 4)) {}

double AttentionProblem::forward_bytes() const {
  return bytes_of(pattern.offsets(), pattern.columns(), q, k, v, dout);
}

double AttentionProblem::backward_bytes() const {
  return forward_bytes() + bytes_of(dout, q, k, v);
}

AttentionOutputs::AttentionOutputs(const AttentionProblem& problem)
    : out(vectors_like(problem.dout)),
      dq(vectors_like(problem.q)),
      dk(vectors_like(problem.k)),
      dv(vectors_like(problem.v)) {}

bool agree(const Vectors& a, const Vectors& b) {
  const std::int64_t width = detail::extent_of(a, 3);
  const std::int64_t vectors = static_cast<std::int64_t>(a.size()) / width;
  return detail::reduce_indices<Memory>(Exec(), "bench::agree", vectors,
                                        experimental::Sum<std::int64_t>{},
                                        CountsAsDifferent{a.data(), b.data(), width}) == 0;
}

}  // namespace lacuna::bench
