// Trains one graph-attention layer to tell a node's community from its neighbours' words.
// Usage: lacuna_example_graph_attention [GRAPH.mtx]

#include "communities.hpp"

#include <lacuna/blas/spmm.hpp>
#include <lacuna/sparse/attention.hpp>

#include <cmath>
#include <cstdio>
#include <exception>
#include <utility>

namespace example {

using Dense = Kokkos::View<float**, Kokkos::LayoutRight>;
using Vector = Kokkos::View<float*>;

// One product gives the queries, the keys and the values, side by side.
constexpr int key_width = 16;
constexpr int projected_width = 2 * key_width + communities;

auto columns(const Dense& x, int first, int count) {
  return Kokkos::subview(x, Kokkos::ALL, std::pair(first, first + count));
}
auto queries(const Dense& x) { return columns(x, 0, key_width); }
auto keys(const Dense& x) { return columns(x, key_width, key_width); }
auto values(const Dense& x) { return columns(x, 2 * key_width, communities); }

/// Even nodes are trained on, and odd ones held out.
KOKKOS_INLINE_FUNCTION bool is_held_out(int node) { return node % 2 == 1; }

/// The mean cross-entropy of the training nodes, and its gradient.
double cross_entropy(const Dense& logits, const Kokkos::View<int*>& truth, const Dense& gradient) {
  const float weight = 2.0F / static_cast<float>(truth.size());
  double loss = 0;
  Kokkos::parallel_reduce(
      "example::loss", truth.size(),
      KOKKOS_LAMBDA(int node, double& sum) {
        if (is_held_out(node)) return;
        float total = 0;
        for (int c = 0; c < communities; ++c) total += std::exp(logits(node, c));
        for (int c = 0; c < communities; ++c) {
          const float wanted = c == truth(node) ? 1 : 0;
          gradient(node, c) = weight * (std::exp(logits(node, c)) / total - wanted);
        }
        sum += weight * (std::log(total) - logits(node, truth(node)));
      },
      loss);
  return loss;
}

double held_out_accuracy(const Dense& logits, const Kokkos::View<int*>& truth) {
  int right = 0;
  Kokkos::parallel_reduce(
      "example::accuracy", truth.size(),
      KOKKOS_LAMBDA(int node, int& count) {
        int best = 0;
        for (int c = 1; c < communities; ++c)
          best = logits(node, c) > logits(node, best) ? c : best;
        count += is_held_out(node) && best == truth(node) ? 1 : 0;
      },
      right);
  return 2.0 * right / static_cast<double>(truth.size());
}

/// Gradient descent with momentum; `velocity` has the new gradient in it already.
void descend(const Dense& weights, const Dense& velocity) {
  constexpr float rate = 0.5F;
  Kokkos::parallel_for(
      "example::descend", weights.size(),
      KOKKOS_LAMBDA(int i) { weights.data()[i] -= rate * velocity.data()[i]; });
}

Dense random_weights(Dice& dice) {
  Dense weights("weights", vocabulary, projected_width);
  const auto host = Kokkos::create_mirror_view(weights);
  for (int i = 0; i < vocabulary * projected_width; ++i) {
    host.data()[i] = static_cast<float>(dice(201) - 100) / 1000;
  }
  Kokkos::deep_copy(weights, host);
  return weights;
}

bool train(const Graph& graph, Dice& dice) {
  const Exec exec;
  const auto links = adjacency(graph).pattern();
  const Matrix words = words_of(graph, dice);
  const auto truth = to_device(graph.community);
  const Dense weights = random_weights(dice);
  const Dense velocity("velocity", vocabulary, projected_width);
  const Dense x("projected", graph.nodes(), projected_width);
  const Dense dx("d projected", graph.nodes(), projected_width);
  const Dense logits("logits", graph.nodes(), communities);
  const Dense dlogits("d logits", graph.nodes(), communities);
  const Vector log_sum_exp("log-sum-exp", graph.nodes());
  // With these, no step after the first transposes or allocates.
  lacuna::AttentionPlan links_plan;
  lacuna::ProductPlan words_plan;
  lacuna::Workspace workspace;

  constexpr int steps = 100;
  constexpr float momentum = 0.9F;
  double first_loss = 0;
  double loss = 0;
  for (int step = 0; step <= steps; ++step) {
    lacuna::spmm(exec, 1, words, weights, 0, x, workspace);
    lacuna::attention(exec, links, queries(x), keys(x), values(x), logits, log_sum_exp,
                      {links_plan, workspace});
    loss = cross_entropy(logits, truth, dlogits);
    if (step == 0) first_loss = loss;
    if (step % 20 == 0) {
      std::printf("step %3d: loss %.3f, held-out accuracy %.3f\n", step, loss,
                  held_out_accuracy(logits, truth));
    }

    lacuna::attention_grad(exec, links, queries(x), keys(x), values(x), logits, log_sum_exp,
                           dlogits, queries(dx), keys(dx), values(dx), {links_plan, workspace});
    lacuna::spmm(exec, 1, lacuna::transposed(words), dx, momentum, velocity,
                 {words_plan, workspace});
    descend(weights, velocity);
  }
  // A node's own words allow about 0.55.
  return loss < 0.7 * first_loss && held_out_accuracy(logits, truth) > 0.65;
}

}  // namespace example

int main(int argc, char** argv) {
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    example::Dice dice;
    const auto graph =
        argc > 1 ? example::graph_in_file(argv[1], dice) : example::planted_graph(4000, dice);
    if (example::train(graph, dice)) return 0;
    std::fprintf(stderr, "the layer has learnt little from the links\n");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  return 1;
}
