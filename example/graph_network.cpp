// Trains a network of two layers, with no sparse kernel of its own: a graph convolution, and then
// graph attention with dropout. It tells a node's community from its neighbours' words.
// Usage: lacuna_example_graph_network [GRAPH.mtx]

#include "training.hpp"

#include <lacuna/lacuna.hpp>

#include <cmath>
#include <cstdio>
#include <utility>

namespace example {

using lacuna::Reduction;

constexpr int hidden_width = 16;
// One product gives a node's two scores and its values, side by side.
constexpr int projected_width = 2 + communities;

auto row_scores(const Dense& x) { return Kokkos::subview(x, Kokkos::ALL, std::pair(0, 1)); }
auto column_scores(const Dense& x) { return Kokkos::subview(x, Kokkos::ALL, std::pair(1, 2)); }
auto values(const Dense& x) {
  return Kokkos::subview(x, Kokkos::ALL, std::pair(2, +projected_width));
}

/// The matrix of a graph convolution: `D^-1/2 (A + I) D^-1/2`, for undirected links.
Matrix normalised(const Exec& exec, const Matrix& links) {
  const Matrix a = lacuna::with_diagonal(exec, lacuna::symmetrize(exec, Reduction::max, links));
  lacuna::set_diagonal(exec, 1, a);
  const auto factors = lacuna::reduce_values(exec, Reduction::sum, lacuna::Each::row, a);
  Kokkos::parallel_for(
      "example::roots", factors.size(),
      KOKKOS_LAMBDA(int i) { factors(i) = 1 / std::sqrt(factors(i)); });
  lacuna::scale_rows_and_columns(exec, factors, a, factors, a);
  return a;
}

/// `projected = relu(hidden) * weights`.
void project(const Dense& hidden, const Dense& weights, const Dense& projected) {
  Kokkos::parallel_for(
      "example::project", hidden.extent(0), KOKKOS_LAMBDA(int node) {
        for (int j = 0; j < projected_width; ++j) {
          float sum = 0;
          for (int i = 0; i < hidden_width; ++i)
            sum += std::fmax(hidden(node, i), 0.F) * weights(i, j);
          projected(node, j) = sum;
        }
      });
}

/// Its gradients. That of the weights joins their `velocity`.
void project_back(const Dense& hidden, const Dense& weights, const Dense& dprojected,
                  const Dense& dhidden, float momentum, const Dense& velocity) {
  const int nodes = hidden.extent_int(0);
  Kokkos::parallel_for(
      "example::dhidden", nodes, KOKKOS_LAMBDA(int node) {
        for (int i = 0; i < hidden_width; ++i) {
          float sum = 0;
          for (int j = 0; j < projected_width; ++j) sum += dprojected(node, j) * weights(i, j);
          dhidden(node, i) = hidden(node, i) > 0 ? sum : 0;
        }
      });
  Kokkos::parallel_for(
      "example::dweights", weights.size(), KOKKOS_LAMBDA(int k) {
        const int i = k / projected_width;
        const int j = k % projected_width;
        float sum = momentum * velocity(i, j);
        for (int node = 0; node < nodes; ++node)
          sum += std::fmax(hidden(node, i), 0.F) * dprojected(node, j);
        velocity(i, j) = sum;
      });
}

bool train(const Graph& graph, Dice& dice) {
  const Exec exec;
  const Matrix a = normalised(exec, adjacency(graph));
  const Matrix words = words_of(graph, dice);
  const auto truth = to_device(graph.community);
  const Dense first = random_weights(vocabulary, hidden_width, dice);
  const Dense second = random_weights(hidden_width, projected_width, dice);
  const Dense first_velocity("velocity", vocabulary, hidden_width);
  const Dense second_velocity("velocity", hidden_width, projected_width);
  const auto for_nodes = [&](int width) { return Dense("for nodes", graph.nodes(), width); };
  const Dense embedded = for_nodes(hidden_width);
  const Dense dembedded = for_nodes(hidden_width);
  const Dense hidden = for_nodes(hidden_width);
  const Dense dhidden = for_nodes(hidden_width);
  const Dense x = for_nodes(projected_width);
  const Dense dx = for_nodes(projected_width);
  const Dense logits = for_nodes(communities);
  const Dense dlogits = for_nodes(communities);
  const Kokkos::View<float*> log_sum_exp("log-sum-exp", graph.nodes());
  // With these, no step after the first transposes or allocates.
  lacuna::ProductPlan words_plan;
  lacuna::ColumnPlan convolution_plan;
  lacuna::AttentionPlan attention_plan;
  lacuna::Workspace workspace;

  const lacuna::AdditiveScores additive(0.2);
  const auto forward = [&](const lacuna::AttentionDropout& dropout) {
    lacuna::spmm(exec, 1, words, first, 0, embedded, workspace);
    lacuna::aggregate(exec, Reduction::sum, a, embedded, hidden, workspace);
    project(hidden, second, x);
    lacuna::attention(exec, a.pattern(), row_scores(x), column_scores(x), values(x), logits,
                      log_sum_exp, {additive, dropout, attention_plan, workspace});
    return cross_entropy(logits, truth, dlogits);
  };

  constexpr int steps = 100;
  constexpr float momentum = 0.9F;
  const double first_loss = forward({});
  for (int step = 0; step < steps; ++step) {
    const lacuna::AttentionDropout dropout(0.2, step);
    const double loss = forward(dropout);
    if (step % 20 == 0) std::printf("step %3d: loss %.3f\n", step, loss);

    lacuna::attention_grad(exec, a.pattern(), row_scores(x), column_scores(x), values(x), logits,
                           log_sum_exp, dlogits, row_scores(dx), column_scores(dx), values(dx),
                           {additive, dropout, attention_plan, workspace});
    project_back(hidden, second, dx, dhidden, momentum, second_velocity);
    lacuna::aggregate_grad(exec, Reduction::sum, a, embedded, hidden, dhidden, dembedded,
                           {convolution_plan, workspace});
    lacuna::spmm(exec, 1, lacuna::transposed(words), dembedded, momentum, first_velocity,
                 {words_plan, workspace});
    descend(first, first_velocity);
    descend(second, second_velocity);
  }
  const double loss = forward({});
  const double accuracy = held_out_accuracy(logits, truth);
  std::printf("without dropout: loss %.3f, held-out accuracy %.3f\n", loss, accuracy);
  // A node's own words allow about 0.55.
  return loss < 0.5 * first_loss && accuracy > 0.8;
}

}  // namespace example

int main(int argc, char** argv) { return example::run(argc, argv, example::train); }
