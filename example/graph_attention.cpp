// Trains one graph-attention layer to tell a node's community from its neighbours' words.
// Usage: lacuna_example_graph_attention [GRAPH.mtx]

#include "training.hpp"

#include <lacuna/blas/spmm.hpp>
#include <lacuna/sparse/attention.hpp>

#include <cstdio>
#include <utility>

namespace example {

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

bool train(const Graph& graph, Dice& dice) {
  const Exec exec;
  const auto links = adjacency(graph).pattern();
  const Matrix words = words_of(graph, dice);
  const auto truth = to_device(graph.community);
  const Dense weights = random_weights(vocabulary, projected_width, dice);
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

int main(int argc, char** argv) { return example::run(argc, argv, example::train); }
